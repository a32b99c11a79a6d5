// The host's errors and doctor's findings in the user's language. The host's own messages are in
// English, and most are written for a model. The cards in the page use this too.

import { say } from './messages.js';

/** @import { CallSummary, Cause, DoctorCheck, DoctorFinding, ErrorCode } from '../wire.js' */

/** @typedef {ErrorCode | 'FORBIDDEN' | 'NO_PAGE' | 'UNKNOWN_METHOD'} Code With the extension's own. */

/** The message of an error with one of these codes says no more than our words for the code. */
const SAYS_NO_MORE = [
  'BUSY',
  'COMPACTION_IN_PROGRESS',
  'DISCONNECTED',
  'NO_BROWSER',
  'NO_PAGE',
  'QUEUE_FULL',
  'TIMEOUT',
];

/** The host's detail of these says the same as our words, in English. @type {DoctorFinding['type'][]} */
const DETAIL_REPEATS = [
  'no_display',
  'display_unreachable',
  'wayland',
  'display_lacks',
  'no_screen_recording',
  'no_accessibility',
  'screen_locked',
  'program_elevated',
];

/** @param {import('./text.js').MessageKey} key @param {Cause | DoctorFinding} [filling] */
function words(key, filling) {
  const details = filling && 'details' in filling ? [filling.details].flat() : [];
  return say(key, ...details);
}

/** @param {Cause} cause */
export const explainCause = (cause) => words(`cause_${cause.type}`, cause);

/** @param {{code: Code, cause?: Cause | null}} error */
function explain({ code, cause }) {
  if (cause && cause.type !== 'about') return explainCause(cause);
  const general = words(`error_${code}`);
  return cause ? say('cause_about', cause.details, general) : general;
}

/**
 * Why a call did not succeed, beside a line that shows its target already.
 * @param {Pick<CallSummary, 'code' | 'cause' | 'target'>} call
 */
export function explainCall({ code, cause, target }) {
  const repeatsTarget = cause?.type === 'about' && cause.details === target;
  return code && explain({ code, cause: repeatsTarget ? null : cause });
}

/**
 * Why the host refused what the user asked. Where the details are only in its message, that follows
 * on a line of its own.
 * @param {{code: string, cause?: Cause | null, message: string}} refusal
 */
export function explainRefusal({ code, cause, message }) {
  const ours = explain({ code: /** @type {Code} */ (code), cause });
  // Only the message has the system's reason for a failure to read or write.
  const isWhole = cause ? code !== 'IO_FAILED' : SAYS_NO_MORE.includes(code);
  // A host of another version may have a code that we lack.
  return ours && isWhole ? ours : `${ours}\n${message}`.trim();
}

/** @param {DoctorCheck} check @returns {{summary: string, detail: string | null, remedy: string}} */
export function explainCheck({ finding, cause, detail }) {
  const [summary, ...remedy] = words(`finding_${finding.type}`, finding).split('\n');
  // Other details are paths, or another program's own words.
  const own = DETAIL_REPEATS.includes(finding.type) ? null : detail;
  return { summary, detail: cause ? explainCause(cause) : own, remedy: remedy.join('\n') };
}
