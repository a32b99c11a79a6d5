// No turn ends in silence: the chat goes on by itself, or says why it does not.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { steps } from '../standin/chatgpt.js';
import { grace, ledger, mark, outcomes } from '../support/ledger.js';
import { worldTests } from '../support/world.js';

const it = worldTests();
const MESSAGES = JSON.parse(
  fs.readFileSync(new URL('../../extension/_locales/en/messages.json', import.meta.url)),
);
const first = (turn) => mark(turn, 'first');

/** Waits until the control, the badge and `status` all give the cause, and returns the tab. */
async function pausedFor(world, chat, reason, notice) {
  const tab = await world.browser.tabShowing(chat);
  const { message } = MESSAGES[`pause_${reason}`];
  await world.until(
    `a pause for ${reason}`,
    async () => (await world.view(chat)).activity.reason === reason,
  );
  await tab.control.shows(`pause_${reason}`);
  await world.until('the badge to give the cause', async () => {
    const { text, title } = await world.browser.badge();
    return text === '!' && title.includes(message);
  });
  const status = await world.tabhand('status');
  assert.match(status, STATUS_WORDS[reason]);
  if (notice) {
    await tab.control.says(notice);
    assert.match(status, notice);
  }
  return tab;
}

const STATUS_WORDS = {
  allowance: /allowance/i,
  turn_failed: /without an answer|failed/i,
  offers_work: /Work/,
  work_mode: /Work/,
  two_answers: /two answers/i,
};

/** Presses Continue, and gives the message that it sends. */
async function carriedOn(world, tab, chat) {
  world.chatgpt.model = (turn) => (ledger(world).includes('next') ? 'Done.' : mark(turn, 'next'));
  const count = chat.sent.length;
  await tab.control.click('continue');
  await world.replied(chat);
  await world.activity(chat, 'idle');
  await world.badgeClears();
  return chat.sent[count];
}

const ERRORS = {
  allowance: ['allowance', /You've hit your limit/],
  'allowance-without-code': ['allowance', /You've hit your limit/],
  'allowance-translated': ['turn_failed', /Dosáhli jste svého limitu/],
  failed: ['turn_failed', /Error in message stream/],
};

for (const [error, [reason, notice]] of Object.entries(ERRORS)) {
  it(`a turn that ends with the error "${error}" pauses, and none of it runs`, async (world) => {
    world.chatgpt.model = steps(first, async (turn) => {
      await turn.say(mark(turn, 'failed'));
      turn.fail(error);
    });
    const chat = await world.chat('go');
    const tab = await pausedFor(world, chat, reason, notice);
    assert.equal(world.chatgpt.sends.length, 2);
    await carriedOn(world, tab, chat);
    assert.deepEqual(ledger(world), ['first', 'next']);
  });
}

for (const error of ['allowance', 'allowance-without-code', 'allowance-translated']) {
  it(`results that meet "${error}" under HTTP 200 are not sent again until Continue`, async (world) => {
    world.chatgpt.model = steps((turn) => {
      world.chatgpt.failNextSend(error);
      return first(turn);
    });
    const chat = await world.chat('go');
    const tab = await pausedFor(world, chat, ...ERRORS[error]);
    await grace();
    assert.equal(world.chatgpt.sends.length, 2);
    assert.deepEqual(outcomes(await carriedOn(world, tab, chat)), ['ok']);
    assert.deepEqual(ledger(world), ['first', 'next']);
  });
}

it('a turn that only offers Work pauses', async (world) => {
  world.chatgpt.model = steps(first, (turn) => turn.offerWork());
  const chat = await world.chat('go');
  const tab = await pausedFor(world, chat, 'offers_work');
  assert.match((await carriedOn(world, tab, chat)).prose, /Work/);
});

it('a turn that the stream places in Work mode pauses', async (world) => {
  world.chatgpt.onSend = ({ body }) => void (body.standin.mode = 'work');
  await pausedFor(world, await world.chat('go'), 'work_mode');
});

it('a reply that is cut off runs no half call, and the model is told', async (world) => {
  world.chatgpt.model = steps((turn) => turn.cutOff(mark(turn, 'half-of-it').split('-of-it')[0]));
  const chat = await world.chat('go');
  assert.match((await world.message(chat, 1)).text, /cut off/i);
  await world.replied(chat);
  assert.deepEqual([ledger(world), outcomes(chat.sent[1]).includes('ok')], [[], false]);
});

const twice = (turn) => turn.answerTwice(mark(turn, 'left'), mark(turn, 'right'));

for (const [name, chatgpt, button, chosen] of [
  ["by the page's request", { handOff: false }, 'prefer-1', 'left'],
  ['by a history load', { handOff: true, choiceShowsIn: 'history' }, 'prefer-2', 'right'],
  ['after a reload', { historyShape: 'mapping', shell: 'classic' }, 'prefer-1', 'left'],
]) {
  it(`of two answers only the chosen one runs, known ${name}`, { chatgpt }, async (world) => {
    world.chatgpt.model = steps(twice);
    const chat = await world.chat('go');
    const tab = await pausedFor(world, chat, 'two_answers');
    if (name === 'after a reload') {
      await tab.reload();
      await pausedFor(world, chat, 'two_answers');
    }
    assert.deepEqual([ledger(world), chat.sent.length], [[], 1]);
    await tab.press(button);
    assert.deepEqual(outcomes(await world.message(chat, 1)), ['ok']);
    await world.replied(chat);
    await world.activity(chat, 'idle');
    assert.deepEqual(ledger(world), [chosen]);
  });
}

it('after Skip neither answer runs, and Continue says so', async (world) => {
  world.chatgpt.model = steps(twice);
  const chat = await world.chat('go');
  const tab = await pausedFor(world, chat, 'two_answers');
  await tab.press('skip');
  assert.match((await carriedOn(world, tab, chat)).prose, /neither|no call/i);
  assert.deepEqual(ledger(world), ['next']);
});

it('a switch to another model is told, and the chat goes on', async (world) => {
  world.chatgpt.model = steps(first, (turn) => turn.switchModel('gpt-6-mini'));
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await tab.control.says(/runs on gpt-6-mini, not gpt-6\./);
  assert.match(await world.tabhand('status'), /gpt-6-mini/);
  await world.activity(chat, 'idle');
});

it(
  "a new daemon hears of the page's models",
  { chatgpt: { windows: { 'gpt-6-mini': 35_000 } } },
  async (world) => {
    const chat = await world.chat('go');
    await world.activity(chat, 'idle');
    await world.killDaemon();
    await world.paired();
    const tab = await world.browser.tabShowing(chat);
    assert.equal((await world.view(chat)).context_window, 80_000);
    world.chatgpt.model = (turn) => {
      turn.switchModel('gpt-6-mini');
      return 'Heard.';
    };
    await tab.send('once more');
    await world.replied(chat, 'Heard.');
    await world.activity(chat, 'idle');
    assert.equal((await world.view(chat)).context_window, 26_415);
  },
);
