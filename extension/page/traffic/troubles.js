// Names the refusals that ChatGPT gives. Statuses and codes decide; prose only adds to them, since
// it may be translated.

/** @import { Trouble } from '../../wire.js' */

/** @type {[Trouble, RegExp][]} */
const SIGNS = [
  ['too_long', /message_length_exceeds_limit|input_too_large/],
  ['deleted', /conversation_deleted/],
  ['chat_full', /conversation_too_l|max\w*_conversation|maximum length for this conversation/i],
  ['rate_limit', /rate_limit|too[ _]many[ _]requests|(usage|model|message)_cap/i],
  ['safety_block', /content_policy|policy_violation|moderation|safety[ _](check|block)/i],
  ['safety_block', /unusual activity/i],
  ['logged_out', /token_(expired|invalidated|revoked)/],
];
/** @type {Partial<Record<number, Trouble>>} */
const STATUSES = { 401: 'logged_out', 413: 'too_long', 429: 'rate_limit' };
/** An error's code and message come well within this. */
const MAX_ERROR_CHARS = 4000;

/** @param {string} text An error's JSON, or what the page shows of it. */
export function troubleIn(text) {
  const start = text.slice(0, MAX_ERROR_CHARS);
  return SIGNS.find(([, sign]) => sign.test(start))?.[0] ?? null;
}

/** @param {number} status @param {string} body @returns {Trouble | null} */
export function troubleOf(status, body) {
  if (status === 429) return 'rate_limit';
  return troubleIn(body) ?? STATUSES[status] ?? null;
}
