// Writes one reply into its conversation and its stream: reasoning and answer in interleaved slots.
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gate } from '../support/wait.js';
import { textOf } from './conversation.js';
import { Stream } from './stream.js';

const TEXT = '/message/content/parts/0';
const PIECES_PER_SAYING = 5;
/** A reply goes on even if the page that asked for it is gone. */
const SUBSCRIPTION_WAIT_MS = 500;

export class Reply {
  requestId = `wfr_${randomBytes(16).toString('hex')}`;
  turnId = randomUUID();
  /** Opens when the reply is over, however it ended. */
  over = gate();
  #slots = [];
  #thoughts;
  #answer;
  #otherChat;

  constructor(chatgpt, chat, send) {
    Object.assign(this, { chatgpt, chat, send, options: { ...chatgpt.options } });
    this.stream = chat.stream = new Stream(this.options, chatgpt.random);
    if (send.fromPhone) {
      this.stream.topic = chatgpt.sockets.openTopic(chat.id, this.turnId);
      this.stream.topic.goLive();
    }
    this.stream.emit(this.options.encoding, 'delta_encoding');
    this.#announce('resume_conversation_token');
  }

  get running() {
    return this.stream.status === 'IS_STREAMING';
  }

  /** Sends the request id, starts to reason, and hands the turn off if it is one that moves. */
  async begin() {
    if (this.#thoughts || !this.running) return;
    const input = { id: this.send.messageId, metadata: { request_id: this.requestId } };
    this.stream.emit({ type: 'input_message', input_message: input });
    this.aside('', { role: 'system', metadata: { is_visually_hidden_from_conversation: true } });
    this.#thoughts = this.#open({ type: 'thoughts', channel: 'analysis' });
    this.#append(this.#thoughts, 'Přemýšlím… 思考 🤔');

    const { handOff } = this.options;
    const moves = handOff === 'alternate' ? this.chat.sent.length % 2 === 0 : handOff;
    if (!moves || this.stream.topic) return;
    this.stream.handOff(this.chatgpt.sockets.openTopic(this.chat.id, this.turnId));
    this.#append(this.#thoughts, ' Ještě chvíli.');
    this.#otherChat = this.chatgpt.sockets.openTopic(randomUUID(), randomUUID());
    this.#otherChat.goLive();
    await Promise.race([this.stream.topic.subscribed, sleep(SUBSCRIPTION_WAIT_MS)]);
  }

  think(text) {
    if (this.running) this.#append(this.#thoughts, text);
  }

  /** A whole message that is not the answer. */
  aside(text, kind) {
    if (!this.running) return;
    const message = this.#open(kind);
    if (text) this.#append(message, text);
    this.#close(message, false);
  }

  say(text) {
    if (!this.running || !text) return;
    this.#answer ??= this.#open({ channel: this.chat.sent.length % 3 ? 'final' : null });
    for (const [index, piece] of this.chatgpt.random.cut([...text], PIECES_PER_SAYING).entries()) {
      this.#append(this.#answer, piece.join(''));
      if (index % 2) this.#append(this.#thoughts, ' hm');
      this.#otherChat?.publish('event: delta\ndata: {"v":"words of another chat"}\n\n');
    }
  }

  /** An answer made of components, whose Markdown is only in its metadata. */
  sayRich(markdown) {
    this.say('<Answer><Text ref="0"/></Answer>');
    this.richMarkdown = markdown;
  }

  finish() {
    if (!this.running) return;
    if (!this.#answer) this.say('Done.');
    const rich = this.richMarkdown && { model_dil_v2: { fallbackMarkdown: this.richMarkdown } };
    this.chat.replies.push(this.richMarkdown ?? textOf(this.#answer));
    this.#complete({ finish_details: { type: 'stop' }, ...rich });
  }

  /** A stopped answer carries both marks of a finished one. */
  stop() {
    if (!this.running) return;
    this.#complete({ finish_details: { type: 'interrupted', reason: 'client_stopped' } });
  }

  /** Ends the stream with an error that the page shows: 'failed' or 'full'. */
  fail(notice) {
    if (!this.running) return;
    this.stream.emit({ conversation_id: this.chat.id, message: null, error: { notice } });
    this.#end('FAILURE');
  }

  #complete(metadata) {
    if (this.#answer) this.#close(this.#answer, true, metadata);
    if (this.#thoughts) this.#close(this.#thoughts, false);
    this.#announce('title_generation', { title: this.chat.title });
    this.#announce('server_ste_metadata', { metadata: { model_slug: this.send.model } });
    this.#announce('message_stream_complete');
    this.#end('COMPLETE');
  }

  #end(status) {
    this.stream.end(status);
    this.#otherChat?.end();
    this.over.open();
  }

  #announce(type, fields) {
    this.stream.emit({ type, conversation_id: this.chat.id, ...fields });
  }

  #open({ role = 'assistant', type = 'text', channel = null, recipient = 'all', metadata }) {
    const parent = this.#slots.at(-1)?.id ?? this.send.messageId;
    const message = {
      id: randomUUID(),
      author: { role },
      content: { content_type: type, parts: [''] },
      status: 'in_progress',
      end_turn: null,
      recipient,
      channel,
      metadata: {
        request_id: this.requestId,
        turn_exchange_id: this.turnId,
        parent_id: parent,
        model_slug: this.send.model,
        ...metadata,
      },
    };
    this.chat.add(message, parent);
    this.#slots.push(message);
    this.#delta(message, '', 'add', { conversation_id: this.chat.id, message });
    return message;
  }

  #append(message, text) {
    message.content.parts[0] += text;
    this.#delta(message, TEXT, 'append', text);
  }

  #close(message, endsTurn, metadata = {}) {
    Object.assign(message, { status: 'finished_successfully', end_turn: endsTurn });
    Object.assign(message.metadata, metadata);
    this.#delta(message, '', 'patch', [
      { p: '/message/status', o: 'replace', v: message.status },
      { p: '/message/end_turn', o: 'replace', v: endsTurn },
      { p: '/message/metadata', o: 'append', v: metadata },
    ]);
  }

  #delta(message, path, operation, value) {
    this.stream.delta(this.#slots.indexOf(message), path, operation, value);
  }
}
