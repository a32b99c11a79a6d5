// Each call runs once, and its result arrives once, whatever is reloaded or killed meanwhile.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import {
  inMidCall,
  ledger,
  mark,
  markAndWait,
  marked,
  outcomes,
  release,
  settledLedger,
} from '../support/ledger.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

/** Starts a chat whose reply number `index` is held in the middle of a call. */
async function heldInMidCall(world, index) {
  const [held, rest] = [gate(), gate()];
  const split = async (turn) => {
    const call = mark(turn, 'once');
    await turn.say(call.slice(0, 40));
    held.open();
    await turn.hold(rest.opened);
    return call.slice(40);
  };
  const read = (turn) => turn.call('read', { paths: ['.'] });
  world.chatgpt.model = steps(...Array(index).fill(read), split);
  const chat = await world.chat('go');
  await held.opened;
  return { chat, tab: await world.browser.tabShowing(chat), finish: rest.open };
}

async function assertRanOnce(world, tab, chat) {
  await world.replied(chat);
  assert.deepEqual(await settledLedger(world, tab), ['once']);
  const results = chat.results.filter(({ text }) => /^once$/m.test(text));
  assert.deepEqual(
    results.map(({ outcome }) => outcome),
    ['ok'],
  );
}

const MID_STREAM = {
  'the page resumes the stream': [0, {}],
  'the turn had moved to the socket': [1, {}],
  'the page must wait for the history': [0, { resumes: false, shell: 'classic' }],
};

for (const [name, [index, chatgpt]] of Object.entries(MID_STREAM)) {
  it(`a reload in mid-stream, where ${name}`, { chatgpt }, async (world) => {
    const { chat, tab, finish } = await heldInMidCall(world, index);
    await tab.reload();
    await world.until('the page to rejoin the reply', async () => (await tab.state()).answering);
    finish();
    await assertRanOnce(world, tab, chat);
  });
}

for (const historyShape of ['mapping', 'paged']) {
  const chatgpt = { historyShape };
  it(`a reply that ends while no tab is open (${historyShape})`, { chatgpt }, async (world) => {
    const { chat, tab, finish } = await heldInMidCall(world, 0);
    await tab.close();
    finish();
    await world.until('the reply to end', () => !chat.answering);
    await assertRanOnce(world, await world.browser.open(`/c/${chat.id}`), chat);
  });
}

it('a stream that breaks and is resumed', { chatgpt: { handOff: false } }, async (world) => {
  const { chat, tab, finish } = await heldInMidCall(world, 0);
  chat.stream.cutConnections();
  finish();
  await assertRanOnce(world, tab, chat);
});

it('a socket that drops and catches up', { chatgpt: { handOff: true } }, async (world) => {
  const { chat, tab, finish } = await heldInMidCall(world, 0);
  world.chatgpt.sockets.drop();
  finish();
  await assertRanOnce(world, tab, chat);
});

it('a reload while the call runs, and another after its result', async (world) => {
  const { chat, tab } = await inMidCall(world, 'once');
  await tab.reload();
  await tab.idle();
  release(world, 'once');
  await world.replied(chat);
  await tab.reload();
  await assertRanOnce(world, tab, chat);
});

it('two tabs on one chat', { chatgpt: { handOff: true } }, async (world) => {
  const { chat, tab, finish } = await heldInMidCall(world, 0);
  const second = await world.browser.open(`/c/${chat.id}`);
  await world.until(
    'the second tab to join the reply',
    async () => (await second.state()).answering,
  );
  finish();
  await world.replied(chat);
  assert.equal(await tab.posts(), 2, 'the result leaves the tab that last sent');
  await assertRanOnce(world, second, chat);
  assert.equal(await second.posts(), 2, 'the lease follows the user');
});

it('a regenerated reply waits for a click, and then runs once', async (world) => {
  world.chatgpt.model = steps((turn) => (turn.regenerated ? mark(turn, 'once') : 'Let me think.'));
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await tab.press('regenerate');
  await tab.control.shows('held_regenerated');
  await tab.reload();
  await tab.control.offers('run');
  assert.deepEqual(ledger(world), []);
  await tab.control.click('run');
  await assertRanOnce(world, tab, chat);
});

it('regenerating a reply whose calls ran does not run them again', async (world) => {
  const { chat, tab } = await inMidCall(world, 'once');
  await tab.press('regenerate');
  await world.until('the second reply', () => chat.replies.length === 2);
  release(world, 'once');
  await assertRanOnce(world, tab, chat);
});

it('an edited message is a new one, and its reply runs', async (world) => {
  world.chatgpt.model = steps('Ready.', (turn) =>
    turn.text === 'edited' ? mark(turn, 'once') : 'No.',
  );
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await tab.send('original');
  await world.replied(chat, 'No.');
  await tab.idle();
  await tab.edit('edited');
  await assertRanOnce(world, tab, chat);
});

const BREAKS = {
  'an extension reload': (world) => world.browser.reloadExtension(),
  'a stopped service worker': (world) => world.browser.stopWorker(),
  'a killed pipe': (world) => world.killPipe(),
};

for (const [name, cause] of Object.entries(BREAKS)) {
  it(`${name} while the call runs`, async (world) => {
    const { chat, tab } = await inMidCall(world, 'once');
    await cause(world);
    release(world, 'once');
    await assertRanOnce(world, tab, chat);
  });
}

const killDaemon = (world) => world.killDaemon();

for (const [name, cause] of Object.entries({ ...BREAKS, 'a killed daemon': killDaemon })) {
  it(`${name} in mid-stream`, async (world) => {
    const { chat, tab, finish } = await heldInMidCall(world, 1);
    await cause(world);
    finish();
    await assertRanOnce(world, tab, chat);
  });
}

for (const crash of [false, true]) {
  it(`a browser that ${crash ? 'crashes' : 'quits'} while the call runs`, async (world) => {
    const { chat } = await inMidCall(world, 'once');
    await world.badgeWarnsAfter(async () => {
      await world.browser.restart({ crash });
      release(world, 'once');
      await world.activity(chat, 'no_tab');
    });
    assert.deepEqual(await world.browser.tabs(), [], 'no tab is opened or navigated');
    await assertRanOnce(world, await world.browser.open(`/c/${chat.id}`), chat);
  });
}

it('a daemon killed in mid-call reports what ran, what may have, and what did not', async (world) => {
  world.chatgpt.model = steps(
    (turn) => mark(turn, 'before') + markAndWait(turn, 'during') + mark(turn, 'after'),
  );
  const chat = await world.chat('go');
  await marked(world, 'during');
  await world.killDaemon();
  const report = await world.message(chat, 1);
  assert.deepEqual(outcomes(report), ['ok', 'unknown', 'not-run']);
  assert.match(report.results[1].text, /OUTCOME_UNKNOWN/);
  release(world, 'during');
  const tab = await world.browser.tabShowing(chat);
  assert.deepEqual(await settledLedger(world, tab), ['before', 'during']);
});

it('a daemon killed while a result is on its way does not send it twice', async (world) => {
  const { chat, tab } = await inMidCall(world, 'once');
  world.chatgpt.onSend = async () => {
    world.chatgpt.onSend = () => {};
    await world.killDaemon();
  };
  release(world, 'once');
  await assertRanOnce(world, tab, chat);
});
