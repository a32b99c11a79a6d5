import { call } from '../host.js';
import { Diff } from '../pieces/diff.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';
import { every } from './access.js';
import { Button } from './actions.js';
import { useSettled } from './settled.js';

/** @param {{ask: import('../../wire.js').Ask}} props */
function Ask({ ask }) {
  const isDiff = ['guarded_file', 'file_change'].includes(ask.kind) || ask.tool === 'apply_patch';
  return html`<div class="ask">
    <p><strong>${t(`ask_${ask.kind}`)}</strong> <code>${visibleLine(ask.tool)}</code></p>
    <p class="path">${visibleLine(ask.target)}</p>
    ${ask.detail && (isDiff ? html`<${Diff} text=${ask.detail} />` : html`<pre>${visible(ask.detail)}</pre>`)}
  </div>`;
}

/**
 * Nothing in the card is cut or scrolls by itself: the answers lie past all that they approve.
 * Key it by the approval's id.
 * @param {{approval: import('../../wire.js').ApprovalView}} props
 */
export function Approval({ approval }) {
  const { id, chat, worker, asks, prefixes, commands } = approval;
  // A second click must not answer the card that has just taken the place of the first.
  const early = !useSettled(id);
  /** @param {import('../../wire.js').Answer} answer */
  const give = (answer) => () => call('approvals.answer', { id, answer });
  const title = worker
    ? t('approval_title_worker', worker)
    : t(chat ? 'approval_title' : 'approval_title_connector');
  // The host asks about these once in a chat, so a yes lasts.
  const lasts = chat && asks.every(({ kind }) => kind === 'screen' || kind === 'other_project');
  return html`<div class="approval" role="group" aria-label=${title}>
    <h2>${title}</h2>
    ${asks.map((ask) => html`<${Ask} ask=${ask} />`)}
    <div class="buttons">
      <${Button} action="approve-once" look="primary" grants disabled=${early} run=${give('once')}>
        ${t(lasts ? 'approve_in_chat' : 'approve_once')}
      <//>
      <${Button} action="deny" disabled=${early} run=${give('no')}>${t('deny')}<//>
      ${
        approval.can_remember_kind &&
        html`<${Button} action="approve-kind" grants disabled=${early} run=${give('kind')}>
          ${t('approve_kind', every(asks.map(({ kind }) => kind)))}
        <//>`
      }
      ${
        prefixes.length + commands.length > 0 &&
        html`<${Button} action="approve-prefix" grants disabled=${early} run=${give('prefix')}>
          ${t('approve_prefix')}
          ${prefixes.map((prefix) => html`${' '}<code>${visibleLine(prefix)} …</code>`)}
          ${commands.map((command) => html`${' '}<code>${visibleLine(command)}</code>`)}
        <//>`
      }
    </div>
  </div>`;
}
