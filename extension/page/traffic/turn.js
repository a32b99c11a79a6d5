// One turn: from the request that began it, through whatever carries it, to its ending.

import { DeltaDecoder, isDelta } from './deltas.js';
import { endingIn, looksOver } from './endings.js';
import { idOf, isRecord, listOf, parseJson, stringOf, trim } from './json.js';
import {
  finalOf,
  isFinished,
  isFromUser,
  isInterrupted,
  modelOf,
  textOf,
  usesSandbox,
} from './messages.js';
import { Splice } from './splice.js';
import { MAX_MESSAGES, Transcript } from './transcript.js';
import { noticeIn, troubleIn } from './troubles.js';
import { endedAnswers } from './variants.js';

/** @import { Ending, PageEvent, Reply, Trouble } from '../../wire.js' */
/** @import { LoadedHistory } from './history.js' */
/** @import { Message } from './messages.js' */
/** @import { Shapes } from './shapes.js' */
/** @import { SseEvent } from './sse.js' */

/**
 * What the page shows of a turn whose traffic has gone quiet, while it shows no Stop.
 * @typedef {object} Sight
 * @property {boolean} doneRow The newest answer has its row of actions.
 * @property {boolean} failure An error is on display.
 * @property {string | null} [notice] Its words.
 * @property {boolean} overdue It has been so for long enough to give up.
 * @property {boolean} [hopeless] For longer than even a background answer takes.
 */

/** A conversation's `async_status` while a background answer is being made, and once it exists. */
const ASYNC_RUNNING = 3;
const ASYNC_DONE = 4;

export class Turn {
  /** As a stream or a history load named it. @type {string | null} */
  conversation = null;
  /** The user message that is being answered. @type {string | null} */
  question = null;
  /** @type {Reply | null} */
  reply = null;
  /** Open HTTP streams. */
  streams = 0;
  /** Topic and turn ids that the stream was handed off to. @type {Set<string> | null} */
  handoff = null;
  /** ChatGPT said that it is still answering, though no stream here shows it. */
  runsElsewhere = false;
  /** Rises with each event, so that silence can be noticed. */
  activity = 0;
  /** @type {Trouble | null} */
  trouble = null;
  /** ChatGPT's own words about an error. @type {string | null} */
  notice = null;
  /** Whether ChatGPT is known to have taken the request's message. */
  accepted = false;

  #emit;
  #shapes;
  #request;
  #deltas = new DeltaDecoder();
  #splice = new Splice();
  #transcript = new Transcript();
  /** Request ids, and whether each has been reported. @type {Map<string, boolean>} */
  #evidence = new Map();
  #stopped = false;
  #errored = false;
  #resumed = false;
  /** The stream has shown a message, be it only the user's. */
  #begun = false;
  /** The stream said that the turn is complete. */
  #complete = false;
  /** An answer outside the stream is being made, or exists unseen. @type {'running' | 'due' | null} */
  #background = null;
  /** The socket has shown a later question, so its updates are no longer this turn's. */
  #superseded = false;
  #askedToChoose = false;
  #inWork = false;
  /** The model that answered, where the server names it apart from the messages. @type {string | null} */
  #servedBy = null;

  /**
   * @param {(event: PageEvent) => void} emit
   * @param {Shapes} shapes
   * @param {{message: string, conversation: string | null, regenerate: boolean} | null} request Null
   *   for a turn that did not begin in this document.
   */
  constructor(emit, shapes, request) {
    this.#emit = emit;
    this.#shapes = shapes;
    this.#request = request;
    this.question = request?.message ?? null;
  }

  /** The conversation as far as it is known, also before a stream has named it. */
  get chat() {
    return this.conversation ?? this.#request?.conversation ?? null;
  }

  get sentHere() {
    return this.#request !== null;
  }

  /** A failed turn is not closed: it may yet be resumed, or turn up whole in a history load. */
  get closed() {
    return this.reply !== null && this.reply.ending !== 'failed';
  }

  /** Whether it has neither ended nor waits for the user to choose between two answers. */
  get open() {
    return this.reply === null && !this.#askedToChoose;
  }

  /** Whether traffic is known to be coming. */
  get flowing() {
    return this.open && (this.streams > 0 || this.#awaitsSocket || this.#background !== null);
  }

  /** Whether a message or an error was made out, and no edit of the answer was beyond us. */
  get understood() {
    const final = this.#transcript.final;
    if (final && this.#deltas.damaged.has(final)) return false;
    const awaited = this.#awaitsSocket || this.#background !== null;
    return !this.#transcript.empty || this.#errored || this.#stopped || awaited;
  }

  /**
   * Takes what a history load shows of the turn. One that has not ended is followed from here on.
   * @param {Message} question @param {LoadedHistory} history
   * @returns {Reply | null} The ending, which the caller reports with the history.
   */
  load(question, history) {
    this.question = question.id;
    this.#noteVariants(question);
    const reply = this.#endingOf(history);
    if (reply && !this.closed) this.reply = reply;
    if (this.open && this.streams === 0 && !this.#awaitsSocket) {
      this.#transcript.seed(history.tail);
      this.#noteAsyncStatus(history.asyncStatus);
      this.activity++;
    }
    return reply ?? (this.reply && { ...this.reply, answers: question.id });
  }

  /** @param {LoadedHistory} history */
  #endingOf({ tail, answers, asyncStatus }) {
    const final = finalOf(tail);
    const sameAnswer = (this.reply?.message ?? final?.id) === final?.id;
    if (tail.some(isInterrupted) || (this.reply?.ending === 'stopped' && sameAnswer)) {
      return this.#replyOf(final, 'stopped');
    }
    if (!this.#transcript.variants.offered) {
      const ending = endingIn(tail, asyncStatus !== ASYNC_RUNNING && looksOver(tail));
      return ending && this.#replyOf(final, ending, tail);
    }
    // The current branch is one of the two whether or not the user has chosen.
    if (this.closed) return null;
    this.#transcript.seed(answers);
    const chosen = this.#transcript.final;
    return chosen && this.#replyOf(chosen, endingIn([chosen], true) ?? 'failed');
  }

  /** Says, once, that the turn waits for the user to choose between its answers. */
  askToChoose() {
    const { conversation } = this;
    if (!this.#transcript.variants.offered || !this.open || !this.#tells || conversation === null)
      return;
    const needed = this.#request && !this.#complete ? 2 : 1;
    if (endedAnswers(this.#transcript.all).length < needed) return;
    this.#askedToChoose = true;
    this.#emit({ type: 'two_answers', conversation, answers: this.question });
  }

  /** @param {any} content Of a `conversation-update` on the socket, which brings whole messages. */
  update(content) {
    const messages = listOf(content?.messages ?? [content?.message]).filter(
      (message) => isRecord(message) && idOf(message.id),
    );
    this.#superseded ||= messages.some((one) => isFromUser(one) && one.id !== this.question);
    if (this.closed || this.#superseded) return;
    // Any turn may be announced as running, so here only its end counts.
    if (content?.conversation_async_status === ASYNC_DONE) this.#noteAsyncStatus(ASYNC_DONE);
    this.activity++;
    for (const message of messages) {
      const isOurs = this.#transcript.owns(message, this.question) ?? this.#background !== null;
      if (isFromUser(message) || !isOurs) continue;
      this.#transcript.seed([message]);
      this.#noteRequest(message.metadata);
    }
    this.#reportEvidence();
    if (this.streams === 0 && messages.includes(this.#transcript.final)) this.conclude();
  }

  /** @param {SseEvent} event @param {'http' | 'socket'} via */
  take(event, via) {
    const { name, data: text } = event;
    this.activity++;
    const handedOver = via === 'http' && this.handoff !== null;
    if (text === '[DONE]') return handedOver ? undefined : this.conclude();
    const data = parseJson(text);
    this.#shapes.count(data);
    // A hand-off belongs to one response, and not to the turn's numbered events.
    const place = data?.type === 'stream_handoff' ? 'new' : this.#splice.place(event);
    if (place === 'repeat') return;
    if (place === 'after a gap') this.#transcript.noteGap();
    if (name === 'delta_encoding') return this.#deltas.restart();
    if (!isRecord(data)) return;

    const tree = isDelta(data) ? this.#deltas.apply(data) : data;
    if (!isRecord(tree)) return;
    this.#noteMessage(tree.message);
    this.#noteMessage(tree.input_message, true);
    this.#noteRequest(tree.metadata);
    this.#transcript.variants.note(tree);
    if (tree.error || tree.error_code || tree.type === 'error' || name === 'error') {
      // An error's `message` is prose. A tree's is the model's, and says nothing of the error.
      const error = { ...tree, message: stringOf(tree.message) };
      this.#noteError(troubleIn(JSON.stringify(error)), noticeIn(error));
    } else if (tree.moderation_response?.blocked === true) {
      this.#noteError('safety_block', null);
    } else if (tree.type === 'stream_handoff') {
      const ids = [tree.turn_exchange_id, ...listOf(tree.options).map((one) => one?.topic_id)];
      this.handoff = new Set(ids.filter(idOf));
    } else if (tree.type === 'conversation_async_status') {
      this.#noteAsyncStatus(tree.async_status);
    }
    this.name(idOf(tree.conversation_id));
    if (this.#begun || this.handoff) this.accept();
    this.#reportEvidence();
    if (tree.type === 'title_generation' && this.conversation && typeof tree.title === 'string') {
      this.#emit({ type: 'title', conversation: this.conversation, title: tree.title });
    }
    if (tree.type === 'server_ste_metadata') this.#noteServer(tree.metadata);
    if (tree.type === 'message_stream_complete' && !handedOver) this.complete();
  }

  /** @param {string | null} conversation */
  name(conversation) {
    // A request to resume need not say what it resumes, so its stream may be another chat's.
    if (this.#resumed && conversation && conversation !== (this.conversation ?? conversation)) {
      this.#errored = true;
    }
    if (conversation === null || this.conversation !== null) return;
    this.conversation = conversation;
    // A chat that is full is named too, and then refuses: in a known chat the name proves nothing.
    if (conversation !== this.#request?.conversation) this.accept();
    if (this.#stopped) this.#emit({ type: 'stopped', conversation });
  }

  /** The message counts as taken, unless an error came first. */
  accept() {
    const { conversation } = this;
    if (!this.#request || conversation === null || this.accepted) return;
    if (this.#errored && !this.#begun) return;
    this.accepted = true;
    this.#emit({ type: 'accepted', message: this.#request.message, conversation });
    this.#reportTrouble();
  }

  /** Another stream takes the turn up again. @param {unknown} offset Its first event's number. */
  resume(offset) {
    this.#splice.resumeAt(offset);
    this.streams++;
    this.activity++;
    this.#resumed = true;
    if (this.closed) return;
    this.reply = null;
    this.handoff = this.trouble = this.notice = null;
    this.#errored = this.#complete = false;
  }

  /** The page asked ChatGPT to stop. Whatever still arrives, the turn is not finished. */
  stop() {
    this.#stopped = true;
    this.conclude();
  }

  /** The stream, or ChatGPT's status of it, says that nothing more is coming. */
  complete() {
    this.#complete = true;
    // An ordinary turn may be announced as running too, and then has its answer by now.
    if (endingIn(this.#transcript.all, true)) this.#background = null;
    this.conclude();
  }

  /** @param {unknown} body Of a request that may say which of two answers the user chose. */
  choose(body) {
    this.#transcript.variants.choose(body);
    if (this.#askedToChoose) this.conclude();
  }

  fail() {
    this.#errored = true;
    this.conclude();
  }

  /**
   * A stream has ended, so report the ending if the traffic proves one. Done is never believed
   * sooner, because the mark of a stopped turn may follow it.
   */
  conclude() {
    if (!this.#transcript.empty && !this.#errored) this.name(this.#request?.conversation ?? null);
    const messages = this.#transcript.all;
    this.#transcript.variants.notice(messages);
    if (this.#stopped || messages.some(isInterrupted)) return this.#end('stopped');
    if (this.#errored) return this.#end('failed');
    const final = this.#transcript.final;
    if (this.#transcript.variants.offered && !final) return this.askToChoose();
    // A Pro turn's stream may end on a tool's unfinished message with no word of the background.
    const last = messages.at(-1);
    if (this.#complete && !final && last?.author?.role === 'tool' && !isFinished(last)) {
      this.#background ??= 'running';
    }
    if (final && !this.#isWhole(final)) return;
    const standing = this.#transcript.variants.offered && final ? [final] : messages;
    const ending = endingIn(standing, this.#background ? looksOver(standing) : this.#complete);
    if (ending) this.#end(ending);
  }

  /** Ends a turn that the traffic left open, by what the page shows. @param {Sight} sight */
  settle({ doneRow, failure, notice = null, overdue, hopeless = false }) {
    this.conclude();
    if (!this.open) return;
    const final = this.#transcript.final;
    const whole = final !== null && this.#isWhole(final) && !this.#deltas.orphaned;
    const complete = this.#complete && this.#background === null;
    const isOver = complete || (whole && isFinished(final) && this.#isLast());
    const awaited = this.#awaitsSocket || this.#background === 'running' || this.runsElsewhere;
    const offersWork = endingIn(this.#transcript.all, true) === 'offers_work';
    if (offersWork && this.streams === 0 && !awaited) return this.#end('offers_work');
    if (whole && doneRow && !failure && isOver && this.#background !== 'running') {
      return this.#end('finished');
    }
    // Silence alone proves nothing: at a high effort it lasts for many minutes.
    if (this.streams > 0) return;
    const abandoned = hopeless || (overdue && (doneRow || !awaited));
    if (failure) this.notice ??= noticeIn({ error: notice });
    if (failure || (complete && doneRow) || abandoned) this.#end('failed');
  }

  /** @param {Ending} ending */
  #end(ending) {
    this.accept();
    if (!this.#tells || this.conversation === null) return;
    if (this.closed || this.reply?.ending === ending) return;
    this.reply = this.#replyOf(this.#transcript.final, ending);
    this.#emit({ type: 'reply', conversation: this.conversation, reply: this.reply });
  }

  /** A refused request has no turn to tell of: its rejection says all. */
  get #tells() {
    return this.#request === null || this.accepted;
  }

  get #awaitsSocket() {
    return this.handoff !== null && !this.#complete;
  }

  /** @param {Message} message */
  #isWhole(message) {
    return !this.#deltas.damaged.has(message) && !this.#transcript.isPartial(message);
  }

  /** @param {Message | null} final @param {Ending} ending @returns {Reply} */
  #replyOf(final, ending, messages = this.#transcript.all) {
    return {
      message: idOf(final?.id),
      answers: this.question ?? this.#transcript.firstParent,
      text: final ? textOf(final) : '',
      ending,
      model: this.#servedBy ?? (final && modelOf(final)),
      notice: ending === 'failed' ? this.notice : null,
      ...(messages.some(usesSandbox) && { used_sandbox: true }),
    };
  }

  /** Whether the final message can be the end: an aside before more work is followed by that work. */
  #isLast() {
    const final = this.#transcript.final;
    return final?.channel === 'final' || (!this.flowing && this.#transcript.all.at(-1) === final);
  }

  /** @param {unknown} message */
  #noteMessage(message, isInput = false) {
    if (!isRecord(message)) return;
    this.#begun = true;
    this.#noteRequest(message.metadata);
    this.#noteVariants(message);
    const id = idOf(message.id);
    if (id === null) return;
    if (isFromUser(message) || (isInput && !message.author)) {
      if (!this.#request) this.question = id;
    } else if (!isInput) {
      this.#transcript.follow(message);
    }
  }

  /** A question keeps the mark of its two answers when it is answered anew. @param {Message} message */
  #noteVariants({ metadata }) {
    if (!this.#request?.regenerate) this.#transcript.variants.note(metadata);
  }

  /** @param {unknown} status */
  #noteAsyncStatus(status) {
    if (status === ASYNC_RUNNING) this.#background = 'running';
    else if (status === ASYNC_DONE && this.#background) this.#background = 'due';
  }

  /** @param {any} metadata */
  #noteServer(metadata) {
    this.#servedBy = idOf(metadata?.model_slug) ?? this.#servedBy;
    const conversation = this.chat;
    if (metadata?.product_experience !== 'work' || this.#inWork || !conversation) return;
    this.#inWork = true;
    this.#emit({ type: 'trouble', conversation, trouble: 'work_mode', notice: null });
  }

  /** @param {any} metadata */
  #noteRequest(metadata) {
    const request = idOf(metadata?.request_id);
    if (request === null || this.#evidence.has(request)) return;
    this.#evidence.set(request, false);
    trim(this.#evidence, MAX_MESSAGES);
  }

  #reportEvidence() {
    if (this.conversation === null) return;
    for (const [request, reported] of this.#evidence) {
      if (!reported) this.#emit({ type: 'evidence', conversation: this.conversation, request });
      this.#evidence.set(request, true);
    }
  }

  /** @param {Trouble | null} trouble @param {string | null} notice */
  #noteError(trouble, notice) {
    if (this.#begun) this.accept();
    this.notice ??= notice;
    if (this.trouble === null) {
      this.trouble = trouble;
      this.#reportTrouble();
    }
    this.#errored = true;
  }

  #reportTrouble() {
    const { conversation, trouble, notice } = this;
    if (conversation && trouble && this.#tells)
      this.#emit({ type: 'trouble', conversation, trouble, notice });
  }
}
