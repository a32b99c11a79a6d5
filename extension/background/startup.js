// What the service worker does once: for a new profile, a new installation or a new load.

import { CHATGPT } from '../page/site.js';

/** Who this browser is, for `hello`. */
export async function introduce() {
  let { browser } = await chrome.storage.local.get('browser');
  if (typeof browser !== 'string') {
    browser = crypto.randomUUID();
    await chrome.storage.local.set({ browser });
  }
  const { version } = chrome.runtime.getManifest();
  return { version, browser: String(browser), name: browserName() };
}

function browserName() {
  /** @type {{brand: string, version: string}[]} */
  const brands = /** @type {any} */ (navigator).userAgentData?.brands ?? [];
  // One entry is nonsense on purpose, and every browser of this family also says "Chromium".
  const real = brands.filter(({ brand }) => !/brand/i.test(brand));
  const own = real.find(({ brand }) => brand !== 'Chromium') ?? real[0];
  return own ? `${own.brand} ${own.version}` : 'Chromium';
}

/** Chrome gives content scripts only to pages that load after the extension has. */
export async function adoptOpenTabs() {
  // Session storage lasts until the extension is reloaded or disabled.
  if ((await chrome.storage.session.get('adopted')).adopted) return;
  const tabs = await chrome.tabs.query({ url: `${CHATGPT}/*`, discarded: false });
  for (const { id } of tabs) if (id !== undefined) void inject(id);
  await chrome.storage.session.set({ adopted: true });
}

/** @param {number} tabId */
async function inject(tabId) {
  const where = { target: { tabId }, injectImmediately: true };
  try {
    const inPage = ['page/hook.js', 'page/plain-text.js'];
    await chrome.scripting.executeScript({ ...where, files: inPage, world: 'MAIN' });
    await chrome.scripting.executeScript({ ...where, files: ['page/loader.js'] });
  } catch {
    // The tab shows an error page, or has moved on. Its next page gets the scripts by itself.
  }
}

/** Opens the welcome page, once: an extension named on the command line is installed at each start. */
export async function welcome() {
  if ((await chrome.storage.local.get('welcomed')).welcomed) return;
  await chrome.storage.local.set({ welcomed: true });
  await chrome.tabs.create({ url: chrome.runtime.getURL('panel/welcome.html') });
}
