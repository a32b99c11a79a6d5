import { useHost } from '../host.js';
import { Approval } from '../parts/approval.js';
import { ChatLink } from '../parts/chat-link.js';
import { Empty } from '../parts/layout.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { lastName, t } from '../text.js';

/** It keeps its height while it loads, so that the answers below stay put. @param {{chat: string}} props */
function Asker({ chat }) {
  const view = useHost('chat.view', { chat }, ['chats']).value;
  return html`<div class="row asker">
    ${
      view &&
      html`<${ChatLink} chat=${view} />
        <small class="clip" title=${visibleLine(view.folder)}>
          ${visibleLine(lastName(view.folder))}
        </small>`
    }
  </div>`;
}

/** @param {import('../panel.js').Scene} scene */
export function ApprovalsView({ approvals }) {
  if (approvals.length === 0) return html`<${Empty} icon="approvals">${t('approvals_empty')}<//>`;
  // One that moves up into the place of an answered one is new to the pointer, so it is keyed anew.
  return approvals.map(
    (approval, place) =>
      html`<div class="field" key="${approval.id} ${place}">
        ${approval.chat && html`<${Asker} chat=${approval.chat} />`}
        <${Approval} approval=${approval} />
      </div>`,
  );
}
