// The messages of one turn, from whichever of its streams, the socket and a history load has them.

import { idOf, trim } from './json.js';
import { finalOf, isFinished } from './messages.js';
import { Variants } from './variants.js';

/** @import { Message } from './messages.js' */

/** A long turn has a few hundred messages, counting thoughts and built-in tools. */
export const MAX_MESSAGES = 4096;

export class Transcript {
  variants = new Variants();
  /** @type {Map<string, Message>} */
  #messages = new Map();
  /** Messages of whose text a part was missed. @type {WeakSet<Message>} */
  #partial = new WeakSet();

  /** In the order of their first appearance. */
  get all() {
    return [...this.#messages.values()];
  }

  get empty() {
    return this.#messages.size === 0;
  }

  /** The answer. Of two, it is null until one has been chosen. */
  get final() {
    return this.variants.offered ? this.variants.chosen(this.all) : finalOf(this.all);
  }

  /** Where the stream shows no user message, its first message may point at one. */
  get firstParent() {
    const [first] = this.#messages.values();
    return idOf(first?.metadata?.parent_id);
  }

  /** Takes a message that a stream goes on editing. @param {Message} message */
  follow(message) {
    this.#messages.set(message.id, message);
    trim(this.#messages, MAX_MESSAGES);
  }

  /** Takes messages that come in one piece, and may be older than the stream's. @param {Message[]} messages */
  seed(messages) {
    for (const message of messages) {
      const known = this.#messages.get(message.id);
      if (known && isFinished(known) && !isFinished(message)) continue;
      if (!isFinished(message)) this.#partial.add(message);
      this.follow(message);
    }
  }

  /** Events were missed, and any message so far may have been what they edited. */
  noteGap() {
    for (const message of this.#messages.values()) this.#partial.add(message);
  }

  /** @param {Message} message */
  isPartial(message) {
    return this.#partial.has(message);
  }

  /**
   * Whether a message from the socket is of this turn.
   * @param {Message} message @param {string | null} question
   * @returns {boolean | null} Null if it names neither a parent nor a turn.
   */
  owns({ id, metadata }, question) {
    const [parent, exchange] = [idOf(metadata?.parent_id), idOf(metadata?.turn_exchange_id)];
    if (this.#messages.has(id)) return true;
    if (parent && (parent === question || this.#messages.has(parent))) return true;
    if (exchange) return this.all.some((one) => one.metadata?.turn_exchange_id === exchange);
    return parent ? false : null;
  }
}
