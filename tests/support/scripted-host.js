// Takes the host's place at the native port, so that a test can give the extension any order and
// see each event. Chrome starts a pipe, which leads to a socket of the test.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { waitFor, within } from './wait.js';

const PIPE = `const socket = require('node:net').connect(process.argv[1]);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on('close', () => process.exit()).on('error', () => {});`;

export class ScriptedHost {
  /** Every request from the extension: `{method, params}`. */
  requests = [];
  /** Answers by method. One that throws `{code, message}` refuses. */
  answers = {};
  /** The tabs of earlier tests, whose last events may still be on the way. */
  pastTabs = [];
  #socket;
  #server = net.createServer((socket) => this.#serve(socket));
  #pending = new Map();
  #lastId = 0;

  constructor(scratch, profile) {
    this.manifest = path.join(profile, 'NativeMessagingHosts/dev.tabhand.host.json');
    const socket = path.join(scratch.root, 'host.sock');
    this.program = path.join(scratch.root, 'pipe');
    const script = `#!/bin/sh\nexec '${process.execPath}' -e "${PIPE}" '${socket}'\n`;
    fs.writeFileSync(this.program, script, { mode: 0o755 });
    this.#server.listen(socket);
  }

  register(extensionId) {
    fs.mkdirSync(path.dirname(this.manifest), { recursive: true });
    const manifest = {
      name: 'dev.tabhand.host',
      description: 'A scripted host',
      path: this.program,
      type: 'stdio',
      allowed_origins: [`chrome-extension://${extensionId}/`],
    };
    fs.writeFileSync(this.manifest, JSON.stringify(manifest));
  }

  paramsOf(method) {
    return this.requests.filter((one) => one.method === method).map(({ params }) => params);
  }

  /** The page events of one type, each with its `source`. */
  events(type) {
    return this.paramsOf('page.event')
      .map(({ source, event }) => ({ ...event, source }))
      .filter((event) => event.type === type && !this.pastTabs.includes(event.source.tab));
  }

  event(type, fits = () => true) {
    return waitFor(`a ${type} event that fits ${fits}`, () => this.events(type).findLast(fits));
  }

  /** Waits until the newest `shown` fits. */
  shown(fits) {
    return waitFor(`a page state that fits ${fits}`, () => {
      const newest = this.events('shown').at(-1);
      if (fits(newest)) return newest;
      throw new Error(JSON.stringify(newest));
    });
  }

  notify(method, params) {
    this.post({ method, params });
  }

  get nextId() {
    return this.#lastId + 1;
  }

  order(method, params, wait) {
    const id = ++this.#lastId;
    const answer = new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
    this.post({ id, method, params });
    return within(`the answer to ${method}`, answer, wait);
  }

  /** Does `disrupt`, by default dropping the port, and waits for the next hello. */
  async pairAgain(disrupt = () => this.#socket.destroy(), wait) {
    const hellos = this.paramsOf('hello').length;
    await disrupt();
    await waitFor('the extension to pair', () => this.paramsOf('hello').length > hellos, wait);
  }

  async close() {
    this.#socket?.destroy();
    await once(this.#server.close(), 'close');
  }

  post(message) {
    const text = JSON.stringify({ jsonrpc: '2.0', ...message });
    const parts = text.match(/[^]{1,100000}/gu);
    if (parts.length === 1) return this.#write(text);
    parts.forEach((part, index) => {
      const params = { text: part, last: index === parts.length - 1 };
      this.#write(JSON.stringify({ jsonrpc: '2.0', method: 'part', params }));
    });
  }

  #write(text) {
    const length = Buffer.from(Uint32Array.of(Buffer.byteLength(text)).buffer);
    this.#socket.write(Buffer.concat([length, Buffer.from(text)]));
  }

  #serve(socket) {
    this.#socket = socket.on('error', () => {});
    let bytes = Buffer.alloc(0);
    socket.on('data', (more) => {
      bytes = Buffer.concat([bytes, more]);
      while (bytes.length >= 4 && bytes.length >= 4 + bytes.readUInt32LE()) {
        const end = 4 + bytes.readUInt32LE();
        this.#receive(JSON.parse(bytes.subarray(4, end)));
        bytes = bytes.subarray(end);
      }
    });
  }

  async #receive({ id, method, params, result, error }) {
    if (!method) {
      const answer = this.#pending.get(id);
      if (error) return answer?.reject(Object.assign(new Error(error.message), error.data));
      return answer?.resolve(result);
    }
    this.requests.push({ method, params });
    const usual = method === 'hello' ? { version: params.version } : null;
    try {
      this.post({ id, result: (await this.answers[method]?.(params)) ?? usual });
    } catch ({ code, message }) {
      this.post({ id, error: { code: -32000, message, data: { code } } });
    }
  }
}
