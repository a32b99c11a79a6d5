// Adds the host's text, such as the primer, to the message that the user is sending.

import { deliveriesIn } from '../traffic/messages.js';
import { nextTask } from '../waiting.js';
import {
  append,
  byHtml,
  endsWith,
  erase,
  INSERTIONS,
  isEmpty,
  isWritable,
  read,
} from './editor.js';

/** @import { Parts } from '../main.js' */
/** @import { Status } from '../status.js' */
/** @import { Draft } from './draft.js' */

/** A rebuilt editor is read-only for a moment, and Send enables late after a change. */
const WAIT_LIMIT_MS = 5000;

/**
 * @param {Parts} parts @param {Status} status @param {Draft} draft
 * @param {{isDue: () => boolean, mentionsApp: () => boolean, fetch: () => Promise<string | null>}} addition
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

  /** The user's own choice of chips is left as it is. */
  const missingMention = () =>
    addition.mentionsApp() && draft.mentions.inDraft().length === 0
      ? draft.mentions.written()
      : null;

  /** @param {Event} event */
  function intercept(event) {
    const wanted = event.isTrusted && (holding || addition.isDue() || addition.mentionsApp());
    const editor = wanted ? dom.editor() : null;
    if (!editor || !sends(event, editor)) return;
    if (!holding && !addition.isDue() && !missingMention()) return;
    const pageWouldSend = draft.isUsers() && !status.answering() && !draft.tiles.uploading();
    if (!holding && !pageWouldSend) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (holding) return;
    holding = true;
    void addAndSend(editor).finally(() => (holding = false));
  }

  /** @param {HTMLElement} first */
  async function addAndSend(first) {
    const view = traffic.view.serial;
    const words = read(first);
    const left = () => traffic.view.serial !== view;
    /** The page may rebuild the editor at any moment, and then restores the draft. */
    const usable = () => {
      const editor = left() ? null : dom.editor();
      if (!editor || !isWritable(editor)) return null;
      return editor === first || read(editor).startsWith(words) ? editor : null;
    };

    const text = addition.isDue() ? await addition.fetch() : null;
    await changes.until(() => left() || usable(), WAIT_LIMIT_MS);
    const addedTo = usable();
    if (!addedTo) return;
    await mention(addedTo);
    const written = read(addedTo);
    // A send that failed leaves its addition in the draft.
    const present = deliveriesIn(written);
    const isNew = text !== null && !deliveriesIn(text).some((id) => present.includes(id));
    if (isNew) await add(addedTo, text);

    await changes.until(() => left() || (usable() && dom.sendButton()), WAIT_LIMIT_MS);
    const editor = usable();
    const button = dom.sendButton();
    tap.rewrap();
    if (editor && button) button.click();
    else if (editor) editor.dispatchEvent(enter());
    else if (isNew && endsWith(addedTo, text)) erase(addedTo, written.length);
  }

  /** @param {HTMLElement} editor */
  async function mention(editor) {
    const chips = missingMention();
    if (!chips) return;
    const kept = read(editor).length;
    append(editor, '', () => byHtml(editor, '', chips.html));
    await Promise.resolve();
    // An editor that does not know the chip has left its label as text.
    if (missingMention()) erase(editor, kept);
    await Promise.resolve();
  }

  /** @param {HTMLElement} editor @param {string} text */
  async function add(editor, text) {
    draft.share(text);
    const gap = isEmpty(editor) ? '' : '\n';
    for (const [attempt, insert] of INSERTIONS.entries()) {
      const kept = read(editor).length;
      // Chrome usually makes inserted HTML a paragraph of its own, which is gap enough.
      append(editor, gap.repeat(attempt === 0 ? 0 : 2) + text, insert);
      // The editor's observer runs first. No task passes, so all beyond `kept` is ours.
      await Promise.resolve();
      if (endsWith(editor, gap + text)) break;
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
