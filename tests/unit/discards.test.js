// Which discarded tabs are loaded again, and how often.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as settled } from 'node:timers/promises';
import { Discards } from '../../extension/background/discards.js';

/** Plays Chrome's tabs, all of them discarded, and gives the list of reloads. */
function playTabs() {
  const reloaded = [];
  const get = async (id) => ({ id, discarded: true, url: 'https://chatgpt.com/c/C' });
  globalThis.chrome = { tabs: { get, reload: async (id) => reloaded.push(id) } };
  return reloaded;
}

test('a tab is reloaded three times in 10 minutes, whatever ids it is given', async (t) => {
  t.mock.timers.enable({ apis: ['Date'] });
  const [reloaded, discards] = [playTabs(), new Discards(async () => true)];
  for (const [index, wait] of [0, 0, 0, 10 * 60_000 - 1, 1].entries()) {
    t.mock.timers.tick(wait);
    discards.note(index + 2, index + 1);
    await settled();
  }
  assert.deepEqual(reloaded, [2, 3, 4, 6]);
});

test('a host that was away hears of the tab by the id that it knew', async () => {
  const reloaded = playTabs();
  let heard = null;
  const discards = new Discards(async (discarded) => heard.push(discarded));
  discards.note(2, 1);
  await settled();
  discards.note(3, 2);
  await settled();
  assert.deepEqual([discards.knownAs(3), reloaded], [1, []]);
  heard = [];
  await discards.tell();
  assert.deepEqual([heard, reloaded], [[{ tab: 3, was: 1, conversation: 'C' }], [3]]);
});
