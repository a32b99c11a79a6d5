// Whose text is in the composer. Text that holds a delivery id is ours, unless the user has had a
// hand in it.

import { deliveriesIn } from '../traffic/messages.js';
import { append, endsWith, erase, INSERTIONS, isEmpty, read, remove } from './editor.js';
import { Mentions } from './mentions.js';
import { Tiles } from './tiles.js';
import { Verbatim } from './verbatim.js';

/** @import { Parts } from '../main.js' */

const SHARED_KEY = 'sharedDrafts';
/** More unsent drafts than anyone keeps. */
const MAX_SHARED = 50;
const USER_INPUTS = ['keydown', 'beforeinput', 'paste', 'cut', 'drop', 'compositionstart'];
const HARMLESS_KEYS = /^(Shift|Control|Alt|Meta|CapsLock|Tab|Escape|Page(Up|Down)|F\d+)$/;

export class Draft {
  /** Set while our text is in the composer. Called just before the user's input lands. @type {(() => void) | null} */
  onIntrusion = null;
  tiles;
  mentions;
  verbatim;

  #parts;
  /**
   * Delivery ids that share a draft with the user's words. They are stored, because ChatGPT
   * restores a draft after a reload.
   */
  #shared;
  /** The last text that was typed as a message of its own. */
  #claimed = '';
  #touched = false;
  #wasEmpty = true;
  #view = 0;
  /** @type {Node | null} */
  #composingIn = null;

  /** @returns {Promise<string[]>} */
  static async loadShared() {
    const stored = (await chrome.storage.local.get(SHARED_KEY))[SHARED_KEY];
    return Array.isArray(stored) ? stored : [];
  }

  /** @param {Parts} parts @param {string[]} shared */
  constructor(parts, shared) {
    this.#parts = parts;
    this.#shared = shared;
    this.tiles = new Tiles(parts);
    this.mentions = new Mentions(parts);
    this.verbatim = new Verbatim(parts);
    const options = { capture: true, signal: parts.signal };
    for (const type of USER_INPUTS) addEventListener(type, (event) => this.#input(event), options);
    addEventListener('compositionstart', ({ target }) => this.#compose(target), options);
    addEventListener('compositionend', () => this.#compose(null), options);
    addEventListener('focusout', () => this.#composingIn && this.#compose(null), options);
    parts.changes.listen(() => this.#follow());
  }

  /** In any field of the page: taking the focus would break the composition off. */
  get composing() {
    return this.#composingIn?.isConnected ?? false;
  }

  isUsers() {
    const editor = this.#parts.dom.editor();
    if (!editor) return false;
    if (this.tiles.hasUsers()) return true;
    return !this.onIntrusion && !isEmpty(editor) && this.deliveries().length === 0;
  }

  /** The delivery ids of a draft that is ours alone. */
  deliveries() {
    const editor = this.#parts.dom.editor();
    if (!editor || this.#touched) return [];
    const ids = deliveriesIn(read(editor));
    return ids.some((id) => this.#shared.includes(id)) ? [] : ids;
  }

  /** The composer is about to hold this text and nothing else. @param {string} text */
  claim(text) {
    this.#claimed = text;
    this.#touched = false;
    const ids = deliveriesIn(text);
    this.#store(this.#shared.filter((id) => !ids.includes(id)));
  }

  /** Takes out the last message that was typed, if it still stands there. @param {HTMLElement} editor */
  withdraw(editor) {
    if (this.#claimed) remove(editor, this.#claimed);
  }

  /**
   * Puts a text of ours after whatever the user has written.
   * @param {HTMLElement} editor @param {string} text
   * @returns {Promise<boolean>} Whether the editor took it whole.
   */
  async add(editor, text) {
    this.share(text);
    const gap = isEmpty(editor) ? '' : '\n';
    for (const insert of INSERTIONS) {
      this.verbatim.protect(editor, text);
      const kept = read(editor).length;
      append(editor, gap + text, insert);
      // The editor's observer runs first. No task passes, so all beyond `kept` is ours.
      await Promise.resolve();
      if (endsWith(editor, gap + text)) return true;
      erase(editor, kept);
      await Promise.resolve();
    }
    return false;
  }

  /** This text stands beside the user's words. @param {string} text */
  share(text) {
    this.#store([...new Set([...this.#shared, ...deliveriesIn(text)])]);
  }

  /** @param {string[]} shared */
  #store(shared) {
    if (shared.length === this.#shared.length) return;
    this.#shared = shared.slice(-MAX_SHARED);
    void chrome.storage.local.set({ [SHARED_KEY]: this.#shared });
  }

  /** @param {Event} event */
  #input(event) {
    if (!event.isTrusted || !(event.target instanceof Node)) return;
    if (event instanceof KeyboardEvent && HARMLESS_KEYS.test(event.key)) return;
    if (!this.#parts.dom.editor()?.contains(event.target)) return;
    this.onIntrusion?.();
    this.#touched = true;
  }

  /** @param {EventTarget | null} target */
  #compose(target) {
    this.#composingIn = target instanceof Node ? target : null;
    // The composed text reaches the editor's DOM by the end of the event.
    queueMicrotask(() => this.#parts.changes.announce());
  }

  #follow() {
    const { dom, traffic } = this.#parts;
    const editor = dom.editor();
    const empty = !editor || isEmpty(editor);
    if ((empty && !this.#wasEmpty) || traffic.view.serial !== this.#view) this.#touched = false;
    this.#wasEmpty = empty;
    this.#view = traffic.view.serial;
    if (editor && !empty && this.#touched) this.share(editor.textContent ?? '');
  }
}
