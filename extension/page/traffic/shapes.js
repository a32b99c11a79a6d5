// Counts the kinds of stream event for a bug report. Only names are kept: no text and no id.

import { isKnown, WORD } from '../capture/vocabulary.js';
import { isDelta } from './deltas.js';
import { isRecord, stringOf } from './json.js';

/** Several times what a real stream shows. */
const MAX_SHAPES = 200;
const PLAIN_NAME = /^[a-zA-Z_]{1,40}(_v\d)?$/;

export class Shapes {
  /** @type {Map<string, number>} */
  #counts = new Map();

  /** @param {unknown} data One event's JSON. */
  count(data) {
    const exact = shapeOf(data);
    const shape = this.#counts.has(exact) || this.#counts.size < MAX_SHAPES ? exact : 'other';
    this.#counts.set(shape, (this.#counts.get(shape) ?? 0) + 1);
  }

  toJSON() {
    return Object.fromEntries(this.#counts);
  }
}

/** @param {unknown} data */
function shapeOf(data) {
  if (!isRecord(data)) return data === undefined ? 'not JSON' : typeof data;
  const keys = `{${Object.keys(data).map(plain).sort()}}`;
  if (!isDelta(data)) return data.type ? `${plain(data.type)} ${keys}` : keys;
  const path = (stringOf(data.p) ?? '').split('/').map(plain);
  return ['delta', plain(data.o ?? ''), path.join('/'), keys].filter(Boolean).join(' ');
}

/** @param {unknown} name */
function plain(name) {
  if (typeof name !== 'string' || (name !== '' && !PLAIN_NAME.test(name))) return '*';
  return name.replace(WORD, (word) => (isKnown(word) ? word : '*'));
}
