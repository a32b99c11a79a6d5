import { restoreMessages, say } from './messages.js';

await restoreMessages();

/** @typedef {keyof typeof import('../_locales/en/messages.json')} MessageKey */

/**
 * A message in the browser's language. The type checker refuses a key that English lacks.
 * @param {MessageKey} key
 * @param {...(string | number)} values
 */
export const t = (key, ...values) => say(key, ...values);

/** @param {import('../wire.js').Mode} mode */
export const modeKey = (mode) => (mode === 'read-only' ? 'read_only' : mode);

/** @param {string} path */
export const lastName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** Tells screen readers and the font chooser which of our languages is in use. */
export function declareLanguage() {
  document.documentElement.lang = t('language');
}

/** @param {number} milliseconds Since 1970. */
export function when(milliseconds) {
  const date = new Date(milliseconds);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(t('language'), {
    dateStyle: today ? undefined : 'medium',
    timeStyle: 'short',
  });
}
