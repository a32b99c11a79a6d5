// The browser's tabs, as the side panel and the welcome page need them.

import { focusTab } from '../background/tabs.js';
import { CHATGPT } from '../page/site.js';
import { parseRoute } from '../page/traffic/view.js';
import { useEffect, useState } from '../vendor/hooks.js';
import { t } from './text.js';

/** Chrome may hide a new tab's address until its page begins to arrive, so the last one is noted. */
const LAST_OPENED = 'lastOpenedChat';

/**
 * The tabs that match, kept up to date. Undefined at first.
 * @param {chrome.tabs.QueryInfo} query
 */
export function useTabs(query) {
  const [tabs, setTabs] = useState(/** @type {chrome.tabs.Tab[] | undefined} */ (undefined));
  useEffect(() => {
    const look = () => void chrome.tabs.query(query).then(setTabs);
    const events = [chrome.tabs.onActivated, chrome.tabs.onUpdated, chrome.tabs.onRemoved];
    for (const event of events) event.addListener(look);
    look();
    return () => events.forEach((event) => event.removeListener(look));
  }, []);
  return tabs;
}

/**
 * The tab beside the side panel: its id if it shows chatgpt.com, else null. Undefined at first.
 */
export function useChatGptTab() {
  const tabs = useTabs({ active: true, currentWindow: true });
  return tabs && (tabs.find((tab) => tab.url?.startsWith(`${CHATGPT}/`))?.id ?? null);
}

/**
 * Brings a chat's tab to the front, or opens its conversation if no tab shows it.
 * @param {{tab?: number | null, conversation: string | null, browser?: string | null}} chat
 */
export function showChat(chat) {
  // Clicks take turns, so that a second one finds the tab that the first has opened.
  return navigator.locks.request('show-chat', async () => {
    const { browser } = await chrome.storage.local.get('browser');
    if (chat.browser && chat.browser !== browser) throw new Error(t('tab_elsewhere'));
    const found = await findTab(chat);
    if (found?.id !== undefined) return focusTab(found.id);
    if (!chat.conversation) return;
    const url = `${CHATGPT}/c/${encodeURIComponent(chat.conversation)}`;
    const { id } = await chrome.tabs.create({ url });
    await chrome.storage.session.set({ [LAST_OPENED]: { id, conversation: chat.conversation } });
  });
}

/** @param {{tab?: number | null, conversation: string | null}} chat */
async function findTab({ tab, conversation }) {
  const tabs = await chrome.tabs.query({});
  // The host's tab may have moved on to another chat. The address of a new or temporary one names none.
  const own = tabs.find((each) => each.id === tab && each.url?.startsWith(`${CHATGPT}/`));
  if (own && (!conversation || (conversationIn(own) ?? conversation) === conversation)) return own;
  if (!conversation) return undefined;
  const stored = (await chrome.storage.session.get(LAST_OPENED))[LAST_OPENED];
  const last = /** @type {{id: number, conversation: string} | undefined} */ (stored);
  /** @param {chrome.tabs.Tab} each */
  const isOnItsWay = (each) =>
    each.id === last?.id && last?.conversation === conversation && each.status === 'loading';
  return tabs.find(
    (each) => conversationIn(each) === conversation || (!each.url && isOnItsWay(each)),
  );
}

/** The conversation that a tab's address names. @param {chrome.tabs.Tab} tab */
function conversationIn(tab) {
  const url = URL.parse(tab.pendingUrl ?? tab.url ?? '');
  const route = url?.origin === CHATGPT ? parseRoute(url.pathname) : null;
  return route?.type === 'chat' ? route.id : null;
}
