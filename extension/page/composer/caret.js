// ChatGPT's own scripts focus the composer, as after a send. While the user writes in the control,
// the focus goes straight back there. The control's half of this is panel/caret.js.

import { isOrphan } from '../worker-port.js';
import { focusedElement, isOurFrame } from './editor.js';

/** @param {import('../context.js').PageContext} page */
export function start({ dom, signal }) {
  /** The frame in which the user is writing. @type {HTMLIFrameElement | null} */
  let frame = null;

  /** @param {{type?: string, inField?: boolean}} message */
  function onMessage({ type, inField }) {
    if (type !== 'caret') return;
    const focused = focusedElement();
    frame = inField && isOurFrame(focused) ? focused : null;
  }

  /** @param {FocusEvent} event */
  function giveBack({ target }) {
    // A dialog or a menu keeps the focus for as long as it is open.
    if (!(target instanceof Element) || target.closest(dom.css('dialog'))) return;
    if (!isOurFrame(focusedElement())) frame?.focus({ preventScroll: true });
  }

  /** @param {Event} event */
  function leave({ isTrusted }) {
    if (isTrusted) frame = null;
  }

  const { onMessage: messages } = chrome.runtime;
  messages.addListener(onMessage);
  signal.addEventListener('abort', () => isOrphan() || messages.removeListener(onMessage));
  addEventListener('focusin', giveBack, { signal });
  addEventListener('pointerdown', leave, { capture: true, signal });
}
