// The extension's messages, also in a process whose catalogue Chromium has lost.
//
// Chromium loads the catalogue once for each process. Asked during a reload of the extension, it
// keeps an empty one, and the control's frames can keep that process alive afterwards.

/** @type {Record<string, {message: string}>} */
let ownCopy = {};

/**
 * A message in the browser's language, or '' if there is none of that name.
 * @param {string} key
 * @param {...(string | number)} values
 */
export function say(key, ...values) {
  const own = ownCopy[key]?.message.replace(/\$(\d)/g, (_, place) => `${values[place - 1] ?? ''}`);
  return own ?? chrome.i18n.getMessage(key, values.map(String));
}

/** Reads the messages from the extension's files if Chromium has none. A content script cannot. */
export async function restoreMessages() {
  if (chrome.i18n.getMessage('language')) return;
  const locale = chrome.i18n.getUILanguage() === 'zh-TW' ? 'zh_TW' : 'en';
  ownCopy = await (await fetch(chrome.runtime.getURL(`_locales/${locale}/messages.json`))).json();
}
