import { restoreDrafts, watchDrafts } from './drafts.js';
import { recall, remember } from './memory.js';
import { scopeOf } from './scope.js';
import { watchScroll } from './scroll.js';

const FOLDS = 'details[data-fold]';

/** @param {Element} fold */
const keyOf = (fold) => `fold ${scopeOf(fold)} ${fold.getAttribute('data-fold')}`;

/**
 * Keeps the page's drafts, open folds and scroll position while their views come and go. It watches
 * the whole page, so no field has to ask for it. Call it once, before the page is drawn.
 */
export function keepInput() {
  /** @type {WeakSet<Element>} */
  const seen = new WeakSet();
  /** @param {Event} event */
  function onToggle({ target }) {
    if (target instanceof HTMLDetailsElement && target.matches(FOLDS)) {
      remember(keyOf(target), target.open);
    }
  }
  function restoreFolds() {
    for (const fold of document.querySelectorAll(FOLDS)) {
      if (!seen.has(fold) && recall(keyOf(fold), false)) fold.setAttribute('open', '');
      seen.add(fold);
    }
  }
  addEventListener('toggle', onToggle, { capture: true });
  void watchDrafts();
  const restoreScroll = watchScroll();
  new MutationObserver(() => {
    restoreDrafts();
    restoreFolds();
    restoreScroll();
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ['data-scope'] });
}
