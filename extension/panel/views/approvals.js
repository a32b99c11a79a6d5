import { useHost } from '../host.js';
import { Approval } from '../parts/approval.js';
import { Empty } from '../parts/layout.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';

/** @param {{chat: string}} props */
function Asker({ chat }) {
  const view = useHost('chat.view', { chat }, []).value;
  return html`<p class="path">${view ? visibleLine(view.folder) : '…'}</p>`;
}

/** @param {import('../panel.js').Scene} scene */
export function ApprovalsView({ chat, approvals }) {
  if (approvals.length === 0) return html`<${Empty} icon="approvals">${t('approvals_empty')}<//>`;
  // One that moves up into the place of an answered one is new to the pointer, so it is keyed anew.
  return approvals.map(
    (approval, place) =>
      html`<div class="field" key="${approval.id} ${place}">
        ${approval.chat && approval.chat !== chat?.id && html`<${Asker} chat=${approval.chat} />`}
        <${Approval} approval=${approval} />
      </div>`,
  );
}
