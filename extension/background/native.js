// The native port: pairs with the host, and pairs again whenever it is lost.

import { CALL_LIMIT_MS } from './client.js';
import { disconnected, Peer, RpcError } from './rpc.js';

/** @import { Hello, Welcome } from '../wire.js' */
/** @import { Link } from './client.js' */
/** @import { Message } from './rpc.js' */

const HOST_NAME = 'dev.tabhand.host';
const FIRST_RETRY_MS = 200;
/** Short, because `tabhand setup` waits for the pairing that follows it. */
const LONGEST_RETRY_MS = 5000;
/** A pairing that ends sooner does not reset the backoff: the host may be failing in a loop. */
const STEADY_MS = 2000;
/** The first hello may have to wait for the daemon to start. */
const HELLO_LIMIT_MS = 60_000;
/** Chrome carries no larger message on to a tab. */
const MAX_JOINED_CHARS = 64 * 1024 * 1024;

/**
 * @typedef {object} Handlers
 * @property {() => Promise<Hello>} hello
 * @property {(link: Link) => void} link
 * @property {(method: string, params: any) => unknown} request
 * @property {(method: string, params: any) => void} notice
 */

export class NativeLink {
  /** @type {Link} */
  link = { state: 'connecting' };
  #handlers;
  /** @type {Connection | null} */
  #connection = null;
  #retryMs = FIRST_RETRY_MS;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {Handlers} handlers */
  constructor(handlers) {
    this.#handlers = handlers;
  }

  /** Pairs now, unless that is done or under way. */
  connect() {
    if (this.#connection) return;
    clearTimeout(this.#timer);
    const started = Date.now();
    const connection = new Connection(this.#handlers, (link) => {
      if (this.#connection !== connection) return;
      if (link.state !== 'paired') {
        const steady = this.link.state === 'paired' && Date.now() - started > STEADY_MS;
        this.#retryMs = steady ? FIRST_RETRY_MS : Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
        this.#connection = null;
        this.#timer = setTimeout(() => this.connect(), this.#retryMs);
      }
      if (JSON.stringify(link) === JSON.stringify(this.link)) return;
      this.link = link;
      this.#handlers.link(link);
    });
    this.#connection = connection;
  }

  /** @param {string} method @param {unknown} params @returns {Promise<any>} */
  async call(method, params) {
    if (!this.#connection || this.link.state !== 'paired') throw disconnected();
    return this.#connection.peer.call(method, params, CALL_LIMIT_MS);
  }
}

/** One host process, from its start to its end. */
class Connection {
  peer;
  #port = chrome.runtime.connectNative(HOST_NAME);
  #changed;
  #parts = '';
  /** Explains a close that follows it directly. @type {string | null} */
  #fault = null;

  /** @param {Handlers} handlers @param {(link: Link) => void} changed */
  constructor(handlers, changed) {
    this.#changed = changed;
    this.peer = new Peer((message) => this.#port.postMessage(wellFormed(message)), handlers);
    this.#port.onMessage.addListener((message) => this.#receive(message));
    this.#port.onDisconnect.addListener(() => {
      const reason = chrome.runtime.lastError?.message ?? '';
      this.#end(
        this.#fault === null ? linkAfter(reason) : { state: 'fault', message: this.#fault },
      );
    });
    void this.#pair(handlers);
  }

  /** @param {Handlers} handlers */
  async #pair(handlers) {
    try {
      /** @type {Welcome} */
      const { version } = await this.peer.call('hello', await handlers.hello(), HELLO_LIMIT_MS);
      this.#changed({ state: 'paired', version });
    } catch (error) {
      const code = error instanceof RpcError ? error.code : 'INTERNAL';
      if (code === 'DISCONNECTED') return;
      const message = this.#fault ?? (error instanceof Error ? error.message : String(error));
      this.#end({ state: code === 'VERSION_MISMATCH' ? 'mismatch' : 'fault', message });
    }
  }

  /** @param {Message} message */
  #receive(message) {
    this.#fault = message.method === 'fault' ? message.params.message : null;
    if (message.method !== 'part') return this.peer.receive(message);
    this.#parts += message.params.text;
    if (this.#parts.length > MAX_JOINED_CHARS) {
      return this.#end({ state: 'fault', message: 'It sent a message over 64 MiB.' });
    }
    if (!message.params.last) return;
    const whole = this.#parts;
    this.#parts = '';
    this.peer.receive(JSON.parse(whole));
  }

  /** @param {Link} link */
  #end(link) {
    this.#port.disconnect();
    this.#changed(link);
    this.peer.close();
  }
}

/** Chrome gives these reasons in English, whatever its language. @param {string} message @returns {Link} */
function linkAfter(message) {
  if (/not found/i.test(message)) return { state: 'missing', message };
  if (/forbidden|disabled by the system administrator/i.test(message)) {
    return { state: 'forbidden', message };
  }
  return { state: /failed to start/i.test(message) ? 'fault' : 'lost', message };
}

/** Half a surrogate pair, as in a text cut mid-emoji, is not JSON that the host reads. @param {object} message */
function wellFormed(message) {
  const mend = (/** @type {string} */ _key, /** @type {unknown} */ value) =>
    typeof value === 'string' ? value.toWellFormed() : value;
  return JSON.parse(JSON.stringify(message, mend));
}
