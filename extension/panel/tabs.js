// The browser's tabs, as the side panel and the welcome page need them.

import { CHATGPT } from '../page/site.js';
import { useEffect, useState } from '../vendor/hooks.js';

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
 * Brings a chat's tab to the front, or opens its conversation in a new one.
 * @param {{tab?: number | null, conversation: string | null}} chat
 */
export async function showChat({ tab, conversation }) {
  // The host's tab may have closed since, or belong to another browser.
  const open = await chrome.tabs.query({ url: `${CHATGPT}/*` });
  const found = open.find((each) => each.id === tab);
  if (found?.id !== undefined) {
    await chrome.tabs.update(found.id, { active: true });
    await chrome.windows.update(found.windowId, { focused: true });
  } else if (conversation) {
    await chrome.tabs.create({ url: `${CHATGPT}/c/${encodeURIComponent(conversation)}` });
  }
}
