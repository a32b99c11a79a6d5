// Several chats at once: their titles, the overview, and the ways from one to another.
import assert from 'node:assert/strict';
import { parts, steps } from '../standin/chatgpt.js';
import { asksForBrief } from '../standin/protocol.js';
import { replace, spawn } from '../standin/team.js';
import { catchDownloads, openPanel } from '../support/panel.js';
import { sql } from '../support/store.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: { 'a.txt': 'one\n', 'b.txt': 'broken\n' } });

const rename = (tab, chat, title) =>
  tab.page.evaluate((id, title) => window.standin.rename(id, title), chat.id, title);

const inFront = (world, tab) =>
  world.until('the tab to come to the front', async () => !(await tab.state()).hidden);

const tabsOf = async (world, chat) =>
  (await world.browser.tabs()).filter((tab) => tab.page.url().includes(chat.id));

/** Waits until the panel, `tabhand status` and `tabhand log` all call the chat in front so. */
async function isCalled(world, panel, title) {
  await panel.shows(new RegExp(`^${title}$`), '.chat-title');
  assert.match(await world.tabhand('status'), new RegExp(`^ +${title}$`, 'm'));
  await world.until(`the record to be called ${title}`, async () =>
    (await world.tabhand('log')).includes(`  ${title}\n`),
  );
}

it('the overview puts who needs the user first, and leads to each tab once', async (world) => {
  const panel = await openPanel(world.browser);
  const [thinking, hidden] = [gate(), gate()];
  world.chatgpt.model = parts({
    'say hello': steps('Hello.'),
    'lead a team': steps(
      (turn) =>
        turn.call('exec_command', { wait_for: 'up' }, 'echo up; sleep 600') +
        spawn(turn, { task: 'think it over', label: 'Thinker' }),
    ),
    'think it over': (turn) => turn.hold(thinking.opened).then(() => 'Thought.'),
    'make a file': steps(
      (turn) => turn.hold(hidden.opened).then(() => turn.call('exec_command', 'touch made')),
      'Made.',
    ),
  });
  const idle = await world.chat('say hello');
  await world.replied(idle, 'Hello.');
  const prime = await world.chat('lead a team');
  await world.replied(prime);
  const worker = await world.chatWith('think it over');
  const asker = await world.chat('make a file', { mode: 'ask' });
  const askersTab = await world.browser.tabShowing(asker);
  // No driver can read a desktop notification, so what the worker asks Chrome for is noted.
  await world.browser.worker.evaluate(() => {
    const { create } = chrome.notifications;
    globalThis.notified = [];
    chrome.notifications.create = (id, options) => {
      globalThis.notified.push(options.title);
      return create.call(chrome.notifications, id, options);
    };
  });
  await world.browser.hideTabs();
  hidden.open();

  await panel.shows('Overview', 'nav [aria-current]');
  await panel.shows(
    new RegExp(
      [
        `Needs you.*${asker.title}.*Waiting for your approval`,
        `At work.*${prime.title}.*Thinker`,
        `Idle or paused.*${idle.title}.*Ready for your next message`,
        'Jobs.*sleep 600',
      ].join('.*'),
      's',
    ),
    'main',
  );
  await panel.shows(prime.title, '[data-card=job]');
  await world.until('a notification that names the chat', async () =>
    (await world.browser.worker.evaluate(() => globalThis.notified)).includes(asker.title),
  );

  assert.match(await world.tabhand('status'), new RegExp(`${prime.title}\\n +${worker.id} `));

  const line = async (chat) => `[data-chat="${(await world.view(chat)).id}"]`;
  await panel.press('show-chat', await line(worker));
  await inFront(world, await world.browser.tabShowing(worker));
  assert.equal((await tabsOf(world, worker)).length, 1);

  await panel.press('overview');
  await panel.press('show-approvals');
  await panel.shows(asker.title, '.asker');
  await panel.press('show-chat', '.asker');
  await inFront(world, askersTab);
  await panel.shows(asker.title, '.chat-title');
  await panel.press('deny');
  await world.replied(asker, 'Made.');

  idle.deleted = true;
  await (await world.browser.tabShowing(idle)).page.reload();
  await panel.press('overview');
  await panel.shows(new RegExp(`Needs you.*${idle.title}.*Paused.*deleted.*At work`, 's'), 'main');

  // Its job keeps the prime listed while its tab shows another chat.
  const primesLine = await line(prime);
  await (await world.browser.tabShowing(prime)).goto(new URL('/', askersTab.page.url()).href);
  await panel.has(primesLine);
  const loading = gate();
  world.chatgpt.onPageLoad = () => loading.opened;
  const count = () =>
    world.browser.worker.evaluate(async () => (await chrome.tabs.query({})).length);
  const before = await count();
  for (let clicks = 0; clicks < 2; clicks++) await panel.press('show-chat', primesLine);
  // The clicks take turns under this lock, so both have been dealt with once it is free.
  await panel.page.evaluate(() => navigator.locks.request('show-chat', () => {}));
  assert.equal(await count(), before + 1);
  loading.open();
  await panel.shows(prime.title, '.chat-title');
  assert.equal((await tabsOf(world, prime)).length, 1);
  const elsewhere = panel.page.evaluate(async (conversation) => {
    const { showChat } = await import(`${location.origin}/panel/tabs.js`);
    await showChat({ conversation, browser: 'another' });
  }, prime.id);
  await assert.rejects(elsewhere, /open in another browser/);
  thinking.open();
  await world.told(prime, 'Thought.');
  await panel.press('disarm');
});

for (const shell of ['app', 'classic']) {
  it(
    `a chat that is armed late has its title, also after a rename and a reload (${shell})`,
    { chatgpt: { shell, historyShape: 'paged' } },
    async (world) => {
      const panel = await openPanel(world.browser);
      const tab = await world.browser.open();
      await tab.send('before the arming');
      const chat = await world.chatWith('before the arming');
      await world.replied(chat);
      await world.browser.tabShowing(chat);
      await tab.control.arm({ mode: 'auto' });
      await panel.shows(chat.title, '.chat-title');
      await tab.send('after the arming');
      await world.until('the answer', () => chat.replies.length === 2);
      await isCalled(world, panel, chat.title);

      await rename(tab, chat, `Renamed in ${shell}`);
      await isCalled(world, panel, `Renamed in ${shell}`);
      chat.title = `From the phone to ${shell}`;
      await tab.page.reload();
      await isCalled(world, panel, chat.title);

      await panel.press('disarm');
      await rename(tab, chat, `Disarmed in ${shell}`);
      await panel.view('history');
      await panel.shows(`Disarmed in ${shell}`, '[data-action=read]');
      assert.match(await world.tabhand('log', '--search', `disarmed in ${shell}`), /Disarmed/);
    },
  );
}

it('after a hand-off the old tab points to the new chat, whose title it takes', async (world) => {
  const panel = await openPanel(world.browser);
  const named = gate();
  world.chatgpt.model = parts({
    'The brief': (turn) => turn.hold(named.opened).then(() => 'Done.'),
    'a long task': (turn) => (asksForBrief(turn.text) ? 'The brief: little.' : 'Done.'),
  });
  const old = await world.chat('a long task');
  await world.replied(old);
  const oldTab = await world.browser.tabShowing(old);
  // The new chat's address holds a provisional id to the end.
  world.chatgpt.onPageLoad = () => ({ provisionalUrlMs: 3_600_000 });
  await panel.press('compact');
  const next = await world.chatWith('The brief');
  await oldTab.control.says(new RegExp(`moved to a new chat: “${old.title}”`));
  named.open();
  await oldTab.control.says(new RegExp(`moved to a new chat: “${next.title}”`));
  await oldTab.page.bringToFront();
  await panel.shows(next.title, '[data-activity=moved]');
  await rename(oldTab, old, 'Left behind');

  await oldTab.control.click('show-new-chat');
  const newTab = (await world.browser.tabs()).find((tab) => tab !== oldTab);
  await inFront(world, newTab);
  assert.ok(!newTab.page.url().includes(next.id));
  assert.equal((await world.browser.tabs()).length, 2);
  await isCalled(world, panel, next.title);

  await oldTab.control.click('arm-again');
  await oldTab.control.arm();
  await panel.shows('Left behind', '.chat-title');
});

it('Changes heads each turn with its request, and an export says what has expired', async (world) => {
  const panel = await openPanel(world.browser);
  const waiting = gate();
  world.chatgpt.model = parts({
    'Count to two': steps(
      (turn) => replace(turn, 'a.txt', 'one', 'two') + spawn(turn, { task: 'Mend b.txt' }),
      'Waiting.',
      (turn) => turn.call('exec_command', 'echo three > a.txt'),
      'Counted.',
      (turn) => replace(turn, 'a.txt', 'three', 'four'),
      'Four.',
    ),
    'Mend b.txt': steps(
      (turn) => turn.hold(waiting.opened).then(() => replace(turn, 'b.txt', 'broken', 'mended')),
      'Mended.',
    ),
  });
  const chat = await world.chat('Count to two');
  await world.replied(chat, 'Waiting.');
  waiting.open();
  await world.replied(chat, 'Counted.');
  await world.activity(chat, 'idle');
  const tab = await world.browser.tabShowing(chat);
  await tab.send('Now <b>four</b>');
  await world.replied(chat, 'Four.');
  await panel.view('changes');
  await panel.has('[data-card=turn]', 4);
  assert.deepEqual(await panel.texts('[data-card=turn] h2'), [
    'Now <b>four</b>',
    'Count to two',
    'prime: Mend b.txt',
    'Count to two',
  ]);

  const exported = (...flags) => world.tabhand('log', chat.id, ...flags);
  await world.until('the last reply', async () => /Four\./.test(await exported()));
  assert.doesNotMatch(await exported(), /expired/);
  const { id } = await world.view(chat);
  const age = (part) =>
    sql(world, `UPDATE record_entries SET at = at - 31 * 86400000 WHERE chat = ? AND ${part}`, id);
  age("body LIKE 'Count to two%'");
  assert.equal(JSON.parse(await exported('--json')).chat.partly_expired, true);
  await panel.view('history');
  await panel.press('read');
  await panel.shows('oldest part of this record has expired', '[data-card=recorded]');
  const downloaded = await catchDownloads(world.browser, world.folder('downloads'));
  await panel.press('export-markdown');
  assert.match(await downloaded('.md'), /^> The oldest part of this record has expired/m);

  // A chat may go on after all of its record has gone.
  age('true');
  assert.ok(!(await world.tabhand('log')).includes(chat.title));
  await tab.send('Once more');
  await world.until('a new record', async () => /has expired[^]*Once more/.test(await exported()));
});
