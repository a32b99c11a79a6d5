// A chat's name wherever another chat could be meant, and the way to its tab.

import { useHost } from '../host.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { showChat } from '../tabs.js';
import { t } from '../text.js';
import { Button } from './actions.js';

/** @import { ChatView } from '../../wire.js' */

/** @param {{title: string}} chat */
export const titleOf = (chat) => visibleLine(chat.title) || t('history_untitled');

/** The chat's title, which leads to its tab. @param {{chat: ChatView}} props */
export function ChatLink({ chat }) {
  return html`<${Button}
    action="show-chat"
    look="link clip"
    title="${titleOf(chat)} · ${t('show_tab')}"
    disabled=${chat.tab === null && !chat.conversation}
    run=${() => showChat(chat)}
  >
    ${titleOf(chat)}
  <//>`;
}

/** A `ChatLink` by the chat's id. It is empty once the chat is disarmed. @param {{id: string}} props */
export function ChatLinkById({ id }) {
  const chat = useHost('chat.view', { chat: id }, ['chats']).value;
  return chat ? html`<${ChatLink} chat=${chat} />` : null;
}
