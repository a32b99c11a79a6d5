// Finds the parts of the page. What is asked for on every change is indexed as it appears, so the
// cost of a change does not grow with the length of the chat.

import { SELECTORS } from './selectors.js';

/** @import { SelectorName } from './selectors.js' */

/** @type {SelectorName[]} */
const INDEXED = [
  'editor',
  'send',
  'stop',
  'recovering',
  'toolApproval',
  'failure',
  'dialog',
  'suggestions',
];

export class Dom {
  /** @type {Record<SelectorName, string>} */
  #table = { ...SELECTORS };
  /** Overrides that were set aside: not valid CSS, or not a name in the table. @type {string[]} */
  refused = [];
  /** Elements that matched an indexed selector when last seen. @type {Set<Element>} */
  #index = new Set();
  #anyIndexed = '';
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
    const editors = this.visible('editor');
    return editors.length === 1 ? editors[0] : null;
  }

  /** The box that holds the editor, its buttons and its attachments. */
  composer() {
    const editor = this.editor();
    /** @type {HTMLElement | null | undefined} */
    const form = editor?.closest(this.css('composer'));
    return form ?? editor?.parentElement ?? null;
  }

  /** @returns {'classic' | 'app' | 'unknown'} */
  shell() {
    const editor = this.editor();
    if (!editor) return 'unknown';
    return editor.closest(this.css('appShell')) ? 'app' : 'classic';
  }

  /** Send, if it can be pressed now. */
  sendButton() {
    const usable = this.#buttons('send').filter(
      (button) =>
        !button.matches(this.css('stop')) && !button.matches(':disabled, [aria-disabled=true]'),
    );
    return usable.at(-1) ?? null;
  }

  /** Whether the page shows that ChatGPT is at work. */
  busy() {
    return (
      this.#buttons('stop').length > 0 ||
      this.visible('recovering').length > 0 ||
      this.visible('toolApproval').length > 0
    );
  }

  /** Rebuilds the index, which misses an element that came to match through an ancestor. */
  rescan() {
    this.#anyIndexed = INDEXED.map((name) => this.css(name)).join(', ');
    this.#index = new Set(document.querySelectorAll(this.#anyIndexed));
  }

  /** A button changes its role with its icon, which the index does not see. @param {SelectorName} name */
  #buttons(name) {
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
