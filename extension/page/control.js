// Keeps the control (panel/control.html) just above the composer. The control is a frame of the
// extension's own origin, so the page's scripts can neither read it nor press its buttons.

import { Room } from './room.js';

/** Beside a narrower composer the control keeps this width, if the window has it. */
const LEAST_WIDTH = 300;
/** Of the height that the composer leaves. The rest is the chat's, and the control scrolls. */
const MOST_OF_HEIGHT = 0.55;
const GAP = 6;
/** The composer moves with no event: a sidebar slides, a banner appears, the chat changes. */
const LOOK_EVERY_MS = 200;

const STYLE = `
  :host { all: initial !important; }
  iframe {
    position: fixed; z-index: 2147483647; visibility: hidden; border: 0; border-radius: 12px;
    box-shadow: 0 0 0 1px #8885, 0 2px 10px #0002;
  }`;

/** @typedef {{height: number, width: number | null}} Size A null width takes what it is given. */

/**
 * A frame of the control that can prove that this script made it, and learns when it is moved.
 * Put it in a closed shadow root, since its address holds the proof.
 * @param {'composer' | 'run'} role
 * @param {(size: Size) => void} onSize
 */
export function controlFrame(role, onSize) {
  const secret = crypto.randomUUID();
  const frame = document.createElement('iframe');
  frame.title = 'Tabhand';
  frame.allow = 'clipboard-write';
  frame.src = `${chrome.runtime.getURL('panel/control.html')}?${role}#${secret}`;
  /** @type {chrome.runtime.Port | undefined} */
  let port;
  let place = '';

  function noticeMove() {
    const { x, y, width, height } = frame.getBoundingClientRect();
    const before = place;
    place = [x, y, width, height].map(Math.round).join();
    if (place !== before && chrome.runtime?.id) port?.postMessage({ type: 'moved' });
    return place !== before;
  }

  /** @param {chrome.runtime.Port} caller */
  function onConnect(caller) {
    if (!caller.name.startsWith(`control:?${role}#`)) return;
    if (caller.name !== `control:?${role}#${secret}`) return caller.disconnect();
    port = caller;
    caller.onDisconnect.addListener(() => {
      if (port === caller) port = undefined;
    });
    caller.onMessage.addListener((message) => {
      if (message.type === 'size') onSize(message);
      else caller.postMessage({ type: 'still', still: !noticeMove() });
    });
    caller.postMessage({ type: 'welcome' });
  }

  const { onConnect: connections } = chrome.runtime;
  connections.addListener(onConnect);
  const timer = setInterval(() => document.hidden || noticeMove(), LOOK_EVERY_MS);
  function remove() {
    clearInterval(timer);
    frame.remove();
    if (chrome.runtime?.id) connections.removeListener(onConnect);
  }
  return { frame, noticeMove, remove };
}

/** @param {Element} composer */
const isBehindDialog = (composer) => composer.closest('[inert], [aria-hidden="true"]') !== null;

/** @param {import('./context.js').PageContext} page */
export function start(page) {
  /** @type {Size} */
  let size = { height: 0, width: null };
  const control = controlFrame('composer', (reported) => {
    size = reported;
    layOut();
  });
  const host = document.createElement('tabhand-control');
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  const root = host.attachShadow({ mode: 'closed', delegatesFocus: true });
  root.adoptedStyleSheets = [sheet];
  root.append(control.frame);

  /** @type {Element | null} */
  let watched = null;
  const room = new Room(page.dom);
  const growth = new ResizeObserver(() => layOut());

  function layOut() {
    const composer = page.dom.composer();
    if (composer !== watched) {
      growth.disconnect();
      if (composer) growth.observe(composer);
      watched = composer;
    }
    const hasPlace = composer !== null && page.place().type !== 'other';
    const { style } = control.frame;
    style.visibility =
      hasPlace && size.height > 0 && !isBehindDialog(composer) ? 'visible' : 'hidden';
    // The room is kept while the page only rebuilds its editor, or the chat would jump.
    if (page.place().type === 'other') room.release();
    if (!hasPlace) return;
    // Outside <body>, which the page's framework owns and may rebuild.
    if (!host.isConnected) document.documentElement.append(host);
    const spare = Math.max(0, innerHeight - composer.getBoundingClientRect().height);
    const height = Math.round(Math.min(size.height, spare * MOST_OF_HEIGHT));
    room.hold(composer, height && height + GAP);
    const box = composer.getBoundingClientRect();
    const widest = Math.max(box.width, Math.min(LEAST_WIDTH, innerWidth - 2 * GAP));
    const width = size.width ?? widest;
    // A page may pin its composer near the top, whatever its margin.
    const goesBelow = box.top < height + GAP && innerHeight - box.bottom > box.top;
    style.top = `${Math.round(goesBelow ? box.bottom + GAP : box.top - GAP - height)}px`;
    style.left = `${Math.round(Math.max(0, box.right - width))}px`;
    style.width = `${Math.round(width)}px`;
    style.height = `${height}px`;
    control.noticeMove();
  }

  const timer = setInterval(layOut, LOOK_EVERY_MS);
  addEventListener('resize', layOut, { signal: page.signal });
  page.signal.addEventListener('abort', () => {
    clearInterval(timer);
    growth.disconnect();
    room.release();
    control.remove();
    host.remove();
  });
}
