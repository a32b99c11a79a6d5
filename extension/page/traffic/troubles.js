// Names the refusals that ChatGPT gives. Statuses and codes decide; prose only adds to them, since
// it may be translated.

import { stringOf } from './json.js';

/** @import { Trouble } from '../../wire.js' */

/** @type {[Trouble, RegExp][]} */
const SIGNS = [
  ['too_long', /message_length_exceeds_limit|input_too_large/],
  ['deleted', /conversation_deleted/],
  ['chat_full', /conversation_too_l|max\w*_conversation|maximum length for this conversation/i],
  ['allowance', /usage_limit|(usage|model|message)_cap/i],
  ['rate_limit', /rate_limit|too[ _]many[ _]requests/i],
  ['allowance', /\b(hit|reached) (your|the|our) [\w .-]{0,40}?\b(limit|cap)\b/i],
  ['safety_block', /content_policy|policy_violation|moderation|safety[ _](check|block)/i],
  ['safety_block', /unusual activity/i],
  ['logged_out', /token_(expired|invalidated|revoked)/],
];
/** @type {Partial<Record<number, Trouble>>} */
const STATUSES = { 401: 'logged_out', 413: 'too_long', 429: 'rate_limit' };
/** An error's code and message come well within this. */
const MAX_ERROR_CHARS = 4000;
/** What the host takes. */
const MAX_NOTICE_CHARS = 300;

/** @param {string} text An error's JSON, or what the page shows of it. */
export function troubleIn(text) {
  const start = text.slice(0, MAX_ERROR_CHARS);
  return SIGNS.find(([, sign]) => sign.test(start))?.[0] ?? null;
}

/** @param {number} status @param {string} body @returns {Trouble | null} */
export function troubleOf(status, body) {
  const named = troubleIn(body);
  if (status === 429 && named !== 'allowance') return 'rate_limit';
  return named ?? STATUSES[status] ?? null;
}

/** ChatGPT's own words in an error. @param {any} json A stream's event, or a refusal's body. */
export function noticeIn(json) {
  const { error, detail, message } = json ?? {};
  const words = [error, error?.message, detail, detail?.message, message].find(stringOf);
  return (
    [...(words ?? '').trim().slice(0, MAX_ERROR_CHARS)]
      .slice(0, MAX_NOTICE_CHARS)
      .join('')
      .toWellFormed() || null
  );
}
