import { useEffect, useState } from '../../vendor/hooks.js';

/** Longer than a double click, and than the 500 ms in which Chrome drops clicks on a moved frame. */
const SETTLE_MS = 600;

/**
 * Whether `value` has stayed the same for long enough that a click can be meant for it.
 * @param {unknown} value
 */
export function useSettled(value) {
  const [settled, setSettled] = useState(/** @type {{value: unknown} | null} */ (null));
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ value }), SETTLE_MS);
    return () => {
      clearTimeout(timer);
      setSettled(null);
    };
  }, [value]);
  return settled !== null && settled.value === value;
}
