// Escaping, Work mode, the picker and a Send that has changed or broken, seen at the native port.
import assert from 'node:assert/strict';
import { adapterTests } from '../support/adapter.js';
import { tryClick } from '../support/click.js';
import { waitFor } from '../support/wait.js';

const it = adapterTests();
const CLICKED = { type: 'clicked' };
const blocked = (obstacle, notice = null) => ({ type: 'blocked', obstacle, notice });
const CODE = 'def __init__(self):\n    """See https://example.com/a_b and `c_d`."""\n*** \\n';
const ADDITION = `[tabhand abcdefabcdef]\n${CODE}`;
const NOTICE = 'Dosáhli jste limitu. Zkuste to znovu ve 14:00.';

const texts = ({ chatgpt }) => chatgpt.sends.map(({ text }) => text);
const check = ({ host }, tab) => host.order('page.check', { tab: tab.source.tab });
const missed = ({ selectors }) =>
  selectors.filter(({ expected, hits }) => expected && hits === 0).map(({ name }) => name);
const obstacles = ({ host }) => new Set(host.events('shown').map(({ obstacle }) => obstacle));
const showNotice = (tab, words) =>
  tab.page.evaluate((words) => window.standin.page.composer.showNotice(words), words);

/** Sends to the first chat, or to a new one, and waits for the reply. */
async function deliver(rig, tab, words, more) {
  const order = rig.message(tab, words, { chat: rig.chatgpt.chats[0], ...more });
  assert.deepEqual(await rig.send(order), CLICKED);
  await rig.replyTo(order.delivery);
  return order.text;
}

for (const controller of [true, false]) {
  const how = controller ? 'with the controller' : 'with no controller';

  it(
    `our text is verbatim and the user's own is the page's, ${how}`,
    { controller },
    async (rig) => {
      const tab = await rig.open();
      const ours = await deliver(rig, tab, CODE);
      await waitFor('the saved route', () => tab.page.url().includes(rig.chatgpt.chats[0].id));
      const more = await deliver(rig, tab, CODE);
      await tab.send('my_words https://example.com');
      await rig.replyTo('words');
      const users = 'my\\_words [https://example.com](https://example.com)';
      assert.deepEqual(texts(rig), [ours, more, users]);
      assert.deepEqual(
        rig.host.events('sent').map(({ text }) => text),
        texts(rig),
      );
      assert.equal((await tab.composer('written'))[0] === ours, controller);
    },
  );

  it(`a long message that is pasted by hand is verbatim, ${how}`, { controller }, async (rig) => {
    const tab = await rig.open();
    const message = `${ADDITION}\n- item\n\n${`${CODE}\n`.repeat(200)}end`;
    await tab.copy(message);
    await tab.paste();
    await tab.press('send');
    await rig.replyTo('abcdefabcdef');
    assert.deepEqual([texts(rig), rig.chatgpt.sends[0].attachments], [[message], []]);
  });
}

it("the user's own plain-text setting stays on", {}, async (rig) => {
  const tab = await rig.open();
  await tab.idle();
  for (const own of [false, true]) {
    await tab.page.evaluate(
      (on) => window.standin.page.composer.controller.setPlainTextMode(on),
      own,
    );
    assert.equal((await check(rig, tab)).obstacle, null);
    assert.equal(await tab.composer('controller.plainTextMode'), own);
  }
});

it('only our text changes in a request', { controller: false, handOff: false }, async (rig) => {
  rig.host.answers['page.addition'] = () => ADDITION;
  const tab = await rig.open();
  rig.arm(tab, { addition_due: true });
  await tab.send('my_words');
  await rig.replyTo('words');
  assert.match(texts(rig)[0].replace(ADDITION, 'OURS'), /^my\\_words\n+OURS$/);

  // A page may as well hand `fetch` a Request.
  const bodyWith = (text) => ({
    ...rig.chatgpt.sends[0].body,
    messages: [{ id: 'again', author: { role: 'user' }, content: { parts: [text] } }],
  });
  await tab.page.evaluate(
    async (body) => {
      const init = { method: 'POST', body, headers: { authorization: 'Bearer stand-in' } };
      await fetch(new Request('/backend-api/f/conversation', init));
    },
    JSON.stringify(bodyWith((await tab.composer('written'))[0])),
  );
  assert.deepEqual(rig.chatgpt.sends[1].body, bodyWith(texts(rig)[0]));
  assert.ok(rig.chatgpt.requests.every(({ byPage }) => byPage));
});

for (const options of [
  { shell: 'app', switchMountsAfterMs: 1000 },
  { shell: 'app', modeSwitch: 'work-first' },
  { shell: 'app', redesigned: ['data-chatgpt-composer'] },
  { shell: 'classic', switchMountsAfterMs: 1000 },
]) {
  const inWork = { ...options, startsInWorkMode: true };
  it(`leaves Work mode in a hidden tab with ${JSON.stringify(options)}`, inWork, async (rig) => {
    const tab = await rig.open();
    await rig.browser.hideTabs();
    await deliver(rig, tab, 'first');
    await deliver(rig, tab, 'second');
    assert.deepEqual(
      rig.chatgpt.sends.map(({ model }) => model),
      ['gpt-6', 'gpt-6'],
    );
  });
}

it(
  "stays in Chat when only Chat's mark is gone",
  { redesigned: ['data-chatgpt-composer'] },
  async (rig) => {
    await deliver(rig, await rig.open(), 'first');
    await deliver(rig, await rig.open(`/c/${rig.chatgpt.chats[0].id}`), 'second');
    assert.ok(rig.chatgpt.sends.every(({ model }) => model === 'gpt-6'));
  },
);

for (const options of [
  { shell: 'app', modeSwitch: 'absent' },
  { shell: 'classic', modeSwitch: 'dead' },
]) {
  const inWork = { ...options, startsInWorkMode: true };
  it(`never sends in Work mode with ${JSON.stringify(options)}`, inWork, async (rig) => {
    const tab = await rig.open();
    assert.deepEqual(await rig.send(rig.message(tab, 'ours')), blocked('work_mode'));
    await rig.host.shown(({ obstacle }) => obstacle === 'work_mode');
    await tab.send('mine');
    await rig.replyTo('mine');
    const [chat] = rig.chatgpt.chats;
    const again = await rig.open(`/c/${chat.id}`);
    assert.deepEqual(await rig.send(rig.message(again, 'ours', { chat })), blocked('work_mode'));
    assert.deepEqual(texts(rig), ['mine']);
  });
}

it("takes the user's first message out of Work mode", { startsInWorkMode: true }, async (rig) => {
  rig.host.answers['page.addition'] = () => ADDITION;
  const tab = await rig.open();
  await tab.type('my words');
  rig.arm(tab, { addition_due: true });
  await tab.send('my words');
  await rig.replyTo('my words');
  const [{ model, text }] = rig.chatgpt.sends;
  assert.deepEqual([model, text.replace(/\n+/, '\n')], ['gpt-6', `my words\n${ADDITION}`]);
});

it('picks each effort from Pro, in a hidden tab', { background: false }, async (rig) => {
  const tab = await rig.open('/?model=gpt-6-pro');
  await rig.browser.hideTabs();
  const efforts = ['medium', 'ultra', 'pro', 'extended', 'low', 'xhigh'];
  for (const effort of efforts) await deliver(rig, tab, 'think', { effort });
  assert.deepEqual(
    rig.host.events('sent').map(({ model, effort }) => `${model.slice(6)} ${effort}`),
    [
      'thinking standard',
      'thinking standard',
      'pro standard',
      'thinking extended',
      'thinking min',
      'thinking max',
    ],
  );
});

for (const shell of ['app', 'classic']) {
  const drifted = { shell, redesigned: true, sendEnablesAfterMs: 900, stopLingersMs: 1200 };
  it(
    `sends by Enter once the buttons have settled, in the ${shell} shell`,
    drifted,
    async (rig) => {
      const tab = await rig.open();
      const found = await check(rig, tab);
      assert.deepEqual([found.shell, found.fallbacks, found.obstacle], ['unknown', true, null]);
      assert.deepEqual(missed(found), ['editor', 'send', 'fileInput']);
      await rig.browser.hideTabs();
      const first = rig.message(tab, CODE);
      assert.deepEqual(await Promise.all([rig.send(first), rig.send(first)]), [CLICKED, CLICKED]);
      await rig.replyTo(first.delivery);
      const attachments = [{ name: 'a.png', mime: 'image/png', base64: 'AAAA' }];
      const second = await deliver(rig, tab, CODE, { attachments });
      assert.equal(rig.chatgpt.sends[1].attachments.length, 1);
      assert.deepEqual(texts(rig), [first.text, second]);
      assert.deepEqual(await tab.composer('pressedByScript'), []);
      await rig.host.shown(({ fallbacks, obstacle }) => fallbacks && obstacle === null);
      assert.ok(!obstacles(rig).has('no_send'));
    },
  );
}

const newIcon = { redesigned: ['stop-icon'], stopLingersMs: 2000, provisionalUrlMs: 0 };
it('does not take a Stop with a new icon for Send', newIcon, async (rig) => {
  const tab = await rig.open();
  await deliver(rig, tab, 'first');
  await deliver(rig, tab, 'second');
  assert.deepEqual(
    [await tab.composer('pressedByScript'), rig.chatgpt.stops],
    [['send', 'send'], []],
  );
});

it('says so when only Send is unknown', { redesigned: ['bg-composer-primary'] }, async (rig) => {
  const tab = await rig.open();
  await deliver(rig, tab, 'ours');
  await rig.host.shown(({ fallbacks, obstacle }) => fallbacks && obstacle === null);
  assert.deepEqual(
    missed(await check(rig, tab)).filter((name) => /editor|send/.test(name)),
    ['send'],
  );
});

it('holds a click on an unknown Send for the addition', { redesigned: true }, async (rig) => {
  rig.host.answers['page.addition'] = () => ADDITION;
  const tab = await rig.open();
  rig.arm(tab, { addition_due: true });
  await tab.type('my words');
  await waitFor('the click to be held', async () => {
    if (rig.host.paramsOf('page.addition').length > 0) return true;
    await tryClick(tab.page, '[data-standin=dictate]');
  });
  await waitFor('the press to be made', async () => (await tab.composer('pressedByScript')).length);
  await waitFor('the addition to go', async () => (await tab.draft()).trim() === 'my words');
  assert.deepEqual(texts(rig), []);
  await tab.send('my words');
  await rig.replyTo('my words');
  assert.equal(texts(rig)[0].replace(/\n+/, '\n'), `my words\n${ADDITION}`);
});

it(
  'shows the notice that keeps Send disabled, until it goes',
  { sendNotice: NOTICE },
  async (rig) => {
    const tab = await rig.open();
    await rig.browser.hideTabs();
    const attachments = [{ name: 'a.png', mime: 'image/png', base64: '' }];
    const order = rig.message(tab, 'ours', { attachments });
    assert.deepEqual(await rig.send(order), blocked('send_disabled', NOTICE));
    await rig.host.shown(
      ({ obstacle, notice }) => obstacle === 'send_disabled' && notice === NOTICE,
    );
    assert.equal(await tab.draft(), '');
    await showNotice(tab, null);
    await rig.host.shown(({ obstacle, notice }) => obstacle === null && notice === null);
    await deliver(rig, tab, 'ours');
  },
);

for (const wanted of [true, false]) {
  const late = { sendLimit: 0 };
  it(
    `names a disabled Send, and ${wanted ? 'sends late' : 'lets the user take over'}`,
    late,
    async (rig) => {
      rig.host.answers['page.wanted'] = () => wanted;
      const tab = await rig.open();
      const outcome = rig.send(rig.message(tab, 'ours'));
      await waitFor('our text', () => tab.draft());
      assert.equal((await check(rig, tab)).obstacle, 'send_disabled');
      await rig.host.shown(({ obstacle, notice }) => obstacle === 'send_disabled' && !notice);
      await tab.page.evaluate(() => window.standin.change({ sendLimit: null }));
      assert.deepEqual(await outcome, wanted ? CLICKED : blocked('no_send'));
      if (wanted) await rig.replyTo('ours');
      assert.deepEqual([texts(rig).length, await tab.draft()], [Number(wanted), '']);
    },
  );
}

it('a hidden tab that is only slow raises no alarm', { sendEnablesAfterMs: 5000 }, async (rig) => {
  const tab = await rig.open();
  await rig.browser.hideTabs();
  const { obstacle, unsure } = await check(rig, tab);
  assert.ok(obstacle === null || unsure);
  await deliver(rig, tab, 'ours');
  assert.ok(!obstacles(rig).has('send_disabled') && !obstacles(rig).has('no_send'));
  assert.ok(rig.host.events('shown').every(({ fallbacks }) => !fallbacks));
});

it(
  'names an Enter that sends nothing, and presses no more',
  { redesigned: true, enterSends: false },
  async (rig) => {
    const tab = await rig.open();
    const order = rig.message(tab, 'ours');
    assert.deepEqual(await rig.send(order), CLICKED);
    assert.equal((await check(rig, tab)).obstacle, 'no_send');
    await rig.host.shown(({ obstacle }) => obstacle === 'no_send');
    assert.deepEqual(await rig.send(order), CLICKED);
    assert.deepEqual([texts(rig), await tab.composer('pressedByScript')], [[], []]);
    await tab.press('send');
    await rig.replyTo('ours');
    assert.equal(texts(rig)[0].trim(), order.text);
    await rig.host.shown(({ obstacle }) => obstacle === null);
  },
);
