// The side panel: a header with the chat's state, a row of views, and the view in front.

import { useEffect, useState } from '../vendor/hooks.js';
import { render } from '../vendor/preact.js';
import { useChatOfTab } from './chat-of-tab.js';
import { guardClicks } from './clicks.js';
import { useHost, useLink } from './host.js';
import { keepInput } from './keeping/page.js';
import { modeOf } from './parts/access.js';
import { Failures, IconButton } from './parts/actions.js';
import { titleOf } from './parts/chat-link.js';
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
/** @import { Children } from './pieces/html.js' */

/**
 * What each view is given.
 * @typedef {object} Scene
 * @property {number | null} tab The ChatGPT tab beside the panel.
 * @property {boolean} tabIsArmed
 * @property {Chat | null} chat That tab's chat, or the one that the user picked. Null in the overview.
 * @property {ApprovalView[]} approvals Those of every chat.
 * @property {(chat: string | null) => void} pick Null goes back to the tab's chat.
 * @property {(view: ViewName) => void} show
 */

/** Picked in place of a chat's id, it shows the overview though an armed chat is in front. */
const ALL_CHATS = '*';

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

/** @param {{mood: Mood, title?: string, headline: string, detail?: string, children?: Children}} props */
function Header({ mood, title, headline, detail, children }) {
  return html`<header class="row">
    <${Face} mood=${mood} />
    <div class="grow">
      ${title && html`<p class="chat-title clip" title=${title}>${title}</p>`}
      <h1 aria-live="polite">${headline}</h1>
      <small class="clip">${detail}</small>
    </div>
    ${children}
  </header>`;
}

/** @param {{view: ViewName, show: (view: ViewName) => void, waiting: number, hasChat: boolean}} props */
function Navigation({ view, show, waiting, hasChat }) {
  const buttons = /** @type {ViewName[]} */ (Object.keys(VIEWS)).map((name) => {
    const shown = name === 'chat' && !hasChat ? 'overview' : name;
    const label = t(`view_${shown}`);
    const count = name === 'approvals' && waiting > 0 ? waiting : null;
    return html`<button
      data-view=${name}
      title=${label}
      aria-current=${name === view ? 'page' : undefined}
      onClick=${() => show(name)}
    >
      <${Icon} name=${shown} /><span class="name">${label}</span>
      ${count && html`<span class="count">${count}</span>`}
    </button>`;
  });
  return html`<nav>${buttons}</nav>`;
}

/** @param {{tab: number | null, view: ViewName, show: (view: ViewName) => void}} props */
function Paired({ tab, view, show }) {
  const [picked, pick] = useState(/** @type {string | null} */ (null));
  const beside = useChatOfTab(tab);
  useEffect(() => pick(null), [tab, beside?.id]);
  const one = picked && picked !== ALL_CHATS ? { chat: picked } : undefined;
  const chosen = useHost('chat.view', one, ['chats']);
  const approvals = useHost('approvals.pending', {}, ['approvals']).value ?? [];
  const chat = picked === ALL_CHATS ? null : (chosen.value ?? beside ?? null);
  const known = beside !== undefined;
  const asking = approvals.length > 0;
  /** @type {Parameters<typeof Header>[0]} */
  const header = chat
    ? {
        ...stateOf(chat),
        title: titleOf(chat),
        detail: `${visibleLine(lastName(chat.folder))} · ${modeOf(chat)}`,
      }
    : {
        mood: asking ? 'waiting' : 'idle',
        headline: t('extName'),
        detail: t(asking ? 'activity_approval' : 'tagline'),
      };
  /** @type {Scene} */
  const scene = { tab, tabIsArmed: Boolean(beside), chat, approvals, pick, show };
  function showOverview() {
    pick(ALL_CHATS);
    show('chat');
  }
  // History and Settings are the same beside every tab.
  const isShared = view === 'history' || view === 'settings';
  const scope = isShared ? view : `${view} ${chat?.id ?? ''}`;
  return html`
    <${Header} ...${header}>
      ${chat && html`<${IconButton} action="overview" icon="overview" label=${t('view_overview')} onClick=${showOverview} />`}
    <//>
    <${Navigation} view=${view} show=${show} waiting=${approvals.length} hasChat=${chat !== null} />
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
