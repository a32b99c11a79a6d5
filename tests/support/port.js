// The browser's end of the native port, without a browser.
import { once } from 'node:events';
import { waitFor, within } from './wait.js';

export const EXTENSION_ORIGIN = 'chrome-extension://bgljalcjgaekfkpkmocedlagjdijmlci/';
const HEADER_BYTES = 4;

export function header(length) {
  return Buffer.from(Uint32Array.of(length).buffer);
}

export function frame(body) {
  return Buffer.concat([header(Buffer.byteLength(body)), Buffer.from(body)]);
}

export class Port {
  /** Each frame's message, and its size. */
  frames = [];
  /** Bytes of stdout that are no whole frame. */
  rest = Buffer.alloc(0);
  /** Each order that is answered as soon as it comes, with its result. */
  routine = new Map();
  #lastId = 0;
  #answered = new Set();
  #closed;

  /** Starts the host as Chrome does: with the caller's origin as its argument. */
  constructor(scratch, origin = EXTENSION_ORIGIN) {
    const child = scratch.spawn([origin]);
    this.stdin = child.stdin.on('error', () => {});
    this.#closed = once(child, 'close');
    child.stderr.resume();
    child.stdout.on('data', (bytes) => this.#receive(bytes));
  }

  async exitCode() {
    return (await within('the pipe to exit', this.#closed))[0];
  }

  /** Sends a request and returns the whole response. */
  call(method, params = {}) {
    const id = ++this.#lastId;
    this.stdin.write(frame(JSON.stringify({ jsonrpc: '2.0', id, method, params })));
    return this.#first(
      `the answer to ${method}`,
      (message) => message.id === id && !message.method,
    );
  }

  hello(version) {
    return this.call('hello', { version, browser: 'test-browser', name: 'Test', tabs: [] });
  }

  /** The host's oldest order of this kind that has had no answer; for `tab`, if one is given. */
  ordered(order, tab) {
    const isNew = ({ id, method, params }) =>
      method === order && !this.#answered.has(id) && (tab === undefined || params.tab === tab);
    return this.messages().find(isNew);
  }

  /** Waits for such an order, does `meanwhile`, answers with `result`, and returns the order. */
  async answer(order, result, { tab, meanwhile } = {}) {
    const { id, params } = await waitFor(order, () => this.ordered(order, tab));
    this.#answered.add(id);
    await meanwhile?.();
    this.#respond(id, result);
    return params;
  }

  #respond(id, result) {
    this.#answered.add(id);
    this.stdin.write(frame(JSON.stringify({ jsonrpc: '2.0', id, result })));
  }

  /** The text of the first `fault` notice. */
  async fault() {
    return (await this.#first('a fault', ({ method }) => method === 'fault')).params.message;
  }

  /** Drops what has come so far, so that a long run does not slow the test's own looking. */
  forgetMessages() {
    this.frames.length = 0;
  }

  #first(what, matches) {
    return waitFor(what, () => this.messages().find(matches));
  }

  /** The messages so far, with those that came in parts joined. */
  messages() {
    let parts = '';
    return this.frames.flatMap(({ message }) => {
      if (message.method !== 'part') return [message];
      parts += message.params.text;
      if (!message.params.last) return [];
      const whole = JSON.parse(parts);
      parts = '';
      return [whole];
    });
  }

  #receive(bytes) {
    this.rest = Buffer.concat([this.rest, bytes]);
    while (this.rest.length >= HEADER_BYTES) {
      const size = this.rest.readUInt32LE();
      const end = HEADER_BYTES + size;
      if (this.rest.length < end) return;
      const message = JSON.parse(this.rest.subarray(HEADER_BYTES, end));
      this.frames.push({ size, message });
      this.rest = this.rest.subarray(end);
      if (this.routine.has(message.method)) {
        this.#respond(message.id, this.routine.get(message.method));
      }
    }
  }
}
