// The content script: reports what this document does, and types what the host tells it.

import { unknownMethod } from '../background/rpc.js';
import { start as startCards } from './cards.js';
import { checkPage } from './check.js';
import { holdUsersSend } from './composer/addition.js';
import { start as keepCaret } from './composer/caret.js';
import { Draft } from './composer/draft.js';
import { takePastedMessages } from './composer/pasting.js';
import { Sender } from './composer/sender.js';
import { start as startControl } from './control.js';
import { Dom } from './dom.js';
import { Reports } from './reports.js';
import { watchRefusals, watchSilence } from './signs.js';
import { Status } from './status.js';
import { Tap } from './tap.js';
import { Traffic } from './traffic/traffic.js';
import { Changes, nextTask } from './waiting.js';
import { isOrphan, WorkerPort } from './worker-port.js';

/** @import { ArmedTab, PageEvent, SendOrder, Topic } from '../wire.js' */
/** @import { PageContext } from './context.js' */

/**
 * What the pieces of the content script share.
 * @typedef {object} Parts
 * @property {Changes} changes
 * @property {Dom} dom
 * @property {AbortSignal} signal Aborted when this script has been replaced.
 * @property {Tap} tap
 * @property {Traffic} traffic
 */

/** What adds to the page. The relay works without any of it. @type {((page: PageContext) => void)[]} */
const DECORATIONS = [startControl, startCards, keepCaret];

const ROLL_CALL = 'tabhand:roll-call';
/** The user may be waiting: past this, their message goes as it is. */
const HOST_LIMIT_MS = 3000;
/** The host may take 6 s over a huge project, and a primer that comes late costs a message. */
const ADDITION_LIMIT_MS = 8000;

/** Starts, unless a live content script is here already. An orphan that hears this one retires. */
export async function start() {
  if (!dispatchEvent(new Event(ROLL_CALL, { cancelable: true }))) return;
  const life = new AbortController();
  const answer = (/** @type {Event} */ call) => (isOrphan() ? life.abort() : call.preventDefault());
  addEventListener(ROLL_CALL, answer, { signal: life.signal });

  // Until it is shown, a prerendered page is no tab's top frame.
  if ('prerendering' in document && document.prerendering) {
    await new Promise((shown) => document.addEventListener('prerenderingchange', shown));
  }
  new ContentScript(life, await Draft.loadShared());
}

class ContentScript {
  #parts;
  #port;
  #reports;
  #draft;
  #status;
  #sender;
  /** @type {ArmedTab | null} */
  #armed = null;
  #shown = '';
  #decorated = '';
  #stateChanges = new Changes();
  /** @type {Set<(topic: Topic) => void>} */
  #topicListeners = new Set();
  /** Lets go of the Web Lock. @type {(() => void) | null} */
  #allowFreezing = null;

  /** @param {AbortController} life @param {string[]} shared */
  constructor(life, shared) {
    const { signal } = life;
    const [changes, dom, tap] = [new Changes(), new Dom(signal), new Tap()];
    const traffic = new Traffic((event) => this.#heard(event));
    const parts = (this.#parts = { changes, dom, signal, tap, traffic });

    this.#port = new WorkerPort(
      {
        request: (method, params) => this.#obey(method, params),
        notice: (method, params) => this.#notice(method, params),
        closed: () => (isOrphan() ? life.abort() : this.#reports.setPaired(false)),
      },
      signal,
    );
    this.#reports = new Reports(
      (event) => this.#port.call('page.event', { event }),
      (serial) => {
        tap.markReported(serial);
        if (this.#reports.empty) changes.announce();
      },
    );
    this.#draft = new Draft(parts, shared);
    this.#status = new Status(parts, this.#draft);
    this.#sender = new Sender(parts, this.#status, this.#draft, (id) => this.#isWanted(id));
    takePastedMessages(parts, this.#draft);
    holdUsersSend(parts, this.#status, this.#draft, {
      isDue: () => this.#armed?.addition_due ?? false,
      mentionsApp: () => this.#armed?.mention_app ?? false,
      isArmed: () => this.#armed !== null,
      fetch: (text) => this.#fetchAddition(text),
    });

    let replayed = false;
    tap.open((record) => {
      traffic.take(record);
      if (replayed) changes.announce();
    }, signal);
    replayed = true;
    // The backlog may have lost its last route, or the hook may be missing altogether.
    const path = location.pathname + location.search;
    if (traffic.view.path !== path) traffic.take({ kind: 'route', path, replaced: false });

    dom.onChange(() => changes.announce());
    watchRefusals(parts, (event) => this.#report(event));
    watchSilence(parts);
    changes.listen(() => this.#show());
    this.#watchUser();
    signal.addEventListener('abort', () => {
      this.#keepAwake(false);
      // A send under way takes its text out before the next content script begins.
      changes.announce();
    });
    changes.announce();
    this.#port.connect();
    if (!signal.aborted) this.#decorate();
  }

  /** @param {PageEvent} event */
  #heard(event) {
    this.#status.mode.heard(event);
    this.#status.submit.heard(event);
    this.#sender.heard(event);
    if (!this.#parts.tap.repeating) this.#report(event);
    // The host takes this page to show that chat now, so it must hear if the user has moved on.
    if (event.type === 'accepted') this.#shown = '';
  }

  /** @param {PageEvent} event */
  #report(event) {
    if (!this.#parts.signal.aborted) this.#reports.push(event, this.#parts.tap.serial);
  }

  #show(again = false) {
    const state = this.#status.state();
    const shown = JSON.stringify(state);
    if (again || shown !== this.#shown) this.#report({ type: 'shown', ...state });
    this.#shown = shown;
    const decorated = JSON.stringify([state.place, this.#armed]);
    if (decorated === this.#decorated) return;
    this.#decorated = decorated;
    queueMicrotask(() => this.#stateChanges.announce());
  }

  #watchUser() {
    const { signal, tap } = this.#parts;
    let touched = false;
    const touch = (/** @type {Event} */ event) => {
      if (!event.isTrusted) return;
      tap.rewrap();
      if (!touched) this.#report({ type: 'touched' });
      touched = true;
    };
    for (const type of ['keydown', 'pointerdown']) {
      addEventListener(type, touch, { capture: true, signal });
    }
  }

  /** @param {string} method @param {any} params */
  #obey(method, params) {
    if (method === 'page.send') return this.#send(params);
    if (method === 'page.check') return checkPage(this.#parts, this.#status, this.#sender);
    if (method === 'page.catch_up') return this.#catchUp();
    if (method === 'page.logged_in') return this.#status.loggedIn();
    if (method === 'page.hidden') return document.hidden;
    throw unknownMethod(method);
  }

  /** @param {SendOrder} order */
  async #send(order) {
    const outcome = await this.#sender.send(order);
    // The obstacle may have passed already, with no change for the host to hear of.
    if (outcome.type === 'blocked') void nextTask().then(() => this.#show(true));
    return outcome;
  }

  /** @param {string} method @param {any} params */
  #notice(method, params) {
    if (method === 'link') {
      const paired = params.state === 'paired';
      const { models } = this.#parts.traffic;
      if (paired && models) this.#report(models);
      if (paired) this.#show(true);
      this.#reports.setPaired(paired);
    } else if (method === 'tab') {
      const isNewlyArmed = params.armed?.addition_due && params.armed.chat !== this.#armed?.chat;
      // Work's form is left before the user writes in it, since a draft may not follow.
      if (isNewlyArmed && !this.#draft.isUsers()) void this.#status.mode.leaveWork();
      this.#armed = params.armed;
      const { titles, view } = this.#parts.traffic;
      if (params.armed?.title_due) titles.report(view.conversation);
      this.#keepAwake(params.keepAwake);
      this.#show();
    } else if (method === 'selectors') {
      this.#status.submit.forgive();
      this.#parts.dom.override(params);
    } else if (method === 'changed') {
      for (const listener of this.#topicListeners) listener(params.topic);
    }
  }

  /** Whether the host has heard, in time, all that this document has seen. */
  #catchUp() {
    return this.#parts.changes.until(() => this.#reports.empty, HOST_LIMIT_MS);
  }

  /**
   * While the page says that Send is broken, the user can take its message over by hand.
   * @param {string} delivery
   */
  async #isWanted(delivery) {
    this.#show();
    await this.#catchUp();
    const asked = this.#port.call('page.wanted', { delivery }, HOST_LIMIT_MS);
    return (await asked.catch(() => null)) !== false;
  }

  /** @param {string} text The user's own words. @returns {Promise<string | null>} */
  async #fetchAddition(text) {
    const deadline = performance.now() + ADDITION_LIMIT_MS;
    // The host decides by the chat that it believes this document to show.
    if (!(await this.#catchUp())) return null;
    return this.#port
      .call('page.addition', { text }, deadline - performance.now())
      .catch(() => null);
  }

  /** Chrome does not freeze a tab that holds a Web Lock. @param {boolean} wanted */
  #keepAwake(wanted) {
    if (!wanted) {
      this.#allowFreezing?.();
      this.#allowFreezing = null;
    } else if (!this.#allowFreezing) {
      const released = new Promise((resolve) => (this.#allowFreezing = () => resolve(null)));
      void navigator.locks.request('tabhand', { mode: 'shared' }, () => released);
    }
  }

  #decorate() {
    /** @type {PageContext} */
    const page = {
      dom: this.#parts.dom,
      signal: this.#parts.signal,
      place: () => this.#status.place(),
      armed: () => this.#armed,
      onState: (listener) => this.#stateChanges.listen(listener),
      onChanged: (listener) => this.#topicListeners.add(listener),
      call: (method, params = {}) => this.#port.call(method, params),
    };
    // Each in a task of its own, so that one's fault stops no other.
    for (const decorate of DECORATIONS) queueMicrotask(() => decorate(page));
  }
}
