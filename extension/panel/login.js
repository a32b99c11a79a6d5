// Whether the user is logged in to ChatGPT, as far as its open tabs show.

import { CHATGPT } from '../page/site.js';
import { useEffect, useState } from '../vendor/hooks.js';
import { host } from './host.js';
import { useTabs } from './tabs.js';

/** A page draws its message box or its Log in button some time after the tab's last event. */
const LOOK_EVERY_MS = 500;

/**
 * @returns {{state: 'closed' | 'unknown' | 'out' | 'in', tab?: number}} `tab` is the one to go to.
 */
export function useLogin() {
  const open = useTabs({ url: `${CHATGPT}/*` }) ?? [];
  // Logging in or out in one tab leaves the others as they were, so the last one used is believed.
  const tabs = open
    .toSorted((a, b) => (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0))
    .flatMap(({ id }) => id ?? []);
  const [loggedIn, setLoggedIn] = useState(/** @type {boolean | null} */ (null));
  useEffect(() => {
    let wanted = true;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    async function look() {
      const answers = await Promise.all(tabs.map((tab) => host.isLoggedIn(tab).catch(() => null)));
      if (!wanted) return;
      setLoggedIn(answers.find((answer) => answer !== null) ?? null);
      if (tabs.length > 0) timer = setTimeout(look, LOOK_EVERY_MS);
    }
    void look();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [tabs.join()]);
  if (tabs.length === 0) return { state: 'closed' };
  return { state: loggedIn === null ? 'unknown' : loggedIn ? 'in' : 'out', tab: tabs[0] };
}
