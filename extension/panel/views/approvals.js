import { useHost } from '../host.js';
import { Approval } from '../parts/approval.js';
import { ChatLink, ChatLinkById } from '../parts/chat-link.js';
import { Icon } from '../parts/icon.js';
import { Empty } from '../parts/layout.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { lastName, t } from '../text.js';

/**
 * The chat that asks, after its prime if it is a worker. The row keeps its height while it loads,
 * so that the answers below stay put.
 * @param {{chat: string, asker: string | null}} props
 */
function Asker({ chat, asker }) {
  const view = useHost('chat.view', { chat }, ['chats']).value;
  if (!view) return html`<div class="row asker" />`;
  const folder = visibleLine(view.folder);
  return html`<div class="row asker">
    <${ChatLink} chat=${view} />
    ${
      asker && asker !== chat
        ? html`<${Icon} name="next" /><${ChatLinkById} id=${asker} />`
        : html`<small class="clip" title=${folder}>${lastName(folder)}</small>`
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
        ${approval.chat && html`<${Asker} chat=${approval.chat} asker=${approval.asker} />`}
        <${Approval} approval=${approval} />
      </div>`,
  );
}
