// The page's WebSocket, to which a long turn is handed off. It carries every chat of the account,
// and its items may repeat, or overtake those that a catch-up brings.

import { idOf, trim } from './json.js';

/** More turns than an account runs at once. */
const MAX_TOPICS = 32;
/** What one topic may hold unread. Past it the turn is left to the next history load. */
const MAX_HELD_CHARS = 4_000_000;

/** @typedef {{id: string | null, parent: string | null, text: string}} Item */

/** The items of one turn. */
export class Topic {
  /** @type {string | null} */
  conversation = null;
  abandoned = false;
  #done = false;
  #heldChars = 0;
  /** @type {Set<string>} */
  #placed = new Set();
  /** Items that wait for their parent, by its id. @type {Map<string, Item[]>} */
  #early = new Map();
  /** @type {string[]} */
  #ready = [];

  /** @param {string} id @param {string | null} turn */
  constructor(id, turn) {
    this.id = id;
    this.turn = turn;
  }

  /** Whether the turn has ended and nothing is missing from it. */
  get complete() {
    return this.#done && !this.abandoned && this.#early.size === 0;
  }

  /** @param {Record<string, any>} payload */
  add(payload) {
    this.conversation ??= idOf(payload.conversation_id);
    if (payload.type === 'done') this.#done = true;
    const item = {
      id: linkOf(payload.stream_item_id),
      parent: linkOf(payload.parent_stream_item_id),
      text: typeof payload.encoded_item === 'string' ? payload.encoded_item : '',
    };
    if (this.abandoned || (item.id !== null && this.#placed.has(item.id))) return;
    this.#heldChars += item.text.length;
    const opens = this.#placed.size === 0 && /^event: ?delta_encoding/.test(item.text);
    if (this.#heldChars > MAX_HELD_CHARS) {
      this.abandon();
    } else if (item.parent === null || this.#placed.has(item.parent) || opens) {
      this.#place([item]);
    } else if (item.id !== null || item.text !== '') {
      this.#early.set(item.parent, [...(this.#early.get(item.parent) ?? []), item]);
    }
  }

  abandon() {
    this.abandoned = true;
    this.#early.clear();
    this.#ready = [];
  }

  /** The SSE text that is next in order. */
  read() {
    const texts = this.#ready.splice(0);
    for (const text of texts) this.#heldChars -= text.length;
    return texts;
  }

  /** No catch-up is coming: if the items form one chain, its first parent was never an item. */
  startAnywhere() {
    if (!this.#done || this.#placed.size > 0) return;
    const ids = new Set([...this.#early.values()].flat().map((item) => item.id));
    const starts = [...this.#early.keys()].filter((parent) => !ids.has(parent));
    if (starts.length === 1) this.#place(this.#childrenOf(starts[0]));
  }

  /** @param {Item[]} items */
  #place(items) {
    for (const { id, text } of items) {
      if (id !== null && this.#placed.has(id)) continue;
      if (text !== '') this.#ready.push(text);
      if (id === null) continue;
      this.#placed.add(id);
      items.push(...this.#childrenOf(id));
    }
  }

  /** @param {string} parent */
  #childrenOf(parent) {
    const children = this.#early.get(parent) ?? [];
    this.#early.delete(parent);
    return children;
  }
}

export class Topics {
  /** The most recently active last. @type {Set<Topic>} */
  #topics = new Set();

  [Symbol.iterator]() {
    return this.#topics.values();
  }

  /** @param {unknown} name @param {Record<string, any>} item */
  add(name, item) {
    const turn = idOf(item.turn_id);
    const id = idOf(name) ?? turn;
    if (id === null) return;
    // One topic may serve several turns in a row.
    const named = [...this].filter((one) => one.id === id);
    const topic =
      named.findLast((one) => !turn || one.turn === turn) ??
      named.findLast((one) => !one.complete) ??
      new Topic(id, turn);
    this.#topics.delete(topic);
    this.#topics.add(topic);
    trim(this.#topics, MAX_TOPICS);
    topic.add(item);
  }
}

/** @param {unknown} value */
function linkOf(value) {
  return typeof value === 'number' ? String(value) : idOf(value);
}
