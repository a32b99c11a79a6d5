// The service worker, seen at the native port and on the toolbar.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { adapterTests } from '../support/adapter.js';
import { BULK_WAIT, gate, waitFor } from '../support/wait.js';

const it = adapterTests();

const badge = (rig, text, title) =>
  waitFor(`the badge "${text}" titled ${title}`, async () => {
    const shown = await rig.browser.badge();
    return shown.text === text && title.test(shown.title);
  });

it('names on the badge why it is not paired, and pairs by itself afterwards', {}, async (rig) => {
  const { host } = rig;
  host.answers.hello = () => {
    throw { code: 'VERSION_MISMATCH', message: 'Reload the extension.' };
  };
  await host.pairAgain();
  await badge(rig, '!', /differ in version\. Reload the extension\./);
  host.register('a'.repeat(32));
  await badge(rig, '!', /may not start/);
  fs.rmSync(host.manifest);
  await badge(rig, '!', /not found/);
  host.answers = {};
  await host.pairAgain(() => host.register(rig.extensionId));
  await badge(rig, '', /^Open/);
  assert.equal(new Set(host.paramsOf('hello').map(({ browser }) => browser)).size, 1);

  host.notify('standing', { tabs: [], approvals: 0, troubled: 1 });
  await badge(rig, '!', /need you: 1/);
  host.notify('standing', { tabs: [], approvals: 2, troubled: 1 });
  await badge(rig, '2', /waiting: 2/);
});

it('keeps events in order until they are acknowledged', {}, async (rig) => {
  const { host } = rig;
  const tab = await rig.open();
  host.answers['page.event'] = () => {
    throw { code: 'INTERNAL', message: 'The store is busy.' };
  };
  await tab.send('question');
  await waitFor('the answer', () => rig.chatgpt.chats[0]?.replies.length);
  await host.pairAgain(() => rig.browser.stopWorker());
  await host.pairAgain();
  assert.deepEqual(host.paramsOf('hello').at(-1).tabs, [tab.source.tab]);
  host.answers = {};
  await rig.replyTo('question');
  const types = host.paramsOf('page.event').map(({ event }) => event.type);
  assert.deepEqual(
    [...new Set(types)].filter((type) => /sent|accepted|reply/.test(type)),
    ['sent', 'accepted', 'reply'],
  );
});

it('catches up only once the host has heard of a send', {}, async (rig) => {
  const { host } = rig;
  const tab = await rig.open();
  const catchUp = () => host.order('page.catch_up', { tab: tab.source.tab });
  const busy = gate();
  host.answers['page.event'] = () => busy.opened;
  await tab.send('question');
  assert.equal(await catchUp(), false);
  busy.open();
  await waitFor('the tab to catch up', catchUp);
  assert.equal(host.events('sent').length, 1);
});

it('tells of a document that ends and a tab that closes', {}, async (rig) => {
  const tab = await rig.open();
  const { tab: id, document } = tab.source;
  assert.deepEqual(tab.source, { origin: 'https://chatgpt.com', tab: id, frame: 0, document });
  const gone = (wanted) =>
    waitFor('tab.gone', () =>
      rig.host.paramsOf('tab.gone').some((one) => one.tab === id && one.document === wanted),
    );
  await tab.reload();
  await gone(document);
  await assert.rejects(rig.send(rig.message(tab, 'late')), { code: 'NO_PAGE' });
  await tab.close();
  await gone(null);
});

it('opens one tab for a key, and closes only its own', {}, async (rig) => {
  const { browser, host } = rig;
  const users = await rig.open();
  const order = { key: 'worker-1', url: 'https://chatgpt.com/?model=gpt-6', active: false };
  const [id, again] = await Promise.all([1, 2].map(() => host.order('tab.open', order)));
  assert.equal(again, id);
  await host.event('shown', ({ source }) => source.tab === id);
  await waitFor('its Web Lock', () =>
    users.page.evaluate(async () => (await navigator.locks.query()).held.length === 1),
  );
  await host.pairAgain(() => browser.reloadExtension());
  assert.equal(await host.order('tab.open', order), id);
  const elsewhere = { ...order, key: 'other', url: 'https://example.com/' };
  await assert.rejects(host.order('tab.open', elsewhere), { code: 'INVALID_ARGUMENTS' });

  await browser.hideTabs();
  for (const tab of [users.source.tab, id]) await host.order('tab.close', { tab });
  assert.deepEqual(await host.order('tab.list', {}), [users.source.tab]);
});

it('joins a message that comes in parts', {}, async (rig) => {
  const tab = await rig.open();
  const attachments = [{ name: 'big.png', mime: 'image/png', base64: 'AAAA'.repeat(400_000) }];
  assert.deepEqual(await rig.send(rig.message(tab, 'big', { attachments })), { type: 'clicked' });
  await rig.replyTo('big');
  assert.equal(rig.chatgpt.sends[0].attachments.length, 1);
});

it('takes a message of 64 MiB, and drops the port over a longer one', {}, async ({ host }) => {
  const order = (id, chars) => {
    const message = { id, method: 'tab.list', params: { pad: '' } };
    const frame = JSON.stringify({ jsonrpc: '2.0', ...message }).length;
    return { pad: 'x'.repeat(chars - frame) };
  };
  await host.order('tab.list', order(host.nextId, 64 << 20), BULK_WAIT);
  const tooLong = { id: 0, method: 'tab.list', params: order(0, (64 << 20) + 1) };
  await host.pairAgain(() => host.post(tooLong), BULK_WAIT);
});

it('offers the mode `sandboxed` only where it is enforced, and says why not', {}, async (rig) => {
  const { answers } = rig.host;
  answers['chat.of_tab'] = () => null;
  answers['settings.get'] = () => ({ config: {}, folders: [{ path: '/shop', read_only: false }] });
  answers['sandbox.obstacle'] = () => 'bubblewrap is not installed';
  const { control } = await rig.open();
  await control.says(/Sandboxed \(not available here\)/);
  assert.ok(await control.frame.$('option[value=sandboxed]:disabled'));
  assert.ok(await control.frame.$('select[title*="No sandbox: bubblewrap is not installed"]'));
});

it('notifies of an alert only while its tab is hidden', {}, async (rig) => {
  const hidden = await rig.open();
  const shown = await rig.open();
  const { worker } = rig.browser;
  const notifications = () =>
    worker.evaluate(async () => Object.keys(await chrome.notifications.getAll()));
  rig.host.notify('standing', { tabs: [], approvals: 1, troubled: 0 });
  for (const { source } of [shown, hidden]) {
    rig.host.notify('alert', { kind: 'approval', chat: 'c1', tab: source.tab });
  }
  await waitFor('a notification', async () => (await notifications()).length > 0);
  assert.deepEqual(await notifications(), [`${hidden.source.tab}:approval`]);
  rig.host.notify('standing', { tabs: [], approvals: 0, troubled: 0 });
  await waitFor('it to be withdrawn', async () => (await notifications()).length === 0);

  // No driver can press a desktop notification, so its event is raised in the worker.
  const id = `${hidden.source.tab}:approval`;
  await worker.evaluate((id) => chrome.notifications.onClicked.dispatch(id), id);
  await waitFor('its tab to come to the front', async () => !(await hidden.state()).hidden);
});

it("lets a content script call only page methods, under Chrome's own source", {}, async (rig) => {
  const tab = await rig.open();
  const call = async (port) => {
    const ask = (method) =>
      new Promise((resolve) => {
        port.onMessage.addListener((reply) => reply.id === method && resolve(reply));
        port.postMessage({ id: method, method, params: { source: { tab: 1 } } });
      });
    const replies = await Promise.all(['settings.get', 'page.addition', 'hello'].map(ask));
    return replies.map(({ error }) => error?.data.code ?? 'served');
  };
  const script = `(${call})(chrome.runtime.connect())`;
  const realm = await tab.page.createCDPSession();
  const contexts = [];
  realm.on('Runtime.executionContextCreated', ({ context }) => contexts.push(context));
  await realm.send('Runtime.enable');
  const ours = contexts.find(
    ({ origin, auxData }) => origin.includes(rig.extensionId) && !auxData.isDefault,
  );
  const { result } = await realm.send('Runtime.evaluate', {
    expression: script,
    contextId: ours.id,
    awaitPromise: true,
    returnByValue: true,
  });
  assert.deepEqual(result.value, ['FORBIDDEN', 'served', 'FORBIDDEN']);
  assert.deepEqual(rig.host.paramsOf('page.addition'), [{ source: tab.source }]);

  const own = await rig.browser.open(await rig.browser.extensionUrl('manifest.json'));
  assert.deepEqual(await own.page.evaluate(script), ['served', 'FORBIDDEN', 'FORBIDDEN']);
});

it('adopts a tab that was open before the extension was', { handOff: true }, async (rig) => {
  const { browser, host } = rig;
  const manager = await browser.open('chrome://extensions');
  const enable = (on) =>
    manager.page.evaluate((id, on) => chrome.management.setEnabled(id, on), rig.extensionId, on);
  await enable(false);
  const tab = await browser.open();
  await tab.idle();
  host.requests = [];
  await host.pairAgain(() => enable(true));
  await host.shown(({ can_read }) => !can_read);
  await tab.send('question');
  assert.equal((await rig.replyTo('question')).ending, 'finished');
  await host.shown(({ can_read }) => can_read);
});
