// The records of the last few turns. They stay in the tab until a bug report asks for them.

/** @import { TrafficRecord } from '../records.js' */

const TURNS_KEPT = 3;
/** Room for a long history load and the turns after it. */
const MAX_CHARS = 8_000_000;
/** What a record costs besides its text. */
const OVERHEAD_CHARS = 100;
const SEND_PATH = /\/conversation\/?(\?|$)/;

export class Recording {
  /** @type {Set<TrafficRecord>} */
  #records = new Set();
  #chars = 0;
  /** The request of each turn that is kept. @type {TrafficRecord[]} */
  #sends = [];
  /** Where the page was before the oldest record. @type {TrafficRecord | null} */
  #route = null;

  get records() {
    return [...(this.#route ? [this.#route] : []), ...this.#records];
  }

  /** @param {TrafficRecord} record */
  take(record) {
    this.#records.add(record);
    this.#chars += charsOf(record);
    if (record.kind === 'request' && record.method === 'POST' && SEND_PATH.test(record.path)) {
      this.#sends.push(record);
    }
    // What precedes the oldest turn goes with it.
    const keptFrom = this.#sends.length > TURNS_KEPT ? this.#sends[1] : null;
    for (const oldest of keptFrom ? this.#records : []) {
      if (oldest === keptFrom) break;
      this.#drop(oldest);
    }
    for (const oldest of this.#records) {
      if (this.#chars <= MAX_CHARS) break;
      this.#drop(oldest);
    }
  }

  /** @param {TrafficRecord} record */
  #drop(record) {
    this.#records.delete(record);
    this.#chars -= charsOf(record);
    if (record === this.#sends[0]) this.#sends.shift();
    if (record.kind === 'route') this.#route = record;
  }
}

/** @param {TrafficRecord} record */
function charsOf(record) {
  const text = 'text' in record ? record.text : 'body' in record ? record.body : null;
  return OVERHEAD_CHARS + (text?.length ?? 0);
}
