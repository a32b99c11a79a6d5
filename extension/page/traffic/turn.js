// One turn: from the request that began it, through whatever carries it, to its ending.

import { DeltaDecoder, isDelta } from './deltas.js';
import { idOf, isRecord, listOf, parseJson, stringOf, trim } from './json.js';
import { finalOf, isDone, isFinished, isFromUser, isInterrupted, replyOf } from './messages.js';
import { troubleIn } from './troubles.js';

/** @import { Ending, PageEvent, Reply, Trouble } from '../../wire.js' */
/** @import { Message } from './messages.js' */
/** @import { Shapes } from './shapes.js' */
/** @import { SseEvent } from './sse.js' */

/**
 * What the page shows of a turn whose traffic has gone quiet, while it shows no Stop.
 * @typedef {object} Sight
 * @property {boolean} doneRow The newest answer has its row of actions.
 * @property {boolean} failure An error is on display.
 * @property {boolean} overdue It has been so for long enough to give up.
 */

/** A long turn has a few hundred messages, counting thoughts and built-in tools. */
const MAX_MESSAGES = 4096;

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
  /** Whether ChatGPT is known to have taken the request's message. */
  accepted = false;

  #emit;
  #shapes;
  #request;
  #deltas = new DeltaDecoder();
  /** @type {Map<string, Message>} */
  #messages = new Map();
  /** Request ids, and whether each has been reported. @type {Map<string, boolean>} */
  #evidence = new Map();
  #stopped = false;
  #errored = false;
  #resumed = false;
  /** The stream has shown a message, be it only the user's. */
  #begun = false;
  /** The stream said that the turn is complete. */
  #complete = false;

  /**
   * @param {(event: PageEvent) => void} emit
   * @param {Shapes} shapes
   * @param {{message: string, conversation: string | null} | null} request Null for a turn that
   *   did not begin in this document.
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

  /** Whether traffic is known to be coming. */
  get flowing() {
    return this.reply === null && (this.streams > 0 || (this.handoff !== null && !this.#complete));
  }

  /** Whether a message or an error was made out, and no edit of the answer was beyond us. */
  get understood() {
    const final = this.#final();
    if (final && this.#deltas.damaged.has(final)) return false;
    const awaitsSocket = this.handoff !== null && !this.#complete;
    return this.#messages.size > 0 || this.#errored || this.#stopped || awaitsSocket;
  }

  /** Takes what a history load shows of the turn. @param {Message[]} messages */
  seed(messages) {
    for (const message of messages) this.#messages.set(message.id, message);
    this.activity++;
  }

  /** @param {SseEvent} event @param {'http' | 'socket'} via */
  take({ name, data: text }, via) {
    this.activity++;
    const handedOver = via === 'http' && this.handoff !== null;
    if (text === '[DONE]') return handedOver ? undefined : this.conclude();
    const data = parseJson(text);
    this.#shapes.count(data);
    if (name === 'delta_encoding') return this.#deltas.restart();
    if (!isRecord(data)) return;

    const tree = isDelta(data) ? this.#deltas.apply(data) : data;
    if (!isRecord(tree)) return;
    this.#noteMessage(tree.message);
    this.#noteMessage(tree.input_message, true);
    this.#noteRequest(tree.metadata);
    if (tree.error || tree.error_code || tree.type === 'error' || name === 'error') {
      // An error's `message` is prose. A tree's is the model's, and says nothing of the error.
      this.#noteError(troubleIn(JSON.stringify({ ...tree, message: stringOf(tree.message) })));
    } else if (tree.moderation_response?.blocked === true) {
      this.#noteError('safety_block');
    } else if (tree.type === 'stream_handoff') {
      const ids = [tree.turn_exchange_id, ...listOf(tree.options).map((one) => one?.topic_id)];
      this.handoff = new Set(ids.filter(idOf));
    }
    this.name(idOf(tree.conversation_id));
    if (this.#begun || this.handoff) this.accept();
    this.#reportEvidence();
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

  /** Another stream takes the turn up again. */
  resume() {
    this.streams++;
    this.activity++;
    this.#resumed = true;
    if (this.closed) return;
    this.reply = null;
    this.handoff = null;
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
    this.conclude();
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
    if (this.#messages.size > 0 && !this.#errored) this.name(this.#request?.conversation ?? null);
    const final = this.#final();
    const whole = final !== null && !this.#deltas.damaged.has(final);
    if (this.#stopped || [...this.#messages.values()].some(isInterrupted)) this.#end('stopped');
    else if (this.#errored) this.#end('failed');
    else if (whole && isDone(final)) this.#end('finished');
    else if (whole && this.#complete && isFinished(final) && final.end_turn !== false) {
      this.#end('finished');
    }
  }

  /** Ends a turn that the traffic left open, by what the page shows. @param {Sight} sight */
  settle({ doneRow, failure, overdue }) {
    this.conclude();
    if (this.reply !== null) return;
    const final = this.#final();
    const whole = final !== null && !this.#deltas.damaged.has(final) && !this.#deltas.orphaned;
    if (whole && doneRow && !failure && (this.#complete || (isFinished(final) && this.#isLast()))) {
      return this.#end('finished');
    }
    // Silence alone proves nothing: at a high effort it lasts for many minutes.
    if (this.streams > 0) return;
    const abandoned = overdue && (doneRow || !(this.flowing || this.runsElsewhere));
    if (failure || (this.#complete && doneRow) || abandoned) this.#end('failed');
  }

  /** The ending is known from elsewhere, and reported there. @param {Reply} reply */
  overtake(reply) {
    if (!this.closed) this.reply = reply;
  }

  /** @param {Ending} ending */
  #end(ending) {
    this.accept();
    if (!this.#tells || this.conversation === null) return;
    if (this.closed || this.reply?.ending === ending) return;
    const final = this.#final();
    this.reply = replyOf(final, this.question ?? this.#firstParent(), ending);
    this.#emit({ type: 'reply', conversation: this.conversation, reply: this.reply });
  }

  /** A refused request has no turn to tell of: its rejection says all. */
  get #tells() {
    return this.#request === null || this.accepted;
  }

  #final() {
    return finalOf([...this.#messages.values()]);
  }

  /** Whether the final message can be the end: an aside before more work is followed by that work. */
  #isLast() {
    const final = this.#final();
    const messages = [...this.#messages.values()];
    return final?.channel === 'final' || (!this.flowing && messages.at(-1) === final);
  }

  /** Where the stream shows no user message, its first message may point at one. */
  #firstParent() {
    const [first] = this.#messages.values();
    return idOf(first?.metadata?.parent_id);
  }

  /** @param {unknown} message */
  #noteMessage(message, isInput = false) {
    if (!isRecord(message)) return;
    this.#begun = true;
    this.#noteRequest(message.metadata);
    const id = idOf(message.id);
    if (id === null) return;
    if (isFromUser(message) || (isInput && !message.author)) {
      if (!this.#request) this.question = id;
    } else if (!isInput) {
      this.#messages.set(id, message);
      trim(this.#messages, MAX_MESSAGES);
    }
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

  /** @param {Trouble | null} trouble */
  #noteError(trouble) {
    if (this.#begun) this.accept();
    if (this.trouble === null) {
      this.trouble = trouble;
      this.#reportTrouble();
    }
    this.#errored = true;
  }

  #reportTrouble() {
    const { conversation, trouble } = this;
    if (conversation && trouble && this.#tells)
      this.#emit({ type: 'trouble', conversation, trouble });
  }
}
