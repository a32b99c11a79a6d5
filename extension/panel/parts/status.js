// What an armed chat is doing or waiting for, and the buttons that move it on.

import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';
import { LimitNote } from './access.js';
import { Button } from './actions.js';
import { Icon } from './icon.js';

/** @typedef {import('../../wire.js').ChatView} ChatView */
/** @typedef {import('../../wire.js').Mood} Mood */

/** @type {Record<Exclude<ChatView['activity']['type'], 'worker'>, Mood>} */
const MOODS = {
  ready: 'idle',
  idle: 'idle',
  answering: 'working',
  running: 'working',
  sending: 'working',
  compacting: 'working',
  checking: 'working',
  approval: 'waiting',
  blocked: 'waiting',
  no_tab: 'waiting',
  unconfirmed: 'waiting',
  paused: 'resting',
};

/** @type {Record<import('../../wire.js').WorkerState, Mood>} */
const WORKER_MOODS = {
  invited: 'working',
  waking: 'working',
  active: 'working',
  sleeping: 'resting',
  finished: 'resting',
  failed: 'troubled',
};

/**
 * The one wording of what a chat or a worker is doing.
 * @param {Pick<ChatView, 'activity'> & Partial<Pick<ChatView, 'held' | 'workers'>>} chat
 * @returns {{mood: Mood, headline: string}}
 */
export function stateOf({ activity, held, workers = [] }) {
  if (activity.type === 'worker') {
    return { mood: WORKER_MOODS[activity.state], headline: t(`worker_${activity.state}`) };
  }
  const awaitsWorkers =
    activity.type === 'idle' && workers.some(({ state }) => WORKER_MOODS[state] === 'working');
  const headline = awaitsWorkers ? t('awaits_workers') : t(`activity_${activity.type}`);
  if (activity.type === 'paused' && activity.reason !== 'user') {
    return { mood: 'troubled', headline };
  }
  return { mood: held ? 'waiting' : MOODS[activity.type], headline };
}

/**
 * The approval to show with a chat. A worker has its own, and a prime those of its whole team.
 * @param {ChatView} chat
 * @param {import('../../wire.js').ApprovalView[]} approvals
 */
export const approvalOf = ({ id }, approvals) =>
  approvals.find(({ chat, asker }) => chat === id || asker === id);

/** @param {{chat: ChatView}} props */
export function Links({ chat }) {
  /** @type {(works: boolean, text: string) => unknown} */
  const link = (works, text) =>
    html`<span class=${works ? 'good' : 'bad'}>
      <${Icon} name=${works ? 'check' : 'cross'} />${text}
    </span>`;
  return html`<span
    class="links"
    data-can-read=${`${chat.can_read}`}
    data-can-send=${`${chat.can_send}`}
  >
    ${link(chat.can_read, t(chat.can_read ? 'can_read' : 'cannot_read'))}
    ${link(chat.can_send, t(chat.can_send ? 'can_send' : 'cannot_send'))}
  </span>`;
}

/** @param {{chat: ChatView}} props */
export function PauseOrContinue({ chat: { id, activity } }) {
  const chat = { chat: id };
  return activity.type === 'paused'
    ? html`<${Button}
        key="continue"
        action="continue"
        look="primary"
        grants
        run=${() => call('chat.continue', chat)}
      >
        ${t('continue')}
      <//>`
    : html`<${Button} key="pause" action="pause" run=${() => call('chat.pause', chat)}>
        ${t('pause')}
      <//>`;
}

/** @param {{chat: ChatView}} props */
export function Disarm({ chat }) {
  const disarm = () => call('chat.disarm', { chat: chat.id });
  return html`<${Button} action="disarm" run=${disarm}>${t('disarm')}<//>`;
}

/** @param {{chat: string, held: import('../../wire.js').HeldReply}} props */
export function RunHeld({ chat, held }) {
  const run = () => call('chat.run', { chat, message: held.message });
  return html`<${Button} action="run" look="primary" grants run=${run}>${t('run')}<//>`;
}

/**
 * Why the chat does not go on by itself.
 * @param {{chat: ChatView}} props
 */
export function Reasons({ chat: view }) {
  const { id, activity, held, warning, notice, switched, reminder } = view;
  const chat = { chat: id };
  return html`
    <${LimitNote} chat=${view} />
    ${activity.type === 'blocked' && html`<p class="note">${t(`obstacle_${activity.obstacle}`)}</p>`}
    ${
      activity.type === 'paused' &&
      html`<p class="note ${activity.reason === 'user' ? '' : 'bad'}">
        ${t(`pause_${activity.reason}`)}
      </p>`
    }
    ${notice && html`<p class="note" data-notice>${t('site_says', visibleLine(notice))}</p>`}
    ${
      activity.type === 'unconfirmed' &&
      html`<div class="note warn">
        <p>${t('unconfirmed_help')}</p>
        <div class="buttons">
          <${Button} action="resend" grants run=${() => call('chat.resend', chat)}
            >${t('resend')}<//
          >
          <${Button} action="skip" grants run=${() => call('chat.skip', chat)}>${t('skip')}<//>
        </div>
      </div>`
    }
    ${
      held &&
      html`<div class="note warn">
        <p>${t(`held_${held.reason}`)} <code>${visibleLine(held.tools.join(', '))}</code></p>
        <${RunHeld} chat=${id} held=${held} />
      </div>`
    }
    ${
      reminder &&
      html`<div class="note">
        <p>${t(`reminder_${reminder}`)}</p>
        <${Button} action="remind" grants run=${() => call('chat.remind', chat)}>${t('remind')}<//>
      </div>`
    }
    ${warning && html`<p class="note warn">${t(`warning_${warning}`)}</p>`}
    ${
      switched &&
      html`<p class="note warn">
        ${t('model_switched', visibleLine(switched.from), visibleLine(switched.to))}
      </p>`
    }
  `;
}
