// Reads and writes the ProseMirror editor through the DOM. Every write is synchronous, so nothing
// that the user does can fall inside one.

import { deliveriesIn } from '../traffic/messages.js';
import { isOrphan } from '../worker-port.js';

/** ChatGPT turns a longer paste into an attachment. */
const PASTE_CHARS = 6000;
const PASTE_LINES = 60;
const BLOCK = /^(P|DIV|LI|PRE|BLOCKQUOTE|H\d)$/;
/** Link previews and placeholders put these among the text. */
const NOT_TEXT = 'style, script, .ProseMirror-widget, .ProseMirror-trailingBreak';

/** @typedef {(editor: HTMLElement, text: string) => void} Insertion Writes at the selection. */

/** A fresh editor can drop what it is given, so each way has two tries. */
export const INSERTIONS = [byHtml, byPaste, byHtml, byPaste];

/** @param {HTMLElement} editor */
export function isWritable(editor) {
  const locked = editor.matches('[aria-disabled=true], [aria-readonly=true], [inert], [inert] *');
  return editor.isContentEditable && !locked;
}

/** @param {HTMLElement} editor */
export function isEmpty(editor) {
  for (const { text } of piecesOf(editor)) if (/\S/.test(text)) return false;
  return true;
}

/** @param {HTMLElement} editor */
export function read(editor) {
  return Array.from(piecesOf(editor), ({ text }) => text).join('');
}

/** @param {HTMLElement} editor @param {string} text */
export function holds(editor, text) {
  return plain(read(editor)) === plain(text);
}

/** @param {HTMLElement} editor @param {string} text */
export function includes(editor, text) {
  return plain(read(editor)).includes(plain(text));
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
 * @returns {boolean} False if the editor refused the focus.
 */
export function append(editor, text, insert) {
  return edit(editor, (selection) => {
    selection.selectAllChildren(editor.lastElementChild ?? editor);
    selection.collapseToEnd();
    insert(editor, text);
  });
}

/** Deletes all text, or that between two offsets of `read`. @param {HTMLElement} editor */
export function erase(editor, from = 0, to = Infinity) {
  const [start, end] = [pointAt(editor, from), pointAt(editor, to)];
  if (!start) return;
  edit(editor, (selection) => {
    const range = document.createRange();
    range.selectNodeContents(editor);
    if (from > 0) range.setStart(...start);
    if (end) range.setEnd(...end);
    selection.removeAllRanges();
    selection.addRange(range);
    document.execCommand('delete');
  });
}

/**
 * Deletes `text` and spares what stands beside it, such as dictated words.
 * @param {HTMLElement} editor @param {string} text
 * @returns {boolean} Whether it was there, whole.
 */
export function remove(editor, text) {
  const from = plain(read(editor)).indexOf(plain(text));
  if (holds(editor, text)) erase(editor);
  else if (from >= 0) erase(editor, from, from + plain(text).length);
  return from >= 0;
}

/**
 * The quickest way.
 * @param {HTMLElement} _editor @param {string} text
 * @param {string} markup Trusted, to follow the text.
 */
export function byHtml(_editor, text, markup = '') {
  document.execCommand('insertHTML', false, (text && literal(text)) + markup);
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

/** Slow, and the app shell would make formatting of it. @type {Insertion} */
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

/** The app shell makes no code or list of the text in this span. @param {string} text */
function literal(text) {
  const html = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('\n', '<br>');
  return `<span data-prompt-literal-paste="">${html}</span>`;
}

/** The editor may show a space as a no-break space. @param {string} text */
function plain(text) {
  return text.replaceAll('\u00a0', ' ').trimEnd();
}

/** @param {HTMLElement} editor @param {number} offset @returns {[Node, number] | null} Null past the end. */
function pointAt(editor, offset) {
  let rest = offset;
  for (const { node, text } of piecesOf(editor)) {
    if (rest >= text.length) rest -= text.length;
    else if (node instanceof Text) return [node, rest];
    else {
      const parent = node.parentNode ?? editor;
      return [parent, Array.prototype.indexOf.call(parent.childNodes, node)];
    }
  }
  return null;
}

/** @param {Element} parent @returns {Generator<{node: Node, text: string}>} */
function* piecesOf(parent, skipped = new Set(parent.querySelectorAll(NOT_TEXT))) {
  for (let node = parent.firstChild; node; node = node.nextSibling) {
    if (node instanceof Text) yield { node, text: node.data };
    if (!(node instanceof Element) || skipped.has(node)) continue;
    const name = node.nodeName;
    if (name === 'BR' || (node.previousSibling && BLOCK.test(name))) yield { node, text: '\n' };
    // An editor that does not know the literal span makes code of what stood between backticks.
    const isCode = name === 'CODE' && parent.nodeName !== 'PRE';
    if (isCode) yield { node, text: '`' };
    if (node.firstChild) yield* piecesOf(node, skipped);
    if (isCode) yield { node, text: '`' };
  }
}

/**
 * Editing commands need the focus. It goes back at once, since the user may be typing or selecting
 * elsewhere. From the control it is not taken at all: keys would stray on their way between two
 * processes, and an input method would be cut off. While another frame has the focus, Chrome edits
 * at this document's selection without moving it.
 * @param {HTMLElement} editor @param {(selection: Selection) => void} change
 */
function edit(editor, change) {
  const selection = document.getSelection();
  if (!selection || !editor.isConnected) return false;
  const focused = focusedElement();
  const selected = selection.isCollapsed ? null : selection.getRangeAt(0).cloneRange();
  if (isOurFrame(focused)) {
    change(selection);
    queueMicrotask(() => selection.removeAllRanges());
    return true;
  }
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

/** @param {Element | null} element @returns {element is HTMLIFrameElement} */
export function isOurFrame(element) {
  return element instanceof HTMLIFrameElement && element.src.startsWith('chrome-extension:');
}

export function focusedElement() {
  let element = document.activeElement;
  while (element instanceof HTMLElement && !isOrphan()) {
    const inner = chrome.dom.openOrClosedShadowRoot(element)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}
