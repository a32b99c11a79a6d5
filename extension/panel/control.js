// The small control beside the composer, and the Run button on a card in the chat.

import { useEffect, useRef, useState } from '../vendor/hooks.js';
import { render } from '../vendor/preact.js';
import { keepCaret } from './caret.js';
import { useChatOfTab } from './chat-of-tab.js';
import { guardClicks } from './clicks.js';
import { findMaker, spareFocus, useSight } from './framed.js';
import { useHost, useLink } from './host.js';
import { keepInput } from './keeping/page.js';
import { modeOf } from './parts/access.js';
import { Button, Failures, IconButton, SightContext } from './parts/actions.js';
import { Approval } from './parts/approval.js';
import { ArmForm, ChatMode } from './parts/arm.js';
import { CopyInstead, sendIsBroken } from './parts/by-hand.js';
import { Goal } from './parts/goal.js';
import { Moved, useMovedChat } from './parts/moved.js';
import { Queue } from './parts/queue.js';
import { SendNow } from './parts/send-now.js';
import {
  Disarm,
  Links,
  PauseOrContinue,
  Reasons,
  RunHeld,
  approvalOf,
  stateOf,
} from './parts/status.js';
import { html } from './pieces/html.js';
import { visible, visibleLine } from './pieces/visible.js';
import { foldersOf, useSettings } from './settings.js';
import { declareLanguage, lastName, t } from './text.js';

/** Chats that are not armed show only the icon once the user has folded the control away. */
const FOLDED = 'control.folded';
const FOLDED_WIDTH = 36;

const logo = html`<img class="logo" src="../icons/48.png" alt="Tabhand" />`;

/** @param {number} tab */
const openPanel = (tab) => chrome.sidePanel.open({ tabId: tab });

/** @param {{tab: number}} props */
function Unarmed({ tab }) {
  const { value, error } = useSettings();
  if (!value) return html`<small class="grow">${visible(error ?? '')}</small>`;
  const folders = foldersOf(value);
  if (folders.length > 0) return html`<${ArmForm} look="arm" tab=${tab} folders=${folders} />`;
  return html`<span class="grow">${t('no_folder')}</span>
    <${Button} action="open-panel" run=${() => openPanel(tab)}>${t('open_panel')}<//>`;
}

/** @param {{state: string, children: import('./pieces/html.js').Children}} props */
function Foldable({ state, children }) {
  const [folded, setFolded] = useState(/** @type {boolean | null} */ (null));
  useEffect(() => {
    chrome.storage.local.get(FOLDED).then((saved) => setFolded(saved[FOLDED] === true));
  }, []);
  function toggle() {
    setFolded(!folded);
    chrome.storage.local.set({ [FOLDED]: !folded });
  }
  if (folded === null) return null;
  if (folded) {
    return html`<button
      class="plain folded"
      data-activity=${state}
      data-action="unfold"
      title=${t('unfold')}
      aria-label=${t('unfold')}
      onClick=${toggle}
    >
      ${logo}
    </button>`;
  }
  return html`<div class="row" data-activity=${state}>
    ${logo}${children}
    <${IconButton} action="fold" icon="cross" label=${t('fold')} onClick=${toggle} />
  </div>`;
}

/** @param {{tab: number, chat: import('../wire.js').ChatView}} props */
function Armed({ tab, chat }) {
  const [expanded, setExpanded] = useState(false);
  const pending = useHost('approvals.pending', {}, ['approvals']).value ?? [];
  const approval = approvalOf(chat, pending);
  const { mood, headline } = stateOf(chat);
  const where = `${visibleLine(lastName(chat.folder))} · ${modeOf(chat)}`;
  const brokenSettings = useSettings().error;
  return html`
    ${approval && html`<${Approval} key=${approval.id} approval=${approval} />`}
    ${brokenSettings && html`<p class="note bad" role="alert">${visible(brokenSettings)}</p>`}
    <${Reasons} chat=${chat} />
    <${SendNow} chat=${chat} />
    ${chat.fallbacks && html`<small>${t('on_fallbacks')}</small>`}
    ${sendIsBroken(chat) && html`<${CopyInstead} chat=${chat} />`}
    ${
      expanded &&
      html`<div class="stack" data-scope=${chat.id}>
        ${!chat.prime && html`<${ChatMode} chat=${chat} />`}
        <${Goal} chat=${chat} />
        <${Queue} chat=${chat} />
        <${Button} action="open-panel" run=${() => openPanel(tab)}>${t('open_panel')}<//>
      </div>`
    }
    <div class="row" data-activity=${chat.activity.type}>
      <span class="dot ${mood}" />
      <div class="state grow">
        <p class="clip" role="status" title=${headline}>${headline}</p>
        <small>
          <span class="clip" title=${visibleLine(chat.folder)}>${where}</span>
          <${Links} chat=${chat} />
        </small>
      </div>
      <${PauseOrContinue} chat=${chat} />
      <${Disarm} chat=${chat} />
      <${IconButton}
        action="more"
        icon=${expanded ? 'down' : 'up'}
        label=${t('more')}
        expanded=${expanded}
        onClick=${() => setExpanded(!expanded)}
      />
    </div>
  `;
}

/** @param {{tab: number}} props */
function BesideComposer({ tab }) {
  const link = useLink();
  const chat = useChatOfTab(tab);
  if ('message' in link) {
    return html`<${Foldable} state="offline">
      <div class="state grow">
        <p>${t('offline')}</p>
        <small>${t(`link_${link.state}`, visible(link.message))}</small>
      </div>
    <//>`;
  }
  if (chat === undefined) return null;
  return chat
    ? html`<${Armed} key=${chat.id} tab=${tab} chat=${chat} />`
    : html`<${WithoutChat} tab=${tab} />`;
}

/** @param {{tab: number}} props */
function WithoutChat({ tab }) {
  const moved = useMovedChat(tab);
  const [dismissed, dismiss] = useState('');
  if (!moved || moved.id === dismissed) {
    return html`<${Foldable} state="unarmed"><${Unarmed} tab=${tab} /><//>`;
  }
  return html`<${Moved} chat=${moved}>
    <${Button} action="arm-again" run=${() => dismiss(moved.id)}>${t('moved_arm')}<//>
  <//>`;
}

/** @param {{tab: number}} props */
function OnCard({ tab }) {
  const chat = useChatOfTab(tab);
  return (
    chat?.held &&
    html`<div class="stack run-only"><${RunHeld} chat=${chat.id} held=${chat.held} /></div>`
  );
}

/** @param {{tab: number, port: chrome.runtime.Port}} props */
function Control({ tab, port }) {
  const sight = useSight(port);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    const element = /** @type {HTMLElement} */ (main.current);
    let last = '';
    function report() {
      const height = element.querySelector(':scope > :not(.covered)') ? element.offsetHeight : 0;
      const width = element.querySelector('.folded') && FOLDED_WIDTH;
      if (last !== `${height} ${width}`) port.postMessage({ type: 'size', height, width });
      last = `${height} ${width}`;
    }
    // Chrome runs no ResizeObserver in a frame that is not drawn, as this one is before it has a size.
    new MutationObserver(report).observe(element, { childList: true, subtree: true });
    new ResizeObserver(report).observe(element);
    report();
  }, [port]);
  const onCard = location.search === '?run';
  return html`<main ref=${main} data-scope=${tab}>
    <${SightContext.Provider} value=${sight}>
      <${Failures}><${onCard ? OnCard : BesideComposer} tab=${tab} /><//>
    <//>
    ${sight.covered && !onCard && html`<small class="covered">${t('covered')}</small>`}
  </main>`;
}

declareLanguage();
spareFocus();
guardClicks();
keepInput();
const maker = await findMaker();
if (maker) {
  keepCaret(maker.tab);
  render(html`<${Control} ...${maker} />`, document.body);
}
