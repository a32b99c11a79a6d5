// A Send that has changed or broken, as the user meets it: in the control, the panel and `doctor`.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { ledger, mark, outcomes } from '../support/ledger.js';
import { openPanel } from '../support/panel.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();
const change = (tab, options) =>
  tab.page.evaluate((options) => window.standin.change(options), options);
const showNotice = (tab, words) =>
  tab.page.evaluate((words) => window.standin.page.composer.showNotice(words), words);

/** Starts a chat whose first result meets a page that `fault` has broken. */
async function breaksWith(world, fault) {
  const broken = gate();
  world.chatgpt.model = steps(async (turn) => {
    await turn.hold(broken.opened);
    return mark(turn, 'once');
  });
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await fault(tab);
  broken.open();
  return { chat, tab };
}

async function copyOut(tab) {
  await tab.control.click('copy-message');
  await tab.control.shows('hand_copied');
}

/** Pastes the copy and sends it. The result must arrive once, and its call must have run once. */
async function carryByHand(world, tab, chat) {
  const stuck = await tab.draft();
  await tab.paste();
  await world.until('the copy to be pasted', async () => ![stuck, ''].includes(await tab.draft()));
  await tab.press('send');
  await world.replied(chat);
  await world.activity(chat, 'idle');
  assert.deepEqual(chat.sent.map(outcomes), [[], ['ok']]);
  assert.equal(chat.sent[1].text.match(/\[tabhand /g).length, 1);
  assert.deepEqual(ledger(world), ['once']);
}

it(
  'an Enter that sends nothing is named everywhere, and the message can be copied',
  { chatgpt: { redesigned: true } },
  async (world) => {
    const panel = await openPanel(world.browser);
    const { chat, tab } = await breaksWith(world, (tab) => change(tab, { enterSends: false }));
    await world.until('a fault', async () => !(await world.view(chat)).can_send);
    await tab.control.shows('on_fallbacks');
    await copyOut(tab);
    await tab.control.shows('obstacle_no_send');
    await panel.settingsPage('repair');
    await panel.press('check-page');
    await panel.shows('Send button', '[data-card=page-check] [data-verdict=bad]');
    const { stdout } = await world.run(['doctor']);
    assert.match(stdout, /^FAIL +Can send +no way to send works/m);
    assert.match(stdout, /runs on fallbacks[^]*Selectors[^]*editor, send/);
    await carryByHand(world, tab, chat);
  },
);

it('a Send that comes back after the copy is not pressed', async (world) => {
  const { chat, tab } = await breaksWith(world, (tab) => change(tab, { sendLimit: 0 }));
  await copyOut(tab);
  await tab.control.shows('obstacle_send_disabled');
  await change(tab, { sendLimit: null });
  await world.until('the text to be taken out', async () => (await tab.draft()) === '');
  await carryByHand(world, tab, chat);
});

it('a notice that keeps Send off pauses the chat, and is shown', async (world) => {
  const { chat, tab } = await breaksWith(world, (tab) => showNotice(tab, 'Dosáhli jste limitu.'));
  await tab.control.shows('pause_send_disabled');
  await tab.control.says(/Dosáhli jste limitu/);
  await showNotice(tab, null);
  await tab.control.click('continue');
  await world.replied(chat);
  assert.deepEqual(chat.sent.map(outcomes), [[], ['ok']]);
});

it(
  'a first message that is sent by mouse on a redesigned page has its primer',
  { chatgpt: { redesigned: true } },
  async (world) => {
    world.chatgpt.model = steps((turn) => mark(turn, 'once'));
    const { chat } = await world.chatByHand('go');
    await world.replied(chat);
    assert.deepEqual(chat.sent.map(outcomes), [[], ['ok']]);
    assert.equal((await world.view(chat)).warning, null);
  },
);
