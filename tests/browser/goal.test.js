// Goal, Loop and queued messages: what Tabhand sends when a chat has given its final answer.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { grace, ledger, mark } from '../support/ledger.js';
import { ExtensionPage } from '../support/panel.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

/** Makes one call for each message that is not a result, and then gives a final answer. */
const oneStepAtATime = (turn) =>
  turn.results.length ? `Step ${turn.index} is over.` : mark(turn, `step-${turn.index}`);

async function goalIsMet(world, chat) {
  await world.until('the goal to be met', async () => {
    const { goal, activity } = await world.view(chat);
    return !goal && activity.type === 'idle';
  });
}

it('a goal runs until its check passes, and the failing output is the follow-up', async (world) => {
  world.chatgpt.model = oneStepAtATime;
  const check = 'n=$(wc -l < ledger); echo "only $n of 3"; [ $n -ge 3 ]';
  const chat = await world.chat('go', { flags: ['--goal', 'three lines', '--until', check] });
  await world.message(chat, 5);
  await goalIsMet(world, chat);
  assert.deepEqual(chat.sent.map(({ text }) => /only \d of 3/.exec(text)?.[0]).filter(Boolean), [
    'only 1 of 3',
    'only 2 of 3',
  ]);
  assert.equal(world.chatgpt.sends.length, 6, 'the check costs no message');
});

it('without a check, a temporary chat gives a second opinion', async (world) => {
  world.chatgpt.model = (turn) => {
    if (!turn.chat.temporary) return oneStepAtATime(turn);
    const met = turn.text.includes('Step 3 is over.');
    return JSON.stringify(
      met ? { action: 'stop', reply: '' } : { action: 'continue', reply: 'Take another step.' },
    );
  };
  const chat = await world.chat('go', { flags: ['--goal', 'two steps'] });
  assert.match((await world.message(chat, 2)).text, /Take another step\./);
  await world.message(chat, 3);
  await goalIsMet(world, chat);
  assert.equal(chat.sent.length, 4);
  const asked = world.chatgpt.chats
    .filter(({ temporary }) => temporary)
    .flatMap(({ sent }) => sent);
  assert.deepEqual(
    asked.map(({ text }) => text.includes('two steps')),
    [true, true],
  );
});

it('a goal pauses after three turns without progress', async (world) => {
  world.chatgpt.model = () => 'I cannot.';
  const chat = await world.chat('go', { flags: ['--goal', 'the impossible', '--until', 'false'] });
  await (await world.browser.tabShowing(chat)).control.shows('pause_no_progress');
  assert.equal(chat.sent.length, 3);
});

it(
  'a loop follows each turn that did work, up to the cap',
  { config: { 'relay.max_auto_messages': 5 } },
  async (world) => {
    world.chatgpt.model = oneStepAtATime;
    const { control } = await world.browser.tabShowing(
      await world.chat('go', { flags: ['--loop', 'Once more.'] }),
    );
    await control.shows('pause_message_cap');
    const { sends } = world.chatgpt;
    assert.equal(sends.length, 6);
    assert.deepEqual(
      sends.slice(1).map(({ text }) => text.includes('Once more.')),
      [false, true, false, true, false],
    );
    assert.equal(ledger(world).length, 3);
  },
);

it("a loop gives way to the user's message", async (world) => {
  const typed = gate();
  world.chatgpt.model = steps(
    (turn) => mark(turn, 'work'),
    (turn) => turn.hold(typed.opened),
    'As you wish.',
  );
  const chat = await world.chat('go', { flags: ['--loop', 'Once more.'] });
  const tab = await world.browser.tabShowing(chat);
  await world.message(chat, 1);
  await tab.type('do this instead');
  typed.open();
  await tab.send('do this instead');
  await world.replied(chat, 'As you wish.');
  await grace();
  assert.equal(chat.sent[2].text, 'do this instead');
  assert.ok(chat.sent.length <= 4);
});

it('messages queued for a busy chat go in order, as one message', async (world) => {
  const queued = gate();
  world.chatgpt.model = steps((turn) => turn.hold(queued.opened));
  const chat = await world.chat('go');
  const { control } = await world.browser.tabShowing(chat);
  await control.click('more');
  const inside = new ExtensionPage(control.frame);
  await inside.unfold('[data-fold=queue]');
  for (const [index, text] of ['withdrawn', 'first *note*', 'second note'].entries()) {
    await inside.fill('[data-fold=queue] > form textarea', text);
    await inside.press('queue');
    // The form has been emptied by the time that its message is listed.
    await inside.has('.queued li', index + 1);
  }
  await control.click('withdraw');
  await world.until('the message to go', async () => (await world.view(chat)).queued.length === 2);
  queued.open();
  assert.match((await world.message(chat, 1)).text, /^first \*note\*\s+second note\s+\[tabhand/);
});
