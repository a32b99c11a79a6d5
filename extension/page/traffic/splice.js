// Joins a resumed stream to what was read before. The page resumes at the number of events that it
// has read itself, and the hook's copy may have got further, or less far. An event that is applied
// twice or never would change a call's text without a trace.

/** @import { SseEvent } from './sse.js' */

/** A long answer has a few thousand events. Past this, a resume counts as leaving a gap. */
const MAX_EVENTS = 200_000;
const ENCODING = 'delta_encoding';

/**
 * Which events an offset counts has not been published, so each of these is tried.
 * @type {((name: string | undefined) => boolean)[]}
 */
const NUMBERINGS = [() => true, (name) => name !== ENCODING, (name) => name === 'delta'];

export class Splice {
  /** The turn's events so far, with null for each one that was missed. @type {({name: string, print: number} | null)[]} */
  #read = [];
  /** Where a stream has been resumed that has not yet shown an event. @type {number | null} */
  #offset = null;
  /** The event that the resumed stream should repeat next. */
  #next = 0;

  /** @param {unknown} offset As the request gave it. Without one, nothing can be checked. */
  resumeAt(offset) {
    this.#offset = Number.isInteger(offset) && Number(offset) > 0 ? Number(offset) : null;
    if (this.#offset === null) this.#read = [];
    this.#next = this.#read.length;
  }

  /** @param {SseEvent} event @returns {'new' | 'repeat' | 'after a gap'} */
  place({ name, data }) {
    if (name === ENCODING && this.#offset !== null) return 'new';
    const print = fingerprint(data);
    const joined = this.#offset === null || this.#join(this.#offset, print);
    this.#offset = null;
    const expected = this.#read[this.#next];
    if (expected?.print === print) {
      this.#next++;
      return 'repeat';
    }
    this.#read.length = this.#next;
    if (this.#next < MAX_EVENTS) this.#next = this.#read.push({ name, print });
    return joined && !expected ? 'new' : 'after a gap';
  }

  /** Finds where the stream goes on, by its first event. @param {number} offset @param {number} print */
  #join(offset, print) {
    const numberings = NUMBERINGS.map((counts) =>
      this.#read.flatMap((event, index) => (counts(event?.name) ? index : [])),
    );
    if (offset === this.#read.length) return true;
    const repeat = numberings.find((places) => this.#read[places[offset]]?.print === print);
    if (repeat) this.#next = repeat[offset];
    if (repeat || numberings.some((places) => places.length === offset)) return true;
    this.#next = Math.min(offset, MAX_EVENTS);
    this.#read = Array.from({ length: this.#next }, () => null);
    return false;
  }
}

/** FNV-1a, so that a turn's events need not be kept. @param {string} text */
function fingerprint(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
