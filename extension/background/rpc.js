// JSON-RPC 2.0 over a Chrome port. The native port, the content scripts and the extension's own
// pages all speak it.

/** @import { Cause } from '../wire.js' */

/** A panel with every view open has a few dozen calls under way. */
const MAX_PENDING_CALLS = 1000;
/** JSON-RPC's code for errors that the application defines. */
const APPLICATION_ERROR = -32000;

/**
 * @typedef {object} Message
 * @property {number | string | null} [id]
 * @property {string} [method]
 * @property {any} [params]
 * @property {unknown} [result]
 * @property {{code: number, message: string, data?: {code?: string, cause?: Cause | null}}} [error]
 */

/** A refusal. `code` is the host's, or `DISCONNECTED`, `TIMEOUT`, `BUSY`, `FORBIDDEN`, `NO_PAGE`. */
export class RpcError extends Error {
  /** @param {string} code @param {string} message @param {Cause | null} [cause] */
  constructor(code, message, cause) {
    super(message);
    this.code = code;
    this.cause = cause ?? undefined;
  }
}

/** One end of a connection. Its owner feeds it with `receive` and ends it with `close`. */
export class Peer {
  #post;
  #handlers;
  #lastId = 0;
  /** @type {Map<unknown, PromiseWithResolvers<any>>} */
  #pending = new Map();

  /**
   * @param {(message: Message & {jsonrpc: '2.0'}) => void} post Throws when the port is closed.
   * @param {{
   *   request?: (method: string, params: any) => unknown,
   *   notice?: (method: string, params: any) => void,
   * }} handlers
   */
  constructor(post, handlers) {
    this.#post = post;
    this.#handlers = handlers;
  }

  /** @param {string} method @param {unknown} params @param {number} limitMs @returns {Promise<any>} */
  async call(method, params, limitMs) {
    if (this.#pending.size >= MAX_PENDING_CALLS) {
      throw new RpcError('BUSY', 'Too many calls are waiting for an answer. Try again shortly.');
    }
    const id = ++this.#lastId;
    const answer = Promise.withResolvers();
    this.#pending.set(id, answer);
    const timer = setTimeout(
      () => answer.reject(new RpcError('TIMEOUT', `${method} had no answer in ${limitMs} ms.`)),
      limitMs,
    );
    if (!this.#send({ id, method, params })) answer.reject(disconnected());
    try {
      return await answer.promise;
    } finally {
      clearTimeout(timer);
      this.#pending.delete(id);
    }
  }

  /** @param {string} method @param {unknown} params */
  notify(method, params) {
    this.#send({ method, params });
  }

  /** @param {Message} message */
  receive({ id, method, params, result, error }) {
    if (method === undefined) {
      const answer = this.#pending.get(id);
      const { code = 'INTERNAL', cause } = error?.data ?? {};
      if (error) answer?.reject(new RpcError(code, error.message, cause));
      else answer?.resolve(result ?? null);
    } else if (id === undefined) {
      this.#handlers.notice?.(method, params);
    } else {
      void this.#answer(id, method, params);
    }
  }

  close() {
    for (const answer of this.#pending.values()) answer.reject(disconnected());
  }

  /** @param {Message['id']} id @param {string} method @param {unknown} params */
  async #answer(id, method, params) {
    try {
      if (!this.#handlers.request) throw unknownMethod(method);
      this.#send({ id, result: (await this.#handlers.request(method, params)) ?? null });
    } catch (error) {
      const data =
        error instanceof RpcError ? { code: error.code, cause: error.cause } : { code: 'INTERNAL' };
      const message = error instanceof Error ? error.message : String(error);
      this.#send({ id, error: { code: APPLICATION_ERROR, message, data } });
    }
  }

  /** @param {Message} message */
  #send(message) {
    try {
      this.#post({ jsonrpc: '2.0', ...message });
      return true;
    } catch {
      return false;
    }
  }
}

/**
 * A peer on a port inside the browser.
 * @param {chrome.runtime.Port} port
 * @param {ConstructorParameters<typeof Peer>[1] & {closed: () => void}} handlers
 */
export function peerOn(port, handlers) {
  const peer = new Peer((message) => port.postMessage(message), handlers);
  port.onMessage.addListener((message) => peer.receive(message));
  port.onDisconnect.addListener(() => {
    // Reading the reason keeps Chrome from logging it as unchecked.
    void chrome.runtime?.lastError;
    peer.close();
    handlers.closed();
  });
  return peer;
}

export function disconnected() {
  return new RpcError('DISCONNECTED', 'The connection to Tabhand is down. It is being retried.');
}

/** @param {string} method */
export function unknownMethod(method) {
  return new RpcError('UNKNOWN_METHOD', `The extension has no method ${method}. Reload it.`);
}
