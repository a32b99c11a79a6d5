// How far <main> was scrolled in each scope, and in each `data-subview` of one.

import { recall, remember } from './memory.js';
import { scopeOf } from './scope.js';

/** A view's parts come from the host one by one, within about this time. */
const LOADING_MS = 1000;

/** @param {HTMLElement} main */
const keyOf = (main) =>
  `scroll ${scopeOf(main)} ${main.querySelector('[data-subview]')?.getAttribute('data-subview')}`;

/** Gives the function to call whenever the page's content has changed. */
export function watchScroll() {
  /** @type {HTMLElement | null} */
  let main = null;
  let key = '';
  /** The content is not yet tall enough for the kept position. */
  let isShort = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let loading;

  /** @param {Event} event */
  function onScroll({ target }) {
    if (!main || target !== main) return;
    const isAtEnd = main.scrollTop >= main.scrollHeight - main.clientHeight - 1;
    isShort = isAtEnd && main.scrollTop < recall(key, 0) - 1;
    if (!isShort) remember(key, main.scrollTop);
  }

  /** The user goes on from what they see. @param {Event} event */
  function onUse({ target }) {
    if (!(target instanceof Node) || !main?.contains(target)) return;
    remember(key, main.scrollTop);
    isShort = false;
  }

  function restore() {
    const shown = document.querySelector('main');
    if (!shown) return;
    if (shown !== main || keyOf(shown) !== key) {
      [main, key, isShort] = [shown, keyOf(shown), true];
      // Chrome would move the position along with each part that arrives above it.
      shown.style.overflowAnchor = 'none';
      clearTimeout(loading);
      loading = setTimeout(() => (shown.style.overflowAnchor = ''), LOADING_MS);
    }
    if (!isShort) return;
    shown.scrollTop = recall(key, 0);
    isShort = shown.scrollTop < recall(key, 0) - 1;
  }

  const options = { capture: true, passive: true };
  addEventListener('scroll', onScroll, options);
  for (const type of ['wheel', 'pointerdown', 'keydown']) addEventListener(type, onUse, options);
  // A picture gets its height with no change to the page.
  document.addEventListener('load', restore, options);
  return restore;
}
