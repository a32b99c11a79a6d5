// Finds the parts of a rendered answer that show calls, so that a card can stand in for them.

/** @import { Line } from './card.js' */
/** @import { Dom } from './dom.js' */

/** More than a card shows. */
const SUBJECT_CHARS = 200;

/**
 * A call is usually one code block. In a `WritingBlock` it is paragraphs, and a fence in its body
 * can make it spill out of its block into those that follow.
 * @param {Element} message @param {string} tag @param {Dom} dom
 * @returns {{folds: HTMLElement[], written: Line[]}}
 */
export function callsShownIn(message, tag, dom) {
  const opener = new RegExp(`^\\s*tabhand ${tag} (\\S+)(.*)$`, 'gm');
  const end = new RegExp(`(^|\\s)end ${tag}\\s*$`, 'm');
  const css = `${dom.css('codeBlock')}, p`;
  /** @type {Set<HTMLElement>} */
  const folds = new Set();
  /** @type {Line[]} */
  const written = [];

  /** The siblings up to the end line. None if another call comes first. @param {Element} block */
  const restAfter = (block) => {
    const rest = [];
    for (let next = block.nextElementSibling; next; next = next.nextElementSibling) {
      const text = shownText(next, dom);
      const [ends, opens] = [text.search(end), text.search(opener)];
      if (opens >= 0 && (ends < 0 || opens < ends)) break;
      if (next instanceof HTMLElement && next.localName !== 'tabhand-card') rest.push(next);
      if (ends >= 0) return rest;
    }
    return [];
  };

  for (const block of message.querySelectorAll(css)) {
    if (!(block instanceof HTMLElement) || block.parentElement?.closest(css)) continue;
    const text = shownText(block, dom);
    const openers = [...text.matchAll(opener)];
    if (openers.length === 0) continue;
    for (const [place, { 0: line, 1: title, 2: rest, index }] of openers.entries()) {
      const [body] = text.slice(index + line.length, openers[place + 1]?.index).split(end);
      written.push({ title, target: subjectOf(body) || rest.trim() });
    }
    const ended = end.test(text.slice(openers.at(-1)?.index));
    for (const part of [block, ...(ended ? [] : restAfter(block))]) folds.add(part);
  }
  return { folds: [...folds], written };
}

/** What a call's body is about: the files of a patch, or else its start. @param {string} body */
function subjectOf(body) {
  const files = [...body.matchAll(/^\*\*\* \w+ File: (.+)$/gm)].map(([, path]) => path);
  const subject = files.length > 0 ? files.join(', ') : body;
  return subject.trim().slice(0, SUBJECT_CHARS).replace(/\s+/g, ' ');
}

/** `innerText` would lose its line breaks once the block is folded. @param {Element} block @param {Dom} dom */
function shownText(block, dom) {
  const [body] = block.matches(dom.css('codeBlock')) ? dom.all('codeBody', block) : [];
  const rows = body ? dom.all('codeLine', body) : [];
  return (rows.length > 0 ? rows : [body ?? block]).map(textWithBreaks).join('\n');
}

/** @param {Node} node @returns {string} */
function textWithBreaks(node) {
  if (node instanceof Text) return node.data;
  return node.nodeName === 'BR' ? '\n' : [...node.childNodes].map(textWithBreaks).join('');
}
