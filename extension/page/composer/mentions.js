// Some accounts get a connector's tools only for a message that has the app's mention chip. The
// chips that the user has once chosen for Tabhand are kept, to go with a connector chat's messages.

import { isOrphan } from '../worker-port.js';

/** @import { Parts } from '../main.js' */

/** @typedef {{label: string, attributes: [string, string][]}} Chip */

const KEY = 'appMentions';
/** Another's app is never attached unasked. */
const OUR_NAME = /tabhand/i;
const KEPT_ATTRIBUTE = /^(app-mention|data)-[a-z-]+$/;
/** One for each of the connector's surfaces. */
const MAX_CHIPS = 3;
const MAX_CHIP_CHARS = 4000;

export class Mentions {
  #dom;
  /** The newest last. @type {Chip[]} */
  #kept = [];

  /** @param {Parts} parts */
  constructor({ changes, dom, signal }) {
    this.#dom = dom;
    const load = async () => {
      const stored = (await chrome.storage.local.get(KEY))[KEY];
      this.#kept = Array.isArray(stored) ? stored : [];
    };
    /** @param {object} changed */
    const onChanged = (changed) => void (KEY in changed && load());
    /** Settles once the stored chips are known. */
    this.loaded = load().catch(() => {});
    chrome.storage.local.onChanged.addListener(onChanged);
    changes.listen(() => signal.aborted || isOrphan() || this.#learn());
  }

  /** All kept chips, as markup and as the text that they read as. Null if there are none. */
  written() {
    if (this.#kept.length === 0) return null;
    const chips = this.#kept.map(({ label, attributes }) => {
      const chip = document.createElement('span');
      for (const [name, value] of attributes) chip.setAttribute(name, value);
      chip.contentEditable = 'false';
      chip.textContent = label;
      return chip;
    });
    return {
      html: chips.map((chip) => ` ${chip.outerHTML}`).join(''),
      text: chips.map((chip) => ` ${chip.textContent}`).join(''),
    };
  }

  /** Tabhand's chips in the draft. @returns {Chip[]} */
  inDraft() {
    const editor = this.#dom.editor();
    return (editor ? this.#dom.all('appMention', editor) : [])
      .map((chip) => ({
        label: chip.textContent ?? '',
        attributes: [...chip.attributes]
          .filter(({ name }) => KEPT_ATTRIBUTE.test(name))
          .map(({ name, value }) => /** @type {[string, string]} */ ([name, value])),
      }))
      .filter((chip) => OUR_NAME.test(chip.label) && JSON.stringify(chip).length <= MAX_CHIP_CHARS);
  }

  /** A chip replaces that of its name or its id, since an app can be made anew or renamed. */
  #learn() {
    const pathOf = (/** @type {Chip} */ chip) => new Map(chip.attributes).get('app-mention-path');
    for (const chip of this.inDraft()) {
      if (this.#kept.some((kept) => kept.label === chip.label && pathOf(kept) === pathOf(chip)))
        continue;
      const others = this.#kept.filter(
        (kept) => kept.label !== chip.label && pathOf(kept) !== pathOf(chip),
      );
      this.#kept = [...others, chip].slice(-MAX_CHIPS);
      void chrome.storage.local.set({ [KEY]: this.#kept });
    }
  }
}
