// How the messages of one turn say that it has ended, in a stream and in a history load alike.

import { finalOf, isCutOff, isDone, isFinished, offersWork, textOf } from './messages.js';

/** @import { Ending } from '../../wire.js' */
/** @import { Message } from './messages.js' */

/** Only the host knows what is a call. This tells a turn that may hold one from one that cannot. */
const LIKE_A_CALL = /\btabhand\s+[a-z0-9]{6}\s/;

/**
 * @param {Message[]} messages
 * @param {boolean} over Whether it is known that no more of them are coming.
 * @returns {Ending | null} Null while they prove nothing.
 */
export function endingIn(messages, over) {
  const final = finalOf(messages);
  if (final ? isCutOff(final) : messages.some(isCutOff)) return 'cut_off';
  const text = final ? textOf(final) : '';
  const done = final && (isDone(final) || (over && isFinished(final) && final.end_turn !== false));
  if (messages.some(offersWork) && !(done && LIKE_A_CALL.test(text))) {
    return done || over ? 'offers_work' : null;
  }
  if (!done) return null;
  // An image is a tool's message, and the answer after it is empty.
  return text !== '' || messages.some(({ author }) => author?.role === 'tool')
    ? 'finished'
    : 'failed';
}

/** Whether a history's last turn is over, though it may lack `end_turn`. @param {Message[]} tail */
export function looksOver(tail) {
  return finalOf(tail)?.channel === 'final' || tail.filter(offersWork).some(isFinished);
}
