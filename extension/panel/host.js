// The page's one connection to the host, and hooks that keep a view in step with it.

import { Client } from '../background/client.js';
import { RpcError } from '../background/rpc.js';
import { useEffect, useState } from '../vendor/hooks.js';
import { explainRefusal } from './explain.js';

/** @import { PageLink } from '../background/client.js' */
/** @import { Methods, Notice, Topic } from '../wire.js' */

export const host = new Client();

/** @type {Client['call']} */
export const call = (method, params) => host.call(method, params);

/** What to tell the user. @param {unknown} error */
export function messageOf(error) {
  if (error instanceof RpcError) return explainRefusal(error);
  return error instanceof Error ? error.message : String(error);
}

/** Whether the host can be reached. A failure stays shown while the next try is under way. */
export function useLink() {
  const [link, setLink] = useState(/** @type {PageLink} */ (host.link));
  useEffect(
    () =>
      host.onLink((next) =>
        setLink((last) => (next.state === 'connecting' && 'message' in last ? last : next)),
      ),
    [],
  );
  return link;
}

/**
 * @param {Notice} notice
 * @param {Topic[]} topics
 * @param {unknown} chat
 */
function concerns(notice, topics, chat) {
  if (notice.method === 'standing') return topics.includes('chats');
  if (notice.method === 'selectors') return topics.includes('settings');
  if (notice.method !== 'changed' || !topics.includes(notice.params.topic)) return false;
  return !chat || !notice.params.chat || notice.params.chat === chat;
}

/**
 * The host's answer to a call, asked again after each pairing and whenever one of `topics` changes.
 * One call is in flight at a time, so a burst of changes costs two.
 * @template {keyof Methods} M
 * @param {M} method
 * @param {Methods[M]['params'] | undefined} params Undefined asks nothing.
 * @param {Topic[]} topics
 * @param {number} [everyMs] Also asks this often, for what changes without a notice.
 * @returns {{value?: Methods[M]['result'], error?: string}}
 */
export function useHost(method, params, topics, everyMs) {
  const question = JSON.stringify([method, params]);
  const [answer, setAnswer] = useState(
    /** @type {{question?: string, value?: Methods[M]['result'], error?: string}} */ ({}),
  );
  useEffect(() => {
    if (params === undefined) return;
    const asked = params;
    let [wanted, asking, stale] = [true, false, false];
    async function ask() {
      stale = true;
      if (asking) return;
      asking = true;
      while (stale && wanted && host.link.state === 'paired') {
        stale = false;
        const next = await call(method, asked).then(
          (value) => ({ value }),
          (error) => ({ error: messageOf(error) }),
        );
        if (wanted) setAnswer({ question, ...next });
      }
      asking = false;
    }
    const { chat } = /** @type {{chat?: unknown}} */ (params ?? {});
    const stops = [
      host.onLink(ask),
      host.onNotice((notice) => concerns(notice, topics, chat) && ask()),
    ];
    const timer = everyMs === undefined ? undefined : setInterval(ask, everyMs);
    return () => {
      wanted = false;
      clearInterval(timer);
      for (const stop of stops) stop();
    };
  }, [question, everyMs]);
  return answer.question === question ? answer : {};
}
