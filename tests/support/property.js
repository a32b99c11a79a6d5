// Seeded property tests. TABHAND_FUZZ_SECONDS=N runs each for N seconds from a fresh seed instead;
// a failure prints its seed, which TABHAND_FUZZ_SEED repeats.
import fc from 'fast-check';

const QUICK_RUNS = 300;
const { TABHAND_FUZZ_SECONDS: seconds, TABHAND_FUZZ_SEED: seed } = process.env;

/** `forAll(...arbitraries, check)`, where `check` throws on a fault. */
export function forAll(...args) {
  const settings = seconds
    ? { numRuns: Infinity, interruptAfterTimeLimit: seconds * 1000, ...(seed && { seed: +seed }) }
    : { numRuns: QUICK_RUNS, seed: Number(seed ?? 1) };
  fc.assert(fc.property(...args), settings);
}

/** Cuts `text` at each of `points`, taken modulo its length. */
export function cut(text, points) {
  const ends = points.map((point) => point % (text.length + 1)).sort((a, b) => a - b);
  return [...ends, text.length].map((end, index) => text.slice(ends[index - 1] ?? 0, end));
}
