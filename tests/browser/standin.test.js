// The stand-in itself, with no extension: it must be as awkward as the other tests take it to be.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { ChatGPT } from '../standin/chatgpt.js';
import { Browser } from '../support/browser.js';
import { Scratch } from '../support/scratch.js';
import { gate, waitFor } from '../support/wait.js';

const AWKWARD_TEXT = 'a_b *c*\n\n  indented\tand  spaced \n`d` 漢😀';
const scratch = new Scratch();
let chatgpt, browser;

before(async () => {
  chatgpt = await ChatGPT.start();
  const profile = scratch.folder('profile').dir;
  browser = await Browser.launch({ chatgpt, profile, env: scratch.env });
});

after(async () => {
  await browser?.close();
  chatgpt?.close();
  await scratch.close();
});

async function openAccount(options, address) {
  await browser.closeTabs();
  chatgpt.reset(options);
  const tab = await browser.open(address);
  await tab.idle();
  return tab;
}

const shows = (tab, text) =>
  waitFor(`the page to show "${text}"`, async () =>
    (await tab.page.evaluate(() => document.body.innerText)).includes(text),
  );

const literal = (text) =>
  `<span data-prompt-literal-paste="">${text.replaceAll('\n', '<br>')}</span>`;

function insert(tab, html, how) {
  return tab.page.evaluate(
    (html, how) => {
      const editor = window.standin.page.composer.view.dom;
      editor.focus();
      if (how !== 'paste') return document.execCommand('insertHTML', false, html);
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/html', html);
      editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
    },
    html,
    how,
  );
}

async function submit(tab) {
  const index = chatgpt.sends.length;
  await tab.click('[data-standin=send]:not([disabled], [aria-disabled])');
  return waitFor('the send', () => chatgpt.sends[index]);
}

for (const shell of ['app', 'classic']) {
  test(`${shell}: a chat runs over HTTP and the socket, and survives a reload`, async () => {
    const tab = await openAccount({ shell });
    const release = gate();
    chatgpt.model = async (turn) => {
      await turn.say(`Reply ${turn.index} 漢😀`);
      if (turn.index === 1) await turn.hold(release.opened);
      return ' ends';
    };
    await tab.send('one');
    await shows(tab, 'Reply 0 漢😀 ends');
    const [chat] = chatgpt.chats;
    await browser.tabShowing(chat);
    await tab.send('two');
    await shows(tab, 'Reply 1');
    assert.ok(chat.stream.topic, 'the second turn is handed off');
    await tab.type('a draft');
    await tab.reload();
    await waitFor('the page to resume', async () => (await tab.state()).answering);
    release.open();
    await shows(tab, 'Reply 1 漢😀 ends');
    assert.equal(await tab.draft(), 'a draft');
    await tab.idle();
    await chatgpt.sendFromPhone(chat, 'three');
    await shows(tab, 'Reply 2 漢😀 ends');
    assert.deepEqual(browser.console, []);
  });

  test(`${shell}: literal text is sent verbatim, inserted or pasted`, async () => {
    for (const how of ['insert', 'paste']) {
      const tab = await openAccount({ shell, dropsFirstPaste: false });
      await insert(tab, literal(AWKWARD_TEXT), how);
      assert.equal((await submit(tab)).text, AWKWARD_TEXT, how);
    }
  });
}

test('anything formatted makes the app shell escape the whole draft', async () => {
  const drafts = {
    'a_b<br> c': 'a_b\n c',
    [literal('a_b\n c https://e.com/x')]: 'a\\_b\\\n&#x20;c [https://e.com/x](https://e.com/x)',
    'a_b `c_d`': 'a\\_b `c_d`',
    '- a_b': '- a\\_b',
    'a_b <span app-mention-path="app://x" app-mention-display-name="X">X</span>':
      'a\\_b [X](app://x)',
  };
  const tab = await openAccount({ provisionalUrlMs: 0, handOff: false });
  for (const [html, sent] of Object.entries(drafts)) {
    await insert(tab, html);
    assert.equal((await submit(tab)).text, sent);
    await tab.idle();
  }
});

test('the app shell drops a first paste and attaches a long one', async () => {
  const tab = await openAccount();
  await insert(tab, 'typed');
  await insert(tab, 'dropped', 'paste');
  await insert(tab, 'x'.repeat(10_001), 'paste');
  const { text, attachments } = await submit(tab);
  assert.equal(text, 'typed');
  assert.deepEqual(
    attachments.map(({ bytes }) => bytes.length),
    [10_001],
  );
});

test("Work has its own form and models, and Pro's picker says medium", async () => {
  const tab = await openAccount({ startsInWorkMode: true }, '/?model=gpt-6-pro');
  const shown = (css) =>
    tab.page.$$eval(css, (all) => all.filter((one) => one.checkVisibility()).length);
  assert.equal(await shown('form[data-thread-find-composer]:not([data-chatgpt-composer])'), 1);
  assert.equal(await shown('[data-selected-reasoning-effort=medium]'), 1);
  await tab.send('hello');
  assert.equal((await waitFor('the send', () => chatgpt.sends[0])).model, 'gpt-6-pro-wm');
});

test('stop, regenerate, edit and branch shape the tree', async () => {
  const tab = await openAccount();
  chatgpt.model = async (turn) => {
    await turn.say(turn.regenerated ? 'again' : `about ${turn.text}`);
    if (turn.text === 'first' && !turn.regenerated) await turn.hold();
  };
  await tab.send('first');
  await shows(tab, 'about first');
  await tab.press('stop');
  await tab.press('regenerate');
  await shows(tab, 'again');
  await tab.edit('second');
  await shows(tab, 'about second');
  await tab.press('branch');
  const branch = await waitFor('the branch', () => chatgpt.chats[1]);
  const [chat] = chatgpt.chats;
  assert.deepEqual(chat.replies, ['again', 'about second']);
  assert.deepEqual(branch.thread(), chat.thread());
  await browser.tabShowing(branch);
  await tab.switchTo(chat);
});

test('refusals and a broken stream show as they do on the real site', async () => {
  const tab = await openAccount({ language: 'en', handOff: false }, '/?model=gpt-6-thinking');
  chatgpt.model = async (turn) => {
    await turn.say('half');
    await shows(tab, 'half');
    turn.cutConnection();
    await shows(tab, 'Connection interrupted');
    return ' and the rest';
  };
  await tab.send('hello');
  await shows(tab, 'half and the rest');
  assert.equal(chatgpt.sends[0].model, 'gpt-6-thinking');
  const notices = { 'too-long': 'too long', lost: 'went wrong', 'rate-limit': 'Too many requests' };
  for (const [fault, notice] of Object.entries(notices)) {
    await tab.sendInVain(fault, chatgpt, fault);
    await shows(tab, notice);
  }
  await tab.press('close');
  chatgpt.chats[0].full = true;
  await tab.send('more');
  await shows(tab, 'maximum length');
  assert.equal(chatgpt.chats[0].sent.length, 1);
});
