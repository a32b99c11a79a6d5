// Finds a text of ours in the Markdown that the app shell has made of it. It touches no DOM.

import { isRecord, listOf, parseJson } from '../traffic/json.js';
import { deliveriesIn } from '../traffic/messages.js';

/** An escape, a character reference, a link in either form, inline code, or any one character. */
const UNIT = new RegExp(
  [
    /\\([!-/:-@[-`{-~\n])/,
    /&#(x[\da-fA-F]{1,4}|\d{1,4});/,
    /\[((?:\\.|[^\\[\]\n])+)\]\((?:\\.|[^\\\s()]|\([^\s()]*\))+\)/,
    /<([a-z]+:[^\s<>]+)>/,
    /`[^`\n]+`/,
    /[^]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/**
 * The body of a send with each escaped form of one of `texts` put back, and every other byte as it
 * was. Null if it holds none.
 * @param {string} body @param {string[]} texts
 */
export function restoreInBody(body, texts) {
  const parts = listOf(parseJson(body)?.messages)
    .filter(isRecord)
    .flatMap((message) => listOf(message.content?.parts))
    .filter((part) => typeof part === 'string');
  let restored = body;
  for (const part of parts) {
    const whole = texts.reduce(restoreIn, part);
    const key = restored.indexOf('"parts"');
    const at = restored.indexOf(JSON.stringify(part), key);
    if (whole === part || at < 0) continue;
    const rest = restored.slice(at + JSON.stringify(part).length);
    restored = restored.slice(0, at) + JSON.stringify(whole) + rest;
  }
  return restored === body ? null : restored;
}

/**
 * `sent` with `text` in place of its escaped form. White space is left out of the comparison, since
 * Markdown doubles the break between paragraphs and drops or encodes spaces at a line's ends.
 * @param {string} sent @param {string} text
 */
export function restoreIn(sent, text) {
  const spaced = (/** @type {string} */ any) => any.replaceAll('\u00a0', ' ');
  const isOurs = deliveriesIn(text).some((id) => sent.includes(id));
  if (!isOurs || spaced(sent).includes(spaced(text).trim())) return sent;

  let shown = '';
  /** Where in `sent` a unit begins or ends, by its place in `shown`. @type {Map<number, number>[]} */
  const [starts, ends] = [new Map(), new Map()];
  for (const unit of sent.matchAll(UNIT)) {
    const marks = shownAs(unit).replace(/\s/g, '');
    if (marks === '') continue;
    starts.set(shown.length, unit.index);
    shown += marks;
    ends.set(shown.length, unit.index + unit[0].length);
  }
  const wanted = text.replace(/\s/g, '');
  const at = shown.lastIndexOf(wanted);
  const [from, to] = [starts.get(at), ends.get(at + wanted.length)];
  if (from === undefined || to === undefined) return sent;
  // The gap between the user's words and an addition is ours too.
  const before = ends.get(at) ?? 0;
  const gap = at === 0 ? text.slice(0, text.search(/\S/)) : unescaped(sent.slice(before, from));
  const tail =
    wanted.length + at === shown.length ? text.slice(text.trimEnd().length) : sent.slice(to);
  return sent.slice(0, before) + gap + text.trim() + tail;
}

/** @param {string} markdown */
function unescaped(markdown) {
  return Array.from(markdown.matchAll(UNIT), shownAs).join('');
}

/** @param {RegExpMatchArray} unit @returns {string} */
function shownAs([whole, escaped, code, label, address]) {
  if (code) return String.fromCharCode(Number(code.startsWith('x') ? `0${code}` : code));
  if (label) return unescaped(label);
  return escaped ?? address ?? whole;
}
