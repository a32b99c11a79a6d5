// How the extension's own pages reach the host: through the service worker, which holds the port.

import { disconnected, peerOn } from './rpc.js';

/** @import { Methods, Notice, PageCheck } from '../wire.js' */
/** @import { Peer } from './rpc.js' */

/**
 * Whether the host can be called, or why not. `message` is Chrome's or the host's own wording.
 * - `missing`: no host is registered with this browser, or its program is gone.
 * - `forbidden`: the host is registered for another extension id, or a policy blocks it.
 * - `mismatch`: the versions differ, and `message` says what to reload.
 * - `fault`: the host started but cannot serve, and `message` names the next step.
 * - `lost`: the host went away.
 * @typedef {{state: 'connecting'}
 *   | {state: 'paired', version: string}
 *   | {state: 'missing' | 'forbidden' | 'mismatch' | 'fault' | 'lost', message: string}} Link
 */

/**
 * What a page knows. With `stuck`, Chrome does not start the service worker.
 * @typedef {Link | {state: 'stuck', message: string}} PageLink
 */

/** Longer than anything the host does for a page, such as starting a tunnel or a plugin. */
export const CALL_LIMIT_MS = 180_000;
const RECONNECT_MS = 250;
/** Chrome can lose an extension's worker when it reloads the extension, until the next reload. */
const TRIES_BEFORE_STUCK = 20;

export class Client {
  /** @type {PageLink} */
  link = { state: 'connecting' };
  /** @type {Peer | null} */
  #worker = null;
  #unanswered = 0;
  /** @type {Set<(link: PageLink) => void>} */
  #linkListeners = new Set();
  /** @type {Set<(notice: Notice) => void>} */
  #noticeListeners = new Set();

  constructor() {
    this.#connect();
  }

  /**
   * Calls the host. Rejects with an `RpcError`, whose `code` is `DISCONNECTED` while unpaired.
   * @template {keyof Methods} M
   * @param {M} method
   * @param {Methods[M]['params']} params
   * @returns {Promise<Methods[M]['result']>}
   */
  call(method, params) {
    return this.#ask(method, params);
  }

  /** "Check this page". It needs no host. @param {number} tab @returns {Promise<PageCheck>} */
  checkPage(tab) {
    return this.#ask('worker.check', { tab });
  }

  /** Null if that tab does not show it. @param {number} tab @returns {Promise<boolean | null>} */
  isLoggedIn(tab) {
    return this.#ask('worker.logged_in', { tab });
  }

  /** Tries to pair now, without waiting out the backoff. */
  retry() {
    if (this.link.state === 'stuck') chrome.runtime.reload();
    else this.#worker?.notify('retry', null);
  }

  /**
   * Calls `listener` now and on each change. Views are stale after each new `paired`.
   * @param {(link: PageLink) => void} listener
   * @returns {() => void} Stops listening.
   */
  onLink(listener) {
    this.#linkListeners.add(listener);
    listener(this.link);
    return () => this.#linkListeners.delete(listener);
  }

  /**
   * Hears the host's notices. The current `standing` follows each `paired`.
   * @param {(notice: Notice) => void} listener
   * @returns {() => void} Stops listening.
   */
  onNotice(listener) {
    this.#noticeListeners.add(listener);
    return () => this.#noticeListeners.delete(listener);
  }

  /** @param {string} method @param {unknown} params */
  async #ask(method, params) {
    if (!this.#worker) throw disconnected();
    return this.#worker.call(method, params, CALL_LIMIT_MS);
  }

  #connect() {
    // After a reload of the extension this page is an orphan, and is about to be replaced.
    if (!chrome.runtime?.id) return;
    this.#worker = peerOn(chrome.runtime.connect(), {
      notice: (method, params) => {
        this.#unanswered = 0;
        if (method === 'link') return this.#setLink(params);
        const notice = /** @type {Notice} */ ({ method, params });
        for (const listener of this.#noticeListeners) listener(notice);
      },
      closed: () => {
        this.#worker = null;
        if (this.link.state === 'paired') this.#setLink({ state: 'connecting' });
        if (++this.#unanswered === TRIES_BEFORE_STUCK)
          this.#setLink({ state: 'stuck', message: '' });
        setTimeout(() => this.#connect(), RECONNECT_MS);
      },
    });
  }

  /** @param {PageLink} link */
  #setLink(link) {
    this.link = link;
    for (const listener of this.#linkListeners) listener(link);
  }
}
