// Every live chat with its workers, those that need the user first, and then all jobs.

import { useHost } from '../host.js';
import { Button, IconButton, useAction } from '../parts/actions.js';
import { titleOf } from '../parts/chat-link.js';
import { Card, loaded } from '../parts/layout.js';
import { Reasons, stateOf } from '../parts/status.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { showChat } from '../tabs.js';
import { lastName, t } from '../text.js';
import { JobsView } from './jobs.js';

/** @import { ApprovalView, ChatView, WorkerView } from '../../wire.js' */
/** @import { Scene } from '../panel.js' */

/**
 * @typedef {object} Team
 * @property {ChatView} prime
 * @property {ChatView[]} members The prime and its workers.
 * @property {ApprovalView[]} approvals
 * @property {Group} group
 */

/** In the order in which they are shown. */
const GROUPS = /** @type {const} */ (['needs_you', 'working', 'resting']);

/** @typedef {(typeof GROUPS)[number]} Group */

/** @param {ChatView[]} chats @param {ApprovalView[]} pending @returns {Team[]} */
function teamsOf(chats, pending) {
  const teams = chats
    .filter((chat) => !chat.prime)
    .map((prime) => {
      const members = chats.filter((chat) => (chat.prime ?? chat.id) === prime.id);
      const approvals = pending.filter((approval) => approval.chat === prime.id);
      const works = members.some((chat) => stateOf(chat).mood === 'working');
      const needsUser = approvals.length > 0 || members.some((chat) => chat.troubled);
      /** @type {Group} */
      const group = needsUser ? 'needs_you' : works ? 'working' : 'resting';
      return { prime, members, approvals, group };
    });
  // The oldest approval has waited longest.
  const asked = (/** @type {Team} */ team) => team.approvals[0]?.id ?? Number.MAX_SAFE_INTEGER;
  return teams.sort((one, other) => asked(one) - asked(other));
}

/**
 * A line that leads to a chat's tab, and an arrow that shows the chat here.
 * @param {{chat: ChatView, facts: string} & Pick<Scene, 'pick'>} props
 */
function ChatLine({ chat, facts, pick }) {
  const { attempt } = useAction();
  const { mood } = stateOf(chat);
  const hasPlace = chat.tab !== null || chat.conversation !== null;
  // The tab may be in front already, with the overview picked over it.
  const go = () => (hasPlace ? showChat(chat).then(() => pick(null)) : pick(chat.id));
  return html`<div class="row chat-line" data-chat=${chat.id} data-mood=${mood}>
    <button
      class="grow"
      data-action="show-chat"
      title="${titleOf(chat)} · ${t('show_tab')}"
      onClick=${() => attempt(go)}
    >
      <span class="dot ${mood}" />
      <strong class="clip">${titleOf(chat)}</strong>
      <small>${facts}</small>
    </button>
    <${IconButton}
      action="pick"
      icon="next"
      label=${t('show_here')}
      onClick=${() => pick(chat.id)}
    />
  </div>`;
}

/** @param {{worker: WorkerView, chat: ChatView} & Pick<Scene, 'pick'>} props */
function WorkerLine({ worker, chat, pick }) {
  // Until ChatGPT has named its conversation, the label is the title.
  const role = worker.label && worker.label !== chat.title ? visibleLine(worker.label) : worker.id;
  const facts = `${stateOf(chat).headline} · ${role}`;
  return html`<li>
    <${ChatLine} chat=${chat} facts=${facts} pick=${pick} />
    ${chat.troubled && html`<${Reasons} chat=${chat} />`}
  </li>`;
}

/** @param {{team: Team} & Pick<Scene, 'pick' | 'show'>} props */
function TeamCard({ team: { prime, members, approvals }, pick, show }) {
  const facts = `${stateOf(prime).headline} · ${visibleLine(lastName(prime.folder))}`;
  const workers = prime.workers.flatMap((worker) => {
    const chat = members.find(({ id }) => id === worker.chat);
    return chat
      ? html`<${WorkerLine} key=${chat.id} worker=${worker} chat=${chat} pick=${pick} />`
      : [];
  });
  return html`<${Card} name="live-chat">
    <${ChatLine} chat=${prime} facts=${facts} pick=${pick} />
    ${prime.troubled && html`<${Reasons} chat=${prime} />`}
    ${
      workers.length > 0 &&
      html`<ul class="workers">
        ${workers}
      </ul>`
    }
    ${
      approvals.length > 0 &&
      html`<${Button} action="show-approvals" look="primary" run=${() => show('approvals')}>
        ${t('overview_approvals', approvals.length)}
      <//>`
    }
  <//>`;
}

/** @param {Scene} scene */
export function Overview({ approvals, pick, show }) {
  return loaded(useHost('status', {}, ['chats', 'approvals', 'jobs']), (status) => {
    const teams = teamsOf(status.chats, approvals);
    // One list, so that a card keeps the focus when it moves to another group.
    const lines = GROUPS.flatMap((group) => {
      const cards = teams
        .filter((team) => team.group === group)
        .map(
          (team) =>
            html`<${TeamCard} key=${team.prime.id} team=${team} pick=${pick} show=${show} />`,
        );
      const heading = html`<h2 key=${group} data-group=${group}>${t(`overview_${group}`)}</h2>`;
      return cards.length > 0 ? [heading, ...cards] : [];
    });
    return html`${lines}
    ${status.closed_chats > 0 && html`<small>${t('overview_closed', status.closed_chats)}</small>`}
    ${
      status.jobs.length > 0 &&
      html`<h2>${t('view_jobs')}</h2>
        <${JobsView} chat=${null} />`
    }`;
  });
}
