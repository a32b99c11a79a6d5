// The page's traffic has no schema that we can rely on: these take a value only if it fits.

/** What the host accepts as an id. */
const ID = /^[\x21-\x7e]{1,200}$/;

/** @param {unknown} text @returns {any} Undefined when it is not JSON. */
export function parseJson(text) {
  try {
    return typeof text === 'string' ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isRecord(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** @param {unknown} value */
export function idOf(value) {
  return typeof value === 'string' && ID.test(value) ? value : null;
}

/** @param {unknown} value */
export function stringOf(value) {
  return typeof value === 'string' ? value : null;
}

/** @param {unknown} value @returns {any[]} */
export function listOf(value) {
  return Array.isArray(value) ? value : [];
}

/** Makes room by dropping the oldest entries. @param {Map<unknown, unknown> | Set<unknown>} map @param {number} most */
export function trim(map, most) {
  for (const key of map.keys()) {
    if (map.size <= most) return;
    map.delete(key);
  }
}
