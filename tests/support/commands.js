// Commands that are hard to end, for the tests of process trees.
import assert from 'node:assert/strict';
import { isAlive } from './processes.js';
import { waitFor } from './wait.js';

/** Ignores signals, and prints the ids of a child, of an orphan in a session of its own, and its own. */
export const STUBBORN = [
  "trap '' INT TERM HUP",
  'sleep 999 & echo $!',
  "setsid --fork sh -c 'echo $$; exec sleep 999' | head -1",
  'echo $$ ready',
].join('; ');

export function pidsIn(output) {
  const pids = output.match(/^\d+/gm).map(Number);
  assert.equal(pids.length, 3, output);
  return pids;
}

export function assertAllEnd(pids) {
  return waitFor(`the processes ${pids} to end`, () => !pids.some(isAlive));
}
