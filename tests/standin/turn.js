// What a scripted model is given for one turn. A model is `async (turn) => 'the rest of its answer'`.
import { randomBytes } from 'node:crypto';
import { textOf } from './conversation.js';
import { CITATION, WRAPPINGS } from './markup.js';
import { bareCall, tagIn } from './protocol.js';

/** A model that answers a chat's first message with the first step, and so on, then with "Done." */
export function steps(...answers) {
  return (turn) => {
    const answer = answers[turn.index];
    return typeof answer === 'function' ? answer(turn) : answer;
  };
}

/** A model that plays, in each chat, the first part whose name is in the chat's first message. */
export function parts(models) {
  return (turn) => {
    const name = Object.keys(models).find((candidate) => turn.heard[0].includes(candidate));
    if (!name) throw new Error(`The model has no part for:\n${turn.heard[0]}`);
    return models[name](turn);
  };
}

export class Turn {
  #reply;
  #calls = 0;

  constructor(reply) {
    const { chat, send, requestId } = reply;
    this.#reply = reply;
    this.chat = chat;
    /** The user's messages in this thread, the newest last. */
    this.heard = chat
      .thread()
      .filter(({ author }) => author.role === 'user')
      .map(textOf);
    this.index = this.heard.length - 1;
    this.tag = this.heard.map(tagIn).findLast(Boolean);
    this.text = send.text;
    this.results = send.results;
    this.attachments = send.attachments;
    this.regenerated = send.regenerated;
    this.requestId = requestId;
    this.session = chat.session;
  }

  /** The text of one call: `call(tool, args)`, `call(tool, body)` or `call(tool, args, body)`. */
  call(tool, args, body) {
    if (!this.tag) throw new Error(`The model was never sent the primer. It heard:\n${this.text}`);
    const { citesInCalls, wrapsCalls } = this.#reply.options;
    const names = Object.keys(WRAPPINGS);
    const next = names[(this.index + this.#calls++) % names.length];
    const wrap = WRAPPINGS[wrapsCalls === 'alternate' ? next : wrapsCalls];
    const call = bareCall(this.tag, tool, args, body);
    return `\n${wrap(citesInCalls ? call.replace(/\n.*$/, `${CITATION}$&`) : call)}\n`;
  }

  /** Streams a part of the answer now. */
  async say(text) {
    await this.#reply.begin();
    this.#reply.say(text);
  }

  async think(text) {
    await this.#reply.begin();
    this.#reply.think(text);
  }

  /** A finished assistant message on the commentary channel. */
  async comment(text) {
    await this.#reply.begin();
    this.#reply.aside(text, { channel: 'commentary' });
  }

  /** A call to one of ChatGPT's own tools, and its output. */
  async useBuiltInTool(code, output) {
    await this.#reply.begin();
    this.#reply.aside(code, { type: 'code', recipient: 'python' });
    this.#reply.aside(output, { role: 'tool' });
  }

  /** Keeps the reply open until `until` settles or the user stops it. */
  async hold(until = this.#reply.over.opened) {
    await Promise.race([until, this.#reply.over.opened]);
  }

  /** Ends the reply with an error in the stream: one of `ERRORS` in reply.js. */
  fail(name = 'failed') {
    this.#reply.fail(name);
  }

  /** Says `text`, and ends there as an answer does that has reached its greatest length. */
  async cutOff(text) {
    await this.say(text);
    this.#reply.cutOff();
  }

  /** Ends the turn with nothing but an offer to go on in Work mode. */
  async offerWork() {
    await this.#reply.begin();
    this.#reply.offerWork();
  }

  /** Ends the turn with two answers. The page offers `prefer-1`, `prefer-2` and `skip`. */
  async answerTwice(first, second) {
    await this.#reply.begin();
    this.#reply.answerTwice([first, second]);
  }

  /** Has another model answer this turn than the one that was asked for. */
  switchModel(slug) {
    this.#reply.servedModel = slug;
  }

  /** Breaks the HTTP stream. The reply goes on, and the page resumes it. */
  cutConnection() {
    this.#reply.stream.cutConnections();
  }

  /** With the option `lateEvidence`, puts the request id in the stream now. */
  sendEvidence() {
    return this.#reply.begin();
  }

  /**
   * Calls a tool as ChatGPT's connector does, in a transport session of its own, and returns the
   * MCP result. Pass `null` for `requestId` or `session` to leave it out.
   */
  async callConnector(url, name, args, options = {}) {
    const { requestId = this.requestId, session = this.session, signal } = options;
    // Loaded here because it takes longer than the rest of the stand-in together.
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const { StreamableHTTPClientTransport } =
      await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
    const subject = 'v1/stand-in-user';
    const headers = {
      'user-agent': 'openai-mcp/1.0.0',
      'x-openai-subject': subject,
      ...(session && { 'x-openai-session': session }),
      ...(requestId && { 'x-request-id': `${requestId}/${randomBytes(3).toString('hex')}` }),
    };
    const _meta = {
      'openai/subject': subject,
      'openai/locale': 'cs-CZ',
      ...(session && { 'openai/session': session }),
    };
    const client = new Client({ name: 'openai-mcp', version: '1.0.0' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
    );
    try {
      return await client.callTool({ name, arguments: args, _meta }, undefined, { signal });
    } finally {
      await client.close();
    }
  }
}
