// A tab that Chrome discards is loaded again if a chat needs it.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { grace, inMidCall, ledger, mark, outcomes, release } from '../support/ledger.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const inWorld = worldTests();
/** The driver opens no more tabs after `discard`, so each test needs a world of its own. */
const it = (name, body) => inWorld(name, { spoils: true }, body);

/** Discards the chat's tab as Chrome does when memory is short, and gives its new id. */
async function discard(world, chat) {
  await world.browser.tabShowing(chat);
  await world.browser.hideTabs();
  await world.browser.ignoreNewTabs();
  return world.browser.worker.evaluate(async (conversation) => {
    const [{ id }] = await chrome.tabs.query({ url: `https://chatgpt.com/c/${conversation}` });
    return (await chrome.tabs.discard(id)).id;
  }, chat.id);
}

it('a result reaches a chat whose tab was discarded in mid-call', async (world) => {
  const { chat } = await inMidCall(world);
  const tab = await discard(world, chat);
  release(world, 'work');
  assert.deepEqual(outcomes(await world.message(chat, 1)), ['ok']);
  await world.activity(chat, 'idle');
  assert.deepEqual([ledger(world), (await world.view(chat)).tab], [['work'], tab]);
});

it('a worker whose tab is discarded in mid-answer goes on', async (world) => {
  const [begun, discarded] = [gate(), gate()];
  const prime = steps((turn) =>
    turn.call('agents', { action: 'spawn', workers: [{ task: 'Count the beans' }] }),
  );
  const worker = steps(async (turn) => {
    begun.open(turn.chat);
    await turn.hold(discarded.opened);
    return mark(turn, 'counted');
  }, 'There are seven.');
  world.chatgpt.model = (turn) =>
    (turn.heard[0].includes('Count the beans') ? worker : prime)(turn);
  const chat = await world.chat('go');
  await discard(world, await begun.opened);
  discarded.open();
  await world.told(chat, 'There are seven.');
  assert.deepEqual(ledger(world), ['counted']);
  await world.tabhand('stop');
});

it('a tab that no chat needs stays discarded, and doctor finds no fault in it', async (world) => {
  const tab = await world.browser.open();
  await tab.send('hello');
  const id = await discard(world, await world.chatWith('hello'));
  await grace();
  assert.doesNotMatch((await world.run(['doctor'])).stdout, /^FAIL +Can (read|send)/m);
  const { discarded, status } = await world.browser.worker.evaluate(
    (id) => chrome.tabs.get(id),
    id,
  );
  assert.deepEqual([discarded, status], [true, 'unloaded']);
});
