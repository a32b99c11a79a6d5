// What was written against a release keeps working, and what a release stored still opens.
// `UPDATE=1` rewrites the snapshots and docs/tools.md. A snapshot may gain, and must never lose.
// The fixtures are never rewritten: each release that changes a format adds a folder.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { getEncoding } from 'js-tiktoken';
import { resultsIn } from '../standin/protocol.js';
import { connect } from '../support/mcp.js';
import { patch } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { Folder, REPOSITORY, scratch } from '../support/scratch.js';
import { sql } from '../support/store.js';
import { argumentsOf, toolReference } from '../support/tool-reference.js';

/** Every request of a model carries the list, so it must stay short. */
const MAX_LIST_TOKENS = 1600;

const repository = new Folder(REPOSITORY);

function assertGenerated(name, text) {
  if (process.env.UPDATE) repository.write(name, text);
  assert.equal(text, repository.read(name), `${name} is out of date: run this test with UPDATE=1`);
}

test('the tools have the names and arguments that the manual gives', async (t) => {
  const s = scratch(t);
  const listed = async (settings) => {
    await s.configure(settings);
    return (await connect(t, s)).tools();
  };
  const except = (tools, known) =>
    tools.filter(({ name }) => !known.some((tool) => tool.name === name));
  const usual = await listed({});
  const codex = [...usual, ...except(await listed({ 'capabilities.command': false }), usual)];
  const catdesk = await listed({ 'capabilities.command': true, toolset: 'catdesk' });
  const desktop = except(
    await listed({ 'capabilities.screen': true, 'capabilities.control': true }),
    catdesk,
  );
  const sets = { codex, catdesk, desktop };
  const undescribed = Object.values(sets)
    .flat()
    .flatMap(({ name, inputSchema }) =>
      argumentsOf(inputSchema)
        .filter(({ schema }) => !schema.description && schema.const === undefined)
        .map(({ key }) => `${name}.${key}`),
    );
  assert.deepEqual(undescribed, [], 'every argument needs a description');
  const tokens = getEncoding('o200k_base').encode(JSON.stringify({ tools: usual })).length;
  t.diagnostic(`the default tools/list takes ${tokens} tokens`);
  assert.ok(tokens <= MAX_LIST_TOKENS, `the default tools/list takes ${tokens} tokens`);
  assertGenerated('tests/snapshots/tools.json', `${JSON.stringify(sets, null, 2)}\n`);
  assertGenerated('docs/tools.md', toolReference(sets));
});

test('the command line has the commands and flags that it had', async (t) => {
  const s = scratch(t);
  const helpOf = async (command) => {
    const help = await s.tabhand(...command, '--help');
    const listed = /^Commands:\n((?: .*\n)+)/m.exec(help)?.[1].match(/^ {2}\S+/gm) ?? [];
    const names = listed.map((name) => name.trim()).filter((name) => name !== 'help');
    const below = await Promise.all(names.map((name) => helpOf([...command, name])));
    return [`$ ${['tabhand', ...command].join(' ')} --help\n${help}`, ...below].join('\n');
  };
  assertGenerated('tests/snapshots/help.txt', (await helpOf([])).replace(/ +$/gm, ''));
});

test('the manual explains every error code and every setting', async (t) => {
  const variants = /pub enum Code \{([^}]*)\}/.exec(
    repository.read('host/protocol/src/error.rs'),
  )[1];
  const codes = variants
    .match(/\w+(?=,$)/gm)
    .map((name) => name.replace(/\B[A-Z]/g, '_$&').toUpperCase());
  const errors = repository.read('docs/troubleshooting.md') + repository.read('docs/desktop.md');
  assert.deepEqual(
    codes.filter((code) => !errors.includes(`\`${code}\``)),
    [],
  );
  const keys = (await scratch(t).tabhand('config', 'get')).match(/(?<=^(# )?)[\w.]+(?= )/gm);
  const page = repository.read('docs/configuration.md');
  assert.ok(codes.length > 50 && keys.length > 25);
  assert.deepEqual(
    keys.filter((key) => !page.includes(`${key.split('.').at(-1)}\``)),
    [],
  );
});

/** Puts a release's config and store in place, and checks that each of its settings holds. */
async function restore(s, release, moreRows = '') {
  const fixture = (name) => repository.read(path.join('tests/fixtures', release, name));
  s.home.write('config.toml', fixture('config.toml'));
  fs.mkdirSync(s.home.path('store'));
  const load = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())';
  const input = fixture('store.sql').replaceAll('@PROJECT@', s.project.dir) + moreRows;
  execFileSync('python3', ['-c', load, s.home.path('store/tabhand.db')], { input });

  // Later releases print further keys.
  const settings = (await s.tabhand('config', 'get')).split('\n');
  for (const line of fixture('config-get.txt').split('\n'))
    assert.ok(settings.includes(line), line);
}

test('the config and the store of 0.1.0 open whole', async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'one\r\n2\r\n', 'new.txt': 'made\n' } });
  await restore(s, '0.1.0');
  const { folders, chats } = await s.status();
  assert.deepEqual(folders, [{ path: s.project.dir, read_only: false }]);
  const prime = chats.find(({ conversation }) => conversation === 'fixture-conversation');
  assert.deepEqual(
    [prime.mode, prime.plan[0].step, prime.queued[0].text, prime.goal.text, prime.workers[0].label],
    ['ask', 'Mend a.txt', 'a queued message', 'go on', 'helper'],
  );
  assert.match(await s.tabhand('approvals'), /`echo`/);
  assert.match(await s.tabhand('log', 'fixture-conv'), /a task[^]*apply_patch/);

  const chat = await PlayedChat.show(s, { conversation: 'fixture-conversation' });
  await chat.call('chat.continue', { chat: prime.id });
  const waiting = await chat.next();
  assert.match(waiting, /^a queued message/);
  assert.match(resultsIn(waiting)[0].text, /2\t2/);

  assert.match(await s.tabhand('diff'), /^change 1 [^]*-two[^]*\+2[^]*\+made/);
  chat.tag = '5er5ni';
  await chat.round(['apply_patch', patch('*** Update File: a.txt', '-2', '+3')]);
  await s.tabhand('undo', '--chat', 'fixture-conv');
  assert.deepEqual([s.project.read('a.txt'), s.project.has('new.txt')], ['one\r\ntwo\r\n', false]);
  await s.tabhand('undo', '--redo');
  assert.deepEqual(
    [s.project.read('a.txt'), s.project.read('new.txt')],
    ['one\r\n3\r\n', 'made\n'],
  );
});

test('a letter in the record of 0.1.0 gains its sender', async (t) => {
  const s = scratch(t);
  const letter = (preview) =>
    `INSERT INTO record_entries (chat, at, summary, bytes, body) SELECT id, ${Date.now()},
     json_object('type', 'message', 'role', 'tabhand', 'preview', '${preview}'), 0, ''
     FROM record_chats LIMIT 1;`;
  await restore(s, '0.1.0', letter('prime: Count') + letter('worker-1: prime: Done'));
  await s.tabhand('stop');
  const senders =
    "SELECT json_extract(summary, '$.preview') FROM record_entries WHERE json_extract(summary, '$.from') = 'prime'";
  assert.equal(sql(s, senders), "[('prime: Count',)]\n");
});

test("a store of format 2 opens whole, with its masks and a command's changes", async (t) => {
  const secret = 'FIXTURE_TOKEN=made-up-Zq81xv40LmT7\n';
  const s = scratch(t, { files: { 'a.txt': 'one\r\n2\r\n', 'new.txt': 'made\n', '.env': secret } });
  await restore(s, 'format-2');
  const mask = 'FIXTURE_TOKEN=[masked:FIXTURE_TOKEN:35a774]';
  const log = await s.tabhand('log', 'fixture-conv');
  assert.match(log, /Messages: 3[^]*a task[^]*apply_patch: done[^]*All done\./);
  assert.ok(log.includes(mask), log);
  assert.match(await s.tabhand('diff'), /^change 1 [^]*\+2[^]*\$ echo made[^]*-old[^]*\+made/);

  const chat = await PlayedChat.show(s, { conversation: 'fixture-conversation' });
  chat.tag = 'r1fmgp';
  await chat.send('go on');
  const [{ text }] = await chat.round(['exec_command', { cmd: 'cat .env; echo 3 >> new.txt' }]);
  assert.ok(text.includes(mask) && text.includes('Files changed: M new.txt.'), text);
  await s.tabhand('undo', '--chat', 'fixture-conv');
  assert.deepEqual(
    [s.project.read('a.txt'), s.project.read('gone.txt'), s.project.has('new.txt')],
    ['one\r\ntwo\r\n', 'old\n', false],
  );
});
