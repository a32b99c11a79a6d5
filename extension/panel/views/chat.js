import { call, useHost } from '../host.js';
import { Button } from '../parts/actions.js';
import { Approval } from '../parts/approval.js';
import { ArmForm, ChatMode } from '../parts/arm.js';
import { ByHand } from '../parts/by-hand.js';
import { AddFolder } from '../parts/folders.js';
import { Goal } from '../parts/goal.js';
import { Card, loaded } from '../parts/layout.js';
import { Moved, useMovedChat } from '../parts/moved.js';
import { NewTask } from '../parts/new-task.js';
import { Plan } from '../parts/plan.js';
import { Queue } from '../parts/queue.js';
import { SendNow } from '../parts/send-now.js';
import { Disarm, Links, PauseOrContinue, Reasons, approvalOf } from '../parts/status.js';
import { Estimate, Timeline } from '../parts/timeline.js';
import { html } from '../pieces/html.js';
import { compact } from '../pieces/usage.js';
import { visibleLine } from '../pieces/visible.js';
import { foldersOf, useSettings } from '../settings.js';
import { showChat } from '../tabs.js';
import { t } from '../text.js';
import { Overview } from './overview.js';

/** @import { ChatView as Chat } from '../../wire.js' */
/** @import { Settings } from '../settings.js' */
/** @import { Scene } from '../panel.js' */

/** @param {{chat: Chat}} props */
function Meters({ chat }) {
  const usage = useHost('record.usage', { chat: chat.id }, ['timeline']).value;
  const full = chat.context_window;
  const { compacting } = chat;
  const method = compacting ? 'chat.cancel_compact' : 'chat.compact';
  return html`<${Card} name="meters">
    <label class="field">
      <span class="row">
        <span class="grow">${t('context')}</span>
        <span class="soft">${compact(chat.context_tokens)} / ${compact(full)}</span>
      </span>
      <progress max=${full} value=${chat.context_tokens} />
    </label>
    <p class="row">
      <span class="grow">${t('messages_spent')}</span>
      <span class="soft" data-spent>${chat.messages_sent}</span>
    </p>
    ${usage && html`<${Estimate} usage=${usage} />`}
    ${
      !chat.prime &&
      html`<div class="buttons">
        <${Button}
          action=${compacting ? 'cancel-compact' : 'compact'}
          title=${t('compact_help')}
          disabled=${!chat.conversation}
          run=${() => call(method, { chat: chat.id })}
        >
          ${t(compacting ? 'compact_cancel' : 'compact')}
        <//>
      </div>`
    }
  <//>`;
}

/** @param {Scene & {chat: Chat, settings?: Settings}} props */
function Armed({ tab, chat, approvals, settings }) {
  const mine = approvalOf(chat, approvals);
  const stop = () => call('chat.stop', { chat: chat.id });
  return html`
    ${mine && html`<${Approval} key=${mine.id} approval=${mine} />`}
    <${Card} name="controls">
      <${Reasons} chat=${chat} />
      <${SendNow} chat=${chat} />
      <div class="buttons">
        <${PauseOrContinue} chat=${chat} />
        <${Button} action="stop" look="danger" title=${t('stop_help')} run=${stop}>${t('stop')}<//>
        <${Disarm} chat=${chat} />
        ${
          (tab === null || chat.tab !== tab) &&
          html`<${Button} action="show-tab" run=${() => showChat(chat)}>${t('show_tab')}<//>`
        }
      </div>
      <${Links} chat=${chat} />
      <div class="folds">
        <details class="fold" data-fold="mode">
          <summary>${t('folder_and_mode')}</summary>
          <p class="path">${visibleLine(chat.folder)}</p>
          ${!chat.prime && html`<${ChatMode} chat=${chat} />`}
        </details>
        <${Goal} chat=${chat} />
        <${Queue} chat=${chat} />
        <${ByHand} chat=${chat} />
      </div>
    <//>
    <${Meters} chat=${chat} />
    ${
      chat.plan.length > 0 &&
      html`<${Card} name="plan" title=${t('plan')}><${Plan} steps=${chat.plan} /><//>`
    }
    <${Card} name="timeline" title=${t('timeline')}>
      ${settings?.recording.enabled === false && html`<p class="note">${t('timeline_off')}</p>`}
      <${Timeline} chat=${chat.id} newestFirst />
    <//>
  `;
}

/** @param {{tab: number | null, settings: Settings}} props `tab` is one that can be armed. */
function Start({ tab, settings }) {
  const folders = foldersOf(settings);
  if (folders.length === 0) return html`<${Card} title=${t('no_folder')}><${AddFolder} /><//>`;
  if (tab === null) {
    return html`<${Card} title=${t('task_title')}><${NewTask} folders=${folders} /><//>`;
  }
  return html`<${Card} title=${t('arm_title')}>
    <small>${t('arm_help')}</small>
    <${ArmForm} tab=${tab} folders=${folders} />
  <//>`;
}

/** @param {Scene} scene */
export function ChatView(scene) {
  // It has no chat to be shown in, and its notification opens this view.
  const stray = scene.approvals.find((each) => each.chat === null);
  const settings = useSettings();
  const unarmed = scene.chat || scene.tabIsArmed ? null : scene.tab;
  const moved = useMovedChat(unarmed);
  // Pause, Stop and the overview need no settings, so a broken file takes none of them away.
  return html`${stray && html`<${Approval} key=${stray.id} approval=${stray} />`}
  ${moved && html`<${Moved} chat=${moved} />`} ${!scene.chat && html`<${Overview} ...${scene} />`}
  ${loaded(settings, (value) => !scene.chat && html`<${Start} tab=${unarmed} settings=${value} />`)}
  ${scene.chat && html`<${Armed} ...${scene} settings=${settings.value} />`}`;
}
