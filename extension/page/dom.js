// Finds the parts of the page. What is asked for on every change is indexed as it appears, so the
// cost of a change does not grow with the length of the chat.

import { SELECTORS } from './selectors.js';

/** @import { SelectorName } from './selectors.js' */

/** @type {SelectorName[]} */
const INDEXED = [
  'editor',
  'anyEditor',
  'send',
  'stop',
  'recovering',
  'toolApproval',
  'failure',
  'dialog',
  'suggestions',
  'logIn',
];

export const DISABLED = ':disabled, [aria-disabled=true]';
const BUTTON = 'button, [role=button]';

export class Dom {
  /** @type {Record<SelectorName, string>} */
  #table = { ...SELECTORS };
  /** Overrides that were set aside: not valid CSS, or not a name in the table. @type {string[]} */
  refused = [];
  /** Elements that matched an indexed selector when last seen. @type {Set<Element>} */
  #index = new Set();
  #anyIndexed = '';
  /** On such a page another text box is never the composer, even while it is the only one. */
  #knowsEditor = false;
  /** @type {Set<(records: MutationRecord[]) => void>} */
  #listeners = new Set();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    const observer = new MutationObserver((records) => {
      this.#absorb(records);
      this.#announce(records);
    });
    observer.observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
    signal.addEventListener('abort', () => observer.disconnect());
    this.rescan();
  }

  /** @param {Partial<Record<string, string>>} overrides */
  override(overrides) {
    this.#table = { ...SELECTORS };
    this.refused = [];
    this.#knowsEditor = false;
    for (const [name, css = ''] of Object.entries(overrides)) {
      if (Object.hasOwn(SELECTORS, name) && isValid(css)) {
        this.#table[/** @type {SelectorName} */ (name)] = css;
      } else {
        this.refused.push(name);
      }
    }
    this.rescan();
    this.#announce([]);
  }

  /**
   * Hears each batch of changes to the page, and an empty batch when the selectors change.
   * @param {(records: MutationRecord[]) => void} listener
   * @returns {() => void} Stops listening.
   */
  onChange(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** @param {SelectorName} name */
  css(name) {
    return this.#table[name];
  }

  /** Every match, hidden ones too. @param {SelectorName} name @param {ParentNode} root */
  all(name, root = document) {
    return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(this.css(name))]);
  }

  /** The matches that are displayed. Earlier pages stay mounted, hidden. @param {SelectorName} name */
  visible(name) {
    const found = INDEXED.includes(name)
      ? [...this.#index].filter((element) => element.matches(this.css(name)))
      : this.all(name);
    return /** @type {HTMLElement[]} */ (found.filter(isDisplayed));
  }

  /** The editor, if exactly one is displayed. It may be read-only. */
  editor() {
    let editors = this.visible('editor');
    this.#knowsEditor ||= editors.length > 0;
    if (!this.#knowsEditor) {
      const elsewhere = `${this.css('turn')}, ${this.css('dialog')}`;
      editors = this.visible('anyEditor').filter((editor) => !editor.closest(elsewhere));
    }
    return editors.length === 1 ? editors[0] : null;
  }

  editorIsByRole() {
    return this.editor() !== null && !this.#knowsEditor;
  }

  /** The box that holds the editor, its buttons and its attachments. */
  composer() {
    const editor = this.editor();
    /** @type {HTMLElement | null | undefined} */
    const form = editor?.closest(this.css('composer'));
    if (form || !editor) return form ?? null;
    let box = editor.parentElement;
    while (box && !box.querySelector(BUTTON)) box = box.parentElement;
    return box && !box.querySelector(this.css('turn')) ? box : editor.parentElement;
  }

  /** The composer's displayed buttons, whatever they are for. */
  buttons() {
    const all = /** @type {HTMLElement[]} */ ([
      ...(this.composer()?.querySelectorAll(BUTTON) ?? []),
    ]);
    return all.filter((button) => isDisplayed(button) && !this.editor()?.contains(button));
  }

  /** @returns {'classic' | 'app' | 'unknown'} */
  shell() {
    const editor = this.editor();
    if (!editor || !this.#knowsEditor) return 'unknown';
    return editor.closest(this.css('appShell')) ? 'app' : 'classic';
  }

  /** Send, if it can be pressed now. */
  sendButton() {
    return this.#sends().findLast((button) => !button.matches(DISABLED)) ?? null;
  }

  /** Whether Send is on display, be it disabled. */
  hasSend() {
    return this.#sends().length > 0;
  }

  /** Whether the page shows that ChatGPT is at work. */
  busy() {
    return (
      this.#matching('stop').length > 0 ||
      this.visible('recovering').length > 0 ||
      this.visible('toolApproval').length > 0
    );
  }

  /** Rebuilds the index, which misses an element that came to match through an ancestor. */
  rescan() {
    this.#anyIndexed = INDEXED.map((name) => this.css(name)).join(', ');
    this.#index = new Set(document.querySelectorAll(this.#anyIndexed));
  }

  #sends() {
    return this.#matching('send').filter((button) => !button.matches(this.css('stop')));
  }

  /** A button changes its role with its icon, which the index does not see. @param {SelectorName} name */
  #matching(name) {
    const composer = this.composer();
    const inside = composer ? this.all(name, composer).filter(isDisplayed) : [];
    return inside.length > 0 ? inside : this.visible(name);
  }

  /** @param {MutationRecord[]} records */
  #absorb(records) {
    for (const { type, target, addedNodes } of records) {
      for (const node of type === 'attributes' ? [target] : addedNodes) {
        if (!(node instanceof Element)) continue;
        if (node.matches(this.#anyIndexed)) this.#index.add(node);
        if (type === 'attributes' || !node.firstElementChild) continue;
        for (const inner of node.querySelectorAll(this.#anyIndexed)) this.#index.add(inner);
      }
    }
    for (const element of this.#index) if (!element.isConnected) this.#index.delete(element);
  }

  /** @param {MutationRecord[]} records */
  #announce(records) {
    for (const listener of [...this.#listeners]) {
      // A fault in the decorations must not stop the relay.
      try {
        listener(records);
      } catch (error) {
        console.error(error);
      }
    }
  }
}

/** @param {Element} element */
export function isDisplayed(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

/** The parser closes an open bracket at the end, which would swallow the next selector of a list. @param {string} css */
function isValid(css) {
  const probe = document.createElement('tabhand-probe');
  try {
    probe.matches(css);
    return probe.matches(`${css}, tabhand-probe`);
  } catch {
    return false;
  }
}
