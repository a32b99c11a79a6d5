// Sends a message through the visible composer: wait, insert, read back, press once.

import { DISABLED } from '../dom.js';
import { deliveriesIn } from '../traffic/messages.js';
import { nextTask } from '../waiting.js';
import { isOrphan } from '../worker-port.js';
import {
  append,
  byHtml,
  byTyping,
  erase,
  holds,
  INSERTIONS,
  isEmpty,
  isWritable,
  remove,
  resembles,
} from './editor.js';
import { Picker } from './picker.js';
import { ALARM_MS } from './submit.js';

/** @import { Obstacle, PageEvent, Place, SendOrder, SendOutcome } from '../../wire.js' */
/** @import { Parts } from '../main.js' */
/** @import { Status } from '../status.js' */
/** @import { Draft } from './draft.js' */
/** @import { Insertion } from './editor.js' */
/** @import { Mentions } from './mentions.js' */
/** @import { Way } from './submit.js' */

/**
 * One use of the composer.
 * @typedef {object} Job
 * @property {Place} place
 * @property {string} text
 * @property {string | null} delivery Null for a dry run.
 * @property {number} deadline
 * @property {number} stepMs How long each wait may take.
 * @property {ReturnType<Mentions['written']>} [mention] To follow the text, if the editor takes it.
 * @property {boolean} [hasLeftWork] From then on, Work mode ends it.
 * @property {number} [view] The view that it began to work in.
 * @property {boolean} [doubted] Send has seemed broken, so the user may have taken the message over.
 * @property {boolean} [intruded] The user began to type.
 */

/** @typedef {{insert: Insertion, text: string}} Writing `text` is what the editor should then hold. */

/** The host waits 90 s for the outcome. */
const SEND_LIMIT_MS = 80_000;
/** The editor is read-only for a moment after a reply, and Send enables late. */
const STEP_LIMIT_MS = 15_000;
const UPLOAD_LIMIT_MS = 60_000;
const DRY_STEP_LIMIT_MS = ALARM_MS + 500;
const DRY_TEXT = '[tabhand checkingpage]\n\n\t*a_b* `<c>` &amp; \\  é漢😀\n  end';
/** So many tries of one send may be lost to a rebuilt editor without counting. */
const MAX_REBUILDS = 5;
/** A page that puts a draft back this often keeps it, until the next message replaces it. */
const MAX_SWEEPS = 3;
/** @type {Obstacle[]} */
const PASSING = ['answering', 'no_editor'];

export class Sender {
  #parts;
  #status;
  #draft;
  #picker;
  #isWanted;
  /** Jobs take turns. @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {Job | null} */
  #job = null;
  /** The view in which the page may not yet have taken the text that was clicked. @type {number | null} */
  #clickedIn = null;
  #sweeps = { view: 0, count: 0 };

  /**
   * @param {Parts} parts @param {Status} status @param {Draft} draft
   * @param {(delivery: string) => Promise<boolean>} isWanted Whether the host still waits for it.
   */
  constructor(parts, status, draft, isWanted) {
    this.#parts = parts;
    this.#status = status;
    this.#draft = draft;
    this.#picker = new Picker(parts);
    this.#isWanted = isWanted;
    parts.changes.listen(() => {
      if (this.#job && status.submit.suspicion) this.#job.doubted = true;
      this.#sweep();
    });
    addEventListener('click', (event) => this.#usersClick(event), {
      capture: true,
      signal: parts.signal,
    });
  }

  get isFree() {
    return !this.#job && !this.#status.submit.isPressing;
  }

  /** @param {PageEvent} event */
  heard(event) {
    if (event.type === 'rejected' || event.type === 'reply') this.#clickedIn = null;
    if (event.type !== 'sent') return;
    if (!this.#job) this.#draft.tiles.forget();
    // The user may have sent it, by hand or before we did.
    const delivery = this.#job?.delivery;
    if (delivery && deliveriesIn(event.text).includes(delivery))
      this.#parts.tap.markClicked(delivery);
  }

  /** @param {SendOrder} order @returns {Promise<SendOutcome>} */
  async send({ place, text, delivery, attachments, effort, mention_app }) {
    const { tap } = this.#parts;
    const deadline = performance.now() + SEND_LIMIT_MS;
    /** @type {Job} */
    const job = { place, text, delivery, deadline, stepMs: STEP_LIMIT_MS };
    const obstacle = await this.#run(job, async () => {
      const interrupted = () => this.#obstacle(job, PASSING);
      if (mention_app) {
        await this.#draft.mentions.loaded;
        job.mention = this.#draft.mentions.written();
      }
      await this.#status.mode.leaveWork();
      job.hasLeftWork = true;
      if (effort) await this.#picker.choose(effort, interrupted);
      if (attachments.length > 0) {
        const blocked = await this.#ready(job);
        if (blocked) return blocked;
        const limit = Math.min(UPLOAD_LIMIT_MS, deadline - performance.now());
        const attached = await this.#draft.tiles.attach(attachments, interrupted, limit);
        if (!attached) return interrupted() ?? 'upload';
      }
      return this.#write(job, (way) => way && this.#press(way, delivery));
    });
    if (tap.wasClicked(delivery)) return { type: 'clicked' };
    const notice = obstacle === 'send_disabled' ? this.#status.submit.fault?.notice : null;
    return { type: 'blocked', obstacle: obstacle ?? 'no_send', notice: notice ?? null };
  }

  /**
   * Does all that a send does but the press. A send that is under way speaks for itself.
   * @param {() => void} inspect Called while the text is in the composer.
   * @returns {Promise<Obstacle | null>}
   */
  async rehearse(inspect) {
    const { submit } = this.#status;
    await this.#parts.changes.until(() => this.isFree || submit.suspicion, DRY_STEP_LIMIT_MS);
    // No dry run can show that a press works again.
    const known = submit.suspicion?.obstacle;
    if (known && (!this.isFree || known === 'no_send')) return known;
    const deadline = performance.now() + SEND_LIMIT_MS;
    const place = this.#status.place();
    /** @type {Job} */
    const job = { place, text: DRY_TEXT, delivery: null, deadline, stepMs: DRY_STEP_LIMIT_MS };
    const obstacle = this.isFree ? this.#status.obstacle() : 'answering';
    // An editor is read-only for a moment after it mounts, which the job waits out.
    if (obstacle && obstacle !== 'no_editor') return obstacle;
    return this.#run(job, () => this.#write(job, inspect));
  }

  /** @param {Job} job @param {() => Promise<Obstacle | null>} work @returns {Promise<Obstacle | null>} */
  #run(job, work) {
    const result = this.#queue.then(async () => {
      if (this.#wasClicked(job)) return null;
      this.#job = job;
      job.doubted = this.#status.submit.suspicion !== null;
      try {
        if (!this.#parts.dom.editor()) this.#parts.dom.rescan();
        return (await this.#ready(job)) ?? (await work());
      } finally {
        if (this.#wasClicked(job)) this.#draft.tiles.forget();
        else this.#draft.tiles.withdraw();
        this.#job = null;
        this.#parts.changes.announce();
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Waits out what passes by itself. @param {Job} job @returns {Promise<Obstacle | null>} */
  async #ready(job) {
    const obstacle = await this.#wait(
      job,
      () => this.#obstacle(job, PASSING) ?? this.#isReady(job),
    );
    job.view ??= this.#parts.traffic.view.serial;
    if (obstacle === true) return null;
    return obstacle || (this.#obstacle(job) ?? 'no_editor');
  }

  /** @param {Job} job */
  #isReady(job) {
    return !this.#obstacle(job) && !this.#status.settling;
  }

  /**
   * @param {Job} job
   * @param {(way: Way | null) => unknown} finish Gets the way to send in the same task as the last check.
   * @returns {Promise<Obstacle | null>}
   */
  async #write(job, finish) {
    const { dom } = this.#parts;
    const writings = this.#writings(job);
    for (let rebuilds = 0; writings.length > 0;) {
      let blocked;
      // The page may have changed again by the time that a wait returns.
      do blocked = await this.#ready(job);
      while (!blocked && !this.#isReady(job) && !this.#wasClicked(job));
      const editor = dom.editor();
      if (blocked || !editor || this.#wasClicked(job)) return blocked ?? 'no_editor';
      const obstacle = await this.#attempt(job, editor, writings[0], finish);
      if (obstacle !== 'read_back') return obstacle;
      const rebuilt = dom.editor() !== editor;
      // A new editor may be another chat's, with the route still to follow.
      if (writings[0].insert !== byHtml || rebuilt) this.#status.unsettle();
      // A rebuild is not the text's fault, and `read_back` would make the host cut the message.
      if (!rebuilt || ++rebuilds > MAX_REBUILDS) writings.shift();
    }
    return 'read_back';
  }

  /** In the order in which they are tried. @param {Job} job @returns {Writing[]} */
  #writings({ text, mention }) {
    const plainly = this.#parts.dom.shell() === 'classic' ? [...INSERTIONS, byTyping] : INSERTIONS;
    const writings = plainly.map((insert) => ({ insert, text }));
    if (!mention) return writings;
    /** @type {Writing} */
    const withChips = {
      insert: (editor) => byHtml(editor, text, mention.html),
      text: text + mention.text,
    };
    return [withChips, withChips, ...writings];
  }

  /**
   * @param {Job} job @param {HTMLElement} editor @param {Writing} writing
   * @param {(way: Way | null) => unknown} finish
   * @returns {Promise<Obstacle | null>}
   */
  async #attempt(job, editor, { insert, text }, finish) {
    const { dom, traffic } = this.#parts;
    const lost = () => dom.editor() !== editor || !holds(editor, text);
    const { submit } = this.#status;
    const isOver = () => this.#wasClicked(job) || this.#obstacle(job, PASSING) || lost();
    const decided = () => isOver() || submit.way() || submit.isRefused();
    let inserted = false;
    const isDue = () => inserted && this.#isReady(job) && !this.#draft.tiles.uploading();
    this.#draft.claim(text);
    this.#draft.onIntrusion = () => {
      job.intruded = true;
      this.#draft.onIntrusion = null;
      if (this.#wasClicked(job) || remove(editor, text)) return;
      if (resembles(editor, text)) erase(editor);
    };
    try {
      erase(editor);
      await Promise.resolve();
      submit.begin(isDue);
      this.#draft.verbatim.protect(editor, job.text);
      if (!append(editor, text, insert)) this.#status.focusRefused();
      // The editor takes the change in first, and may then redraw it.
      await nextTask();
      inserted = true;
      this.#parts.changes.announce();
      for (;;) {
        while (!decided() && (await this.#wait(job, decided)));
        if (isOver() || !submit.way() || !(job.doubted || submit.suspicion)) break;
        submit.forgive();
        job.doubted = false;
        if (job.delivery && !(await this.#isWanted(job.delivery))) return 'no_send';
      }
      const obstacle = lost() ? (this.#obstacle(job, PASSING) ?? 'read_back') : this.#obstacle(job);
      if (obstacle || this.#wasClicked(job)) return obstacle;
      const way = submit.way();
      finish(way);
      return way ? null : submit.giveUp(job.delivery !== null || !document.hidden);
    } finally {
      submit.end();
      // The page may have put a draft of the user's there: another chat's, or one restored late.
      const sameView = traffic.view.serial === job.view && dom.editor() === editor;
      const mangled = !job.intruded && !this.#wasClicked(job) && !remove(editor, text);
      if (mangled && sameView && resembles(editor, text)) erase(editor);
      this.#draft.onIntrusion = null;
    }
  }

  /** @param {Way} way @param {string} delivery */
  #press(way, delivery) {
    const { tap, traffic } = this.#parts;
    tap.markClicked(delivery);
    this.#clickedIn = traffic.view.serial;
    this.#draft.verbatim.renew();
    void this.#status.submit.press(way);
  }

  /** @param {Event} event */
  #usersClick({ isTrusted, target }) {
    const delivery = this.#draft.onIntrusion && this.#job?.delivery;
    if (!isTrusted || !delivery || !(target instanceof Node)) return;
    const { dom } = this.#parts;
    // An unknown last button may be Send, and to press after it could send twice.
    const send = dom.hasSend() ? dom.sendButton() : dom.buttons().at(-1);
    if (!send?.contains(target) || send.matches(DISABLED)) return;
    this.#parts.tap.markClicked(delivery);
    this.#clickedIn = this.#parts.traffic.view.serial;
  }

  /** @param {Job} job @param {Obstacle[]} ignored @returns {Obstacle | null} */
  #obstacle(job, ignored = []) {
    const { signal, traffic } = this.#parts;
    const moved = JSON.stringify(this.#status.place()) !== JSON.stringify(job.place);
    if (moved || traffic.view.serial !== (job.view ?? traffic.view.serial)) return 'wrong_place';
    if (signal.aborted || isOrphan()) return 'wrong_place';
    const inWork = job.hasLeftWork && this.#status.mode.isWork();
    if (inWork && !job.intruded) return 'work_mode';
    const obstacle = job.intruded ? 'draft' : this.#status.obstacle();
    return obstacle && !ignored.includes(obstacle) ? obstacle : null;
  }

  /** @template T @param {Job} job @param {() => T} probe @returns {Promise<T | true>} */
  #wait(job, probe) {
    const limit = Math.min(job.stepMs, job.deadline - performance.now());
    return this.#parts.changes.until(() => this.#wasClicked(job) || probe(), limit);
  }

  /** @param {Job} job */
  #wasClicked({ delivery }) {
    return delivery !== null && this.#parts.tap.wasClicked(delivery);
  }

  /** Clears a draft of ours that the page has restored, before the user can send it by mistake. */
  #sweep() {
    const { dom, signal, traffic } = this.#parts;
    const view = traffic.view.serial;
    const editor = dom.editor();
    if (this.#job || signal.aborted || this.#clickedIn === view) return;
    if (!editor || !isWritable(editor) || isEmpty(editor) || this.#draft.composing) return;
    if (this.#sweeps.view !== view) this.#sweeps = { view, count: 0 };
    if (this.#sweeps.count >= MAX_SWEEPS || this.#draft.deliveries().length === 0) return;
    this.#sweeps.count++;
    erase(editor);
  }
}
