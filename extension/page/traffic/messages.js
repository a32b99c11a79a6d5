// What ChatGPT's message objects mean, in a stream and in a history load alike.

import { idOf, listOf } from './json.js';

/** As the page received it: any field may be missing. @typedef {Record<string, any>} Message */

const DELIVERY_MARKER = /\[tabhand ([a-z0-9]{12})\\?\]/g;
const NOT_AN_ANSWER = ['code', 'thoughts', 'reasoning_recap', 'model_editable_context'];

/** The delivery ids in a text, also where the app shell has escaped the brackets. @param {string} text */
export function deliveriesIn(text) {
  return [...text.matchAll(DELIVERY_MARKER)].map((match) => match[1]);
}

/**
 * What the model wrote. `fallbackMarkdown` is the server's rendition, which escapes and drops text.
 * @param {Message} message
 */
export function textOf(message) {
  return listOf(message.content?.parts)
    .filter((part) => typeof part === 'string')
    .join('');
}

/** @param {Message} message */
export function isFromUser(message) {
  return (message.author?.role ?? message.role) === 'user' && !isHidden(message);
}

/** @param {Message} message */
export function isFinished(message) {
  return message.status === 'finished_successfully';
}

/** A stopped message may carry these marks too. @param {Message} message */
export function isDone(message) {
  return isFinished(message) && message.end_turn === true;
}

/** @param {Message} message */
export function isInterrupted(message) {
  return message.metadata?.finish_details?.type === 'interrupted';
}

/** @param {Message} message */
export function isCutOff(message) {
  return message.metadata?.finish_details?.type === 'max_tokens';
}

/** @param {Message} message */
export function offersWork(message) {
  return message.recipient === 'local.continue_in_work';
}

/** A call of the tool that runs code on ChatGPT's own machine. @param {Message} message */
export function usesSandbox({ recipient }) {
  return typeof recipient === 'string' && /^(python|container)(?![a-z])/.test(recipient);
}

/**
 * The message that answers the user: not reasoning, commentary or a call of a built-in tool.
 * @param {Message[]} messages Those of one turn, in the order of their first appearance.
 */
export function finalOf(messages) {
  const spoken = messages.filter(
    (message) =>
      message.author?.role === 'assistant' &&
      (message.recipient ?? 'all') === 'all' &&
      (message.channel ?? 'final') === 'final' &&
      !NOT_AN_ANSWER.includes(message.content?.content_type) &&
      !isHidden(message),
  );
  const marked = spoken.filter((message) => message.channel === 'final' || message.end_turn);
  const candidates = marked.length > 0 ? marked : spoken;
  return candidates.findLast((message) => textOf(message) !== '') ?? candidates.at(-1) ?? null;
}

/** @param {Message} message */
export function modelOf({ metadata }) {
  return idOf(metadata?.resolved_model_slug) ?? idOf(metadata?.model_slug);
}

/** @param {Message} message */
function isHidden(message) {
  return message.metadata?.is_visually_hidden_from_conversation === true;
}
