// The picker of the reasoning effort.

/** @import { Parts } from '../main.js' */

/** How long the page gets to show that it has taken one press. */
const STEP_LIMIT_MS = 700;
/** More steps than the picker has. */
const MAX_STEPS = 8;
/** From least to most, each with the names that the page and its requests have for it. */
const LEVELS = [
  ['none', 'minimal'],
  ['low', 'light', 'min'],
  ['medium', 'standard'],
  ['high', 'extended'],
  ['xhigh', 'heavy', 'max'],
  ['ultra'],
  ['pro'],
];
const PRO = LEVELS.length - 1;
/** It reads `medium` also while Pro is chosen. */
const EFFORT_ATTRIBUTE = 'data-selected-reasoning-effort';

/** @param {string} name */
const levelOf = (name) => LEVELS.findIndex((names) => names.includes(name));

export class Picker {
  #parts;
  /** The view, the effort and how the picker looked, after it was last set. */
  #settled = '';

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /**
   * If `effort` is not on offer, the picker is left as it was.
   * @param {string} effort @param {() => unknown} interrupted
   */
  async choose(effort, interrupted) {
    const wanted = levelOf(effort);
    const state = () => `${this.#parts.traffic.view.serial} ${wanted} ${this.#look()}`;
    if (wanted < 0 || !(await this.#until(() => this.#trigger()))) return;
    const isChosen = this.#claimed() === wanted && wanted !== levelOf('medium');
    if (isChosen || state() === this.#settled) return;
    // A page that was opened with `?model=` can undo the choice as the picker closes.
    for (let tries = 0; tries < 2 && !interrupted() && (await this.#open()); tries++) {
      await this.#stepTo(wanted, interrupted);
      const chosen = this.#look();
      await this.#close();
      if (this.#look() !== chosen || interrupted()) continue;
      this.#settled = state();
      return;
    }
  }

  /**
   * Climbs from the lowest step. A step that claims less than the one below it is Pro.
   * @param {number} wanted @param {() => unknown} interrupted
   */
  async #stepTo(wanted, interrupted) {
    let [start, at] = [0, 0];
    while (start < MAX_STEPS && !interrupted() && (await this.#step('ArrowLeft'))) start++;
    let level = this.#claimed();
    while (level < wanted && at < MAX_STEPS && !interrupted() && (await this.#step('ArrowRight'))) {
      at++;
      level = this.#claimed() >= 0 && this.#claimed() <= level ? PRO : this.#claimed();
    }
    if (level === wanted) return;
    for (let left = Math.abs(at - start); left > 0; left--) {
      await this.#step(at < start ? 'ArrowRight' : 'ArrowLeft');
    }
  }

  /** @param {'ArrowLeft' | 'ArrowRight'} key @returns {Promise<boolean>} Whether the picker moved. */
  async #step(key) {
    const value = (/** @type {string} */ name) => this.#slider()?.getAttribute(`aria-value${name}`);
    if (value('now') && value('now') === value(key === 'ArrowLeft' ? 'min' : 'max')) return false;
    const before = this.#look();
    const position = value('now');
    this.#press(key);
    await this.#until(() => this.#look() !== before);
    return this.#look() !== before || value('now') !== position;
  }

  async #open() {
    // A menu opens on the press or on the click, and both together would close it again.
    const pointer = { bubbles: true, cancelable: true, pointerType: 'mouse', isPrimary: true };
    for (const type of this.#panel() ? [] : ['pointerdown', 'pointerup']) {
      this.#trigger()?.dispatchEvent(new PointerEvent(type, pointer));
    }
    if (!(await this.#until(() => this.#panel()))) this.#trigger()?.click();
    return this.#until(() => this.#panel());
  }

  async #close() {
    // In a hidden tab the closing animation never ends, and the open menu blocks the editor.
    const panel = this.#panel();
    for (const menu of [panel, panel?.closest('[role=menu], [role=dialog], [data-state]')]) {
      if (menu instanceof HTMLElement) menu.style.setProperty('animation', 'none', 'important');
    }
    this.#press('Escape');
    if (!(await this.#until(() => !this.#panel()))) this.#trigger()?.click();
  }

  /** @param {string} key */
  #press(key) {
    const open = this.#panel();
    const focused = open?.contains(document.activeElement) && document.activeElement !== open;
    const target = focused ? document.activeElement : (this.#slider() ?? open);
    for (const type of ['keydown', 'keyup']) {
      target?.dispatchEvent(
        new KeyboardEvent(type, { key, code: key, bubbles: true, cancelable: true }),
      );
    }
  }

  #claimed() {
    return levelOf(this.#trigger()?.getAttribute(EFFORT_ATTRIBUTE) ?? '');
  }

  /** The label is translated, so it can only show that something has changed. */
  #look() {
    return `${this.#trigger()?.getAttribute(EFFORT_ATTRIBUTE)} ${this.#trigger()?.textContent}`;
  }

  #trigger() {
    return this.#parts.dom.visible('effortTrigger').at(0);
  }

  #panel() {
    return this.#parts.dom.visible('effortPanel').at(0);
  }

  #slider() {
    return this.#panel()?.querySelector('[role=slider]');
  }

  /** @template T @param {() => T} probe */
  #until(probe) {
    return this.#parts.changes.until(probe, STEP_LIMIT_MS);
  }
}
