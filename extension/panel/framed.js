// What the control can know about the page that frames it. That page may hide, cover or move the
// frame to steal a click, so a button that grants something works only in plain, steady sight.

import { CHATGPT } from '../page/site.js';
import { useEffect, useMemo, useState } from '../vendor/hooks.js';
import { useSettled } from './parts/settled.js';

/** The shortest period that Chrome allows for tracking visibility. */
const VISIBILITY_DELAY_MS = 100;

/**
 * @param {chrome.runtime.Port} port
 * @returns {Promise<any>} The next message of that type, or null if the port closes first.
 */
function next(port, /** @type {string} */ type) {
  return new Promise((resolve) => {
    /** @param {any} message */
    function finish(message) {
      port.onMessage.removeListener(onMessage);
      port.onDisconnect.removeListener(onClose);
      resolve(message);
    }
    const onMessage = (/** @type {any} */ message) => message.type === type && finish(message);
    function onClose() {
      void chrome.runtime.lastError; // Nobody listened. Reading this keeps it out of the console.
      finish(null);
    }
    port.onMessage.addListener(onMessage);
    port.onDisconnect.addListener(onClose);
  });
}

/**
 * This frame's tab, as Chrome tells it, and a port to the content script that made the frame.
 * Null in a frame that anyone else made.
 */
export async function findMaker() {
  const ancestors = [...location.ancestorOrigins];
  if (ancestors.length !== 1 || ancestors[0] !== CHATGPT) return null;
  const tab = await chrome.tabs.getCurrent();
  if (tab?.id === undefined) return null;
  const port = chrome.tabs.connect(tab.id, {
    name: `control:${location.search}${location.hash}`,
    frameId: 0,
  });
  return (await next(port, 'welcome')) && { tab: tab.id, port };
}

/**
 * @param {chrome.runtime.Port} port
 * @returns {import('./parts/actions.js').Sight & {covered: boolean}}
 */
export function useSight(port) {
  const [seen, setSeen] = useState(false);
  const [upsets, setUpsets] = useState(0);
  useEffect(() => {
    const upset = () => setUpsets((count) => count + 1);
    port.onMessage.addListener((message) => message.type === 'moved' && upset());
    document.addEventListener('visibilitychange', upset);
    // Chrome reports false under an overlay, an opacity, a filter or a scaling of any ancestor.
    const options = /** @type {IntersectionObserverInit} */ ({
      trackVisibility: true,
      delay: VISIBILITY_DELAY_MS,
    });
    new IntersectionObserver((entries) => {
      setSeen(/** @type {{isVisible?: boolean}} */ (entries.at(-1)).isVisible === true);
      upset();
    }, options).observe(document.body);
  }, [port]);
  const settled = useSettled(upsets);
  return useMemo(() => {
    const locked = !(seen && settled);
    async function confirm() {
      if (locked) return false;
      port.postMessage({ type: 'still?' });
      return (await next(port, 'still'))?.still === true;
    }
    return { locked, covered: settled && !seen, confirm };
  }, [seen, settled, port]);
}

/** A click leaves the caret in the composer, and a stray key never lands on a button. */
export function spareFocus() {
  addEventListener('mousedown', (event) => {
    if (event.target instanceof Element && event.target.closest('button, summary')) {
      event.preventDefault();
    }
  });
  addEventListener('blur', () => {
    const focused = document.activeElement;
    if (focused instanceof HTMLButtonElement) focused.blur();
  });
}
