// Writes one reply into its conversation and its stream: reasoning and answer in interleaved slots.
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gate } from '../support/wait.js';
import { textOf } from './conversation.js';
import { renditionOf } from './markup.js';
import { Stream } from './stream.js';

const TEXT = '/message/content/parts/0';
const HIDDEN = 'is_visually_hidden_from_conversation';
const PIECES_PER_SAYING = 5;
/** A reply goes on even if the page that asked for it is gone. */
const SUBSCRIPTION_WAIT_MS = 500;
/** A background answer is never there before the page has read the stream. */
const BACKGROUND_MS = 300;
const ASYNC_STATUS = { running: 3, done: 4 };

const LIMIT_REACHED = "You've hit your limit. Please try again after 4:12 PM.";
/** The errors that a stream can end with, under HTTP 200. */
export const ERRORS = {
  failed: { error: 'Error in message stream', error_code: null },
  allowance: { error: LIMIT_REACHED, error_code: 'usage_limit' },
  'allowance-without-code': { error: LIMIT_REACHED, error_code: null },
  'allowance-translated': { error: 'Dosáhli jste svého limitu.', error_code: null },
  // Only the page's notice for this one has been reported, so the stream gives nothing away.
  full: { error: { notice: 'full' } },
};

export class Reply {
  requestId = `wfr_${randomBytes(16).toString('hex')}`;
  turnId = randomUUID();
  running = true;
  /** Opens when the reply is over, however it ended. */
  over = gate();
  #slots = [];
  #thoughts;
  #answer;
  #otherChat;
  /** Once the stream has closed on a background answer: how it will come, and its messages. */
  #background;

  constructor(chatgpt, chat, send) {
    Object.assign(this, { chatgpt, chat, send, options: { ...chatgpt.options } });
    this.servedModel = this.options.servedModel ?? send.model;
    this.stream = chat.stream = new Stream(this.options, chatgpt.random);
    chat.asyncStatus = null;
    if (send.fromPhone) {
      this.stream.topic = chatgpt.sockets.openTopic(chat.id, this.turnId);
      this.stream.topic.goLive();
    }
    this.stream.emit(this.options.encoding, 'delta_encoding');
    this.#announce('resume_conversation_token');
  }

  /** Sends the request id, starts to reason, and moves the turn if it is one that moves. */
  async begin() {
    if (this.#thoughts || !this.running) return;
    const input = { id: this.send.messageId, metadata: { request_id: this.requestId } };
    this.stream.emit({ type: 'input_message', input_message: input });
    this.aside('', { role: 'system', metadata: { [HIDDEN]: true } });
    const { background, handOff } = this.options;
    const second = this.chat.sent.length % 2 === 0;
    if (background && /-pro$/.test(this.send.model)) {
      this.#leaveStream(background === 'alternate' ? (second ? 'socket' : 'history') : background);
    }
    this.#thoughts = this.#open({ type: 'thoughts', channel: 'analysis' });
    this.#append(this.#thoughts, 'Přemýšlím… 思考 🤔');
    if (this.#background) return sleep(BACKGROUND_MS);

    if (!(handOff === 'alternate' ? second : handOff) || this.stream.topic) return;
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
    this.#answer ??= this.#openAnswer();
    for (const [index, piece] of this.#pieces(text).entries()) {
      this.#append(this.#answer, piece);
      if (index % 2) this.#append(this.#thoughts, ' hm');
      this.#otherChat?.publish('event: delta\ndata: {"v":"words of another chat"}\n\n');
    }
  }

  finish() {
    if (!this.running) return;
    if (!this.#answer) this.say('Done.');
    this.chat.replies.push(textOf(this.#answer));
    this.#complete(true, { type: 'stop' });
  }

  /** A stopped answer carries both marks of a finished one. */
  stop() {
    if (this.running) this.#complete(true, { type: 'interrupted', reason: 'client_stopped' });
  }

  /** The answer has reached its greatest length. */
  cutOff() {
    if (this.running) this.#complete(false, { type: 'max_tokens' });
  }

  /** Ends the turn with a call of the page's own function, and no answer. */
  offerWork() {
    if (!this.running) return;
    this.aside('{"prompt":"Carry on"}', { type: 'code', recipient: 'local.continue_in_work' });
    this.#complete(false, { type: 'stop' });
  }

  /** Ends the turn with two answers under one parent, for the user to choose from. */
  answerTwice(texts) {
    if (!this.running) return;
    const info = { num_variants_in_stream: 2, display_treatment: 'skippable' };
    this.#announce('num_variants_in_stream', info);
    const { metadata } = this.chat.nodes.get(this.send.messageId).message;
    metadata.paragen_variants_info = { type: 'num_variants_in_stream', ...info };
    const parent = this.#slots.at(-1).id;
    const variants = texts.map((text) => [this.#openAnswer(parent), this.#pieces(text)]);
    for (let index = 0; index < PIECES_PER_SAYING; index++) {
      for (const [answer, pieces] of variants)
        if (pieces[index]) this.#append(answer, pieces[index]);
    }
    for (const [answer] of variants)
      this.#close(answer, true, { finish_details: { type: 'stop' } });
    this.#complete();
  }

  /** Ends the stream with one of `ERRORS`. */
  fail(name) {
    if (!this.running) return;
    this.stream.emit({ conversation_id: this.chat.id, message: null, ...ERRORS[name] });
    this.#end('FAILURE');
  }

  /** Closes the stream on a tool message that is still in progress. */
  #leaveStream(via) {
    this.#open({ role: 'tool' });
    this.chat.asyncStatus = ASYNC_STATUS.running;
    this.#announce('conversation_async_status', { async_status: this.chat.asyncStatus });
    this.#announceEnd();
    this.stream.end('COMPLETE');
    this.#background = { via, messages: [] };
  }

  #complete(endsTurn, finish_details) {
    if (this.#answer) this.#close(this.#answer, endsTurn, { finish_details });
    if (this.#thoughts) this.#close(this.#thoughts, false);
    if (!this.#background) this.#announceEnd();
    this.#end('COMPLETE');
  }

  #announceEnd() {
    const { body, model } = this.send;
    const inWork = /-wm$/.test(model) || body.standin?.mode === 'work';
    this.#announce('title_generation', { title: this.chat.title });
    this.#announce('server_ste_metadata', {
      metadata: {
        model_slug: this.servedModel,
        plan_type: 'plus',
        product_experience: inWork ? 'work' : 'chat',
      },
    });
    this.#announce('conversation_detail_metadata', {
      limits_progress: [{ feature_name: 'paste_text_to_file', remaining: 0, reset_after: null }],
    });
    this.#announce('message_stream_complete');
  }

  #end(status) {
    this.running = false;
    if (this.#background) this.#publish(this.#background);
    else this.stream.end(status);
    this.#otherChat?.end();
    this.over.open();
  }

  #publish({ via, messages }) {
    const { chat, chatgpt } = this;
    for (const message of messages) chat.add(message, message.metadata.parent_id);
    chat.asyncStatus = ASYNC_STATUS.done;
    if (via === 'socket') chatgpt.sockets.update(chat.id, 'add-messages', { messages });
    const status = { conversation_async_status: chat.asyncStatus };
    chatgpt.sockets.update(chat.id, 'set-conversation-async-status', status);
  }

  #announce(type, fields) {
    this.stream.emit({ type, conversation_id: this.chat.id, ...fields });
  }

  #pieces(text) {
    return this.chatgpt.random.cut([...text], PIECES_PER_SAYING).map((piece) => piece.join(''));
  }

  #openAnswer(parent) {
    const { compilesAnswers, hidesAnswersAtFirst } = this.options;
    const metadata = {
      ...(compilesAnswers && { model_dil_v2: { code: '', fallbackMarkdown: '' } }),
      ...(hidesAnswersAtFirst && { [HIDDEN]: true }),
    };
    return this.#open({ channel: this.chat.sent.length % 3 ? 'final' : null, metadata, parent });
  }

  #open({ role = 'assistant', type = 'text', channel = null, recipient = 'all', ...more }) {
    const parent = more.parent ?? this.#slots.at(-1)?.id ?? this.send.messageId;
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
        ...more.metadata,
      },
    };
    if (this.#background) this.#background.messages.push(message);
    else this.chat.add(message, parent);
    this.#slots.push(message);
    this.#delta(message, '', 'add', { conversation_id: this.chat.id, message });
    return message;
  }

  #append(message, text) {
    const { content, metadata } = message;
    content.parts[0] += text;
    this.#delta(message, TEXT, 'append', text);
    if (!metadata[HIDDEN]) return;
    delete metadata[HIDDEN];
    this.#delta(message, `/message/metadata/${HIDDEN}`, 'remove');
  }

  #close(message, endsTurn, metadata = {}) {
    const compiled = message.metadata.model_dil_v2;
    if (compiled) {
      compiled.fallbackMarkdown = renditionOf(textOf(message));
      const path = '/message/metadata/model_dil_v2/fallbackMarkdown';
      this.#delta(message, path, 'append', compiled.fallbackMarkdown);
    }
    Object.assign(message, { status: 'finished_successfully', end_turn: endsTurn });
    Object.assign(message.metadata, metadata);
    this.#delta(message, '', 'patch', [
      { p: '/message/status', o: 'replace', v: message.status },
      { p: '/message/end_turn', o: 'replace', v: endsTurn },
      { p: '/message/metadata', o: 'append', v: metadata },
    ]);
  }

  #delta(message, path, operation, value) {
    if (!this.#background) this.stream.delta(this.#slots.indexOf(message), path, operation, value);
  }
}
