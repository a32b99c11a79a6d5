// The content script's connection to the service worker. Connecting also wakes a stopped worker.

import { disconnected, peerOn } from '../background/rpc.js';
import { after } from './waiting.js';

/** @import { Peer } from '../background/rpc.js' */

/** The host answers a page from its store, so this is reached only when it hangs. */
const CALL_LIMIT_MS = 30_000;
const RECONNECT_MS = 250;

/** After a reload of the extension, its old content scripts live on with no way to reach it. */
export function isOrphan() {
  return !chrome.runtime?.id;
}

export class WorkerPort {
  #handlers;
  /** @type {Peer | null} */
  #peer = null;

  /**
   * @param {Required<ConstructorParameters<typeof Peer>[1]> & {closed: () => void}} handlers
   * @param {AbortSignal} signal
   */
  constructor(handlers, signal) {
    this.#handlers = handlers;
    // Chrome closes the port of a page that it keeps for Back, and does not tell the page.
    addEventListener('pageshow', (event) => event.persisted && this.connect(), { signal });
  }

  connect() {
    // A script that became an orphan while it had no port would otherwise never learn of it.
    if (isOrphan()) return this.#handlers.closed();
    this.#peer?.close();
    const peer = peerOn(chrome.runtime.connect(), {
      ...this.#handlers,
      closed: () => {
        if (this.#peer !== peer) return;
        this.#peer = null;
        this.#handlers.closed();
        after(RECONNECT_MS, () => this.#peer ?? this.connect());
      },
    });
    this.#peer = peer;
  }

  /** @param {string} method @param {object} params @returns {Promise<any>} */
  async call(method, params, limitMs = CALL_LIMIT_MS) {
    if (!this.#peer) throw disconnected();
    return this.#peer.call(method, params, limitMs);
  }
}
