// Reads and writes the ProseMirror editor through the DOM. Every write is synchronous, so nothing
// that the user does can fall inside one.

import { deliveriesIn } from '../traffic/messages.js';

/** ChatGPT turns a longer paste into an attachment. */
const PASTE_CHARS = 6000;
const PASTE_LINES = 60;
const BLOCKS = 'p, div, li, pre, blockquote, h1, h2, h3, h4, h5, h6';
/** Link previews and placeholders put these among the text. */
const NOT_TEXT = 'style, script, .ProseMirror-widget, .ProseMirror-trailingBreak';

/** @typedef {(editor: HTMLElement, text: string) => void} Insertion Writes at the selection. */

/** A fresh editor can drop what it is given, so each way is tried twice. */
export const INSERTIONS = [byHtml, byPaste, byHtml, byPaste];

/** @param {HTMLElement} editor */
export function isWritable(editor) {
  const locked = editor.matches('[aria-disabled=true], [aria-readonly=true], [inert], [inert] *');
  return editor.isContentEditable && !locked;
}

/** @param {HTMLElement} editor */
export function isEmpty(editor) {
  return !/\S/.test(editor.textContent ?? '') || read(editor).trim() === '';
}

/** @param {HTMLElement} editor */
export function read(editor) {
  return piecesOf(editor)
    .map(({ text }) => text)
    .join('');
}

/** @param {HTMLElement} editor @param {string} text */
export function holds(editor, text) {
  return plain(read(editor)) === plain(text);
}

/** @param {HTMLElement} editor @param {string} text */
export function endsWith(editor, text) {
  return plain(read(editor)).endsWith(plain(text));
}

/**
 * Whether the editor holds a cut or mangled `text`: its start, its end or its delivery id.
 * @param {HTMLElement} editor @param {string} text
 */
export function resembles(editor, text) {
  const letters = (/** @type {string} */ any) => any.replace(/[^\p{L}\p{N}]/gu, '');
  const [shown, meant] = [letters(read(editor)), letters(text)];
  return meant.startsWith(shown) || meant.endsWith(shown) || deliveriesIn(read(editor)).length > 0;
}

/**
 * @param {HTMLElement} editor @param {string} text @param {Insertion} insert
 * @returns {boolean} Whether the editor took the focus.
 */
export function append(editor, text, insert) {
  return edit(editor, (selection) => {
    selection.selectAllChildren(editor.lastElementChild ?? editor);
    selection.collapseToEnd();
    insert(editor, text);
  });
}

/** Deletes all but the first `kept` characters. @param {HTMLElement} editor */
export function erase(editor, kept = 0) {
  let offset = kept;
  const first = piecesOf(editor).find(({ text }) => {
    if (offset < text.length) return true;
    offset -= text.length;
    return false;
  });
  if (!first) return;
  edit(editor, (selection) => {
    const range = document.createRange();
    range.selectNodeContents(editor);
    if (kept > 0 && first.node instanceof Text) range.setStart(first.node, offset);
    else if (kept > 0 && first.node.nodeName === 'BR') range.setStartBefore(first.node);
    else if (kept > 0) range.setStart(first.node, 0);
    selection.removeAllRanges();
    selection.addRange(range);
    document.execCommand('delete');
  });
}

/** The quickest way, and verbatim in both shells. @type {Insertion} */
export function byHtml(_editor, text) {
  document.execCommand('insertHTML', false, literal(text));
}

/** @type {Insertion} */
function byPaste(editor, text) {
  // ProseMirror pastes at the selection that it last heard of.
  document.dispatchEvent(new Event('selectionchange'));
  for (const chunk of pasteChunks(text)) {
    const clipboardData = new DataTransfer();
    // The slice attribute makes ProseMirror keep white space and join the open paragraph.
    clipboardData.setData('text/html', `<p data-pm-slice="1 1 []">${literal(chunk)}</p>`);
    clipboardData.setData('text/plain', chunk);
    editor.dispatchEvent(
      new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }),
    );
  }
}

/** Slow, and the app shell would send it escaped. @type {Insertion} */
export function byTyping(_editor, text) {
  document.execCommand('insertText', false, text);
}

/** Cuts before a line break where it can, and never inside a character. @param {string} text */
export function pasteChunks(text) {
  const chunks = [];
  for (let rest = text; rest !== '';) {
    let chunk = rest.slice(0, PASTE_CHARS).split('\n', PASTE_LINES).join('\n');
    if (chunk.length < rest.length) chunk = chunk.replace(/(?<=[^\n])\n+$|[\ud800-\udbff]$/, '');
    chunks.push(chunk);
    rest = rest.slice(chunk.length);
  }
  return chunks;
}

/** The app shell sends all but this span as Markdown, with escapes. @param {string} text */
function literal(text) {
  const html = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('\n', '<br>');
  return `<span data-prompt-literal-paste="">${html}</span>`;
}

/** The editor may show a space as a no-break space. @param {string} text */
function plain(text) {
  return text.replaceAll('\u00a0', ' ').trimEnd();
}

/** @param {HTMLElement} editor @returns {{node: Node, text: string}[]} */
function piecesOf(editor) {
  /** @type {{node: Node, text: string}[]} */
  const pieces = [];
  /** @param {Node} parent */
  function visit(parent) {
    for (const node of parent.childNodes) {
      if (node instanceof Text) pieces.push({ node, text: node.data });
      if (!(node instanceof Element) || node.matches(NOT_TEXT)) continue;
      const breaks = node.nodeName === 'BR' || (node.matches(BLOCKS) && node.previousSibling);
      if (breaks) pieces.push({ node, text: '\n' });
      visit(node);
    }
  }
  visit(editor);
  return pieces;
}

/**
 * Editing commands need the focus. It goes back at once, since the user may be typing or selecting
 * elsewhere.
 * @param {HTMLElement} editor @param {(selection: Selection) => void} change
 */
function edit(editor, change) {
  const selection = document.getSelection();
  if (!selection || !editor.isConnected) return false;
  const focused = focusedElement();
  const selected = selection.isCollapsed ? null : selection.getRangeAt(0).cloneRange();
  editor.focus({ preventScroll: true });
  // Without the focus, the command would edit whatever has it.
  if (document.activeElement !== editor) return false;
  change(selection);
  if (editor.contains(focused)) return true;
  // Its observer runs first. A blur before that would make ProseMirror put the change off to a
  // timer, and the DOM would show a text that a click on Send does not send.
  queueMicrotask(() => {
    editor.blur();
    selection.removeAllRanges();
    if (selected && !editor.contains(selected.startContainer)) selection.addRange(selected);
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  });
  return true;
}

function focusedElement() {
  let element = document.activeElement;
  while (element instanceof HTMLElement) {
    const inner = chrome.dom.openOrClosedShadowRoot(element)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}
