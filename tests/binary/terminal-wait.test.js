// `chat --wait`, `--json`, `--continue` and `watch`, with a page that the test plays.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Clock, MINUTE, SECOND } from '../support/clock.js';
import { Command } from '../support/command.js';
import { patch, png } from '../support/files.js';
import { release, untilReleased } from '../support/ledger.js';
import { PlayedChat } from '../support/played-chat.js';
import { REPOSITORY, scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const MANUAL = fs.readFileSync(path.join(REPOSITORY, 'docs/terminal.md'), 'utf8');
const add = (name) => ['apply_patch', patch(`*** Add File: ${name}`, '+new')];
const arm = async (s) => (await PlayedChat.arm(s)).keepUp();
const show = async (s, options) => (await PlayedChat.show(s, options)).keepUp();

/** Starts `tabhand chat`, and plays the tab that it opens. */
async function begin(s, args, options) {
  await s.tabhand('allow', s.project.dir);
  const browser = await show(s);
  const command = Command.start(s, ['chat', '--mode', 'auto', ...args], options);
  const chat = await browser.opened(2, options?.level);
  chat.id = (await chat.call('chat.of_tab', { tab: 2 })).id;
  return { command, chat };
}

async function watch(s, ...args) {
  const command = Command.start(s, ['watch', '--json', ...args]);
  await command.shows(/"activity"/);
  return command;
}

test('a wait shows the work on stderr, and prints only the answer on stdout', async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'old\n' } });
  const input = Buffer.from('\ufeff+ 新的一行\r\n', 'utf16le');
  const { command, chat } = await begin(s, ['--wait', 'review this'], { input });
  assert.match(chat.primer, /^review this\n\n\+ 新的一行\n/);
  const plan = [{ step: 'Look \x1b[2Jaround', status: 'in_progress' }];
  await chat.round(['update_plan', { plan }]);
  await s.configure({ 'recording.enabled': false });
  await chat.round(['exec_command', 'echo "Output: 4, not 3"; exit 3']);
  await command.shows(/^failed +exec_command echo.*\n +exit code 3\n +\| Output: 4, not 3$/m);
  await chat.round(add('b.txt'), ['exec_command', 'echo newer > a.txt']);
  await chat.report(chat.replyOf('All \x1b]0;title\x07well 👩‍💻.\r\n```\ncode\n```'));

  const { stdout, stderr } = await command.exits(0);
  assert.equal(stdout, 'All \\u{1b}]0;title\\u{7}well 👩‍💻.\n```\ncode\n```\n');
  assert.match(stderr, /^plan +\[>\] Look \\u\{1b\}\[2Jaround$/m);
  assert.match(stderr, /^done +apply_patch b\.txt +\+1 -0$/m);
  assert.match(stderr, /2 files\n +M a\.txt +\+1 -1\n +A b\.txt +\+1 -0\nspent +4 messages\n/);
  assert.ok(!stderr.includes('\x1b') && !stderr.includes('All'), stderr);

  // A follow-up counts, and undoes, only its own work.
  const again = Command.start(s, ['chat', '--continue', '--json', 'one more']);
  assert.match(await chat.next(), /^one more/);
  await chat.round(add('c.txt'));
  await chat.report(chat.replyOf('Added.\ue200cite\ue202turn0\ue201'));
  const { answer, messages, files, undo } = await again.outcome(0);
  assert.deepEqual([answer, messages, files.map(({ path }) => path)], ['Added.', 2, ['c.txt']]);
  await s.tabhand(...undo.split(' ').slice(1));
  assert.deepEqual([s.project.has('b.txt'), s.project.has('c.txt')], [true, false]);
  await s.tabhand(.../^undo +tabhand (.*)/m.exec(stderr)[1].split(' '));
  assert.deepEqual([s.project.has('b.txt'), s.project.read('a.txt')], [false, 'old\n']);
});

test('the events are those of the manual, and a wait lasts until the workers have ended', async (t) => {
  const s = scratch(t);
  const level = { model: 'gpt-6-thinking', effort: 'standard' };
  const flags = ['--json', '--effort', 'HIGH', 'lead\nthem'];
  const { command, chat } = await begin(s, flags, { level });
  await command.shows(/"title":"lead"/);
  await chat.report({ type: 'title', conversation: chat.conversation, title: 'A \u009b team' });
  await chat.call('chat.set_mode', { chat: chat.id, mode: 'ask' });
  const plan = [{ step: 'Hire', status: 'completed' }];
  const hire = ['agents', { action: 'spawn', workers: [{ task: 'work', label: 'hand' }] }];
  await chat.round(['update_plan', { plan }], hire);
  await chat.report(chat.replyOf('I am waiting.'));
  const worker = await chat.opened(3);
  const { id } = await worker.asks(['exec_command', 'true'], add('never.txt'));
  await command.shows(new RegExp(`waits for an approval.*tabhand approve ${id}`));
  await s.tabhand('approve', String(id), '--deny');
  await worker.next();
  await worker.round(add('w.txt'));
  await worker.report(worker.replyOf('Worked.'));
  await chat.next();
  await chat.report(chat.replyOf('The team is done.'));

  const { events, stdout } = await command.exits(0);
  assert.deepEqual(events.at(-1), {
    type: 'outcome',
    status: 'answered',
    exit_code: 0,
    chat: chat.conversation,
    answer: 'The team is done.',
    reason: null,
    text: null,
    files: [{ path: 'w.txt', status: 'added', added: 1, removed: 0, undoable: true }],
    messages: 6,
    jobs: [],
    undo: `tabhand undo --chat ${chat.conversation}`,
  });
  const of = (wanted) => events.filter(({ type }) => type === wanted);
  assert.equal(events[0].type, 'chat');
  assert.ok(of('chat').at(-1).title === 'A \u009b team' && !stdout.includes('\u009b'));
  assert.match(of('notice')[0].text, /did not take the effort.*sent standard/);
  assert.deepEqual(
    of('call_ended').map(({ id, worker, tool, outcome }) => [id, worker, tool, outcome]),
    [
      [1, null, 'update_plan', 'done'],
      [2, null, 'agents', 'done'],
      [3, 'worker-1', 'exec_command', 'refused'],
      [4, 'worker-1', 'apply_patch', 'skipped'],
      [5, 'worker-1', 'apply_patch', 'done'],
    ],
  );
  const sections = new Map(
    [...MANUAL.matchAll(/^### `(\w+)`\n((?:(?!#).*\n)*)/gm)].map(([, type, text]) => [type, text]),
  );
  assert.deepEqual(new Set(events.map(({ type }) => type)), new Set(sections.keys()));
  for (const { type, ...fields } of events) {
    for (const field of Object.keys(fields))
      assert.match(sections.get(type), RegExp(`\`${field}\``));
  }
});

test('a wait shows the words around a call with a slip, and not the call', async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'old\n' } });
  const { command, chat } = await begin(s, ['--json', 'look']);
  const read = 'read {"paths": ["a.txt"]}';
  let message = chat.primer;
  for (const call of [
    () => `**tabhand ${chat.tag} ${read}**\n**end ${chat.tag}**`,
    () => `~~~\ntabhand ${chat.tag} ${read}\n~~~`,
    (id) => `tabhand ${id} ${read}\nend ${id}`,
  ]) {
    const [, id] = message.match(/^\[tabhand (\w+)\]/m);
    await chat.report(chat.replyOf(`Before.\n${call(id)}\nAfter.`));
    message = await chat.next();
    assert.match(message, /old/);
  }
  await chat.report(chat.replyOf('Done.'));
  const { events } = await command.exits(0);
  assert.deepEqual(
    events.filter(({ type }) => type === 'message').map(({ text }) => text),
    [...Array(3).fill('Before.\nAfter.'), 'Done.'],
  );
});

test('each way to end has its exit code and its reason', async (t) => {
  const s = scratch(t);
  await s.configure({ 'relay.max_auto_messages': 1 });
  const chat = await arm(s);
  const ends = async (command, code, reason) => {
    const outcome = await command.outcome(code);
    assert.deepEqual([outcome.reason, outcome.exit_code], [reason, code]);
    return outcome;
  };
  const goOn = async (...args) => {
    const command = Command.start(s, ['chat', '--continue', '--json', ...args]);
    await chat.next();
    await command.shows(/"activity"/);
    return command;
  };

  let command = await watch(s);
  await chat.round(add('a'));
  await chat.report(chat.callsOf(add('b')));
  await ends(command, 3, 'message_cap');

  command = await goOn();
  await chat.report(chat.replyOf('', { ending: 'failed', notice: 'It broke.' }));
  assert.match((await ends(command, 1, 'turn_failed')).text, /It broke\./);

  command = await goOn();
  command.child.kill('SIGINT');
  await ends(command, 130, 'paused');
  assert.deepEqual((await chat.view()).activity, { type: 'paused', reason: 'user' });
  await chat.report(chat.replyOf('Stopped short.'));

  await s.configure({ 'relay.max_auto_messages': 0 });
  command = await goOn('--until', 'test -e d', 'make d');
  assert.match(command.stderr, /max_auto_messages is 0/);
  await chat.round(add('c'));
  await chat.report(chat.replyOf('Is it there?'));
  await chat.next();
  await chat.round(add('d'));
  await chat.report(chat.replyOf('Now it is.'));
  const reached = await ends(command, 0, null);
  assert.deepEqual([reached.status, reached.answer], ['goal_reached', 'Now it is.']);

  command = Command.start(s, ['chat', '--continue', '--json', 'more']);
  await chat.refuse(429);
  await ends(command, 3, 'rate_limit');

  command = await goOn();
  assert.match(await s.tabhand('pause'), new RegExp(`Paused ${chat.conversation}  a task`));
  await ends(command, 3, 'paused');
  await s.tabhand('chat', '--continue');

  command = await watch(s);
  await s.tabhand('disarm');
  await ends(command, 1, 'disarmed');
  await ends(Command.start(s, ['watch', '--json']), 1, 'not_found');
  await ends(Command.start(s, ['chat', '--json']), 2, null);
});

test('a wait survives the daemon, and ends quietly when its reader does', async (t) => {
  const s = scratch(t);
  const before = await arm(s);
  const [command, unread] = [await watch(s), await watch(s)];
  unread.child.stdout.destroy();
  await before.report(before.callsOf(['exec_command', untilReleased('never')]));
  assert.equal((await unread.exits(0)).stderr, '');
  await command.shows(/call_started/);
  await s.killDaemon();
  await command.shows(/"call_ended".*"unknown"/);
  const chat = await show(s, { conversation: before.conversation });
  assert.match(await chat.next(), /OUTCOME_UNKNOWN/);
  await chat.report(chat.replyOf('It was lost.'));
  assert.equal((await command.outcome(0)).answer, 'It was lost.');
  await s.killDaemon();
  assert.equal(await s.tabhand('watch'), 'It was lost.\n');
});

test('--continue finds the newest chat, opens its tab, queues, and keeps pictures', async (t) => {
  const s = scratch(t, { files: { 'deep/a.png': png(2, 2), 'bad.png': 'text' } });
  const older = await arm(s);
  const newer = await older.armAnother(2);
  const queued = await s.run(['chat', '--continue', '--image', 'a.png', 'look'], {
    cwd: s.project.path('deep'),
  });
  assert.match(queued.stdout, new RegExp(`^Queued. Chat ${newer.conversation}`));
  await s.killDaemon();
  const chat = await show(s, { conversation: newer.conversation, tab: 2 });
  await chat.report(Object.assign(chat, { asked: newer.asked }).replyOf('First.'));
  const { attachments } = await waitFor('the message', () => chat.ordered('page.send')?.params);
  assert.deepEqual(
    attachments.map(({ mime, base64 }) => [mime, base64]),
    [['image/png', png(2, 2).toString('base64')]],
  );
  await chat.next();

  const flags = ['--chat', older.conversation.slice(0, 8), '--mode', 'read-only'];
  await s.tabhand('chat', '--continue', ...flags, 'wake up');
  assert.match((await chat.port.answer('tab.open', 7)).url, new RegExp(older.conversation));
  assert.equal((await chat.call('chat.view', { chat: older.id })).mode, 'read-only');

  const tooMany = Array.from({ length: 11 }, () => ['--image', 'deep/a.png']).flat();
  for (const [args, code, reason] of [
    [['chat', '--image', 'bad.png', 'x'], 2, /cannot attach bad\.png: not a valid/],
    [['chat', '--wait', ...tooMany, 'x'], 2, /takes 10 pictures/],
    [['chat', '--effort', 'huge', 'x'], 2, /possible values/],
    [['chat', '--chat', 'x', 'x'], 2, /--continue/],
    [['chat', '-'], 2, /was empty/],
    [['chat', '--continue', '--folder', s.user.dir], 1, /no armed chat works in/],
    [['disarm', '--chat', 'nothing'], 1, /no chat's id starts/],
  ]) {
    assert.match((await Command.start(s, args).exits(code)).stderr, reason);
  }
  assert.equal((await s.tabhand('pause', '--all')).match(/^Paused/gm).length, 2);
  assert.match((await s.run(['disarm'])).stderr, /several chats/);
  await s.tabhand('disarm', '--all');
  assert.deepEqual((await s.status()).chats, []);
});

for (const [args, queued] of [
  [['chat', '--continue', 'now?'], false],
  [['watch'], true],
]) {
  test(`${args[0]} opens a tab that was closed just before it, though the browser says so late`, async (t) => {
    const s = scratch(t);
    const chat = await PlayedChat.arm(s);
    const reply = chat.replyOf('Ready.');
    if (queued) await chat.call('chat.queue', { chat: chat.id, text: 'now?' });
    else await chat.report(reply);
    Command.start(s, args);
    await chat.catchUp(() => chat.closeTab());
    assert.equal(chat.ordered('page.send'), undefined);
    await chat.port.answer('tab.open', 2);
    await chat.reopen(2);
    await chat.report(reply);
    assert.match(await chat.next(), /^now\?/);
  });
}

test('a tab that is closed during a wait stays closed, and a silent one gets 10 s', async (t) => {
  const s = scratch(t);
  const clock = await Clock.daemon(s);
  const chat = await PlayedChat.arm(s);
  const command = Command.start(s, ['watch', '--json']);
  await waitFor('the question', () => chat.ordered('page.catch_up'));
  await clock.expect('the first event', 10 * SECOND, () => command.stdout, SECOND);
  await chat.closeTab();
  await clock.expectEnd('the end', 30 * SECOND, command.exits(3), SECOND);
  assert.deepEqual(
    [command.events.at(-1).reason, chat.port.ordered('tab.open')],
    ['no_tab', undefined],
  );
});

test('a pipe that stays silent sends nothing, unless `-` asks to wait for it', async (t) => {
  const s = scratch(t);
  const chat = await arm(s);
  await chat.report(chat.replyOf('Ready.'));
  const patient = Command.start(s, ['chat', '--continue', '-'], { input: null });
  const silent = Command.start(s, ['chat', '--continue', 'never'], { input: null });
  const stalled = Command.start(s, ['chat', '--continue', 'never'], { input: null });
  stalled.type('half of it');
  for (const command of [silent, stalled]) {
    assert.match((await command.exits(2)).stderr, /silent for 5 s.*`-`.*<\/dev\/null/);
  }
  const binary = Command.start(s, ['chat', '--continue', 'never'], { input: png(2, 2) });
  assert.match((await binary.exits(2)).stderr, /not text/);
  patient.child.stdin.end('at last');
  assert.match(await chat.next(), /^at last\n\n\[tabhand /);
  await patient.exits(0);
});

test('a wait gives a page, a job and a browser their time, and no more', async (t) => {
  const s = scratch(t);
  const clock = await Clock.daemon(s);
  const chat = await arm(s);
  const hasEnded = (command) => () => command.child.exitCode !== null;
  const job = (name, args) => ['exec_command', args, `echo up; ${untilReleased(name)}`];
  const start = async (call) => {
    await chat.report(chat.callsOf(call));
    await clock.runUntil('the result', chat.next());
    await chat.report(chat.replyOf('It runs.'));
  };

  await start(job('server', { wait_for: 'up' }));
  assert.equal((await Command.start(s, ['watch', '--json']).outcome(0)).jobs.length, 1);

  await chat.send('build');
  await start(job('build', { yield_time_ms: 250 }));
  let command = await watch(s);
  await command.shows(/waits for the end of/);
  await clock.expect('the answer', 5 * MINUTE, hasEnded(command), SECOND);
  assert.equal((await command.outcome(0)).answer, 'It runs.');
  command = await watch(s);
  release(s, 'build');
  await clock.runUntil("the job's end", chat.next());
  await chat.report(chat.replyOf('It is built.'));
  assert.equal((await command.outcome(0)).answer, 'It is built.');

  const place = { type: 'chat', conversation: chat.conversation };
  await chat.report({ type: 'shown', place, obstacle: 'no_editor', can_read: true });
  await s.tabhand('chat', '--continue', 'hello');
  command = await watch(s);
  await clock.expect('the broken page', 30 * SECOND, hasEnded(command), SECOND);
  assert.equal((await command.outcome(3)).reason, 'no_editor');

  chat.port.stdin.end();
  command = await watch(s);
  await command.shows(/not paired/);
  await clock.expect('the missing browser', 5 * MINUTE, hasEnded(command), SECOND);
  assert.equal((await command.outcome(3)).reason, 'no_browser');
});
