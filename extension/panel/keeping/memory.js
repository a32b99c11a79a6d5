// Where the user was in each view. It lasts as long as the page.

import { useState } from '../../vendor/hooks.js';

/** Past this many, what was changed longest ago is forgotten. */
const MAX_KEPT = 1000;

/** @type {Map<string, any>} */
const kept = new Map();

/** @template T @param {string} key @param {T} initial @returns {T} */
export const recall = (key, initial) => (kept.has(key) ? kept.get(key) : initial);

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  kept.delete(key);
  kept.set(key, value);
  const [oldest] = kept.keys();
  if (kept.size > MAX_KEPT) kept.delete(oldest);
}

/**
 * Like `useState`, but the value is still there when the component is next drawn.
 * @template T
 * @param {string | undefined} key It names the chat too, if the value is one chat's. With none, nothing is kept.
 * @param {T} initial
 * @returns {[T, (value: T) => void]}
 */
export function useKept(key, initial) {
  const [own, setOwn] = useState({ value: initial });
  /** @param {T} value */
  function set(value) {
    if (key !== undefined) remember(key, value);
    setOwn({ value });
  }
  return [key === undefined ? own.value : recall(key, initial), set];
}
