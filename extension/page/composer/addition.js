// Adds the host's text, such as the primer, to the message that the user is sending.

import { deliveriesIn } from '../traffic/messages.js';
import { nextTask } from '../waiting.js';
import { append, byHtml, byPaste, endsWith, erase, isEmpty, read } from './editor.js';

/** @import { Parts } from '../main.js' */
/** @import { Status } from '../status.js' */
/** @import { Draft } from './draft.js' */

/** Send enables late after a change of the text. */
const SEND_LIMIT_MS = 5000;

/**
 * @param {Parts} parts @param {Status} status @param {Draft} draft
 * @param {{isDue: () => boolean, fetch: () => Promise<string | null>}} addition
 */
export function holdUsersSend({ changes, dom, signal, tap, traffic }, status, draft, addition) {
  let holding = false;

  /** @param {Event} event @param {HTMLElement} editor */
  function sends(event, editor) {
    if (!(event.target instanceof Node)) return false;
    if (!(event instanceof KeyboardEvent)) return dom.sendButton()?.contains(event.target) ?? false;
    if (event.key !== 'Enter' || event.shiftKey || event.altKey || event.isComposing) return false;
    return editor.contains(event.target) && dom.visible('suggestions').length === 0;
  }

  /** @param {Event} event */
  function intercept(event) {
    const editor = event.isTrusted && (holding || addition.isDue()) ? dom.editor() : null;
    if (!editor || !sends(event, editor)) return;
    const pageWouldSend = draft.isUsers() && !status.answering() && !draft.tiles.uploading();
    if (!holding && !pageWouldSend) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (holding) return;
    holding = true;
    void addAndSend(editor).finally(() => (holding = false));
  }

  /** @param {HTMLElement} editor */
  async function addAndSend(editor) {
    const view = traffic.view.serial;
    const left = () => traffic.view.serial !== view || dom.editor() !== editor;
    const text = await addition.fetch();
    if (left()) return;
    const written = read(editor);
    // A send that failed leaves its addition in the draft.
    const present = deliveriesIn(written);
    const isNew = text !== null && !deliveriesIn(text).some((id) => present.includes(id));
    if (isNew) await add(editor, text, left);

    await changes.until(() => left() || dom.sendButton(), SEND_LIMIT_MS);
    if (left()) {
      if (isNew && endsWith(editor, text)) erase(editor, written.length);
      return;
    }
    tap.rewrap();
    const button = dom.sendButton();
    if (button) button.click();
    else editor.dispatchEvent(enter());
  }

  /** @param {HTMLElement} editor @param {string} text @param {() => boolean} left */
  async function add(editor, text, left) {
    draft.share(text);
    const gap = isEmpty(editor) || text.startsWith('\n') ? '' : '\n\n';
    for (const insert of [byHtml, byPaste]) {
      const kept = read(editor).length;
      append(editor, gap + text, insert);
      // The editor's observer runs first. No task passes, so all beyond `kept` is ours.
      await Promise.resolve();
      if (endsWith(editor, text) || left()) break;
      erase(editor, kept);
      await Promise.resolve();
    }
    await nextTask();
  }

  for (const type of ['keydown', 'click']) {
    addEventListener(type, intercept, { capture: true, signal });
  }
}

function enter() {
  const key = { key: 'Enter', code: 'Enter', keyCode: 13 };
  return new KeyboardEvent('keydown', { ...key, bubbles: true, cancelable: true });
}
