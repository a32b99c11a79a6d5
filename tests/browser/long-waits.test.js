// After a minute out of sight, a tab's chained timers fire once a minute and it draws nothing.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROKEN_PROJECT, VERDICT, fixer } from '../standin/fixer.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const OVER_A_MINUTE_MS = 65_000;
const it = worldTests({ files: BROKEN_PROJECT });

it('a tab hidden for over a minute does a whole task', async (world) => {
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
