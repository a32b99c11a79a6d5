// The events that the host has not yet acknowledged. They go one at a time, so that they stay in
// order whatever restarts in between.

import { RpcError } from '../background/rpc.js';
import { after } from './waiting.js';

/** @import { PageEvent } from '../wire.js' */

/** Some hundred turns without a host. Past either limit the oldest go: a history load mends that. */
const MAX_EVENTS = 1000;
const MAX_CHARS = 32_000_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 10_000;

/** @typedef {{event: PageEvent, serial: number, chars: number}} Entry */

export class Reports {
  #send;
  #reported;
  /** @type {Entry[]} */
  #queue = [];
  #chars = 0;
  #paired = false;
  /** @type {Entry | null} */
  #underWay = null;
  #retryMs = FIRST_RETRY_MS;
  /** @type {(() => void) | null} */
  #cancelRetry = null;

  /**
   * @param {(event: PageEvent) => Promise<unknown>} send
   * @param {(serial: number) => void} reported Told after each answer how far the hook's records
   *   are reported in full.
   */
  constructor(send, reported) {
    this.#send = send;
    this.#reported = reported;
  }

  get empty() {
    return this.#queue.length === 0;
  }

  /** @param {PageEvent} event @param {number} serial The record that it follows from. */
  push(event, serial) {
    const last = this.#queue.at(-1);
    if (last && last !== this.#underWay && supersedes(event, last.event)) this.#remove(last);
    const entry = { event, serial, chars: JSON.stringify(event).length };
    this.#queue.push(entry);
    this.#chars += entry.chars;
    while (this.#queue.length > MAX_EVENTS || this.#chars > MAX_CHARS) this.#remove(this.#queue[0]);
    void this.#drain();
  }

  /** @param {boolean} paired */
  setPaired(paired) {
    this.#paired = paired;
    this.#cancelRetry?.();
    this.#retry();
  }

  #retry() {
    this.#cancelRetry = null;
    void this.#drain();
  }

  async #drain() {
    while (this.#paired && !this.#underWay && !this.#cancelRetry && !this.empty) {
      const entry = (this.#underWay = this.#queue[0]);
      const settled = await this.#send(entry.event).then(() => true, isFinal);
      this.#underWay = null;
      if (settled) {
        this.#retryMs = FIRST_RETRY_MS;
        this.#remove(entry);
        this.#reported(Math.min(entry.serial, (this.#queue[0]?.serial ?? Infinity) - 1));
      } else {
        this.#cancelRetry = after(this.#retryMs, () => this.#retry());
        this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
      }
    }
  }

  /** @param {Entry} entry */
  #remove(entry) {
    const index = this.#queue.indexOf(entry);
    if (index >= 0) this.#chars -= this.#queue.splice(index, 1)[0].chars;
  }
}

/** @param {PageEvent} newer @param {PageEvent} older */
function supersedes(newer, older) {
  if (newer.type !== 'shown' || older.type !== 'shown') return false;
  return JSON.stringify(newer.place) === JSON.stringify(older.place);
}

/** Whether repeating the event could never help. @param {unknown} error */
function isFinal(error) {
  if (!(error instanceof RpcError) || error.code !== 'INVALID_ARGUMENTS') return false;
  console.error('Tabhand: the host refused a page event.', error.message);
  return true;
}
