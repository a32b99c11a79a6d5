// What the user types survives the chat's rounds, a change of view and a restart.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { ExtensionPage, openPanel } from '../support/panel.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: { 'a.txt': 'one\n' } });

const QUEUE_BOX = '[data-form=queue] textarea';
const reads = (turn) => turn.call('read', { paths: ['a.txt'] });
const valueOf = (surface, selector) => surface.page.$eval(selector, (field) => field.value);
const holds = (world, surface, selector, text) =>
  world.until(`${selector} to hold "${text}"`, async () => {
    assert.equal(await valueOf(surface, selector), text);
    return true;
  });

/** Starts a chat that makes a call in each round once `go` is called, and puts the caret in its queue. */
async function typingBesideRounds(world) {
  const [started, rounds] = [gate(), { last: false }];
  world.chatgpt.model = async (turn) => {
    await turn.hold(started.opened);
    return rounds.last ? 'Done.' : reads(turn);
  };
  const { tab, chat } = await world.chatByHand('Work on');
  await tab.control.click('more');
  const control = new ExtensionPage(tab.control.frame);
  await control.unfold('[data-fold=queue]');
  await control.click(QUEUE_BOX);
  return { tab, chat, control, rounds, go: started.open };
}

for (const shell of ['app', 'classic']) {
  it(
    `keys and an input method in the control survive rounds, in the ${shell} shell`,
    { chatgpt: { shell } },
    async (world) => {
      const { tab, chat, control, rounds, go } = await typingBesideRounds(world);
      go();
      let typed = '';
      for (const words = 'after that please also update the docs '; chat.sent.length < 3;) {
        const key = words[typed.length % words.length];
        await control.keyboard.type(key, { delay: 10 });
        typed += key;
      }
      const session = await tab.page.createCDPSession();
      for (const text of ['ㄓ', 'ㄓㄨㄥ']) {
        const end = text.length;
        await session.send('Input.imeSetComposition', {
          text,
          selectionStart: end,
          selectionEnd: end,
        });
        await world.message(chat, chat.sent.length);
      }
      await session.send('Input.insertText', { text: '中' });
      await holds(world, control, QUEUE_BOX, `${typed}中`);

      rounds.last = true;
      await control.press('queue');
      await world.told(chat, `${typed}中`);
      assert.match(chat.sent[2].text, /one/);
      assert.equal(await tab.draft(), '');
    },
  );
}

it(
  'the caret comes back from a page that takes the focus, and leaves when the user does',
  { chatgpt: { refocuses: true } },
  async (world) => {
    const { tab, chat, control, rounds, go } = await typingBesideRounds(world);
    await control.keyboard.type('after that plea');
    go();
    await world.message(chat, 1);
    rounds.last = true;
    await world.replied(chat);
    await control.keyboard.type('se');
    await holds(world, control, QUEUE_BOX, 'after that please');

    await tab.idle();
    await tab.click('.ProseMirror');
    await control.keyboard.type('mine');
    assert.equal(await tab.draft(), 'mine');

    await tab.reload();
    await tab.control.click('more');
    await holds(world, new ExtensionPage(tab.control.frame), QUEUE_BOX, 'after that please');
  },
);

it('Edit holds a message and those after it, and queueing ends no pause', async (world) => {
  const panel = await openPanel(world.browser);
  const busy = gate();
  world.chatgpt.model = steps((turn) => turn.hold(busy.opened).then(() => reads(turn)));
  const chat = await world.chat('Think');
  await panel.unfold('[data-fold=queue]');
  async function queue(text, count) {
    await panel.fill(QUEUE_BOX, text);
    await panel.press('queue');
    await panel.has('.queued li', count);
  }
  await queue('delete the tests', 1);
  await queue('then commit', 2);
  await panel.press('edit-queued');
  await panel.has('.queued textarea:focus');
  busy.open();
  await panel.keyboard.type(' that are skipped');
  await world.replied(chat);
  await panel.shows('A queued message is open for editing');
  assert.equal(chat.sent.length, 2);
  assert.doesNotMatch(chat.sent[1].text, /delete the tests|then commit/);

  await world.killDaemon();
  await world.paired();
  await holds(world, panel, '.queued textarea', 'delete the tests that are skipped');
  await panel.press('save-queued');
  assert.match((await world.message(chat, 2)).text, /tests that are skipped\s+then commit/);

  await panel.press('pause');
  await panel.shows('Sent after you press Continue');
  await queue('for later', 1);
  await panel.press('edit-queued');
  await panel.has('.queued textarea:focus');
  await panel.keyboard.type(' or never');
  await panel.press('cancel');
  await panel.shows(/^for later$/, '.queued .prose');
  assert.deepEqual((await world.view(chat)).activity, { type: 'paused', reason: 'user' });
  await panel.press('continue');
  assert.doesNotMatch((await world.told(chat, 'for later')).text, /never/);
});

it('each chat keeps its text and its place, and History its search and open chat', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps((turn) => turn.call('find', 'absent').repeat(15));
  const tabs = [];
  for (const task of ['First task', 'Second task']) {
    const chat = await world.chat(task);
    await world.replied(chat);
    tabs.push(await world.browser.tabShowing(chat));
  }
  async function front(index, shown) {
    await tabs[index].page.bringToFront();
    await panel.shows(shown, '.timeline');
  }
  const scrolled = (top) =>
    world.until(`the view to be scrolled by ${top}`, () =>
      panel.page.$eval('main', (main, top) => main.scrollTop === top, top),
    );
  await front(0, 'First task');
  await panel.unfold('[data-fold=queue]');
  await panel.click(QUEUE_BOX);
  await panel.keyboard.type('half a thou');
  await panel.unfold('[data-fold=goal]');
  await panel.page.select('[name=kind]', 'loop');
  await panel.page.$eval('main', async (main) => {
    main.scrollTop = 230;
    await new Promise((seen) => main.addEventListener('scroll', seen));
  });

  await front(1, 'Second task');
  await scrolled(0);
  assert.equal(await valueOf(panel, QUEUE_BOX), '');
  await panel.view('history');
  await panel.click('[name=query]');
  await panel.keyboard.type('second task');
  await panel.has('.excerpt', 1);
  await panel.press('read');
  await panel.shows('Second task', '[data-card=recorded] ~ * .timeline');
  await panel.view('chat');

  await front(0, 'First task');
  await holds(world, panel, `[open] > ${QUEUE_BOX}`, 'half a thou');
  await holds(world, panel, '[name=kind]', 'loop');
  await panel.has('[name=until]', 0);
  await scrolled(230);
  await panel.view('history');
  await panel.shows('Second task', '[data-card=recorded] ~ * .timeline');
  await panel.press('back');
  await holds(world, panel, '[name=query]', 'second task');
  await panel.has('.excerpt', 1);
});

it('a message that was copied by hand is still there after a restart', async (world) => {
  const panel = await openPanel(world.browser);
  const chat = await world.chat('Think');
  await world.replied(chat);
  await panel.press('pause');
  await panel.unfold('[data-fold=queue]');
  await panel.fill(QUEUE_BOX, 'carried by hand');
  await panel.press('queue');
  await panel.has('.queued li');
  await panel.unfold('[data-fold=by-hand]');
  await panel.press('copy-message');
  const copied = await panel.shows('carried by hand', '[data-fold=by-hand] .output');

  await world.killDaemon();
  await world.paired();
  await panel.page.reload();
  await panel.unfold('[data-fold=by-hand]');
  await panel.shows('The message that you copied last');
  assert.deepEqual(await panel.texts('[data-fold=by-hand] .output'), [copied]);
  await panel.press('copy-message');
  await panel.shows('Paste this into ChatGPT');
  await panel.fill('[name=reply]', 'Noted.');
  await panel.press('paste-reply');
  await panel.has('[data-fold=by-hand] .output', 0);
});
