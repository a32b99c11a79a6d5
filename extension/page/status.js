// Where the document stands: which chat it shows, and whether a message could go there now.

import { isWritable } from './composer/editor.js';
import { Mode } from './composer/mode.js';
import { Submit } from './composer/submit.js';
import { deliveriesIn } from './traffic/messages.js';
import { after } from './waiting.js';

/** @import { Obstacle, PageState, Place } from '../wire.js' */
/** @import { Draft } from './composer/draft.js' */
/** @import { Parts } from './main.js' */

/** The route and the page's own idea of the chat change a few renders apart. */
const SETTLE_MS = 600;

export class Status {
  mode;
  submit;

  #parts;
  #draft;
  #view = 0;
  #wasLoading = false;
  /** The last view in which a turn was on display. */
  #viewWithTurns = 0;
  /** @type {Element | undefined} */
  #turn;
  /** @type {Element | null} */
  #focusTrap = null;
  /** @type {(() => void) | null} */
  #cancelSettling = null;

  /** @param {Parts} parts @param {Draft} draft */
  constructor(parts, draft) {
    this.#parts = parts;
    this.#draft = draft;
    this.mode = new Mode(parts);
    this.submit = new Submit(parts);
    parts.changes.listen(() => this.#follow());
    const clicked = (/** @type {Event} */ { isTrusted, target }) => {
      if (isTrusted && target instanceof Element && target.closest('a[href]')) this.unsettle();
    };
    addEventListener('click', clicked, { capture: true, signal: parts.signal });
  }

  /** @returns {PageState} */
  state() {
    const { dom, tap, traffic } = this.#parts;
    const obstacle = this.obstacle();
    // A message that would not leave is not the draft that keeps others from leaving.
    const isOurs = () => deliveriesIn(dom.editor()?.textContent ?? '').length > 0;
    const { fault } = this.submit;
    const shown = fault && (!obstacle || (obstacle === 'draft' && isOurs())) ? fault : null;
    return {
      place: this.place(),
      obstacle: shown?.obstacle ?? obstacle,
      can_read: traffic.understood ?? tap.early,
      fallbacks: dom.editorIsByRole() || this.submit.byEnter,
      notice: shown?.notice ?? null,
    };
  }

  /** @returns {Place} */
  place() {
    const { view } = this.#parts.traffic;
    const namedByStream = view.route.type !== 'chat' && view.conversation !== null;
    return namedByStream && this.#wasEmptied() ? { type: 'new' } : view.place;
  }

  /** What keeps a send from being tried. @returns {Obstacle | null} */
  obstacle() {
    const { dom } = this.#parts;
    if (this.place().type === 'other') return 'wrong_place';
    if (dom.visible('logIn').length > 0) return 'logged_out';
    if (this.answering()) return 'answering';
    if (this.mode.isStuck()) return 'work_mode';
    if (this.#draft.composing) return 'composing';
    const editor = dom.editor();
    if (editor && this.#draft.isUsers()) return 'draft';
    if (!this.#focusTrap?.checkVisibility()) this.#focusTrap = null;
    return editor && isWritable(editor) && !this.#focusTrap ? null : 'no_editor';
  }

  /** Null while the page shows no sign. A visitor who is logged out may get an editor too. */
  loggedIn() {
    const { dom } = this.#parts;
    if (dom.visible('logIn').length > 0) return false;
    return dom.editor() ? true : null;
  }

  /** The editor could not be focused. If an open dialog is why, nothing is typed until it closes. */
  focusRefused() {
    this.#focusTrap = this.#parts.dom.visible('dialog').at(-1) ?? null;
    this.#parts.changes.announce();
  }

  answering() {
    const { dom, traffic } = this.#parts;
    const turn = traffic.openTurn;
    return Boolean(turn?.flowing || turn?.runsElsewhere) || dom.busy();
  }

  /** Whether the composer may still, or already, belong to another chat than the route names. */
  get settling() {
    return this.#cancelSettling !== null || this.#parts.traffic.loading;
  }

  unsettle() {
    this.#cancelSettling?.();
    this.#cancelSettling = after(SETTLE_MS, () => {
      this.#cancelSettling = null;
      this.#parts.changes.announce();
    });
  }

  #follow() {
    const { view, loading } = this.#parts.traffic;
    const openedEmpty = view.serial === 1 && view.route.type === 'new';
    const switched = view.serial !== this.#view && !openedEmpty;
    if (switched || (this.#wasLoading && !loading)) this.unsettle();
    this.#view = view.serial;
    this.#wasLoading = loading;
  }

  /** A temporary chat can be replaced by an empty one with no change of route. */
  #wasEmptied() {
    const { dom, traffic } = this.#parts;
    if (!this.#turn?.checkVisibility()) this.#turn = dom.visible('turn').at(-1);
    if (this.#turn) this.#viewWithTurns = traffic.view.serial;
    return !this.#turn && this.#viewWithTurns === traffic.view.serial && !this.answering();
  }
}
