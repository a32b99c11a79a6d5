// The service worker. Chrome wakes it only for listeners that are added before the first `await`.

import { notificationClicked } from './attention.js';
import { Hub } from './hub.js';
import { adoptOpenTabs, welcome } from './startup.js';

/** The shortest period that Chrome allows. */
const WAKE_MINUTES = 0.5;

const hub = new Hub();

chrome.runtime.onConnect.addListener((port) => hub.connected(port));
chrome.tabs.onRemoved.addListener((tab) => hub.tabRemoved(tab));
chrome.tabs.onReplaced.addListener((tab, was) => hub.tabDiscarded(tab, was));
chrome.tabs.onUpdated.addListener((tab, { discarded }) => discarded && hub.tabDiscarded(tab, tab));
chrome.notifications.onClicked.addListener(notificationClicked);
chrome.runtime.onInstalled.addListener(({ reason }) => {
  if (reason === 'install') void welcome();
});
chrome.runtime.onStartup.addListener(() => hub.host.connect());
// A stopped worker has no timers, and with no ChatGPT tab open nothing else would wake it.
chrome.alarms.onAlarm.addListener(() => hub.host.connect());

hub.host.connect();
void chrome.alarms.create('pair', { periodInMinutes: WAKE_MINUTES });
void chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
void adoptOpenTabs();
