// What the extension reads from the page and types into it, seen at the native port.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { adapterTests } from '../support/adapter.js';
import { gate, waitFor } from '../support/wait.js';

const it = adapterTests();
const CLICKED = { type: 'clicked' };
const blocked = (obstacle) => ({ type: 'blocked', obstacle, notice: null });
const AWKWARD = 'a_b *c* <d> &amp; \\n `e`\n\n\n  two  spaces \n\ttab\nhttps://example.com/x 漢😀';
const LONG = Array.from({ length: 300 }, (_, line) => `${line} ${AWKWARD}`).join('\n');
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const image = (name) => ({ name, mime: 'image/png', base64: PIXEL });
/** Send never enables while a test looks, so our text stays in the composer. */
const STALLED = { sendEnablesAfterMs: 600_000 };

const holdsOurs = (tab) =>
  waitFor('our text in the composer', async () => (await tab.draft()).includes('[tabhand'));

for (const options of [
  { shell: 'app' },
  { shell: 'app', controller: false },
  { shell: 'app', sendButton: 'submit', fetchWrapper: 'pristine', acceptsInsertion: false },
  { shell: 'classic', sendPath: '/conversation' },
  { shell: 'classic', acceptsInsertion: false },
]) {
  it(`sends verbatim from a hidden tab with ${JSON.stringify(options)}`, options, async (rig) => {
    const { chatgpt, host } = rig;
    chatgpt.model = async (turn) => (await turn.think('tabhand?'), `${turn.index} ${AWKWARD}`);
    const tab = await rig.open();
    await rig.browser.hideTabs();
    for (const [index, words] of [LONG, 'second'].entries()) {
      const order = rig.message(tab, words, { chat: chatgpt.chats[0] });
      assert.deepEqual(await Promise.all([rig.send(order), rig.send(order)]), [CLICKED, CLICKED]);
      const { text, ending } = await rig.replyTo(order.delivery);
      assert.deepEqual({ text, ending }, { text: `${index} ${AWKWARD}`, ending: 'finished' });
      assert.equal(chatgpt.sends[index].text, order.text);
    }
    assert.equal(chatgpt.sends.length, 2);
    for (const type of ['sent', 'accepted', 'evidence', 'reply']) {
      assert.equal(host.events(type).length, 2, type);
    }
    await host.shown((state) => state.can_read && state.obstacle === null);
    assert.deepEqual(host.events('touched'), []);
  });
}

for (const shell of ['app', 'classic']) {
  it(`attaches images in the ${shell} shell`, { shell }, async (rig) => {
    const tab = await rig.open();
    const order = rig.message(tab, 'look', { attachments: [image('a.png'), image('b.png')] });
    assert.deepEqual(await rig.send(order), CLICKED);
    await rig.replyTo('look');
    assert.deepEqual(
      rig.chatgpt.sends[0].attachments.map(({ name }) => name),
      ['a.png', 'b.png'],
    );
  });
}

for (const options of [{ shell: 'app' }, { controller: false }, { shell: 'classic' }]) {
  it(`adds to the user's own message with ${JSON.stringify(options)}`, options, async (rig) => {
    const { chatgpt, host } = rig;
    const addition = `[tabhand abcdefabcdef]\n${AWKWARD}`;
    host.answers['page.addition'] = () => addition;
    const tab = await rig.open();
    rig.arm(tab, { addition_due: true });
    await tab.send('by click');
    await rig.replyTo('by click');
    await tab.send('by key', { byKey: true });
    await rig.replyTo('by key');
    const texts = chatgpt.sends.map(({ text }) => text);
    assert.deepEqual(
      texts.map((text) => text.replace(/\n+/, '\n')),
      [`by click\n${addition}`, `by key\n${addition}`],
    );
  });
}

it("lets the user's message go unchanged when the host is silent", {}, async (rig) => {
  rig.host.answers['page.addition'] = () => gate().opened;
  const tab = await rig.open();
  rig.arm(tab, { addition_due: true });
  await tab.page.evaluate(() => {
    window.clicks = [];
    for (const type of ['pointerup', 'click'])
      addEventListener(type, () => window.clicks.push(performance.now()), { capture: true });
  });
  await tab.send('hello');
  const [byUser, byTabhand] = await tab.page.evaluate(() => [
    window.clicks[0],
    window.clicks.at(-1),
  ]);
  assert.ok(byTabhand - byUser >= 7990, 'the host has 8 s');
  await rig.replyTo('hello');
  assert.deepEqual(
    rig.chatgpt.sends.map(({ text }) => text),
    ['hello'],
  );
});

it('keeps a draft that holds an addition, also across a reload', {}, async (rig) => {
  rig.host.answers['page.addition'] = () => '[tabhand abcdefabcde2]\nprimer';
  const tab = await rig.open();
  rig.arm(tab, { addition_due: true });
  await tab.sendInVain('my own words', rig.chatgpt, 'too-long');
  assert.equal((await rig.host.event('rejected')).trouble, 'too_long');
  if (!(await tab.draft()).includes('my own'))
    await tab.type('my own words [tabhand abcdefabcde2]');
  await tab.reload();
  await rig.host.shown(
    ({ source, obstacle }) => source.document !== tab.source.document && obstacle === 'draft',
  );
  assert.match(await tab.draft(), /my own words/);
});

it("spares the user's draft, and says when it is gone", {}, async (rig) => {
  const tab = await rig.open();
  await tab.type('mine');
  assert.deepEqual(await rig.send(rig.message(tab, 'ours')), blocked('draft'));
  assert.equal(await tab.draft(), 'mine');
  await tab.clearDraft();
  await rig.host.shown(({ obstacle }) => obstacle === null);
  assert.equal(rig.host.events('touched').length, 1);
});

it("spares the user's attachment", {}, async (rig) => {
  const tab = await rig.open();
  await tab.idle();
  rig.scratch.project.write('notes.txt', 'mine');
  const inputs = await tab.page.$$('input[type=file]:not([accept])');
  for (const input of inputs) {
    if (await input.evaluate((one) => one.closest('form').checkVisibility())) {
      await input.uploadFile(rig.scratch.project.path('notes.txt'));
    }
  }
  await rig.host.shown(({ obstacle }) => obstacle === 'draft');
  assert.deepEqual(await rig.send(rig.message(tab, 'ours')), blocked('draft'));
});

it('gives way to a draft that is begun in mid-insertion', STALLED, async (rig) => {
  const tab = await rig.open();
  await tab.idle();
  await tab.page.evaluate(() => window.standin.page.composer.view.focus());
  const outcome = rig.send(rig.message(tab, LONG, { attachments: [image('ours.png')] }));
  await holdsOurs(tab);
  await tab.page.keyboard.type('mine');
  assert.deepEqual(await outcome, blocked('draft'));
  assert.equal(await tab.draft(), 'mine');
  rig.chatgpt.options.sendEnablesAfterMs = 0;
  await tab.clearDraft();
  await rig.host.shown(({ obstacle }) => obstacle === null);
  assert.doesNotMatch(await tab.page.evaluate(() => document.body.innerHTML), /ours\.png/);
});

it(
  'writes again however the page rebuilds its editor, and blames no text',
  STALLED,
  async (rig) => {
    const tab = await rig.open();
    const outcome = rig.send(rig.message(tab, 'ours'));
    for (let rebuild = 0; rebuild < 6; rebuild++) {
      await holdsOurs(tab);
      await tab.page.evaluate(() => {
        localStorage.removeItem(window.standin.page.draftKey);
        window.standin.page.composer.mount();
      });
    }
    await holdsOurs(tab);
    await tab.type('mine');
    assert.deepEqual(await outcome, blocked('draft'));
  },
);

for (const where of ['before', 'after']) {
  it(`spares words that the page dictates ${where} our text`, STALLED, async (rig) => {
    const tab = await rig.open();
    const outcome = rig.send(rig.message(tab, AWKWARD));
    await holdsOurs(tab);
    await tab.page.evaluate((where) => {
      const { view } = window.standin.page.composer;
      const at = where === 'before' ? 1 : view.state.doc.content.size - 1;
      view.dispatch(view.state.tr.insertText('dictated', at));
    }, where);
    assert.deepEqual(await outcome, blocked('draft'));
    assert.equal(await tab.draft(), 'dictated');
  });
}

it(
  'takes its text and image out when the extension is reloaded in mid-insertion',
  STALLED,
  async (rig) => {
    const tab = await rig.open();
    const order = rig.message(tab, 'ours', { attachments: [image('ours.png')] });
    rig.host.post({ id: 'unanswered', method: 'page.send', params: order });
    await holdsOurs(tab);
    await rig.host.pairAgain(() => rig.browser.reloadExtension());
    await waitFor('the composer to be empty', async () => {
      const html = await tab.page.evaluate(() => document.body.innerHTML);
      return (await tab.draft()) === '' && !html.includes('ours.png');
    });
    assert.deepEqual(rig.chatgpt.sends, []);
  },
);

it('leaves nothing behind when the user switches chats in mid-insertion', {}, async (rig) => {
  const { chatgpt } = rig;
  await (await rig.open()).send('first');
  await rig.replyTo('first');
  Object.assign(chatgpt.options, STALLED);
  const [chat] = chatgpt.chats;
  const tab = await rig.open(`/c/${chat.id}`);
  const outcome = rig.send(rig.message(tab, 'ours', { chat }));
  await holdsOurs(tab);
  await tab.switchTo(undefined);
  assert.deepEqual(await outcome, blocked('wrong_place'));
  assert.equal(await tab.draft(), '');
  assert.deepEqual(await rig.send(rig.message(tab, 'ours', { chat })), blocked('wrong_place'));
  await tab.switchTo(chat);
  await waitFor('the restored draft to go', async () => (await tab.draft()) === '');
  assert.equal(chatgpt.sends.length, 1);
});

it('refuses to send a text that the editor cut', { editorLimit: 500 }, async (rig) => {
  const tab = await rig.open();
  assert.deepEqual(await rig.send(rig.message(tab, 'x'.repeat(900))), blocked('read_back'));
  assert.equal(await tab.draft(), '');
  assert.deepEqual(rig.chatgpt.sends, []);
});

it('waits while a dialog keeps the focus', {}, async (rig) => {
  const tab = await rig.open();
  await tab.idle();
  await tab.page.evaluate(() =>
    document.body.appendChild(document.createElement('dialog')).showModal(),
  );
  // Once the page is still, no change of its own prompts a report.
  await sleep(1500);
  const outcome = rig.send(rig.message(tab, 'ours'));
  await rig.host.shown(({ obstacle }) => obstacle === 'no_editor');
  assert.deepEqual(rig.chatgpt.sends, []);
  await tab.page.evaluate(() => document.querySelector('dialog').close());
  assert.deepEqual(await outcome, CLICKED);
});

it(
  'reads a Request that the page aborts as soon as it has the end',
  { handOff: false },
  async (rig) => {
    const tab = await rig.open();
    await tab.idle();
    for (let round = 0; round < 10; round++) {
      await tab.page.evaluate(async (words) => {
        const content = { content_type: 'text', parts: [words] };
        const body = JSON.stringify({
          action: 'next',
          parent_message_id: 'client-created-root',
          messages: [{ id: crypto.randomUUID(), author: { role: 'user' }, content }],
        });
        const abort = new AbortController();
        const init = { method: 'POST', body, signal: abort.signal };
        const response = await fetch(
          new Request(`${location.origin}/backend-api/f/conversation`, init),
        );
        const reader = response.body.getReader();
        for (let text = ''; !text.includes('[DONE]');) {
          text += new TextDecoder().decode((await reader.read()).value);
        }
        abort.abort();
      }, `round ${round}`);
      assert.equal((await rig.replyTo(`round ${round}`)).ending, 'finished');
    }
  },
);

it('gives the focus back', {}, async (rig) => {
  const tab = await rig.open();
  await tab.idle();
  await tab.page.evaluate(() => {
    document.body.append(Object.assign(document.createElement('input'), { id: 'search' }));
  });
  await tab.page.type('#search', 'ab');
  assert.deepEqual(await rig.send(rig.message(tab, 'ours')), CLICKED);
  await tab.page.keyboard.type('cd');
  assert.equal(await tab.page.$eval('#search', (input) => input.value), 'abcd');
});

it('follows a temporary chat by its stream', {}, async (rig) => {
  const tab = await rig.open('/?temporary-chat=true');
  assert.deepEqual(await rig.send(rig.message(tab, 'first')), CLICKED);
  await rig.replyTo('first');
  const [chat] = rig.chatgpt.chats;
  assert.deepEqual(await rig.send(rig.message(tab, 'second', { chat })), CLICKED);
  await rig.replyTo('second');
  await tab.switchTo(undefined);
  await rig.host.shown(({ place }) => place.type === 'new');
});

it('says its place again when a chat that the user has left is accepted', {}, async (rig) => {
  const left = gate();
  rig.chatgpt.onSend = () => left.opened;
  const tab = await rig.open();
  await tab.send('first');
  await tab.switchTo(undefined);
  await tab.type('another');
  await rig.host.shown(({ obstacle }) => obstacle === 'draft');
  left.open();
  await rig.host.event('accepted');
  const types = () => rig.host.paramsOf('page.event').map(({ event }) => event.type);
  await waitFor('its place', () => types().lastIndexOf('shown') > types().indexOf('accepted'));
  assert.deepEqual(rig.host.events('shown').at(-1).place, { type: 'new' });
});

it('misses nothing and clicks no second time across a reload of the extension', {}, async (rig) => {
  const { browser, chatgpt, host } = rig;
  const held = gate();
  chatgpt.model = async (turn) => {
    if (turn.index === 1) await turn.say('before, ').then(() => turn.hold(held.opened));
    return 'after';
  };
  const tab = await rig.open();
  await rig.send(rig.message(tab, 'first'));
  await rig.replyTo('first');
  const [chat] = chatgpt.chats;
  const order = rig.message(tab, 'second', { chat });
  await rig.send(order);
  await waitFor('the second turn', () => host.events('accepted').length === 2);
  await host.pairAgain(() => browser.reloadExtension());
  held.open();
  assert.equal((await rig.replyTo('second')).text, 'before, after');
  assert.deepEqual(await rig.send(order), CLICKED);
  assert.deepEqual(await rig.send(rig.message(tab, 'third', { chat })), CLICKED);
  await rig.replyTo('third');
  assert.equal(chatgpt.sends.length, 3);
  assert.equal(host.events('reply').length, 3);
});

for (const options of [{ handOff: false }, { handOff: true }, { handOff: false, resumes: false }]) {
  it(`reads a reply across a reload with ${JSON.stringify(options)}`, options, async (rig) => {
    const held = gate();
    rig.chatgpt.model = async (turn) => {
      await turn.say('before, ');
      await turn.hold(held.opened);
      return 'after';
    };
    const tab = await rig.open();
    await tab.send('question');
    const { message, conversation } = await rig.host.event('accepted');
    await waitFor('the saved route', () => tab.page.url().includes(conversation));
    await tab.reload();
    await rig.host.event('history', ({ reply }) => reply === null);
    held.open();
    const endings = () => [...rig.host.events('reply'), ...rig.host.events('history')];
    const { reply } = await waitFor('the ending', () => endings().find((one) => one.reply));
    assert.deepEqual(
      [reply.answers, reply.text, reply.ending],
      [message, 'before, after', 'finished'],
    );
  });
}

it('reports a stopped turn as stopped, then and in its history', {}, async (rig) => {
  rig.chatgpt.model = (turn) => turn.say('half').then(() => turn.hold());
  const tab = await rig.open();
  await tab.send('question');
  const { conversation } = await rig.host.event('accepted');
  await waitFor('the saved route', () => tab.page.url().includes(conversation));
  await tab.press('stop');
  assert.equal((await rig.replyTo('question')).ending, 'stopped');
  await waitFor('the stop to arrive', () => rig.chatgpt.stops.length);
  await tab.reload();
  assert.equal((await rig.host.event('history')).reply.ending, 'stopped');
  assert.equal(rig.host.events('reply').length, 1);
});

it('says that it cannot read an unknown encoding', { encoding: 'v2' }, async (rig) => {
  await (await rig.open()).send('question');
  await rig.host.shown(({ can_read }) => !can_read);
  assert.ok(rig.host.events('reply').every(({ reply }) => reply.ending !== 'finished'));
});

it('checks the page, sends nothing and leaks nothing', {}, async (rig) => {
  const tab = await rig.open();
  await tab.send('secret words');
  await rig.replyTo('secret');
  await tab.idle();
  await rig.host.shown(({ obstacle }) => obstacle === null);
  const check = await rig.host.order('page.check', { tab: tab.source.tab });
  assert.deepEqual([check.shell, check.can_read, check.obstacle], ['app', true, null]);
  assert.deepEqual(
    check.selectors.filter(({ expected, hits }) => expected && hits === 0),
    [],
  );
  assert.ok(Object.keys(check.event_shapes).some((shape) => shape.startsWith('delta append')));
  assert.doesNotMatch(JSON.stringify(check), /secret|Done|[0-9a-f]{8}/);
  assert.equal(await tab.draft(), '');
  assert.equal(rig.chatgpt.sends.length, 1);
});

it(
  'works on a redesigned page once the selectors are overridden',
  { redesigned: true, secondEditor: true },
  async (rig) => {
    const tab = await rig.open();
    await tab.idle();
    const check = () => rig.host.order('page.check', { tab: tab.source.tab });
    assert.equal((await check()).obstacle, 'no_editor');
    const overrides = {
      editor: '.ProseMirror',
      send: '[data-standin=send]',
      stop: '[a',
      edtor: 'p',
    };
    rig.host.notify('selectors', overrides);
    await rig.host.shown(({ obstacle }) => obstacle === null);
    const invalid = (await check()).selectors.filter(({ valid }) => !valid);
    assert.deepEqual(
      invalid.map(({ name }) => name),
      ['stop', 'edtor'],
    );
    assert.deepEqual(await rig.send(rig.message(tab, 'ours')), CLICKED);
    await rig.replyTo('ours');
  },
);
