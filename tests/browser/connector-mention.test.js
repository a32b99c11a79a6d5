// Some accounts get a connector's tools only for a message that has the app's chip.
import assert from 'node:assert/strict';
import { turnOn } from '../support/connector.js';
import { worldTests } from '../support/world.js';

const it = worldTests();
const OURS = { name: 'Tabhand <core>', path: 'app://asdk_app_1' };
const OTHER = { name: 'Mail', path: 'app://asdk_app_2' };
const appsIn = ({ text }) => text.match(/app:\/\/\w+/g) ?? [];

/** The user sends one message with both apps chosen, in a chat that is not armed. */
async function chooseOnce(world) {
  await turnOn(world);
  world.chatgpt.model = () => 'Done.';
  const tab = await world.browser.open();
  await tab.control.offers('arm');
  await tab.idle();
  for (const app of [OURS, OTHER])
    await tab.page.evaluate((app) => window.standin.page.composer.mention(app), app);
  await tab.send('Are you there?');
  assert.deepEqual(appsIn((await world.chatWith('Are you there?')).sent[0]), [
    OURS.path,
    OTHER.path,
  ]);
}

/** A connector chat's first message, which is Tabhand's, and its second, which is the user's. */
async function twoMessages(world) {
  const chat = await world.chat('Begin the work', { flags: ['--connector'] });
  await world.replied(chat);
  assert.equal((await world.view(chat)).warning, null);
  await (await world.browser.tabShowing(chat)).send('Go on');
  return [chat.sent[0], await world.message(chat, 1)];
}

for (const shell of ['app', 'classic']) {
  it(
    `once chosen, Tabhand's app goes with each message of a connector chat (${shell})`,
    { chatgpt: { shell } },
    async (world) => {
      await chooseOnce(world);
      assert.deepEqual((await twoMessages(world)).map(appsIn), [[OURS.path], [OURS.path]]);
      assert.deepEqual(appsIn((await world.chat('Use the relay')).sent[0]), []);
    },
  );
}

it(
  'where the editor does not take the chip, messages still go',
  { chatgpt: { readsMentions: false } },
  async (world) => {
    await chooseOnce(world);
    const [first, second] = await twoMessages(world);
    assert.match(first.text, /^Begin the work/);
    assert.equal(second.text.trim(), 'Go on');
  },
);
