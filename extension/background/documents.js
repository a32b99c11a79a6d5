// The chatgpt.com documents that have a content script, and what each may ask and hear.

import { CHATGPT } from '../page/site.js';
import { peerOn, RpcError } from './rpc.js';

/** @import { SendOrder, Source } from '../wire.js' */
/** @import { Peer } from './rpc.js' */

/** A content script answers `page.send` within 80 s, and the host waits 90. */
const ORDER_LIMIT_MS = 85_000;
/** After this worker restarts, a hidden tab takes a second or two to connect again. */
const RECONNECT_LIMIT_MS = 4000;
/** A page that does not answer this soon is frozen, and so not being looked at. */
const FROZEN_AFTER_MS = 2000;

/** @typedef {{source: Source, peer: Peer}} PageDocument */

/**
 * Chrome's own word on who is speaking, if that is the top frame of chatgpt.com.
 * @param {chrome.runtime.MessageSender | undefined} sender
 * @returns {Source | null}
 */
export function sourceOf(sender) {
  const { origin, frameId, documentId, tab } = sender ?? {};
  if (origin !== CHATGPT || frameId !== 0 || !documentId || tab?.id === undefined) return null;
  return { origin, tab: tab.id, frame: frameId, document: documentId };
}

export class Documents {
  #handlers;
  /** By document id, the newest last. @type {Map<string, PageDocument>} */
  #open = new Map();
  #arrivals = new EventTarget();

  /**
   * @param {{
   *   call: (method: string, params: unknown) => Promise<unknown>,
   *   gone: (source: Source) => void,
   * }} handlers
   */
  constructor(handlers) {
    this.#handlers = handlers;
  }

  [Symbol.iterator]() {
    return this.#open.values();
  }

  /** @param {chrome.runtime.Port} port @param {Source} source */
  add(port, source) {
    const peer = peerOn(port, {
      request: (method, params) => {
        if (/^page\.\w+$/.test(method)) return this.#handlers.call(method, { ...params, source });
        throw new RpcError('FORBIDDEN', 'A content script may call only page.* methods.');
      },
      closed: () => {
        if (this.#open.get(source.document)?.peer !== peer) return;
        this.#open.delete(source.document);
        this.#handlers.gone(source);
      },
    });
    const added = { source, peer };
    this.#open.delete(source.document);
    this.#open.set(source.document, added);
    this.#arrivals.dispatchEvent(new Event('arrival'));
    return added;
  }

  /** @param {SendOrder} order */
  async send(order) {
    const { peer } = await this.#expect(order.tab, order.document);
    return peer.call('page.send', order, ORDER_LIMIT_MS);
  }

  /** @param {number} tab */
  async check(tab) {
    return (await this.#expect(tab)).peer.call('page.check', null, ORDER_LIMIT_MS);
  }

  /** @param {number} tab */
  async catchUp(tab) {
    return (await this.#expect(tab)).peer.call('page.catch_up', null, ORDER_LIMIT_MS);
  }

  /** @param {number} tab @returns {Promise<boolean>} */
  async isHidden(tab) {
    const asked = this.#find(tab)?.peer.call('page.hidden', null, FROZEN_AFTER_MS);
    return (await asked?.catch(() => true)) ?? true;
  }

  /** Null if the page does not show it. @param {number} tab @returns {Promise<boolean | null>} */
  async isLoggedIn(tab) {
    const asked = this.#find(tab)?.peer.call('page.logged_in', null, FROZEN_AFTER_MS);
    return (await asked?.catch(() => null)) ?? null;
  }

  /** @param {number} tab @param {string} [document] */
  #find(tab, document) {
    return [...this].findLast(
      ({ source }) => source.tab === tab && source.document === (document ?? source.document),
    );
  }

  /** @param {number} tab @param {string} [document] @returns {Promise<PageDocument>} */
  async #expect(tab, document) {
    const deadline = AbortSignal.timeout(RECONNECT_LIMIT_MS);
    for (;;) {
      const found = this.#find(tab, document);
      if (found) return found;
      if (deadline.aborted) {
        throw new RpcError('NO_PAGE', 'That tab shows no ChatGPT page that answers. Refresh it.');
      }
      await new Promise((resolve) => {
        this.#arrivals.addEventListener('arrival', resolve, { once: true, signal: deadline });
        deadline.addEventListener('abort', resolve);
      });
    }
  }
}
