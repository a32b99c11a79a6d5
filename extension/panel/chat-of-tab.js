import { useRef } from '../vendor/hooks.js';
import { useHost } from './host.js';
import { useSettled } from './parts/settled.js';

/**
 * The armed chat that a tab shows: null if none, undefined until that is known.
 * @param {number | null} tab
 * @returns {import('../wire.js').ChatView | null | undefined}
 */
export function useChatOfTab(tab) {
  const { value, error } = useHost('chat.of_tab', tab === null ? undefined : { tab }, ['chats']);
  // A chat has no tab between a new pairing and its page's first report. Bridging the instant keeps
  // the view, and what the user is typing into it.
  const last = useRef({ tab, chat: value });
  const settled = useSettled(value === null);
  if (last.current.tab !== tab || value !== null || settled || !last.current.chat) {
    last.current = { tab, chat: value };
  }
  return tab === null || error !== undefined ? null : last.current.chat;
}
