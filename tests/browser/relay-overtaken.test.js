// What the user does with ChatGPT's own buttons decides whether a reply still stands.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { addFile, ledger, mark, marked } from '../support/ledger.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

const overtakings = {
  'Try again': (tab) => tab.press('regenerate'),
  'an edit of the question': (tab) => tab.edit(' but differently'),
  'an answer in words': (tab) => tab.send('No, leave it.'),
};
for (const [how, overtake] of Object.entries(overtakings)) {
  it(`after ${how}, a reply loses its card and its patch is not written`, async (world) => {
    let replies = 0;
    world.chatgpt.model = (turn) =>
      replies++ === 0 ? addFile(turn, 'discarded.txt') + mark(turn, 'discarded') : 'As you wish.';
    const chat = await world.chat('go', { mode: 'ask' });
    const tab = await world.browser.tabShowing(chat);
    await tab.control.offers('deny');
    await tab.idle();
    await overtake(tab);
    await world.replied(chat, 'As you wish.');
    await world.activity(chat, 'idle');
    await world.until(
      'the card to go',
      async () => !(await tab.control.actions()).includes('deny'),
    );
    assert.deepEqual([world.project.has('discarded.txt'), ledger(world)], [false, []]);
  });
}

it("after ChatGPT's Stop, Continue carries the task on and says what did not run", async (world) => {
  world.chatgpt.model = steps(
    async (turn) => {
      await turn.say(mark(turn, 'stopped'));
      await turn.hold();
    },
    (turn) => mark(turn, 'continued'),
  );
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await tab.page.waitForFunction(() => document.body.textContent.includes('tee -a ledger'));
  await tab.press('stop');
  await tab.idle();
  await tab.control.click('continue');
  assert.match(
    (await world.message(chat, 1)).text,
    /stopped your last reply[^]*Go on with the task/,
  );
  await marked(world, 'continued');
  assert.deepEqual(ledger(world), ['continued']);
});
