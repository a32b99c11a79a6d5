// Turns the hook's records into the events that the host hears. It touches no DOM and no clock.

import { Recording } from '../capture/recording.js';
import { envelopesIn } from './frames.js';
import { readHistory } from './history.js';
import { idOf, isRecord, listOf, parseJson, trim } from './json.js';
import { textOf } from './messages.js';
import { readModels } from './models.js';
import { Shapes } from './shapes.js';
import { SseParser } from './sse.js';
import { Titles } from './titles.js';
import { Topics } from './topics.js';
import { noticeIn, troubleOf } from './troubles.js';
import { Turn } from './turn.js';
import { View } from './view.js';

/** @import { PageEvent } from '../../wire.js' */
/** @import { TrafficRecord } from '../records.js' */
/** @import { Topic } from './topics.js' */
/** @import { Sight } from './turn.js' */

/**
 * A request whose answer is being read.
 * @typedef {object} Exchange
 * @property {number | null} status
 * @property {string} body All of an error or a JSON answer, but nothing of a stream.
 * @property {{turn: Turn, parser: SseParser} | null} stream
 * @property {string} [loads] The conversation whose history it fetches.
 * @property {boolean} [overtaken] A message has left for that conversation meanwhile.
 * @property {(exchange: Exchange, how: 'closed' | 'aborted' | 'broken') => void} ended
 */

/** More than a page has under way, or a user switches between while they answer. */
const MAX_EXCHANGES = 64;
const MAX_TURNS = 32;
/** Several times the history of a chat that has reached ChatGPT's maximum length. */
const MAX_BODY_CHARS = 100_000_000;

export class Traffic {
  view = new View();
  shapes = new Shapes();
  recording = new Recording();
  titles;
  /** Whether the newest traffic made sense. Null before there was any. @type {boolean | null} */
  understood = null;
  /** The newest report of the account's models, which each new host needs. @type {PageEvent | null} */
  models = null;

  #emit;
  /** @type {Map<number, Exchange>} */
  #exchanges = new Map();
  /** Oldest first. @type {Turn[]} */
  #turns = [];
  #topics = new Topics();
  /** @type {WeakMap<Topic, {turn: Turn, parser: SseParser, ended: boolean}>} */
  #readers = new WeakMap();
  /** Turns whose topic has ended. @type {WeakSet<Turn>} */
  #heard = new WeakSet();
  /** The last view whose chat the page is known to have loaded. */
  #loadedView = 0;

  /** @param {(event: PageEvent) => void} emit */
  constructor(emit) {
    this.titles = new Titles(emit);
    this.#emit = (/** @type {PageEvent} */ event) =>
      event.type === 'title' ? this.titles.learn(event.conversation, event.title) : emit(event);
  }

  /** The turn of the chat on display, unless it has ended. */
  get openTurn() {
    const { conversation, request } = this.view;
    const turn = conversation ? this.#latest(conversation) : this.#turns.find((t) => t === request);
    return turn?.open ? turn : null;
  }

  /** Whether the page is still fetching the chat that its route names. */
  get loading() {
    if (this.#loadedView === this.view.serial) return false;
    const { conversation } = this.view;
    return [...this.#exchanges.values()].some(({ loads }) => loads === conversation);
  }

  /** @param {TrafficRecord} record */
  take(record) {
    this.recording.take(record);
    if (record.kind === 'route') this.#navigated(record.path, record.replaced);
    else if (record.kind === 'socket') this.#heardOnSocket(record.text);
    else if (record.kind === 'request') this.#requested(record);
    else this.#answered(record);
    this.#readTopics();
  }

  /** The open turn has gone quiet, and the page shows no Stop. @param {Sight} sight */
  settle(sight) {
    for (const topic of this.#topics) topic.startAnywhere();
    this.#readTopics();
    this.openTurn?.settle(sight);
  }

  /** @param {string} path @param {boolean} replaced */
  #navigated(path, replaced) {
    const before = this.view.route.type;
    this.view.navigate(path, replaced);
    if (this.view.route.type === 'login' && before !== 'login') {
      this.#emit({ type: 'trouble', conversation: null, trouble: 'logged_out', notice: null });
    }
  }

  /** @param {TrafficRecord & {kind: 'request'}} request */
  #requested({ id, method, path, body }) {
    const [pathname, query] = path.replace(/^\/backend-\w+(\/f)?/, '').split('?');
    const [, noun, name, detail] = pathname.split('/');
    const json = parseJson(body);
    let exchange = null;
    if (method === 'POST' && noun === 'stop_conversation') this.#stop(json);
    else if (method === 'POST' && noun === 'conversation' && !name) exchange = this.#send(json);
    else if (name === 'resume') exchange = this.#resume(json);
    else if (method === 'GET' && noun === 'models') exchange = this.#loadModels();
    else if (noun === 'paragen_submission') this.#choose(json?.conversation_id, json);
    else if (method !== 'GET' && typeof json?.title === 'string') {
      exchange = this.#rename(name === 'id' ? detail : name, json.title);
    } else if (method === 'PATCH') this.#choose(name, json);
    else if (method === 'GET' && noun === 'conversations' && !name) exchange = this.#loadList();
    else if (method !== 'GET' || !idOf(name)) return;
    else if (detail) exchange = this.#askStatus(name);
    else if (!new URLSearchParams(query).has('before')) exchange = this.#load(name);
    if (exchange) this.#exchanges.set(id, { status: null, body: '', stream: null, ...exchange });
    trim(this.#exchanges, MAX_EXCHANGES);
  }

  /** @param {TrafficRecord & {kind: 'response' | 'chunk' | 'end'}} record */
  #answered(record) {
    const exchange = this.#exchanges.get(record.id);
    if (!exchange) return;
    const stream = isSuccess(exchange.status) ? exchange.stream : null;
    if (record.kind === 'response') {
      exchange.status = record.status;
    } else if (record.kind === 'chunk') {
      if (stream) for (const one of stream.parser.push(record.text)) stream.turn.take(one, 'http');
      else if (exchange.body.length < MAX_BODY_CHARS) exchange.body += record.text;
    } else {
      this.#exchanges.delete(record.id);
      if (exchange.stream) exchange.stream.turn.streams--;
      if (stream) {
        for (const one of stream.parser.flush()) stream.turn.take(one, 'http');
        stream.turn.activity++;
        // Stop aborts the stream before it tells ChatGPT, so an abort proves nothing yet.
        if (record.how !== 'aborted' && !stream.turn.handoff) stream.turn.conclude();
        if (record.how === 'closed') this.understood = stream.turn.understood;
      }
      exchange.ended(exchange, record.how);
    }
  }

  /** @param {any} body */
  #send(body) {
    const asked = listOf(body?.messages).filter(isRecord);
    const question = asked.findLast((one) => (one.author?.role ?? 'user') === 'user') ?? asked[0];
    const message = idOf(question?.id) ?? idOf(body?.parent_message_id);
    if (message === null) {
      this.understood = false;
      return null;
    }
    const conversation = idOf(body.conversation_id);
    const regenerate = (body.action ?? 'next') !== 'next';
    const turn = new Turn(this.#emit, this.shapes, { message, conversation, regenerate });
    this.#add(turn).streams++;
    this.understood ??= true;
    for (const other of this.#exchanges.values()) other.overtaken ||= other.loads === conversation;
    this.view.sent(turn);
    this.#loadedView = this.view.serial;
    this.#emit({
      type: 'sent',
      conversation,
      message,
      text: question ? textOf(question) : '',
      regenerate,
      model: idOf(body.model),
      effort: idOf(body.thinking_effort ?? body.reasoning_effort),
    });
    const ended = (/** @type {Exchange} */ { status, body: answer }) => {
      turn.accept();
      if (turn.accepted || turn.handoff) return;
      this.#turns = this.#turns.filter((other) => other !== turn);
      const trouble = status === null ? null : (turn.trouble ?? troubleOf(status, answer));
      const notice = turn.notice ?? noticeIn(parseJson(answer));
      this.#emit({ type: 'rejected', message, status, trouble, notice });
    };
    return { stream: { turn, parser: new SseParser() }, ended };
  }

  /** @param {any} body */
  #resume(body) {
    const conversation = idOf(body?.conversation_id) ?? this.view.conversation;
    const known = conversation ? this.#latest(conversation) : this.openTurn;
    const turn =
      known && (!known.closed || known.reply?.ending === 'stopped') ? known : this.#foreignTurn();
    turn.name(idOf(body?.conversation_id));
    turn.resume(body?.offset);
    const ended = (/** @type {Exchange} */ exchange) => {
      if (isSuccess(exchange.status)) return;
      if (turn !== known) this.#turns = this.#turns.filter((other) => other !== turn);
      this.#reportRefusal(conversation, exchange);
    };
    return { stream: { turn, parser: new SseParser() }, ended };
  }

  /** @param {any} body */
  #stop(body) {
    const conversation = idOf(body?.conversation_id) ?? this.view.conversation;
    const turn = (conversation && this.#latest(conversation)) || this.openTurn;
    if (conversation) this.#emit({ type: 'stopped', conversation });
    if (turn && (turn.chat ?? conversation) === conversation) turn.stop();
  }

  /** @param {string} conversation */
  #askStatus(conversation) {
    const turn = this.#latest(conversation);
    const ended = (/** @type {Exchange} */ exchange) => {
      this.#reportRefusal(conversation, exchange);
      const status = parseJson(exchange.body)?.status;
      if (!turn || turn.streams > 0 || typeof status !== 'string') return;
      turn.runsElsewhere = status === 'IS_STREAMING';
      if (status === 'FAILURE') turn.fail();
    };
    return { ended };
  }

  /** @param {string} conversation */
  #load(conversation) {
    const askedAt = this.titles.moment;
    /** @type {Exchange['ended']} */
    const ended = (exchange, how) => {
      if (!isSuccess(exchange.status)) return this.#reportRefusal(conversation, exchange);
      const body = how === 'closed' ? parseJson(exchange.body) : null;
      const history = readHistory(body);
      if (!history) return void this.shapes.count({ type: 'unread_history' });
      this.understood ??= true;
      if (conversation === this.view.conversation) this.#loadedView = this.view.serial;
      // A history that predates a send would make that message look lost.
      const turn = this.#latest(conversation);
      const shown = history.questions.some(({ id }) => id === turn?.question);
      if (exchange.overtaken || (turn?.sentHere && turn.flowing && !shown)) return;
      const question = history.questions.at(-1);
      const last = question && this.#turnOf(conversation, question.id);
      this.#emit({
        type: 'history',
        conversation,
        user_messages: history.questions.map((one) => ({ id: one.id, text: textOf(one) })),
        reply: last ? last.load(question, history) : null,
      });
      last?.askToChoose();
      this.titles.learn(conversation, body.title, askedAt);
    };
    return { loads: conversation, ended };
  }

  /** @param {string} conversation @param {string} question The last of a history. */
  #turnOf(conversation, question) {
    const known = this.#latest(conversation);
    const turn = known && (known.question ?? question) === question ? known : this.#foreignTurn();
    turn.name(conversation);
    return turn;
  }

  /** @param {string} conversation @param {string} title */
  #rename(conversation, title) {
    const ended = (/** @type {Exchange} */ { status }) => {
      if (isSuccess(status)) this.titles.learn(idOf(conversation), title);
    };
    return { ended };
  }

  #loadList() {
    const askedAt = this.titles.moment;
    const ended = (/** @type {Exchange} */ { status, body }) => {
      if (isSuccess(status))
        this.titles.learnList(parseJson(body), askedAt, this.view.conversation);
    };
    return { ended };
  }

  #loadModels() {
    const ended = (/** @type {Exchange} */ { status, body }) => {
      const models = isSuccess(status) ? readModels(parseJson(body)) : [];
      if (models.length > 0) this.#emit((this.models = { type: 'models', models }));
    };
    return { ended };
  }

  /** @param {unknown} conversation @param {unknown} body */
  #choose(conversation, body) {
    const id = idOf(conversation) ?? this.view.conversation;
    if (id) this.#latest(id)?.choose(body);
  }

  /** @param {string} frame */
  #heardOnSocket(frame) {
    for (const { topic, type, payload } of envelopesIn(frame)) {
      const conversation = idOf(payload.conversation_id);
      if (type === 'conversation-turn-stream') this.#topics.add(topic, payload);
      else if (type === 'conversation-update' && conversation) {
        this.#latest(conversation)?.update(payload.update_content);
      }
    }
  }

  /** @param {string | null} conversation @param {Exchange} exchange */
  #reportRefusal(conversation, { status, body }) {
    const trouble = status === null || isSuccess(status) ? null : troubleOf(status, body);
    if (!trouble) return;
    this.#emit({ type: 'trouble', conversation, trouble, notice: noticeIn(parseJson(body)) });
  }

  #readTopics() {
    for (const topic of this.#topics) {
      const reader = this.#readers.get(topic) ?? this.#claim(topic);
      if (!reader || reader.ended) continue;
      const { turn, parser } = reader;
      for (const text of topic.read()) {
        turn.name(topic.conversation);
        for (const one of [...parser.push(text), ...parser.flush()]) turn.take(one, 'socket');
      }
      reader.ended = topic.complete;
      if (!reader.ended) continue;
      this.#heard.add(turn);
      turn.complete();
      // Of a turn that began elsewhere, the socket may have shown only the tail.
      if (turn.sentHere) this.understood = turn.understood;
    }
  }

  /** Finds the turn that a topic belongs to. Until there is one, its items wait. @param {Topic} topic */
  #claim(topic) {
    const { conversation, id, turn: exchange } = topic;
    if (topic.abandoned) return null;
    let turn = this.#turns.findLast(
      (one) => (one.handoff?.has(id) || one.handoff?.has(exchange ?? id)) && !this.#heard.has(one),
    );
    if (!turn) {
      // Items may overtake the hand-off that announces them. Other chats are not ours to read.
      const mayBeAnnounced = this.#turns.some(
        (one) => one.streams > 0 && (one.chat ?? conversation) === conversation,
      );
      if (mayBeAnnounced || !conversation) return null;
      if (conversation !== this.view.conversation) {
        // Once over, the turn is for a history load to tell: by then there may be a newer one.
        if (topic.complete) topic.abandon();
        return null;
      }
      const known = this.#latest(conversation);
      turn = known?.open && !known.handoff?.size ? known : this.#foreignTurn();
      turn.name(conversation);
      turn.handoff = new Set([id]);
    }
    const reader = { turn, parser: new SseParser(), ended: false };
    this.#readers.set(topic, reader);
    return reader;
  }

  #foreignTurn() {
    return this.#add(new Turn(this.#emit, this.shapes, null));
  }

  /** @param {Turn} turn */
  #add(turn) {
    this.#turns.push(turn);
    if (this.#turns.length > MAX_TURNS) {
      const idle = this.#turns.findIndex((one) => !one.flowing);
      this.#turns.splice(Math.max(idle, 0), 1);
    }
    return turn;
  }

  /** @param {string} conversation */
  #latest(conversation) {
    return this.#turns.findLast((turn) => turn.chat === conversation) ?? null;
  }
}

/** @param {number | null} status */
function isSuccess(status) {
  return status !== null && status >= 200 && status < 300;
}
