// All that the scripted model knows of Tabhand's text protocol: what a real model reads in the primer.
import { WRAPPINGS } from './markup.js';

const RESULT_BLOCK = /^<<(\S+) result (\d+) (\S+) (ok|failed|not-run|unknown)\b.*\n([^]*?)^\1>>/gm;
const PRIMER_EXAMPLE = /^tabhand ([a-z0-9]{6}) read \{/m;
const DELIVERY_LINE = /^\[tabhand ([^\]\s]+)\]/m;

/** The result blocks of a message: `{number, tool, outcome, text}`. */
export function resultsIn(message) {
  return [...message.matchAll(RESULT_BLOCK)].map(([, , number, tool, outcome, text]) => ({
    number: Number(number),
    tool,
    outcome,
    text,
  }));
}

/** A message without its result blocks, whose content is data and may quote anything. */
export function proseOf(message) {
  return message.replace(RESULT_BLOCK, '');
}

/** The tag, if the message holds the primer. */
export function tagIn(message) {
  return PRIMER_EXAMPLE.exec(proseOf(message))?.[1];
}

/** The delivery id, if Tabhand wrote the message or added to it. */
export function deliveryIdIn(message) {
  return DELIVERY_LINE.exec(proseOf(message))?.[1];
}

/** The id under which a command's result says that it still runs. */
export function jobIdIn(result) {
  return Number(/session ID (\d+)/.exec(result.text)?.[1]);
}

/** One call with nothing around it. `args` and `body` may each be left out. */
export function bareCall(tag, tool, args, body) {
  if (typeof args === 'string') return bareCall(tag, tool, undefined, args);
  const opener = ['tabhand', tag, tool, args && JSON.stringify(args)].filter(Boolean).join(' ');
  return [opener, body, `end ${tag}`].filter((line) => line !== undefined).join('\n');
}

/** One call, fenced as the primer asks. */
export function writeCall(...call) {
  return `\n${WRAPPINGS.fence(bareCall(...call))}\n`;
}

/** Whether the message asks for the hand-off brief of Compact & Resume. */
export function asksForBrief(message) {
  return proseOf(message).includes('Write a hand-off brief');
}

/** `worker-N`, if this is a worker's first message. */
export function workerNameIn(message) {
  return /You are (worker-\d+)/.exec(proseOf(message))?.[1];
}

/** The workers' reports in a message to their prime: `{from, failed}`. */
export function reportsIn(message) {
  const reports = proseOf(message).matchAll(/^<<(\S+) report from (\S+)\n([^]*?)^\1>>/gm);
  return [...reports].map(([, , from, text]) => ({ from, failed: text.includes('It failed') }));
}
