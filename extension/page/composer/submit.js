// The last step of a send: a click on Send or, where no selector finds it, Enter. It also keeps what
// is known to be wrong with that step, until a message leaves.

import { DISABLED } from '../dom.js';
import { after } from '../waiting.js';
import { isEmpty } from './editor.js';
import { noticeBeside, wordsBeside } from './notice.js';

/** @import { PageEvent } from '../../wire.js' */
/** @import { Parts } from '../main.js' */

/** @typedef {HTMLElement | 'enter'} Way */

/**
 * @typedef {object} Fault
 * @property {'no_send' | 'send_disabled'} obstacle
 * @property {string | null} notice
 * @property {boolean} sure Otherwise it may only be that the tab is hidden, and its timers slow.
 */

/**
 * The time between an insertion and its press.
 * @typedef {object} Wait
 * @property {() => unknown} isDue Whether all else is ready.
 * @property {string} first How the buttons looked before the insertion.
 * @property {string} look
 * @property {number} dueAt
 * @property {number} changedAt
 * @property {() => void} cancel
 */

/** Send enables late, but not this late. The user is to hear of it within 5 s. */
export const ALARM_MS = 3500;
/** Buttons that have not changed for this long have settled. */
const SETTLE_MS = 400;
/** How long a Send may take to appear at all. */
const APPEAR_MS = { shown: 1500, hidden: 3000 };
/** A page that takes a message empties its editor at once. */
const TAKEN_MS = 2500;
/** What a hidden tab gets for that, and any page to make its request. */
const REQUEST_LIMIT_MS = 15_000;
/** A look that was taken for Stop's and lasts this long after the turn may be any button's. */
const STOP_LINGERS_MS = 10_000;
const LOOK_EVERY_MS = 200;

export class Submit {
  /** When the composer last held text, no selector found Send. */
  byEnter = false;
  /** It is not yet known whether the page has taken the last press. */
  isPressing = false;

  #parts;
  /** @type {Fault | null} */
  #fault = null;
  /** @type {Wait | null} */
  #wait = null;
  #view = 0;
  #requests = 0;
  /** How the form's last button looked while a reply came in, and at the last press. */
  #stop = { look: '', until: 0 };
  #sendLook = '';
  /** What stood beside Send when it was last pressed. @type {string[]} */
  #usualWords = [];

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    parts.changes.listen(() => this.#follow());
    document.addEventListener('visibilitychange', () => parts.changes.announce(), {
      signal: parts.signal,
    });
  }

  /** What seems to be wrong, however unsure. */
  get suspicion() {
    return this.#fault;
  }

  /** What the user should be told. */
  get fault() {
    return this.#fault?.sure || !document.hidden ? this.#fault : null;
  }

  /** @param {PageEvent} event */
  heard(event) {
    if (event.type !== 'sent') return;
    this.#requests++;
    this.forgive();
  }

  /** There is reason to think that sending works again. */
  forgive() {
    this.#fault = null;
  }

  /**
   * Call it before the insertion, and `end` after the press.
   * @param {() => unknown} isDue
   */
  begin(isDue) {
    this.end();
    const [look, now] = [this.#look(), performance.now()];
    const tick = () => {
      wait.cancel = after(LOOK_EVERY_MS, tick);
      this.#parts.changes.announce();
    };
    const cancel = after(LOOK_EVERY_MS, tick);
    /** @type {Wait} */
    const wait = { isDue, first: look, look, dueAt: Infinity, changedAt: now, cancel };
    this.#wait = wait;
  }

  end() {
    this.#wait?.cancel();
    this.#wait = null;
  }

  /** How the composer's text can be sent now. @returns {Way | null} */
  way() {
    const { dom } = this.#parts;
    if (!this.#wait?.isDue() || this.#showsStop()) return null;
    if (dom.hasSend()) return dom.sendButton();
    if (!this.#isSettled() || dom.visible('suggestions').length > 0) return null;
    this.byEnter = true;
    return 'enter';
  }

  /** Whether a notice has kept Send disabled for so long that waiting is of no use. */
  isRefused() {
    return Boolean(this.#fault?.notice) && this.#isOverdue() && !this.way();
  }

  /**
   * No way has turned up in time.
   * @param {boolean} [isProof] False after a wait that a hidden tab's slow timers can outlast.
   */
  giveUp(isProof = true) {
    if (this.#showsStop()) return 'answering';
    this.#fault = this.#diagnose();
    this.#fault.sure ||= isProof;
    return this.#fault.obstacle;
  }

  /**
   * @param {Way} way
   * @param {boolean} [mustSend] False for a button that may well do something else.
   * @returns {Promise<boolean>} Whether the page took the text.
   */
  async press(way, mustSend = true) {
    const { changes, dom, tap, traffic } = this.#parts;
    const [editor, requests, view] = [dom.editor(), this.#requests, traffic.view.serial];
    const requested = () => this.#requests > requests;
    const taken = () =>
      requested() || traffic.view.serial !== view || !editor?.isConnected || isEmpty(editor);
    this.end();
    this.forgive();
    this.#sendLook = lookOf(dom.buttons().at(-1));
    this.#usualWords = wordsBeside(dom);
    tap.rewrap();
    if (way === 'enter') editor?.dispatchEvent(enter());
    else way.click();

    void changes.until(requested, REQUEST_LIMIT_MS).then((seen) => {
      if (seen) return;
      // If the page answers with no request that we saw, it sends in a way that the hook does not know.
      if (dom.busy()) traffic.understood = false;
      else if (!taken() && this.#fault) this.#fault.sure = true;
      changes.announce();
    });
    this.isPressing = true;
    const worked = await changes.until(() => taken() || dom.busy(), TAKEN_MS);
    this.isPressing = false;
    if (!worked && mustSend) this.#fault = { obstacle: 'no_send', notice: null, sure: false };
    changes.announce();
    return worked;
  }

  #follow() {
    const { dom, traffic } = this.#parts;
    const [wait, now] = [this.#wait, performance.now()];
    if (traffic.view.serial !== this.#view) this.forgive();
    this.#view = traffic.view.serial;
    if (this.byEnter && dom.hasSend()) this.byEnter = false;
    if (traffic.openTurn?.flowing) this.#learnStop();
    if (!wait) {
      const isOver = () => (this.#fault?.notice ? !this.#notice() : dom.sendButton());
      if (this.#fault?.obstacle === 'send_disabled' && isOver()) this.forgive();
      return;
    }
    const look = this.#look();
    if (look !== wait.look) Object.assign(wait, { look, changedAt: now });
    wait.dueAt = wait.isDue() && !this.#showsStop() ? Math.min(wait.dueAt, now) : Infinity;
    if (this.#isOverdue() && !this.way()) this.#fault = this.#diagnose();
  }

  #isOverdue() {
    return performance.now() - (this.#wait?.dueAt ?? Infinity) > ALARM_MS;
  }

  /** The form's last button is most likely Send or Stop. It is only watched, never pressed. */
  #isSettled() {
    const { dom } = this.#parts;
    const [wait, now] = [this.#wait, performance.now()];
    if (!wait || this.#look() !== wait.look || this.#isDisabled()) return false;
    const hasShown = wait.look !== wait.first && (this.byEnter || dom.editorIsByRole());
    const least = hasShown ? SETTLE_MS : APPEAR_MS[document.hidden ? 'hidden' : 'shown'];
    return now - wait.changedAt >= SETTLE_MS && now - wait.dueAt >= least;
  }

  #isDisabled() {
    const { dom } = this.#parts;
    return dom.hasSend() ? !dom.sendButton() : Boolean(dom.buttons().at(-1)?.matches(DISABLED));
  }

  /** Where no selector finds Stop, it is known as what an empty composer shows during a reply. */
  #learnStop() {
    const { dom } = this.#parts;
    const editor = dom.editor();
    if (dom.busy()) this.#stop.until = 0;
    else if (editor && isEmpty(editor)) {
      const until = performance.now() + STOP_LINGERS_MS;
      this.#stop = { look: lookOf(dom.buttons().at(-1)), until };
    }
  }

  /** Stop outlasts the stream. The page then ignores Enter, and Stop may well match `send`. */
  #showsStop() {
    const { dom } = this.#parts;
    const { look, until } = this.#stop;
    const holds = performance.now() < until && look !== this.#sendLook;
    return holds && lookOf(dom.buttons().at(-1)) === look;
  }

  /** @returns {Fault} */
  #diagnose() {
    const disabled = this.#isDisabled();
    const notice = disabled ? this.#notice() : null;
    const sure = notice !== null || Boolean(this.#fault?.sure);
    return { obstacle: disabled ? 'send_disabled' : 'no_send', notice, sure };
  }

  #notice() {
    return noticeBeside(this.#parts.dom, this.#usualWords);
  }

  #look() {
    const buttons = this.#parts.dom.buttons();
    return buttons.map((button) => `${lookOf(button)} ${button.matches(DISABLED)}`).join('\n');
  }
}

/** Only its label and its icon tell the roles of one button apart. @param {Element} [button] */
function lookOf(button) {
  const icon = button?.querySelector('svg')?.innerHTML;
  return `${button?.getAttribute('aria-label')} ${button?.textContent} ${icon}`;
}

function enter() {
  const key = { key: 'Enter', code: 'Enter', keyCode: 13 };
  return new KeyboardEvent('keydown', { ...key, bubbles: true, cancelable: true });
}
