// Gives each id, and each word that is not known to be harmless, a stand-in that says nothing of it.

import { isKnown, WORD } from './vocabulary.js';

/** What every text becomes. Aliases for a stream's short pieces would be a cipher that can be broken. */
export const TEXT = 'text';

/** Digits are those of an id, except in a small index, a version or a model's name. */
const INDEX = /^\d{1,2}$/;
const NAME = /^(gpt-\d([.-]\d)?|o\d)?[A-Za-z_.-]{0,60}?((^|_)v\d)?$/;

export class Aliases {
  /** @type {Map<string, string>} */
  #given = new Map();

  /** The same input always gives the same result, so that ids still refer to each other. @param {string} name */
  of(name) {
    if (INDEX.test(name)) return name;
    const words = NAME.test(name) ? (name.match(WORD) ?? []) : [];
    if (!words.some(isKnown)) return name && this.#alias('id', name);
    return name.replace(WORD, (word) => (isKnown(word) ? word : this.#alias('x', word)));
  }

  /** @param {string} kind @param {string} secret */
  #alias(kind, secret) {
    const key = `${kind} ${secret}`;
    const alias = this.#given.get(key) ?? `${kind}${this.#given.size + 1}`;
    this.#given.set(key, alias);
    return alias;
  }
}
