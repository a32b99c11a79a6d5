// Seeded choices, so that a run can be repeated.
import { createHash } from 'node:crypto';

export class Random {
  #draws = 0;

  constructor(seed) {
    this.seed = seed;
  }

  /** An integer from 0 up to, but not including, `bound`. */
  below(bound) {
    const digest = createHash('sha256').update(`${this.seed}/${this.#draws++}`).digest();
    return digest.readUInt32LE() % bound;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Cuts an array or buffer into at most `count` non-empty pieces. */
  cut(whole, count) {
    const inner = Array.from({ length: count - 1 }, () => this.below(whole.length + 1));
    const cuts = [...new Set([0, ...inner, whole.length])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, index) => whole.slice(cuts[index], end));
  }
}
