// No right is wider than was meant: remembered commands, folders, and the connector's strangers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { resultsIn } from '../standin/protocol.js';
import { Clock, SECOND } from '../support/clock.js';
import { call, turnOnAsking } from '../support/connector.js';
import { patch } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { sql } from '../support/store.js';
import { waitFor } from '../support/wait.js';

const LONG_CHAT = { 'relay.max_auto_messages': 1000, 'compact.at_tokens': 0 };

async function answer(chat, { id }, answer) {
  await chat.call('approvals.answer', { id, answer });
  return resultsIn(await chat.next())[0];
}

const nextCard = (chat) => waitFor('a card', async () => (await chat.call('approvals.pending'))[0]);

test('what is remembered of a harmless command never covers a harmful one', async (t) => {
  const s = scratch(t, { files: { 'README.md': '', '.env': '', 'sub/a': '' } });
  execFileSync('git', ['init', '-q'], { cwd: s.project.dir });
  fs.symlinkSync(s.user.dir, s.project.path('door'));
  await s.configure(LONG_CHAT);
  const chat = await PlayedChat.arm(s, { mode: 'ask' });
  const asks = (cmd, more = {}) => chat.asks(['exec_command', more, cmd]);
  const isRefused = async (...given) =>
    assert.match((await answer(chat, await asks(...given), 'no')).text, /^APPROVAL_DENIED/);

  for (const [harmless, harmful] of [
    ['git reset HEAD f', 'git reset --hard'],
    ['git checkout -b x', 'git checkout -- .'],
    ['git clean -n', 'git clean -n -fdx'],
    ['git push', 'git push --force'],
    ['cat README.md', 'cat .env'],
    ["ls '*'", 'ls *'],
  ]) {
    const card = await asks(harmless);
    assert.deepEqual([card.prefixes, card.commands], [[], [harmless]]);
    await answer(chat, card, 'prefix');
    await chat.round(['exec_command', harmless]);
    await isRefused(harmful);
  }
  await isRefused('git clean -n', { workdir: 'sub' });

  const card = await asks('git diff --stat');
  assert.deepEqual([card.prefixes, card.commands], [['git diff'], []]);
  await answer(chat, card, 'prefix');
  assert.equal((await chat.round(['exec_command', 'git diff -U1 -- sub']))[0].outcome, 'ok');
  for (const rest of ['--output=a', '.env', 'HEAD:.ENV', '.e*', '../user a', 'door/.profile a'])
    await isRefused(`git diff ${rest}`);

  // As an earlier release stored it.
  await s.tabhand('stop');
  const rule = JSON.stringify({ type: 'prefix', folder: s.project.dir, prefix: 'git stash' });
  sql(s, 'INSERT INTO approvals (rule) VALUES (?)', rule);
  const later = await PlayedChat.arm(s, { mode: 'ask' });
  await later.round(['exec_command', 'git stash']);
  await answer(later, await later.asks(['exec_command', 'git stash clear']), 'no');

  await s.tabhand('revoke', s.project.dir);
  await s.tabhand('allow', s.project.dir);
  assert.match(await s.tabhand('approvals'), /^No approval is remembered/);
});

test("a prefix covers no path that git takes from the checkout's top", async (t) => {
  const s = scratch(t, { files: { 'app/a': 'own words', 'lib/a': '' } });
  const git = (...args) => execFileSync('git', args, { cwd: s.project.dir, env: s.env });
  git('init', '-q');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
  await s.tabhand('allow', s.project.path('app'));
  const chat = await (await PlayedChat.show(s)).arm(s.project.path('app'), 'ask');
  await answer(chat, await chat.asks(['exec_command', 'git show --stat']), 'prefix');
  for (const own of ['HEAD:app/a', 'HEAD:./a'])
    assert.match((await chat.round(['exec_command', `git show ${own}`]))[0].text, /own words/);
  for (const other of ['HEAD:lib/a', 'HEAD:', ':lib/a', "-- ':(top)lib/a'", "-- ':(icase).NPMRC'"])
    await answer(chat, await chat.asks(['exec_command', `git show ${other}`]), 'no');
});

test("a chat's jobs end with its folder, and a read-only folder runs none", async (t) => {
  const s = scratch(t);
  const chat = await PlayedChat.arm(s);
  const start = ['exec_command', { tty: true, wait_for: 'up' }, 'echo up; cat > typed'];
  for (const [change, refusal] of [
    [['revoke'], /^WORKSPACE_REQUIRED/],
    [['allow', '--read-only'], /^TOOL_DISABLED: .*approved read-only/],
  ]) {
    await s.tabhand('allow', s.project.dir);
    const session_id = Number(/session ID (\d+)/i.exec((await chat.round(start))[0].text)[1]);
    await chat.send('Wait');
    await chat.report(chat.replyOf('Waiting.'));
    await s.tabhand(...change, s.project.dir);
    assert.match(await chat.next(), /The command was stopped/);
    for (const refused of [['write_stdin', { session_id }, 'more'], start])
      assert.match((await chat.round(refused))[0].text, refusal);
  }
  assert.equal(s.project.read('typed'), '');
});

test('another project asks once, and one approved read-only never', async (t) => {
  const s = scratch(t);
  const [other, library] = ['other', 'library'].map((name) =>
    s.folder(name, { a: `${name} words` }),
  );
  await s.tabhand('allow', other.dir);
  await s.tabhand('allow', library.dir, '--read-only');
  fs.symlinkSync(other.dir, s.project.path('door'));
  const chat = await PlayedChat.arm(s, { mode: 'read-only' });
  assert.deepEqual(
    [library, other].map(({ dir }) => chat.primer.includes(dir)),
    [true, false],
  );
  assert.match(
    (await chat.round(['read', { paths: [library.path('a')] }]))[0].text,
    /library words/,
  );

  const read = ['read', { paths: ['../other/a'] }];
  const find = ['find', { mode: 'content', path: other.dir }, 'words'];
  for (const refused of [read, find, ['read', { paths: ['door/*'] }]]) {
    const card = await chat.asks(refused);
    assert.deepEqual([card.asks[0].kind, card.asks[0].target], ['other_project', other.dir]);
    assert.match((await answer(chat, card, 'no')).text, /^APPROVAL_DENIED/);
  }
  assert.match((await answer(chat, await chat.asks(read), 'once')).text, /other words/);
  assert.match((await chat.round(find))[0].text, /other words/);

  const second = await chat.armAnother(2);
  await answer(second, await second.asks(read), 'no');
  await second.call('chat.set_mode', { chat: second.id, mode: 'auto' });
  assert.match((await second.round(read))[0].text, /other words/);
});

test('a folder above the own one is another project, and what it hides stays hidden', async (t) => {
  const s = scratch(t, { files: { 'app/private': 'x', 'app/a': 'own words', 'lib/a': '' } });
  await s.configure({ hidden: ['app/private'] });
  await s.tabhand('allow', s.project.dir);
  const chat = await (await PlayedChat.show(s)).arm(s.project.path('app'), 'ask');
  const [{ text }] = await chat.round(['read', { paths: ['a', 'private'] }]);
  assert.match(text, /own words[^]*PATH_HIDDEN/);
  assert.equal((await chat.asks(['read', { paths: ['../lib/a'] }])).asks[0].kind, 'other_project');
});

test('the first look at the screen asks', async (t) => {
  const s = scratch(t);
  await s.configure({ 'capabilities.screen': true });
  const chat = await PlayedChat.arm(s, { mode: 'read-only' });
  const look = ['observe', {}];
  assert.match((await answer(chat, await chat.asks(look), 'no')).text, /^APPROVAL_DENIED/);
  // This daemon has no display, so that is what a look which is let through finds.
  assert.match((await answer(chat, await chat.asks(look), 'once')).text, /^DESKTOP_UNAVAILABLE/);
  assert.match((await chat.round(look))[0].text, /^DESKTOP_UNAVAILABLE/);
});

test('a connector call from no armed chat reads unasked, asks for the rest, and is recorded', async (t) => {
  const s = scratch(t, { files: { a: 'some words' } });
  const clock = await Clock.daemon(s);
  await s.tabhand('allow', s.project.dir);
  const [branch, { core }] = [await PlayedChat.show(s), await turnOnAsking(s)];
  const callers = { unproven: {}, [branch.conversation]: { headers: await branch.prove() } };
  for (const [record, options] of Object.entries(callers)) {
    assert.match(await call(core, 'read', { paths: ['a'] }, options), /some words/);
    for (const [tool, args, kind, given] of [
      ['exec_command', { cmd: 'touch denied' }, 'command', 'no'],
      ['apply_patch', patch(`*** Add File: ${record}`, '+x'), 'file_change', 'once'],
    ]) {
      const result = call(core, tool, args, options);
      const card = await nextCard(branch);
      assert.deepEqual([card.chat, card.asks[0].kind, card.commands], [null, kind, []]);
      assert.ok(!s.project.has(record));
      await branch.call('approvals.answer', { id: card.id, answer: given });
      await result;
    }
    assert.deepEqual([s.project.has(record), s.project.has('denied')], [true, false]);
    assert.match(await s.tabhand('log', record), /some words[^]*touch denied[^]*APPROVAL_DENIED/);
  }
  const alerts = branch.port.messages().filter(({ method }) => method === 'alert');
  assert.equal(alerts.length, 4);

  const late = call(core, 'exec_command', { cmd: 'touch late' });
  const { id } = await nextCard(branch);
  assert.match(
    await clock.expectEnd('the refusal', 45 * SECOND, late),
    /^APPROVAL_DENIED.*in time/,
  );
  await assert.rejects(branch.call('approvals.answer', { id, answer: 'once' }), /NOT_FOUND/);

  await s.configure({ 'connector.mode': 'read-only' });
  assert.match(
    await call(core, 'exec_command', { cmd: 'true' }),
    /^TOOL_DISABLED: `connector.mode`/,
  );
  await s.configure({ 'connector.mode': 'auto' });
  await clock.runUntil('the command', call(core, 'exec_command', { cmd: 'touch unasked' }));
  assert.deepEqual([s.project.has('unasked'), s.project.has('late')], [true, false]);
});
