// Adds the host's text, such as the primer, to the message that the user is sending.

import { DISABLED } from '../dom.js';
import { nextTask } from '../waiting.js';
import { append, byHtml, erase, includes, isEmpty, isWritable, read, remove } from './editor.js';

/** @import { Parts } from '../main.js' */
/** @import { Status } from '../status.js' */
/** @import { Draft } from './draft.js' */

/** A rebuilt editor is read-only for a moment, and Send enables late after a change. */
const WAIT_LIMIT_MS = 5000;
/** The host waits 20 s for the message that it has given an addition for. */
const FRESH_MS = 15_000;
/** A button that opens or toggles something is not Send. */
const NOT_SEND = '[aria-haspopup], [aria-expanded], [aria-pressed], [aria-checked]';
/** Only the host knows whether such a word names a file or a skill. */
const LIKE_A_NAME = /(?<![a-z0-9])(@[^\s@]|\$\p{L})/iu;

/**
 * @param {Parts} parts @param {Status} status @param {Draft} draft
 * @param {{isDue: () => boolean, isArmed: () => boolean, mentionsApp: () => boolean,
 *   fetch: (words: string) => Promise<string | null>}} addition
 */
export function holdUsersSend({ changes, dom, signal, traffic }, status, draft, addition) {
  const { mode, submit } = status;
  let holding = false;
  /** A send that fails leaves this in the draft. @type {{text: string, at: number} | null} */
  let added = null;

  /** @param {Event} event @param {HTMLElement} editor */
  function sends(event, editor) {
    if (!(event.target instanceof Node)) return false;
    if (!(event instanceof KeyboardEvent)) return dom.sendButton()?.contains(event.target) ?? false;
    if (event.key !== 'Enter' || event.shiftKey || event.altKey || event.isComposing) return false;
    return editor.contains(event.target) && dom.visible('suggestions').length === 0;
  }

  /** Where no selector finds Send, any plain button of the form may be it. @param {Event} event */
  function unknownButton({ type, target }) {
    if (type !== 'click' || !(target instanceof Node) || dom.hasSend()) return undefined;
    const button = dom.buttons().find((one) => one.contains(target));
    return button?.matches(`${NOT_SEND}, ${DISABLED}`) ? undefined : button;
  }

  /** @param {string} words */
  const mayAdd = (words) => addition.isDue() || (addition.isArmed() && LIKE_A_NAME.test(words));

  /** The user's own choice of chips is left as it is. */
  const missingMention = () =>
    addition.mentionsApp() && draft.mentions.inDraft().length === 0
      ? draft.mentions.written()
      : null;

  /** Our press did nothing, so the user's own goes through. @param {HTMLElement} editor */
  const isSecondTry = (editor) =>
    submit.suspicion?.obstacle === 'no_send' &&
    (!addition.isDue() ||
      (added !== null && performance.now() - added.at < FRESH_MS && includes(editor, added.text)));

  /** @param {Event} event */
  function intercept(event) {
    const wanted = event.isTrusted && (holding || addition.isArmed());
    const editor = wanted ? dom.editor() : null;
    const button = editor ? unknownButton(event) : undefined;
    if (!editor || !(button || sends(event, editor))) return;
    if (!holding) {
      if ((!mayAdd(read(editor)) && !missingMention()) || isSecondTry(editor)) return;
      const pageWouldSend = draft.isUsers() && !status.answering() && !draft.tiles.uploading();
      // In a saved chat of Work's the message is the user's alone.
      if (!pageWouldSend || (status.place().type !== 'new' && mode.isWork())) return;
    }
    event.preventDefault();
    event.stopImmediatePropagation();
    if (holding) return;
    holding = true;
    void addAndSend(editor, button).finally(() => {
      submit.end();
      holding = false;
    });
  }

  /** @param {HTMLElement} first @param {HTMLElement} [pressed] An unknown button that the user pressed. */
  async function addAndSend(first, pressed) {
    const view = traffic.view.serial;
    const left = () => traffic.view.serial !== view;
    if (added) remove(first, added.text);
    await Promise.resolve();
    const words = read(first).trimEnd();
    /** The page may rebuild the editor at any moment, and then restores the draft. */
    const usable = () => {
      const editor = left() ? null : dom.editor();
      if (!editor || !isWritable(editor) || mode.isWork()) return null;
      return editor === first || read(editor).startsWith(words) ? editor : null;
    };
    const place = pressed ? dom.buttons().length - dom.buttons().indexOf(pressed) : 0;

    await leaveWork(words, left);
    if (left() || mode.isWork()) return;
    const text = mayAdd(words) ? await addition.fetch(words) : null;
    await changes.until(() => left() || usable(), WAIT_LIMIT_MS);
    const addedTo = usable();
    if (!addedTo) return;
    await mention(addedTo);
    if (text !== null) {
      added = { text, at: performance.now() };
      await draft.add(addedTo, text);
    }
    await nextTask();

    submit.begin(usable);
    await changes.until(() => left() || submit.way() || submit.isRefused(), WAIT_LIMIT_MS);
    const way = submit.way();
    if (!way) {
      if (usable()) submit.giveUp();
      else if (text !== null) remove(addedTo, text);
      return changes.announce();
    }
    draft.verbatim.renew();
    // The user's own press was only put off. The form may have been rebuilt meanwhile.
    const again = pressed?.isConnected ? pressed : pressed && dom.buttons().at(-place);
    const mustSend = place <= 1;
    const taken = submit.press(way === 'enter' ? (again ?? way) : way, mustSend);
    // A button that is not the form's last, and sent nothing, was something else.
    if (!mustSend && !(await taken) && text !== null) remove(addedTo, text);
  }

  /** Each mode has its own form, and the draft may not follow. @param {string} words @param {() => boolean} left */
  async function leaveWork(words, left) {
    if (!mode.isWork()) return;
    await mode.leaveWork();
    const writable = () => [dom.editor()].find((editor) => editor && isWritable(editor));
    await changes.until(() => left() || writable(), WAIT_LIMIT_MS);
    const editor = left() ? null : writable();
    if (editor && isEmpty(editor)) append(editor, words, byHtml);
    await Promise.resolve();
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

  for (const type of ['keydown', 'click']) {
    addEventListener(type, intercept, { capture: true, signal });
  }
}
