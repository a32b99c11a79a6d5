// Chat or Work. A new chat may start in Work mode, whose answers are not a chat's.

import { trim } from '../traffic/json.js';

/** @import { PageEvent } from '../../wire.js' */
/** @import { Parts } from '../main.js' */

const EDITOR_LIMIT_MS = 15_000;
/** The switch mounts after the editor, and an account without Work has none. */
const SWITCH_LIMIT_MS = 3000;
const PRESS_LIMIT_MS = 2000;
/** More chats than one tab visits between two turns of one of them. */
const MAX_CONVERSATIONS = 256;
const ON = '[aria-checked=true], [aria-pressed=true], [data-state=on], [data-state=checked]';

export class Mode {
  #parts;
  /** Whether this page marks Chat's form. Where it does not, every form looks like Work's. @type {boolean | null} */
  #marksChat = null;
  /** By conversation: whether a model of Work's gave the last answer. @type {Map<string, boolean>} */
  #answeredInWork = new Map();
  /** A try to leave has failed in this view, with this switch. @type {{view: number, chat?: Element} | null} */
  #failed = null;
  /** The view that has had its time to mount a switch. */
  #waitedIn = 0;
  /** @type {Promise<void> | null} */
  #leaving = null;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /** @param {PageEvent} event */
  heard(event) {
    if ((event.type !== 'reply' && event.type !== 'history') || !event.reply?.model) return;
    this.#answeredInWork.set(event.conversation, event.reply.model.endsWith('-wm'));
    trim(this.#answeredInWork, MAX_CONVERSATIONS);
  }

  isWork() {
    const { dom, traffic } = this.#parts;
    if (!dom.editor() || this.#isMarkedChat()) return false;
    const answeredInWork = this.#answeredInWork.get(traffic.view.conversation ?? '');
    const markHolds = this.#marksChat ?? answeredInWork !== false;
    if (markHolds && dom.editor()?.closest(dom.css('workForm'))) return true;
    return this.#switch()?.work.matches(ON) ?? answeredInWork ?? false;
  }

  /** Whether the page is in Work mode, and there is nothing left to try. */
  isStuck() {
    const { view } = this.#parts.traffic;
    if (!this.isWork()) this.#failed = null;
    else if (view.place.type !== 'new') return !this.#parts.traffic.loading;
    return this.#failed?.view === view.serial && this.#failed.chat === this.#switch()?.chat;
  }

  /** Only a new chat has the switch. */
  leaveWork() {
    return (this.#leaving ??= this.#leave().finally(() => (this.#leaving = null)));
  }

  async #leave() {
    const { changes, dom, traffic } = this.#parts;
    const view = traffic.view.serial;
    const left = () => traffic.view.serial !== view || traffic.view.place.type !== 'new';
    await changes.until(() => left() || dom.editor(), EDITOR_LIMIT_MS);
    if (!dom.editor()) return;
    if (this.#waitedIn !== view) {
      await changes.until(() => left() || this.#isMarkedChat() || this.#switch(), SWITCH_LIMIT_MS);
    }
    this.#waitedIn = view;
    if (left() || !this.isWork()) return;

    const wasOn = this.#switch()?.work.matches(ON);
    const flipped = () => this.#switch()?.work.matches(ON) === !wasOn;
    // Which button is Chat's is a guess, but in Work mode it is the one that is off.
    this.#switch()?.[wasOn ? 'chat' : 'work'].click();
    if (this.#switch()) await changes.until(() => left() || this.#isChat(), PRESS_LIMIT_MS);
    if (!left() && this.isWork() && flipped() && !this.#marksChat) {
      // Neither side has Chat's mark, so only the order of the buttons is left to go by.
      this.#marksChat = false;
      if (!wasOn) this.#switch()?.chat.click();
      await changes.until(() => left() || this.#isChat(), PRESS_LIMIT_MS);
    }
    if (!left() && this.isWork()) this.#failed = { view, chat: this.#switch()?.chat };
    changes.announce();
  }

  #isChat() {
    return this.#parts.dom.editor() !== null && !this.isWork();
  }

  #isMarkedChat() {
    const { dom } = this.#parts;
    if (!dom.editor()?.closest(dom.css('chatForm'))) return false;
    return (this.#marksChat = true);
  }

  /** By its own marks, or else as the only pair of toggles of a new chat. */
  #switch() {
    const { dom, traffic } = this.#parts;
    if (traffic.view.place.type !== 'new') return null;
    const [[chat], [work]] = [dom.visible('chatMode'), dom.visible('workMode')];
    if (chat && work) return { chat, work };
    const pairs = dom
      .visible('modeSwitch')
      .filter((group) => !group.closest(`nav, ${dom.css('turn')}, ${dom.css('dialog')}`))
      .map((group) => [...group.querySelectorAll('[aria-pressed], [role=radio]')])
      .filter((pair) => pair.length === 2 && pair.filter((one) => one.matches(ON)).length === 1);
    const [first, second] = /** @type {HTMLElement[]} */ (pairs[0] ?? []);
    return pairs.length === 1 ? { chat: first, work: second } : null;
  }
}
