// Opens, closes and lists chatgpt.com tabs for the host.

import { CHATGPT } from '../page/site.js';
import { RpcError } from './rpc.js';

/** @import { OpenTab } from '../wire.js' */

const OPENED_KEY = 'openedTabs';

export class Tabs {
  /**
   * The tabs that the host had opened, by its key. They are stored so that no tab is opened twice
   * across a reload of the extension.
   * @type {Map<string, number>}
   */
  #opened = new Map();
  /** Changes take turns, so that a repeated order finds the first one's tab. */
  #queue = this.#load();
  /** The user's own tabs that are kept from being discarded while they are armed. @type {Set<number>} */
  #kept = new Set();

  /** @param {number} tab */
  wasOpenedByHost(tab) {
    return [...this.#opened.values()].includes(tab);
  }

  /** @returns {Promise<number[]>} */
  async list() {
    await this.#queue;
    const tabs = await chrome.tabs.query({ url: `${CHATGPT}/*` });
    return [...new Set([...tabs.flatMap(({ id }) => id ?? []), ...this.#opened.values()])];
  }

  /** @param {OpenTab} order */
  open({ key, url, active }) {
    if (URL.parse(url)?.origin !== CHATGPT) {
      throw new RpcError('INVALID_ARGUMENTS', `Tabhand opens only pages of ${CHATGPT}.`);
    }
    return this.#change(async () => {
      const known = this.#opened.get(key);
      if (known !== undefined && (await find(known))) return known;
      const tab = await create(url, active);
      this.#opened.set(key, tab);
      await chrome.tabs.update(tab, { autoDiscardable: false });
      return tab;
    });
  }

  /** @param {number} id */
  close(id) {
    return this.#change(async () => {
      const tab = this.wasOpenedByHost(id) ? await find(id) : null;
      // A tab that was steered to another site shows us no address, and is the user's now.
      if (tab && !tab.active && (tab.url || tab.pendingUrl)) await chrome.tabs.remove(id);
    });
  }

  /** @param {number} tab */
  removed(tab) {
    this.#kept.delete(tab);
    return this.#change(async () => {
      for (const [key, id] of this.#opened) if (id === tab) this.#opened.delete(key);
    });
  }

  /** @param {number} tab @param {number} was */
  renamed(tab, was) {
    if (this.#kept.delete(was)) this.#kept.add(tab);
    return this.#change(async () => {
      for (const [key, id] of this.#opened) if (id === was) this.#opened.set(key, tab);
    });
  }

  /** A discarded tab runs no scripts. @param {number[]} armed */
  keep(armed) {
    const wanted = new Set(armed.filter((tab) => !this.wasOpenedByHost(tab)));
    for (const tab of new Set([...wanted, ...this.#kept])) {
      if (wanted.has(tab) === this.#kept.has(tab)) continue;
      chrome.tabs.update(tab, { autoDiscardable: !wanted.has(tab) }).catch(() => {});
    }
    this.#kept = wanted;
  }

  /** Forgets the tabs of an earlier run of the browser, whose ids may now be others'. */
  async #load() {
    const stored = (await chrome.storage.local.get(OPENED_KEY))[OPENED_KEY];
    for (const [key, id] of Array.isArray(stored) ? stored : []) {
      if ((await find(id))?.autoDiscardable === false) this.#opened.set(key, id);
    }
  }

  /** @template T @param {() => Promise<T>} change @returns {Promise<T>} */
  #change(change) {
    const result = this.#queue.then(async () => {
      const before = JSON.stringify([...this.#opened]);
      const value = await change();
      const entries = [...this.#opened];
      if (JSON.stringify(entries) !== before)
        await chrome.storage.local.set({ [OPENED_KEY]: entries });
      return value;
    });
    this.#queue = result.then(
      () => {},
      () => {},
    );
    return result;
  }
}

/** A discarded or frozen tab cannot answer, and that is no fault. @param {number[]} ids */
export async function awakeOf(ids) {
  const tabs = await Promise.all(ids.map(find));
  return ids.filter((_, index) => !tabs[index]?.discarded && !tabs[index]?.frozen);
}

/** Brings a tab to the front, if it still exists. @param {number} id */
export async function focusTab(id) {
  const tab = await find(id);
  if (!tab) return;
  await chrome.tabs.update(id, { active: true });
  await chrome.windows.update(tab.windowId, { focused: true });
}

/** @param {number} id */
export function find(id) {
  return chrome.tabs.get(id).catch(() => null);
}

/** @param {string} url @param {boolean} active */
async function create(url, active) {
  // The browser may be running with no window.
  const window = await chrome.windows.getLastFocused({ windowTypes: ['normal'] }).catch(() => null);
  const tab = window
    ? await chrome.tabs.create({ url, active, windowId: window.id })
    : (await chrome.windows.create({ url, focused: active }))?.tabs?.[0];
  if (tab?.id === undefined) throw new RpcError('NO_PAGE', 'The browser did not open a tab.');
  if (active) await chrome.windows.update(tab.windowId, { focused: true });
  return tab.id;
}
