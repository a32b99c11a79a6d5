// Keeps the control (panel/control.html) just above the composer. The control is a frame of the
// extension's own origin, so the page's scripts can neither read it nor press its buttons.

const WIDTH = 480;
const GAP = 6;
/** With less room above the composer than this, the control goes below it if that is roomier. */
const LEAST_ROOM = 48;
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

/**
 * The composer's box, unless one of the page's dialogs is in front of it.
 * @param {Element | null} composer
 */
function boxOf(composer) {
  if (!composer || composer.closest('[inert], [aria-hidden="true"]')) return null;
  return composer.getBoundingClientRect();
}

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
  const growth = new ResizeObserver(() => layOut());

  function layOut() {
    const composer = page.dom.composer();
    if (composer !== watched) {
      growth.disconnect();
      if (composer) growth.observe(composer);
      watched = composer;
    }
    const box = page.place().type === 'other' ? null : boxOf(composer);
    const { style } = control.frame;
    style.visibility = box && size.height > 0 ? 'visible' : 'hidden';
    if (!box) return;
    // Outside <body>, which the page's framework owns and may rebuild.
    if (!host.isConnected) document.documentElement.append(host);
    const above = box.top - 2 * GAP;
    const below = innerHeight - box.bottom - 2 * GAP;
    const goesBelow = above < Math.max(LEAST_ROOM, size.height) && below > above;
    const height = Math.max(0, Math.min(size.height, goesBelow ? below : above));
    const width = Math.min(size.width ?? WIDTH, box.width);
    style.top = `${Math.round(goesBelow ? box.bottom + GAP : box.top - GAP - height)}px`;
    style.left = `${Math.round(box.right - width)}px`;
    style.width = `${Math.round(width)}px`;
    style.height = `${Math.round(height)}px`;
    control.noticeMove();
  }

  const timer = setInterval(layOut, LOOK_EVERY_MS);
  addEventListener('resize', layOut, { signal: page.signal });
  page.signal.addEventListener('abort', () => {
    clearInterval(timer);
    growth.disconnect();
    control.remove();
    host.remove();
  });
}
