// What the old tab of a hand-off says: where its work has gone.

import { useHost } from '../host.js';
import { html } from '../pieces/html.js';
import { showChat } from '../tabs.js';
import { t } from '../text.js';
import { Button } from './actions.js';
import { titleOf } from './chat-link.js';

/**
 * The chat that has left this tab's conversation for a new one, if one has.
 * @param {number | null} tab
 */
export function useMovedChat(tab) {
  return useHost('chat.moved_from_tab', tab === null ? undefined : { tab }, ['chats']).value;
}

/** @param {{chat: import('../../wire.js').ChatView, children?: import('../pieces/html.js').Children}} props */
export function Moved({ chat, children }) {
  return html`<div class="note" data-activity="moved" role="status">
    <p>${t('moved', titleOf(chat))}</p>
    <${Button} action="show-new-chat" look="primary" run=${() => showChat(chat)}>
      ${t('moved_show')}
    <//>
    ${children}
  </div>`;
}
