// Each call, chat, worker and job has one state, and the cards, the control, the panel and
// `tabhand status` all show it.
import assert from 'node:assert/strict';
import { parts, steps } from '../standin/chatgpt.js';
import { jobIdIn } from '../standin/protocol.js';
import { spawn } from '../standin/team.js';
import { addPlugin } from '../support/connector.js';
import { release, untilReleased } from '../support/ledger.js';
import { ExtensionPage, cardsIn, openPanel } from '../support/panel.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

const BRIEFLY = { yield_time_ms: 250 };

const card = (world, tab, pattern) =>
  world.until(`a card with ${pattern}`, async () =>
    (await cardsIn(tab)).some((text) => pattern.test(text)),
  );

const inTimeline = (panel, command, outcome) =>
  panel.shows(command, `.timeline [data-outcome=${outcome}]`);

it('a command that outlives its call runs on in every view, and then fails there', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps((turn) =>
    turn.call('exec_command', BRIEFLY, `${untilReleased('build')}; exit 3`),
  );
  const { tab, chat } = await world.chatByHand('Build it');
  await world.replied(chat);
  await card(world, tab, /exit 3 … Running/);
  await inTimeline(panel, 'exit 3', 'running');

  release(world, 'build');
  await card(world, tab, /exit 3 ✕ Failed/);
  await inTimeline(panel, 'exit 3', 'failed');
  assert.match(await world.tabhand('log', chat.id), /exec\\?_command: failed/);
});

it(
  'with recording off, cards follow a server to its Ctrl-C, and an empty search is done',
  { config: { 'recording.enabled': false } },
  async (world) => {
    const panel = await openPanel(world.browser);
    const seen = gate();
    world.chatgpt.model = steps(
      (turn) => turn.call('exec_command', { wait_for: 'up' }, 'echo up; sleep 999'),
      async (turn) => {
        await turn.hold(seen.opened);
        const stop = { session_id: jobIdIn(turn.results[0]), chars: '\u0003' };
        return turn.call('write_stdin', stop) + turn.call('exec_command', 'grep -r nowhere .');
      },
    );
    const { tab, chat } = await world.chatByHand('Serve it');
    await world.message(chat, 1);
    await card(world, tab, /echo up; sleep 999 … Running/);
    seen.open();
    await world.replied(chat);
    await card(world, tab, /echo up; sleep 999 – Stopped/);
    await card(world, tab, /write_stdin .*✓ Done exec_command grep -r nowhere \. ✓ Done/);
    await panel.view('jobs');
    await panel.shows(/sleep 999\s+Stopped$/, '[data-line=job]');
    await panel.shows(/nowhere \.\s+Done$/, '[data-line=job]');
  },
);

it('a call waits for its approval, and "every command" then shows until it is taken back', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps(
    (turn) => turn.call('exec_command', 'touch made') + turn.call('read', { path: 'made' }),
  );
  const { tab, chat } = await world.chatByHand('Make it', { mode: 'ask' });
  await card(world, tab, /touch made ○ Waiting for approval read made ○ Waiting its turn/);
  await inTimeline(panel, 'touch made', 'approval');
  await panel.shows('Waiting for your approval', 'h1');
  await panel.shows('Allow every command in this chat', '[data-action=approve-kind]');
  await tab.control.says(/Ask first/);

  await panel.press('approve-kind');
  await card(world, tab, /touch made .*✓ Done read made.* ✓ Done/);
  await world.replied(chat);
  await tab.control.says(/Every command allowed/);
  await panel.shows('Every command allowed', 'header');
  assert.match(await world.tabhand('status'), /You have allowed every command in this chat/);
  await panel.unfold('[data-fold=mode]');
  assert.doesNotMatch(await panel.shows('every command', '[data-fold=mode]'), /asks before/);
  await world.configure({ 'capabilities.command': false });
  await panel.has('[data-unasked]', 0);
  await world.configure({ 'capabilities.command': true });
  await panel.press('ask-again');
  await tab.control.says(/Ask first/);
  await panel.shows('asks before', '[data-fold=mode]');
});

it('a call that asks only once it has begun also says that it waits', async (world) => {
  const panel = await openPanel(world.browser);
  const other = world.folder('other');
  other.write('notes.txt', 'private\n');
  await world.tabhand('allow', other.dir);
  world.chatgpt.model = steps((turn) => turn.call('read', { path: other.path('notes.txt') }));
  const tab = await world.browser.tabShowing(await world.chat('Read it', { mode: 'ask' }));
  await card(world, tab, /notes\.txt ○ Waiting for approval/);
  await inTimeline(panel, 'notes.txt', 'approval');
  await panel.press('deny');
  await card(world, tab, /notes\.txt – Refused/);
  await inTimeline(panel, 'notes.txt', 'refused');
  await world.tabhand('revoke', other.dir);
});

it("a stopped reply's card shows its commands, and that they did not run", async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps(async (turn) => {
    const unfinished = turn.call('exec_command', 'touch half').split('touch half')[0];
    await turn.say(`${turn.call('exec_command', 'touch whole')}${unfinished}touch half`);
    await turn.hold();
  });
  const { tab } = await world.chatByHand('Make them');
  await card(world, tab, /touch whole.*touch half/);
  await tab.press('stop');
  await card(world, tab, /touch whole – Did not run.*touch half – Did not run/);
  await inTimeline(panel, 'touch whole', 'skipped');
  assert.equal(world.project.has('whole'), false);
});

it('workers say that they wait or are paused, in their tabs and beside any site', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = parts({
    'Lead them': steps((turn) => spawn(turn, { task: 'ask first' }, { task: 'just answer' })),
    'ask first': steps((turn) => turn.call('exec_command', 'touch asked')),
    'just answer': steps('Nothing to do.'),
  });
  const prime = await world.chat('Lead them', { mode: 'ask' });
  const team = (...states) =>
    world.until(`the workers to show ${states}`, async () => {
      return String(await panel.texts('[data-card=worker] .tag')) === String(states);
    });
  await panel.view('team');
  await team('Waiting for your approval', 'Asleep');
  const status = await world.tabhand('status');
  assert.match(status, /waits for an approval {2}worker/);
  assert.match(status, /asleep {2}worker/);

  const own = await world.browser.tabShowing(await world.chatWith('ask first'));
  await own.page.bringToFront();
  await own.control.says(/touch asked[^]*Waiting for your approval/);
  await card(world, own, /touch asked ○ Waiting for approval/);
  const resting = await world.browser.tabShowing(await world.chatWith('just answer'));
  await resting.page.bringToFront();
  assert.doesNotMatch(await resting.control.says(/Asleep/), /touch asked/);

  const elsewhere = await world.browser.driver.newPage();
  await panel.shows((await world.view(prime)).title, '[data-team] h2');
  await team('Waiting for your approval', 'Asleep');
  await elsewhere.close();

  await (await world.browser.tabShowing(prime)).page.bringToFront();
  await panel.view('chat');
  await panel.has('[data-action=compact]');
  await panel.press('stop');
  await panel.view('team');
  await team('Paused', 'Asleep');
  assert.match(await world.tabhand('status'), /paused: user {2}worker/);
});

it('a server started with & runs until the user stops it, and then the chat is told', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps((turn) => turn.call('exec_command', 'sleep 999 &'));
  const { tab, chat } = await world.chatByHand('Serve it');
  await world.replied(chat);
  await card(world, tab, /sleep 999 & … Running/);
  await panel.view('jobs');
  await panel.shows('Running', '[data-card=job] .tag');

  await panel.press('stop-job');
  await panel.shows('Stopped by you', '[data-line=job] .tag');
  assert.match((await world.told(chat, 'The user stopped it')).text, /sleep 999 &/);
  await card(world, tab, /sleep 999 & – Stopped/);
  await panel.view('chat');
  await inTimeline(panel, 'sleep 999 &', 'stopped');
});

it('Stop on a chat is what ended its server, as Jobs and its next message say', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps((turn) => turn.call('exec_command', 'sleep 999 &'));
  const { tab, chat } = await world.chatByHand('Serve it');
  await world.replied(chat);
  await panel.press('stop');
  await panel.view('jobs');
  await panel.shows('Stopped with its chat', '[data-line=job] .tag');
  await tab.send('Go on');
  await world.told(chat, 'The user stopped this chat, and its jobs with it');
});

it('Jobs draws colours and the last state of a progress line, with secrets masked', async (world) => {
  const panel = await openPanel(world.browser);
  const secret = 'correct-horse-battery-4711';
  world.project.write('.env', `API_TOKEN=${secret}\n`);
  world.project.write(
    'printed.txt',
    `\x1b[1;31mFAIL\x1b[0m cart\n\x1b[36m10%\x1b[0m\r\x1b[2K\x1b[38;5;46m100%\x1b[0m\n\x1b[33m${secret}\x1b[0m\n`,
  );
  world.chatgpt.model = steps((turn) => turn.call('exec_command', 'cat printed.txt; sleep 999'));
  await world.chat('Test it');
  await panel.view('jobs');
  const text = await panel.shows(/^FAIL cart\n100%\n\S/, '[data-card=job] .output');
  assert.ok(!text.includes(secret));
  assert.doesNotMatch((await panel.texts('[data-card=job]'))[0], /only the end/);
  assert.deepEqual(await panel.texts('.output .red.bold'), ['FAIL']);
  assert.deepEqual(await panel.texts('.output .green'), ['100%']);

  await panel.press('stop-job');
  await world.told(await world.chatWith('Test it'), 'The user stopped it');
  await panel.view('chat');
  await inTimeline(panel, 'cat printed.txt', 'stopped');
});

it('a chat says at once that it is read-only, or that its folder was revoked', async (world) => {
  const panel = await openPanel(world.browser);
  const { tab, chat } = await world.chatByHand('Hello', { mode: 'ask' });
  await world.replied(chat);
  await panel.unfold('[data-fold=mode]');
  const control = new ExtensionPage(tab.control.frame);
  async function shows(limit, mode, reason) {
    for (const surface of [control, panel]) {
      await surface.shows(reason, `[data-limit=${limit}]`);
      assert.doesNotMatch(await surface.shows(`project · ${mode}`), /asks before/);
    }
    assert.match(await world.tabhand('status'), reason);
  }

  await world.configure({ read_only: true });
  await shows('read_only', 'Read only', /Read only is on/);
  await world.configure({ read_only: false, 'capabilities.command': false });
  await shows('no_commands', 'Ask first, no commands', /Commands are turned off/);
  await world.configure({ 'capabilities.command': true });
  await world.tabhand('allow', '--read-only', world.project.dir);
  await shows('folder_read_only', 'Read only', /for reading only/);
  await world.tabhand('revoke', world.project.dir);
  await shows('folder_revoked', 'Folder not approved', /no longer approved/);
  await world.tabhand('allow', world.project.dir);
  await control.has('[data-limit]', 0);
  await control.shows('project · Ask first');
});

it("a disabled plugin's tool is refused, which is not the model's fault", async (world) => {
  await addPlugin(world, 'unruly');
  await world.tabhand('plugin', 'list');
  await world.configure({ 'plugins.unruly.enabled': false });
  // The next daemon has never offered the tool, and a chat may still know it.
  await world.killDaemon();
  await world.paired();
  const echo = (turn) => turn.call('echo', { say: 'hello' });
  world.chatgpt.model = steps(echo, echo, echo, echo);
  const { tab, chat } = await world.chatByHand('Use the plugin');
  await world.replied(chat);
  assert.equal(chat.results.length, 4);
  for (const { text } of chat.results) assert.match(text, /^TOOL_DISABLED.*unruly\.enabled/);
  await card(world, tab, /echo .*– Refused/);

  await world.configure({ read_only: true });
  await addPlugin(world, 'remover');
  const panel = await openPanel(world.browser);
  await panel.settingsPage('plugins');
  await panel.shows(/remover\s+Held back[^]*Read only is on/, '[data-card=plugin]');
  assert.match(await world.tabhand('plugin', 'list'), /remover \(held back, since `read_only`/);
});
