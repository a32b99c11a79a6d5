// What only the rendered page can tell: a refusal shown with no request behind it, and the end of a
// turn that its traffic left open. No answer's text is ever taken from here.

import { noticeIn, troubleIn } from './traffic/troubles.js';
import { after } from './waiting.js';

/** @import { PageEvent } from '../wire.js' */
/** @import { Dom } from './dom.js' */
/** @import { Parts } from './main.js' */
/** @import { Turn } from './traffic/turn.js' */

/** How long the traffic must be still, with no Stop on display, before the page is believed. */
const QUIET_MS = 1500;
/** A page that means to resume a turn does so, or says so, well within this. */
const OVERDUE_MS = 30_000;
/** A Pro model may think for most of an hour, and its page shows no Stop meanwhile. */
const HOPELESS_MS = 2 * 60 * 60_000;
/** A longer dialog is no notice, and may be quoting the user's chats. */
const MAX_NOTICE_CHARS = 600;

/** @param {Parts} parts @param {(event: PageEvent) => void} report */
export function watchRefusals({ dom, traffic }, report) {
  /** @type {WeakSet<Element>} */
  const reported = new WeakSet();
  const signs = /** @type {const} */ ([
    ['dialog', 'rate_limit'],
    ['failure', 'chat_full'],
  ]);
  dom.onChange(() => {
    for (const [name, trouble] of signs) {
      for (const element of dom.visible(name)) {
        if (reported.has(element) || element.querySelector('input, textarea')) continue;
        const text = element.textContent ?? '';
        if (text.length > MAX_NOTICE_CHARS || troubleIn(text) !== trouble) continue;
        reported.add(element);
        report({
          type: 'trouble',
          conversation: traffic.view.conversation,
          trouble,
          notice: noticeIn({ error: element.innerText }),
        });
      }
    }
  });
}

/** @param {Parts} parts */
export function watchSilence({ changes, dom, signal, traffic }) {
  /** @type {{turn: Turn, activity: number, cancel: () => void} | null} */
  let watched = null;

  /** @param {Turn} turn @param {number} since */
  function watch(turn, since) {
    const cancel = after(QUIET_MS, () => {
      if (signal.aborted) return;
      watch(turn, since);
      const quietMs = performance.now() - since;
      const waited = { overdue: quietMs > OVERDUE_MS, hopeless: quietMs > HOPELESS_MS };
      traffic.settle({ ...lastTurnShows(dom), ...waited });
      changes.announce();
    });
    watched = { turn, activity: turn.activity, cancel };
  }

  changes.listen(() => {
    const turn = traffic.openTurn && !dom.busy() ? traffic.openTurn : null;
    if (turn && watched?.turn === turn && watched.activity === turn.activity) return;
    watched?.cancel();
    watched = null;
    if (turn) watch(turn, performance.now());
  });
}

/** @param {Dom} dom */
function lastTurnShows(dom) {
  const turn = dom.visible('turn').at(-1);
  const answer = turn && dom.all('assistantText', turn).at(-1);
  // The user's own message has a row of actions too, and an earlier turn may have failed.
  const doneRow = answer ? dom.all('doneRow', turn).some((row) => follows(row, answer)) : false;
  const failure = dom
    .visible('failure')
    .findLast((alert) => !turn || follows(alert, turn) || !alert.closest(dom.css('turn')));
  return { doneRow, failure: Boolean(failure), notice: failure?.innerText };
}

/** True also for a node inside `other`. @param {Node} node @param {Node} other */
function follows(node, other) {
  return (other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
}
