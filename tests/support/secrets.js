// Made-up secrets, and where they must not be. Each is put together here, so that no scanner
// takes this repository for leaking.
import { createHash } from 'node:crypto';
import fs from 'node:fs';

/** Letters and digits that look random, and are the same for the same `seed`. */
export function noise(seed, length) {
  const hash = createHash('shake256', { outputLength: 2 * length }).update(seed);
  return `q7Z${hash.digest('base64').replace(/[^a-z0-9]/gi, '')}`.slice(0, length);
}

export const githubToken = (seed) => ['gh', 'p_', noise(seed, 36)].join('');

/** The text of a key's file, and the lines of its body. */
export function privateKey(seed) {
  const body = Array.from({ length: 6 }, (_, line) => noise(`${seed}${line}`, 64));
  const edge = (word) => `-----${word} ${['PRIVATE', 'KEY'].join(' ')}-----`;
  return { body, text: [edge('BEGIN'), ...body, edge('END'), ''].join('\n') };
}

/** Every byte of the store's files, its write-ahead log included. */
export function storeBytes(scratch) {
  const files = fs.readdirSync(scratch.home.path('store')).filter((name) => /\.db/.test(name));
  return files
    .map((name) => fs.readFileSync(scratch.home.path(`store/${name}`), 'latin1'))
    .join('');
}
