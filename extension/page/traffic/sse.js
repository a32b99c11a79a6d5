// Server-sent events, from text that may be cut anywhere.

import { parseJson } from './json.js';

/** Far above the longest answer that ChatGPT writes. A longer event is dropped. */
const MAX_EVENT_CHARS = 16_000_000;

/** @typedef {{name: string, data: string}} SseEvent */

export class SseParser {
  #line = '';
  #afterCr = false;
  #name = '';
  /** @type {string | null} */
  #data = null;

  /** @param {string} text @returns {SseEvent[]} */
  push(text) {
    if (text === '') return [];
    const rest = this.#afterCr && text.startsWith('\n') ? text.slice(1) : text;
    this.#afterCr = text.endsWith('\r');
    const lines = rest.split(/\r\n|\r|\n/);
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop() ?? '';
    if (this.#line.length + (this.#data?.length ?? 0) > MAX_EVENT_CHARS) {
      this.#line = ':';
      this.#data = null;
    }
    return lines.flatMap((line) => this.#take(line));
  }

  /**
   * Gives up an event that lacks only its closing blank line. One that may go on is kept.
   * @returns {SseEvent[]}
   */
  flush() {
    const last = this.#line.startsWith('data:') ? fieldValue(this.#line) : null;
    if (last === null && this.#line !== '') return [];
    const data = [this.#data, last].filter((part) => part !== null).join('\n');
    if (data !== '[DONE]' && !(/["}]$/.test(data) && parseJson(data) !== undefined)) return [];
    this.#line = '';
    this.#data = data;
    return this.#take('');
  }

  /** @param {string} line @returns {SseEvent[]} */
  #take(line) {
    if (line === '') {
      const events = this.#data === null ? [] : [{ name: this.#name, data: this.#data }];
      this.#name = '';
      this.#data = null;
      return events;
    }
    if (line.startsWith('event:')) this.#name = fieldValue(line);
    if (line.startsWith('data:')) {
      this.#data = (this.#data === null ? '' : `${this.#data}\n`) + fieldValue(line);
    }
    return [];
  }
}

/** @param {string} line */
function fieldValue(line) {
  const start = line.indexOf(':') + 1;
  return line.slice(line[start] === ' ' ? start + 1 : start);
}
