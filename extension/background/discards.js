// Chrome may discard any tab when memory is short, and a discarded tab runs no scripts. If a chat
// needs the tab, it is loaded again, and its page is adopted as after any reload.

import { parseRoute } from '../page/traffic/view.js';
import { find } from './tabs.js';

/** @import { TabDiscarded } from '../wire.js' */

/** A browser that keeps discarding a tab needs the memory more. */
const MAX_RELOADS = 3;
const RELOADS_COUNT_FOR_MS = 10 * 60_000;

export class Discards {
  #ask;
  /** Tabs that the host has not heard of yet, with the id that it knows each by. @type {Map<number, number>} */
  #untold = new Map();
  /** When each tab was last reloaded. @type {Map<number, number[]>} */
  #reloads = new Map();
  #telling = false;

  /** @param {(discarded: TabDiscarded) => Promise<unknown>} ask Answers whether a chat needs the tab. */
  constructor(ask) {
    this.#ask = ask;
  }

  /** The id by which the host knows a tab. @param {number} tab */
  knownAs(tab) {
    return this.#untold.get(tab) ?? tab;
  }

  /** @param {number} tab @param {number} was Its id before: Chrome may give it a new one. */
  note(tab, was) {
    const [known, reloads] = [this.knownAs(was), this.#reloads.get(was) ?? []];
    this.forget(was);
    this.#untold.set(tab, known);
    this.#reloads.set(tab, reloads);
    void this.tell();
  }

  /** @param {number} tab */
  forget(tab) {
    this.#untold.delete(tab);
    this.#reloads.delete(tab);
  }

  /** What the host is not there to hear waits for the next pairing. */
  async tell() {
    if (this.#telling) return;
    this.#telling = true;
    for (const [tab, was] of this.#untold) {
      const route = parseRoute(URL.parse((await find(tab))?.url ?? '')?.pathname ?? '');
      const conversation = route.type === 'chat' ? route.id : null;
      const needed = await this.#ask({ tab, was, conversation }).catch(() => null);
      if (needed === null) break;
      this.#untold.delete(tab);
      if (needed) await this.#reload(tab);
    }
    this.#telling = false;
  }

  /** @param {number} id */
  async #reload(id) {
    const now = Date.now();
    const recent = (this.#reloads.get(id) ?? []).filter((at) => now - at < RELOADS_COUNT_FOR_MS);
    // The user may have come back to the tab, which loads it.
    const tab = await find(id);
    if (!tab?.discarded || recent.length >= MAX_RELOADS) return;
    this.#reloads.set(id, [...recent, now]);
    await chrome.tabs.reload(id).catch(() => {});
  }
}
