// Approvals in a terminal, a browser that must be started, and a daemon that does not answer.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Command } from '../support/command.js';
import { patch } from '../support/files.js';
import { release, untilReleased } from '../support/ledger.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { REPOSITORY, scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const pending = (chat) => chat.call('approvals.pending');

test('`approve` shows a card whole, and needs a terminal or the id', async (t) => {
  const s = scratch(t);
  const chat = await PlayedChat.arm(s, { mode: 'ask' });
  assert.equal(await s.tabhand('approve'), 'No approval waits.\n');
  const long = `echo ${'x'.repeat(300)} \x1b[1A\ntouch made`;
  const { id } = await chat.asks(['exec_command', long]);
  const status = await s.tabhand('status');
  assert.match(status, / ask {2}waits for an approval .*\n {4}a task\n[^]*Approvals: 1 waits/);
  assert.equal((await s.status()).chats[0].activity.type, 'approval');

  const listed = await Command.start(s, ['approve'], { input: 'y\n' }).exits(2);
  assert.match(listed.stdout, new RegExp(`a task\n.*\\(${id}\\)\n.*Run a command`));
  assert.match(listed.stdout, /\| echo x{300} \\u\{1b\}\[1A\n {2}\| touch made\n/);
  assert.match(await s.tabhand('approve', String(id)), /Allowed\./);
  await chat.next();
  assert.ok(s.project.has('made'));
  assert.match((await Command.start(s, ['approve', String(id)]).exits(1)).stderr, /no approval/);

  await chat.asks(['exec_command', 'git status']);
  const asking = Command.inTerminal(s, '"$T" approve', { NO_COLOR: '1' });
  await asking.shows(/a {2}Always allow.*git status.*\nYour answer \[y\/n\/k\/a\]: $/);
  asking.type('\nA\n');
  assert.ok(!(await asking.exits(0)).stdout.includes('\x1b'));
  assert.match(await s.tabhand('approvals'), /`git status`/);
});

test('on a terminal a wait asks, and the first answer from either place holds', async (t) => {
  const s = scratch(t, { files: { '.rc': 'old\n' } });
  const chat = (await PlayedChat.arm(s, { mode: 'ask' })).keepUp();
  await chat.report(chat.replyOf('Ready.'));
  const command = Command.inTerminal(s, 'echo piped | "$T" chat --continue --wait go > answer');
  assert.match(await chat.next(), /^go\n\npiped/);
  // What is typed ahead of a card does not answer it.
  command.type('y\n');
  await waitFor('the echo', () => command.stdout.includes('y\r\n'));
  await chat.asks(['apply_patch', patch('*** Update File: .rc', '-old', '+new')]);
  await command.shows(/\| \+new\n[^]*Your answer/);
  assert.ok(command.stdout.includes('\x1b[32m+new'));
  command.type('n\n');
  assert.match(await chat.next(), /APPROVAL_DENIED/);

  const { id } = await chat.asks(['exec_command', 'touch second']);
  await command.shows(/touch second\n[^]*Your answer/);
  await chat.call('approvals.answer', { id, answer: 'once' });
  await command.shows(/Answered elsewhere[^]*done +exec_command touch second/);
  await chat.next();
  await chat.report(chat.replyOf('Done.'));
  await command.exits(0);
  assert.deepEqual([s.project.read('answer'), s.project.read('.rc')], ['Done.\n', 'old\n']);
});

test('the daemon takes no answer from one of its own jobs, or from what that leaves behind', async (t) => {
  const s = scratch(t);
  const asker = await PlayedChat.arm(s, { mode: 'ask' });
  const other = await asker.armAnother(2);
  await other.call('chat.set_mode', { chat: other.id, mode: 'auto' });
  const { id } = await asker.asks(['exec_command', 'touch approved']);
  const tabhand = `TABHAND_HOME=${s.home.dir} ${s.binary}`;
  const approve = `${tabhand} approve ${id}`;
  const later = (name) => `sh -c '${untilReleased('it')}; env ${approve}' > ${name} 2>&1`;
  await other.round(
    ['exec_command', `${approve} 2> child; true`],
    [
      'exec_command',
      `${tabhand} chat --continue --chat ${asker.conversation} --mode auto 2> mode; true`,
    ],
    ['exec_command', `setsid -f ${later('detached')}`],
  );
  release(s, 'it');
  for (const name of ['child', 'mode', 'detached']) {
    await waitFor(`the refusal in ${name}`, () => /NOT_PERMITTED/.test(s.project.read(name)));
  }
  assert.deepEqual([(await pending(asker)).length, (await asker.view()).mode], [1, 'ask']);
  await s.tabhand('approve', String(id));
  await waitFor('the command', () => s.project.has('approved'));
});

test('`chat` starts the registered browser, unless that runs, and says at once that it is logged out', async (t) => {
  const s = scratch(t);
  const programs = s.folder('programs', {
    'google-chrome': `#!/bin/sh\necho "$@" >> ${s.user.path('started')}\n`,
  });
  fs.chmodSync(programs.path('google-chrome'), 0o755);
  s.env.PATH = `${programs.dir}:${s.env.PATH}`;
  const profile = s.folder('profile', {
    'Profile 2/Local Extension Settings/bgljalcjgaekfkpkmocedlagjdijmlci/LOG': '',
  });
  await s.setup(profile.dir);
  await Command.start(s, ['chat', '--folder', s.user.dir, 'not approved']).exits(1);

  const command = Command.start(s, ['chat', '--wait', 'a task']);
  await waitFor('the browser to be started', () => s.user.lines('started').length > 0);
  const browser = await PlayedChat.show(s);
  await browser.port.answer('tab.open', 1);
  await waitFor('the lease', () => browser.call('chat.of_tab', { tab: 1 }));
  const page = { place: { type: 'new' }, obstacle: 'logged_out', can_read: true };
  await browser.report({ type: 'shown', ...page });
  assert.match((await command.exits(3)).stderr, /Starting Chrome[^]*not logged in/);
  assert.deepEqual((await s.status()).chats, []);

  browser.port.stdin.end();
  await waitFor('the browser to leave', async () => (await s.status()).browsers.length === 0);
  fs.symlinkSync(`host-${process.pid}`, profile.path('SingletonLock'));
  const waiting = Command.inTerminal(s, 'exec "$T" chat --wait "a task"');
  await waitFor('the wait', () => waiting.stdout.includes('Waiting for the browser'));
  waiting.type('\x03');
  assert.match((await waiting.exits(130)).screen, /nothing was sent/);
  assert.deepEqual(s.user.lines('started'), [
    `--user-data-dir=${profile.dir} --profile-directory=Profile 2`,
  ]);
});

test('a daemon that does not answer is reported, and `stop` ends it with its jobs', async (t) => {
  const s = scratch(t);
  await s.setup(s.folder('profile').dir);
  const chat = await PlayedChat.arm(s);
  await chat.report(chat.callsOf(['exec_command', untilReleased('never')]));
  const job = await waitFor('the job', async () => (await s.status()).jobs[0]);
  const { pid } = await s.status();
  process.kill(pid, 'SIGSTOP');
  for (const command of ['status', 'doctor'].map((name) => Command.start(s, [name]))) {
    const { stdout, stderr } = await command.exits(1);
    assert.match(stdout + stderr, /does not answer \(waited 4 s\)\. `tabhand stop` ends it/);
  }
  const { stdout, stderr } = await Command.start(s, ['stop']).exits(0);
  assert.match(stderr + stdout, /does not answer[^]*Stopped/);
  assert.ok(!isAlive(pid));
  await waitFor('the job to end', () => !isAlive(job.pid));
  assert.equal((await s.status()).chats[0].activity.type, 'paused');
});

test('`disarm --all` passes over a chat that has gone meanwhile', async (t) => {
  const s = scratch(t);
  const chat = await PlayedChat.arm(s);
  for (let tab = 2; tab <= 12; tab++) await chat.armAnother(tab);
  const told = await Promise.all([1, 2, 3].map(() => s.tabhand('disarm', '--all')));
  assert.equal(told.join('').match(/^Disarmed/gm).length, 12);
  assert.deepEqual((await s.status()).chats, []);
});

test('a cap of 0 from 0.1.0 stays a cap, and a new 0 lifts it openly', async (t) => {
  const s = scratch(t);
  s.home.write('config.toml', '[relay]\nmax_auto_messages = 0 # mine\n');
  fs.mkdirSync(s.home.path('store'));
  const load = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())';
  const dump = fs.readFileSync(path.join(REPOSITORY, 'tests/fixtures/0.1.0/store.sql'), 'utf8');
  const input = dump.replaceAll('@PROJECT@', s.project.dir);
  execFileSync('python3', ['-c', load, s.home.path('store/tabhand.db')], { input });
  assert.doesNotMatch(await s.tabhand('status'), /max_auto_messages/);
  assert.equal(s.home.read('config.toml'), '[relay]\nmax_auto_messages = 1 # mine\n');
  await s.configure({ 'relay.max_auto_messages': 0 });
  await s.killDaemon();
  assert.match(await s.tabhand('status'), /max_auto_messages is 0, so a chat may spend any/);
});
