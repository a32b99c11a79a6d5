// One link, chip or piece of code makes the app shell send the whole draft as escaped Markdown. So
// the composer is in plain-text mode while it holds a text of ours. Where that mode cannot be had,
// the text is put back in the page's request.

import { deliveriesIn } from '../traffic/messages.js';
import { includes } from './editor.js';
import { restoreInBody } from './escapes.js';

/** @import { Parts } from '../main.js' */

const PLAIN_TEXT = 'tabhand:plain-text';
/** A draft holds one text of ours, or a pasted one and an addition. */
const MAX_TEXTS = 2;

export class Verbatim {
  #parts;
  /** `intact`: as the composer last showed it. @type {{text: string, ids: string[], intact: boolean}[]} */
  #inserted = [];
  /** The editor that is in plain-text mode, if it has one. @type {HTMLElement | null} */
  #editor = null;
  #apps = '';

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    parts.changes.listen(() => this.#follow());
  }

  /** Call it in the task that inserts the text. @param {HTMLElement} editor @param {string} text */
  protect(editor, text) {
    const others = this.#inserted.filter((one) => one.text !== text);
    this.#inserted = [...others, { text, ids: deliveriesIn(text), intact: true }].slice(-MAX_TEXTS);
    this.#parts.tap.mendSends((body) => {
      const texts = this.#inserted.filter(({ intact }) => intact).map((one) => one.text);
      return restoreInBody(body, texts);
    });
    this.#switch(editor);
  }

  /** A render may have put the page's own setting back. */
  renew() {
    if (this.#editor) this.#switch(this.#editor);
  }

  #follow() {
    const { dom, signal } = this.#parts;
    // A paste finds its editor also where the selectors do not.
    const editor = this.#editor?.checkVisibility() ? this.#editor : dom.editor();
    const ids = editor && !signal.aborted ? deliveriesIn(editor.textContent ?? '') : [];
    if (!editor || ids.length === 0) return void (this.#editor && this.#switch(null));
    for (const one of this.#inserted) {
      if (one.ids.some((id) => ids.includes(id))) one.intact = includes(editor, one.text);
    }
    if (editor !== this.#editor || this.#appsIn(editor) !== this.#apps) this.#switch(editor);
  }

  /** @param {HTMLElement | null} editor */
  #switch(editor) {
    this.#editor = editor;
    this.#apps = editor ? this.#appsIn(editor) : '';
    (editor ?? window).dispatchEvent(new CustomEvent(PLAIN_TEXT, { detail: this.#apps }));
  }

  /** @param {HTMLElement} editor */
  #appsIn(editor) {
    const chips = this.#parts.dom.all('appMention', editor);
    return JSON.stringify(chips.flatMap((chip) => chip.getAttribute('app-mention-path') ?? []));
  }
}
