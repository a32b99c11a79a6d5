// A result reaches its own chat, once, without harming what the user is doing there.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { jobIdIn } from '../standin/protocol.js';
import { png } from '../support/files.js';
import {
  grace,
  inMidCall,
  ledger,
  mark,
  outcomes,
  release,
  settledLedger,
  untilReleased,
} from '../support/ledger.js';
import { BULK_WAIT, gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

async function assertDeliveredOnce(world, chat) {
  await world.replied(chat);
  await world.activity(chat, 'idle');
  assert.deepEqual(
    chat.results.map(({ outcome }) => outcome),
    ['ok'],
  );
}

for (const shell of ['app', 'classic']) {
  const chatgpt = { shell };

  it(`${shell}: a result waits while the user is in another chat`, { chatgpt }, async (world) => {
    const other = await world.chat('another armed chat');
    await world.replied(other);
    await world.browser.closeTabs();
    const { chat, tab } = await inMidCall(world);
    await tab.switchTo(other);
    release(world, 'work');
    await world.activity(chat, 'no_tab');
    await tab.switchTo();
    await tab.idle();
    assert.equal(await tab.draft(), '');
    await tab.switchTo(chat);
    await assertDeliveredOnce(world, chat);
    assert.equal(world.chatgpt.sends.length, 3);
  });

  const slowSend = { shell, sendEnablesAfterMs: 1500 };
  it(
    `${shell}: the user switches chats between typing and Send`,
    { chatgpt: slowSend },
    async (world) => {
      const { chat, tab } = await inMidCall(world);
      await tab.page.evaluate(() => {
        const switchAway = () => setTimeout(() => document.querySelector('nav a').click(), 100);
        document.addEventListener('input', switchAway, { once: true });
      });
      release(world, 'work');
      await world.until('the switch', async () => !(await tab.state()).chatId);
      world.chatgpt.model = () => 'Done.';
      await tab.send('a new question');
      assert.equal((await world.chatWith('a new question')).sent[0].text, 'a new question');
      await tab.switchTo(chat);
      await assertDeliveredOnce(world, chat);
    },
  );

  it(`${shell}: a draft is never overwritten, even across a reload`, { chatgpt }, async (world) => {
    const { chat, tab } = await inMidCall(world);
    await tab.type('half a thought');
    release(world, 'work');
    await tab.control.shows('obstacle_draft');
    await tab.reload();
    await tab.control.shows('obstacle_draft');
    assert.equal(await tab.draft(), 'half a thought');
    assert.equal(chat.sent.length, 1);
    await tab.clearDraft();
    await assertDeliveredOnce(world, chat);
  });
}

it("a result waits for the answer to the user's own message", async (world) => {
  const { chat, tab } = await inMidCall(world);
  const answer = gate();
  world.chatgpt.model = steps('', (turn) => turn.hold(answer.opened).then(() => 'Meanwhile.'));
  await tab.send('a question meanwhile');
  await world.message(chat, 1);
  release(world, 'work');
  await grace();
  answer.open();
  await assertDeliveredOnce(world, chat);
  assert.deepEqual(world.chatgpt.stops, []);
  assert.equal(chat.replies[1], 'Meanwhile.');
});

it('a result waits for an input method', async (world) => {
  const { chat, tab } = await inMidCall(world);
  await tab.type('x');
  await tab.clearDraft();
  const session = await tab.page.createCDPSession();
  await session.send('Input.imeSetComposition', {
    text: 'ㄓㄨ',
    selectionStart: 2,
    selectionEnd: 2,
  });
  release(world, 'work');
  await world.activity(chat, 'blocked');
  await session.send('Input.insertText', { text: '中' });
  assert.equal(await tab.draft(), '中');
  await tab.clearDraft();
  await assertDeliveredOnce(world, chat);
});

it(
  'a result typed just before a reload is sent once',
  { chatgpt: { sendEnablesAfterMs: 1500 } },
  async (world) => {
    const { chat, tab } = await inMidCall(world);
    release(world, 'work');
    await world.until('the result to be typed', async () => (await tab.draft()) || chat.sent[1]);
    await tab.reload();
    await assertDeliveredOnce(world, chat);
    assert.equal(await tab.draft(), '');
  },
);

it('a message that is too long is cut smaller, and says so', async (world) => {
  world.project.write('long.txt', 'a line of some ordinary words\n'.repeat(1000));
  world.chatgpt.model = steps((turn) => {
    world.chatgpt.options.maxMessageChars = 12_000;
    return mark(turn, 'once') + turn.call('read', { paths: ['long.txt'] });
  });
  const chat = await world.chat('go');
  const { results } = await world.message(chat, 1);
  assert.equal(world.chatgpt.sends[1].fault, 'too-long');
  assert.deepEqual(
    results.map(({ outcome }) => outcome),
    ['ok', 'ok'],
  );
  assert.match(results[1].text, /a line of some ordinary words/);
  assert.match(results[1].text, /cut|truncated|omitted/i);
  assert.deepEqual(await settledLedger(world, await world.browser.tabShowing(chat)), ['once']);
});

it('a result that is refused three times becomes a short error', async (world) => {
  world.chatgpt.model = steps((turn) => turn.call('exec_command', 'echo indi$((0))gestible'));
  world.chatgpt.onSend = ({ text }) => (text.includes('indi0gestible') ? 'bad-request' : undefined);
  const chat = await world.chat('go');
  await world.replied(chat);
  assert.equal(world.chatgpt.sends.filter(({ fault }) => fault).length, 3);
  assert.equal(chat.sent.length, 2);
});

it(
  'a rate limit halts every chat of the browser until the user continues',
  { spoils: true },
  async (world) => {
    const first = await inMidCall(world, 'first');
    const second = await inMidCall(world, 'second');
    world.chatgpt.options.rateLimited = true;
    await world.badgeWarnsAfter(() => release(world, 'first'));
    await first.tab.control.shows('pause_rate_limit');
    await second.tab.control.shows('pause_rate_limit');
    world.chatgpt.options.rateLimited = false;
    release(world, 'second');
    await grace();
    assert.deepEqual(
      world.chatgpt.sends.map(({ fault }) => fault),
      [undefined, undefined, 'rate-limit'],
    );
    await first.tab.press('close');
    await first.tab.control.click('continue');
    await assertDeliveredOnce(world, first.chat);
    if ((await world.view(second.chat)).activity.type === 'paused')
      await second.tab.control.click('continue');
    await assertDeliveredOnce(world, second.chat);
  },
);

const UNCERTAIN = {
  'lost, and the user resends it': ['lost', (tab) => tab.control.click('resend')],
  'lost, and a reload shows that': ['lost', (tab) => tab.reload()],
  'stored, and a reload shows that': ['unacknowledged', (tab) => tab.reload()],
  'stored, and the user skips it': ['unacknowledged', (tab) => tab.control.click('skip')],
};

for (const [name, [fault, settle]] of Object.entries(UNCERTAIN)) {
  it(`a send with no answer was ${name}`, { chatgpt: { handOff: false } }, async (world) => {
    const { chat, tab } = await inMidCall(world);
    world.chatgpt.failNextSend(fault);
    release(world, 'work');
    await tab.control.offers('resend');
    assert.equal(world.chatgpt.sends.length, 2);
    await settle(tab);
    await assertDeliveredOnce(world, chat);
  });
}

it('a job that ends while its chat is idle wakes the chat', async (world) => {
  world.chatgpt.model = steps(
    (turn) =>
      turn.call(
        'exec_command',
        { yield_time_ms: 250 },
        `${untilReleased('job')}; echo built $((6 * 7))`,
      ),
    'It still runs.',
  );
  const chat = await world.chat('build it');
  await world.replied(chat, 'It still runs.');
  await world.activity(chat, 'idle');
  release(world, 'job');
  const { text } = await world.message(chat, 2);
  assert.match(text, /built 42/);
  assert.ok(text.includes(String(jobIdIn(chat.results[0]))));
});

it('a job whose end a result has reported wakes nothing', async (world) => {
  world.chatgpt.model = steps(
    (turn) =>
      turn.call(
        'exec_command',
        { tty: true, wait_for: 'name?' },
        'read -p "name? " n; echo "hello $n"',
      ),
    (turn) =>
      turn.call(
        'write_stdin',
        { session_id: jobIdIn(turn.results[0]), yield_time_ms: 30_000 },
        'Ada',
      ),
  );
  const chat = await world.chat('greet me');
  await world.replied(chat);
  assert.match(chat.results[1].text, /hello Ada/);
  await settledLedger(world, await world.browser.tabShowing(chat));
  assert.equal(chat.sent.length, 5);
});

const BROKEN_PAGES = {
  'a redesigned page with two editors': [{ redesigned: true, secondEditor: true }, 'blocked'],
  'an editor that cuts its input': [{ editorLimit: 100 }, 'blocked'],
  'a page that has logged out': [{ loggedOut: true }, undefined],
};

for (const [name, [options, activity]] of Object.entries(BROKEN_PAGES)) {
  it(`${name} is sent nothing, and the result is kept`, async (world) => {
    const { chat, tab } = await inMidCall(world);
    world.chatgpt.onPageLoad = () => options;
    await world.badgeWarnsAfter(async () => {
      await tab.reload();
      release(world, 'work');
    });
    if (activity) await world.activity(chat, activity);
    await world.until('"cannot send"', async () => !(await world.view(chat)).can_send);
    assert.equal(world.chatgpt.sends.length, 1);
    world.chatgpt.onPageLoad = () => {};
    await tab.reload();
    await assertDeliveredOnce(world, chat);
  });
}

it('a stream in an unknown format is shown as unreadable, and a reload recovers', async (world) => {
  world.chatgpt.model = steps('Ready.', (turn) => mark(turn, 'once'));
  const chat = await world.chat('go');
  await world.replied(chat, 'Ready.');
  const tab = await world.browser.tabShowing(chat);
  world.chatgpt.options.encoding = 'v2';
  await tab.send('work');
  await tab.control.shows('cannot_read');
  assert.deepEqual(ledger(world), []);
  world.chatgpt.options.encoding = 'v1';
  await tab.idle();
  await tab.reload();
  assert.deepEqual(outcomes(await world.message(chat, 2)), ['ok']);
});

it('a deleted chat is paused with the reason', async (world) => {
  const { chat, tab } = await inMidCall(world);
  chat.deleted = true;
  release(world, 'work');
  await tab.control.shows('pause_deleted');
  assert.equal(world.chatgpt.sends.length, 2);
});

it('a second browser profile shares the daemon', { spoils: true }, async (world) => {
  const second = await world.addBrowser('second');
  try {
    await world.paired(2);
    world.chatgpt.model = steps((turn) => mark(turn, 'second'));
    const tab = await second.open();
    await tab.control.arm({ mode: 'auto' });
    await tab.send('from the second profile');
    await assertDeliveredOnce(world, await world.chatWith('from the second profile'));
  } finally {
    await second.kill();
  }
});

it(
  'ten of the largest images reach the chat as far as one message holds them',
  { files: { 'large.png': png(1, 1, 6_242_304) } },
  async (world) => {
    world.chatgpt.model = steps((turn) =>
      turn.call('view_image', { path: 'large.png' }).repeat(10),
    );
    const chat = await world.chat('Look at the pictures');
    const { attachments, text } = await world.until('the pictures', () => chat.sent[1], BULK_WAIT);
    await world.replied(chat);
    assert.deepEqual([attachments.length, text.match(/An image is left out/g).length], [4, 6]);
  },
);
