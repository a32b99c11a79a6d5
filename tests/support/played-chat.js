// An armed chat whose page the test plays over the native port, for what needs no browser.
import { randomUUID } from 'node:crypto';
import { resultsIn, tagIn, writeCall } from '../standin/protocol.js';
import { frame, Port } from './port.js';
import { waitFor } from './wait.js';

export class PlayedChat {
  #answered = new Set();

  /** Pairs, and shows `conversation` in a tab. */
  static async show(scratch, { conversation = randomUUID(), tab = 1 } = {}) {
    const chat = Object.assign(new PlayedChat(), { conversation, port: new Port(scratch) });
    chat.source = { origin: 'https://chatgpt.com', tab, frame: 0, document: randomUUID() };
    await chat.port.hello((await scratch.status()).version);
    const place = { type: 'chat', conversation };
    await chat.report({ type: 'shown', place, obstacle: null, can_read: true });
    return chat;
  }

  /** Also arms it in the project and sends a first message, whose addition is kept as `primer`. */
  static async arm(scratch, { mode = 'auto', ...options } = {}) {
    await scratch.tabhand('allow', scratch.project.dir);
    const chat = await PlayedChat.show(scratch, options);
    const { source } = chat;
    const arming = { tab: source.tab, folder: scratch.project.dir, mode, relay: true };
    chat.id = (await chat.call('chat.arm', arming)).id;
    chat.primer = await chat.call('page.addition', { source });
    chat.tag = tagIn(chat.primer);
    await chat.send(`a task\n\n${chat.primer}`);
    return chat;
  }

  /** The method's result. An error is thrown with its code first. */
  async call(method, params) {
    const { result, error } = await this.port.call(method, params);
    if (error) throw new Error(`${error.data.code}: ${error.message}`);
    return result;
  }

  report(event) {
    return this.call('page.event', { source: this.source, event });
  }

  view() {
    return this.call('chat.view', { chat: this.id });
  }

  async send(text) {
    const [conversation, message] = [this.conversation, (this.asked = randomUUID())];
    await this.report({ type: 'sent', conversation, message, text, regenerate: false });
    await this.report({ type: 'accepted', conversation, message });
  }

  /** The event that ends the turn with `text`. */
  replyOf(text) {
    const reply = { message: randomUUID(), answers: this.asked, text, ending: 'finished' };
    return { type: 'reply', conversation: this.conversation, reply };
  }

  /** The event for a reply of calls, each `[tool, args, body]`. */
  callsOf(...calls) {
    return this.replyOf(calls.map((call) => writeCall(this.tag, ...call)).join(''));
  }

  /** Waits for Tabhand's next message, sends it, and gives its text. */
  async next() {
    const isNew = ({ id, method }) => method === 'page.send' && !this.#answered.has(id);
    const { id, params } = await waitFor('a message', () => this.port.messages().find(isNew));
    this.#answered.add(id);
    this.port.stdin.write(
      frame(JSON.stringify({ jsonrpc: '2.0', id, result: { type: 'clicked' } })),
    );
    await this.send(params.text);
    return params.text;
  }

  /** One round: the results of these calls. */
  async round(...calls) {
    await this.report(this.callsOf(...calls));
    return resultsIn(await this.next());
  }
}
