// What a bug report holds of a page's traffic, as lines of JSON that `tests/replay` reads.

import { Aliases } from './aliases.js';
import { Redaction } from './redaction.js';

/** @import { TrafficRecord } from '../records.js' */

/** Small enough to attach to a report. Past it the oldest requests and frames are left out. */
const MAX_CHARS = 2_000_000;

/** @param {TrafficRecord[]} records @returns {string[]} */
export function captureTraffic(records) {
  const redaction = new Redaction(new Aliases());
  const redacted = records.flatMap((record) => redaction.of(record));
  const lines = redacted.map((record) => JSON.stringify(record));
  let excess = lines.reduce((sum, line) => sum + line.length, 0) - MAX_CHARS;
  return lines.filter((line, index) => {
    if (excess <= 0 || redacted[index].kind === 'route') return true;
    excess -= line.length;
    return false;
  });
}
