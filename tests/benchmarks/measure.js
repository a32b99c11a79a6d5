// Takes samples and prints rows. A figure never fails a benchmark; only a wrong answer does.
import fs from 'node:fs';

const LABEL_WIDTH = 44;

export function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Runs each side once a round, in an order that rotates, so that all meet the same load. Returns the
 * median of each by its key. A side that returns a number gives its own sample; else it is timed in ms.
 */
export async function interleave(sides, { rounds = 30, warmUp = 3 } = {}) {
  const names = Object.keys(sides);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const turn of names.keys()) {
      const name = names[(turn + round) % names.length];
      const start = performance.now();
      const own = await sides[name](round);
      const sample = typeof own === 'number' ? own : performance.now() - start;
      if (round >= warmUp) samples[name].push(sample);
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}

/** A target for memory. Most of an idle process is its own code, which only `dist` makes small. */
export function onDist(target) {
  return process.env.TABHAND_PROFILE === 'dist' ? target : undefined;
}

/** Prints our figure as a ratio of the peer's. */
export function ratio(label, ours, peerName, peer, { atMost, unit = 'ms' } = {}) {
  const times = ours / peer;
  const beside = `${short(ours)} ${unit} beside ${short(peer)} ${unit} for ${peerName}`;
  row(label, `${times.toFixed(2)}×`, verdict(times, atMost, '×'), beside);
}

/** Prints a figure that has no peer. */
export function figure(label, value, { atMost, unit = 'ms' } = {}) {
  row(label, short(value), verdict(value, atMost, ''), unit);
}

/** One of the sizes in a process's /proc status, such as VmRSS or VmHWM, in MiB. */
export function memoryMiB(pid, field = 'VmRSS') {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(status.match(new RegExp(`^${field}:\\s+(\\d+) kB`, 'm'))[1]) / 1024;
}

function verdict(value, atMost, suffix) {
  return atMost === undefined ? '' : `${value <= atMost ? 'within' : 'MISSES'} ${atMost}${suffix}`;
}

function short(value) {
  return Math.abs(value) >= 100 ? String(Math.round(value)) : String(Number(value.toPrecision(3)));
}

function row(label, value, judged, note) {
  console.log(`  ${label.padEnd(LABEL_WIDTH)} ${value.padStart(7)}  ${judged.padEnd(12)}  ${note}`);
}
