// The page's own words beside a disabled Send. No mark of such a notice is known, so it is found
// by its place.

import { isDisplayed } from '../dom.js';

/** @import { Dom } from '../dom.js' */

const MAX_CHARS = 300;
/** In pixels, from the composer's upper or lower edge. */
const NEAR = 120;
const NOT_WORDS = 'button, style, script, textarea, .sr-only, [aria-hidden=true]';
const FILE_NAME = /^\S+\.\w{2,4}$/;

/**
 * @param {Dom} dom @param {string[]} usual The words that stood there while Send worked.
 * @returns {string | null}
 */
export function noticeBeside(dom, usual) {
  const line = wordsBeside(dom)
    .filter((words) => !usual.includes(words) && !FILE_NAME.test(words))
    .join(' ');
  return /\p{L}/u.test(line) ? line.slice(0, MAX_CHARS).toWellFormed() : null;
}

/** Each displayed text in the composer or in a banner next to it. @param {Dom} dom */
export function wordsBeside(dom) {
  const composer = dom.composer();
  if (!composer) return [];
  const banners = dom
    .visible('notice')
    .filter((one) => !composer.contains(one) && !one.contains(composer))
    .filter((one) => !one.closest(dom.css('turn')) && isNear(one, composer));
  const parts = /** @type {const} */ (['editor', 'anyEditor', 'attachments']);
  const skipped = [NOT_WORDS, ...parts.map((name) => dom.css(name))].join();
  const texts = new Set([...banners, composer].flatMap((box) => textsIn(box, skipped)));
  return Array.from(texts, ({ data }) => data.replace(/\s+/g, ' ').trim()).filter(Boolean);
}

/** @param {Element} parent @param {string} skipped @returns {Text[]} */
function textsIn(parent, skipped) {
  return [...parent.childNodes].flatMap((node) => {
    if (node instanceof Text) return hasBox(parent) ? [node] : [];
    return node instanceof Element && !node.matches(skipped) ? textsIn(node, skipped) : [];
  });
}

/** An element with `display: contents` is shown in its parent's box. @param {Element} element @returns {boolean} */
function hasBox(element) {
  const inParent = getComputedStyle(element).display === 'contents' && element.parentElement;
  return inParent ? hasBox(inParent) : isDisplayed(element);
}

/** @param {Element} one @param {Element} other */
function isNear(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  const gap = Math.max(a.top - b.bottom, b.top - a.bottom);
  return gap < NEAR && a.left < b.right && b.left < a.right;
}
