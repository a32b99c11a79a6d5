// The stand-in ChatGPT as a test sees it: its options, its scripted model, and all it was sent.
import { randomUUID } from 'node:crypto';
import { textOf } from './conversation.js';
import { DEFAULTS } from './options.js';
import { deliveryIdIn, proseOf, resultsIn } from './protocol.js';
import { Random } from './random.js';
import { ERRORS, Reply } from './reply.js';
import { startSite } from './site.js';
import { Sockets } from './sockets.js';
import { Turn } from './turn.js';

export { ORIGIN, OTHER_ORIGIN } from './site.js';
export { CITATION } from './markup.js';
export { parts, steps } from './turn.js';

export class ChatGPT {
  sockets = new Sockets();
  chats = [];
  #site;
  #account;
  #pageLoads;

  static async start(options) {
    const chatgpt = new ChatGPT();
    chatgpt.reset(options);
    chatgpt.#site = await startSite(chatgpt);
    return chatgpt;
  }

  /** Becomes a new account with no chats and no drafts. */
  reset(options) {
    for (const chat of this.chats) chat.reply?.stop();
    // Sealed, so that a misspelt option is an error.
    this.options = Object.assign(Object.seal({ ...DEFAULTS }), options);
    /** The scripted model: see turn.js. */
    this.model = () => 'Done.';
    /**
     * Sees each send first, and may delay it or return a fault: a refusal of backend.js, an
     * error of reply.js, 'lost' (the connection breaks and nothing is stored) or
     * 'unacknowledged' (it breaks, but too late).
     */
    this.onSend = () => undefined;
    /** Sees each page load first, and may delay it or return options for that page alone. */
    this.onPageLoad = () => undefined;
    this.chats = [];
    /** Every send, refused ones too. */
    this.sends = [];
    /** The chat of each press on Stop. */
    this.stops = [];
    /** Every request under /backend-api. */
    this.requests = [];
    /** The URL of each page load. */
    this.visits = [];
    this.files = new Map();
    /** What scripted models threw. */
    this.errors = [];
    this.random = new Random(this.options.seed);
    this.#account = randomUUID();
    this.#pageLoads = 0;
  }

  get browserArgs() {
    return this.#site.browserArgs;
  }

  /** Answers the next send with `fault`, which may be a promise. */
  failNextSend(fault) {
    const before = this.onSend;
    this.onSend = () => {
      this.onSend = before;
      return fault;
    };
  }

  /** The first chat whose first message holds `text`. */
  chatWith(text) {
    return this.chats.find((chat) => chat.sent[0]?.text.includes(text));
  }

  /** Sends from another device, and resolves when the reply is over. */
  async sendFromPhone(chat, text) {
    const content = { content_type: 'text', parts: [text] };
    const send = this.noteSend({
      parent_message_id: chat.current,
      model: this.options.models[0],
      messages: [{ id: randomUUID(), author: { role: 'user' }, content }],
    });
    await this.accept(chat, Object.assign(send, { fromPhone: true })).over.opened;
  }

  /** Every chat as text, for the report of a failed test. */
  transcript({ longest = 1500 } = {}) {
    const cut = (text) =>
      text.length > longest
        ? `${text.slice(0, longest / 2)}\n[…]\n${text.slice(-longest / 2)}`
        : text;
    const chats = this.chats.flatMap((chat) => [
      `=== chat ${chat.id}`,
      ...[...chat.nodes.values()]
        .map(({ message }) => message)
        .filter((message) => message && textOf(message) && message.channel !== 'analysis')
        .map((message) => `--- ${message.author.role}\n${cut(textOf(message))}`),
    ]);
    const faults = this.sends
      .filter(({ fault }) => fault)
      .map(({ fault, text }) => `=== send met with ${fault}\n${cut(text)}`);
    return [...chats, ...faults].join('\n');
  }

  close() {
    for (const chat of this.chats) chat.reply?.stop();
    this.#site.close();
  }

  // The rest is for the site.

  async pageOptions(url) {
    this.visits.push(url);
    const options = { ...this.options, ...(await this.onPageLoad(url)), account: this.#account };
    if (options.historyShape !== 'alternate') return options;
    return { ...options, historyShape: this.#pageLoads++ % 2 ? 'mapping' : 'paged' };
  }

  noteError(error) {
    this.errors.push(error);
  }

  noteSend(body) {
    const [message] = body.messages;
    const text = textOf(message);
    const send = {
      body,
      text,
      prose: proseOf(text),
      results: resultsIn(text),
      deliveryId: deliveryIdIn(text),
      attachments: (message.metadata?.attachments ?? []).map(({ id }) => this.files.get(id)),
      messageId: message.id,
      model: body.model,
      effort: body.thinking_effort,
      regenerated: body.action === 'variant',
      at: performance.now(),
    };
    this.sends.push(send);
    return send;
  }

  keep(chat) {
    this.chats.push(chat);
    return chat;
  }

  /** Stores a message and starts its reply. */
  accept(chat, send) {
    chat.reply?.stop();
    if (chat.full) send.fault = 'full';
    const refused = send.fault in ERRORS;
    if (!refused) {
      const marks = { status: 'finished_successfully', end_turn: null, recipient: 'all' };
      chat.add({ metadata: {}, ...send.body.messages[0], ...marks }, send.body.parent_message_id);
      chat.sent.push(send);
    }
    const reply = (chat.reply = new Reply(this, chat, send));
    if (refused) reply.fail(send.fault);
    else this.#answer(reply);
    return reply;
  }

  async #answer(reply) {
    const { model, errors } = this;
    try {
      const turn = new Turn(reply);
      if (!this.options.lateEvidence) await reply.begin();
      await turn.say(await model(turn));
      reply.finish();
    } catch (error) {
      errors.push(error);
      reply.fail('failed');
    }
  }
}
