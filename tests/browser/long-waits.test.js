// What takes minutes of real time. These tests only wait, so they do it side by side.
import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { parts, steps } from '../standin/chatgpt.js';
import { BROKEN_PROJECT, VERDICT, fixer } from '../standin/fixer.js';
import { spawn } from '../standin/team.js';
import { PATIENCE_MS, gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

/** By then a hidden tab's chained timers fire once a minute. */
const OVER_A_MINUTE_MS = 65_000;
/** How long the host waits for a worker's tab to take its first message. */
const WORKER_START_MS = 120_000;

describe('long waits', { concurrency: true }, () => {
  const [first, second] = [worldTests({ files: BROKEN_PROJECT }), worldTests()];

  first('a tab hidden for over a minute does a whole task', async (world) => {
    const hiddenLong = gate();
    world.chatgpt.model = async (turn) => {
      await turn.hold(hiddenLong.opened);
      return fixer(turn);
    };
    const chat = await world.chat('fix the failing test');
    await world.browser.hideTabs();
    await sleep(OVER_A_MINUTE_MS);
    hiddenLong.open();
    await world.replied(chat, VERDICT);
    assert.deepEqual(
      chat.sent.slice(1).map(({ body }) => body.standin.hidden),
      [true, true, true],
    );
  });

  second("one worker's tab is logged out and one never loads: the prime is told", async (world) => {
    const loads = [{ loggedOut: true }, gate().opened];
    world.chatgpt.model = parts({
      'lead them': steps((turn) => {
        world.chatgpt.onPageLoad = () => loads.shift();
        return spawn(turn, { task: 'one' }, { task: 'two' });
      }),
    });
    const prime = await world.chat('lead them');
    const toldOf = (worker) =>
      prime.sent.some(({ prose }) => prose.includes(`report from ${worker}`));
    await world.until('both reports', () => toldOf('worker-1') && toldOf('worker-2'), {
      timeout: WORKER_START_MS + PATIENCE_MS,
    });
    const { workers } = await world.view(prime);
    assert.deepEqual(
      workers.map(({ state }) => state),
      ['failed', 'failed'],
    );
  });
});
