// A message that the user carries by hand is inserted as Tabhand's own are. Left to the page, a long
// one would become an attachment, and its Markdown would turn into formatting.

import { deliveriesIn } from '../traffic/messages.js';
import { isWritable } from './editor.js';

/** @import { Parts } from '../main.js' */
/** @import { Draft } from './draft.js' */

/** @param {Parts} parts @param {Draft} draft */
export function takePastedMessages({ dom, signal }, draft) {
  /** The editor did not take it from us, so the next paste of it is the page's. */
  let refused = '';

  /** @param {ClipboardEvent} event */
  function intercept(event) {
    if (!event.isTrusted || !(event.target instanceof Element)) return;
    const editor = event.target.closest(dom.css('anyEditor'));
    const text = event.clipboardData?.getData('text/plain').replaceAll('\r\n', '\n') ?? '';
    if (!(editor instanceof HTMLElement) || !isWritable(editor)) return;
    // Another text box, such as a canvas, gets what the page gives it.
    if ((dom.editor() ?? editor) !== editor) return;
    if (text === refused || deliveriesIn(text).length === 0) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    void insert(editor, text);
  }

  /** @param {HTMLElement} editor @param {string} text */
  async function insert(editor, text) {
    // A message that could not be sent may still stand there, and this is its copy.
    draft.withdraw(editor);
    if (!document.getSelection()?.isCollapsed) document.execCommand('delete');
    await Promise.resolve();
    if (!(await draft.add(editor, text))) refused = text;
  }

  addEventListener('paste', intercept, { capture: true, signal });
}
