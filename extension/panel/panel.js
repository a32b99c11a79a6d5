// The side panel: a header with the chat's state, a row of views, and the view in front.

import { useEffect, useState } from '../vendor/hooks.js';
import { render } from '../vendor/preact.js';
import { useChatOfTab } from './chat-of-tab.js';
import { guardClicks } from './clicks.js';
import { useHost, useLink } from './host.js';
import { keepInput } from './keeping/page.js';
import { modeOf } from './parts/access.js';
import { Failures } from './parts/actions.js';
import { Face } from './parts/face.js';
import { Icon } from './parts/icon.js';
import { Offline } from './parts/offline.js';
import { stateOf } from './parts/status.js';
import { html } from './pieces/html.js';
import { visibleLine } from './pieces/visible.js';
import { useChatGptTab } from './tabs.js';
import { declareLanguage, lastName, t } from './text.js';
import { ApprovalsView } from './views/approvals.js';
import { ChangesView } from './views/changes.js';
import { ChatView } from './views/chat.js';
import { HistoryView } from './views/history.js';
import { JobsView } from './views/jobs.js';
import { SettingsView } from './views/settings.js';
import { TeamView } from './views/team.js';

/** @import { ApprovalView, ChatView as Chat, Mood } from '../wire.js' */

/**
 * What each view is given.
 * @typedef {object} Scene
 * @property {number | null} tab The ChatGPT tab beside the panel.
 * @property {Chat | null} chat That tab's chat, or the one that the user picked.
 * @property {ApprovalView[]} approvals Those of every chat.
 * @property {(chat: string | null) => void} pick
 */

const VIEWS = {
  chat: ChatView,
  changes: ChangesView,
  approvals: ApprovalsView,
  jobs: JobsView,
  team: TeamView,
  history: HistoryView,
  settings: SettingsView,
};

/** @typedef {keyof typeof VIEWS} ViewName */

/** @param {{mood: Mood, headline: string, detail?: string}} props */
function Header({ mood, headline, detail }) {
  return html`<header class="row">
    <${Face} mood=${mood} />
    <div class="grow">
      <h1 aria-live="polite">${headline}</h1>
      <small class="clip">${detail}</small>
    </div>
  </header>`;
}

/** @param {{view: ViewName, show: (view: ViewName) => void, waiting: number}} props */
function Navigation({ view, show, waiting }) {
  const buttons = /** @type {ViewName[]} */ (Object.keys(VIEWS)).map((name) => {
    const label = t(`view_${name}`);
    const count = name === 'approvals' && waiting > 0 ? waiting : null;
    return html`<button
      data-view=${name}
      title=${label}
      aria-current=${name === view ? 'page' : undefined}
      onClick=${() => show(name)}
    >
      <${Icon} name=${name} /><span class="name">${label}</span>
      ${count && html`<span class="count">${count}</span>`}
    </button>`;
  });
  return html`<nav>${buttons}</nav>`;
}

/** @param {{tab: number | null, view: ViewName, show: (view: ViewName) => void}} props */
function Paired({ tab, view, show }) {
  const [picked, pick] = useState(/** @type {string | null} */ (null));
  useEffect(() => pick(null), [tab]);
  const beside = useChatOfTab(tab);
  const chosen = useHost('chat.view', picked ? { chat: picked } : undefined, ['chats']);
  const approvals = useHost('approvals.pending', {}, ['approvals']).value ?? [];
  const chat = chosen.value ?? beside ?? null;
  const known = beside !== undefined;
  const asking = approvals.length > 0;
  /** @type {Parameters<typeof Header>[0]} */
  const header = chat
    ? {
        ...stateOf(chat),
        detail: `${visibleLine(lastName(chat.folder))} · ${modeOf(chat)}`,
      }
    : {
        mood: asking ? 'waiting' : 'idle',
        headline: t('extName'),
        detail: t(asking ? 'activity_approval' : 'tagline'),
      };
  /** @type {Scene} */
  const scene = { tab, chat, approvals, pick };
  // History and Settings are the same beside every tab.
  const isShared = view === 'history' || view === 'settings';
  const scope = isShared ? view : `${view} ${chat?.id ?? ''}`;
  return html`
    <${Header} ...${header} />
    <${Navigation} view=${view} show=${show} waiting=${approvals.length} />
    <main data-shows=${view} data-scope=${scope} data-activity=${chat?.activity.type ?? 'unarmed'}>
      <${Failures} key=${view}
        >${(known || isShared) && html`<${VIEWS[view]} key=${scope} ...${scene} />`}<//
      >
    </main>
  `;
}

function Panel() {
  const [view, show] = useState(/** @type {ViewName} */ ('chat'));
  const link = useLink();
  const tab = useChatGptTab();
  if ('message' in link) {
    return html`<${Header} mood="troubled" headline=${t('offline')} />
      <main data-shows="offline">
        <${Failures}><${Offline} link=${link} tab=${tab} /><//>
      </main>`;
  }
  if (link.state === 'connecting' || tab === undefined) {
    return html`<${Header} mood="idle" headline=${t('extName')} detail=${t('connecting')} />`;
  }
  return html`<${Paired} tab=${tab} view=${view} show=${show} />`;
}

declareLanguage();
guardClicks();
keepInput();
render(html`<${Panel} />`, document.body);
