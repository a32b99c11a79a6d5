// The mode `sandboxed`, with real bubblewrap and real tools. Every server here is the test's own.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { resultsIn } from '../standin/protocol.js';
import { patch } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { Scratch } from '../support/scratch.js';

const LEAVE = { sandbox_permissions: 'require_escalated', justification: 'It needs\nmore' };
const TOLD_HOW = /sandbox_permissions: "require_escalated" and a justification/;
const GUARDED = ['.editorconfig', '.github/workflows/ci.yml', 'AGENTS.md', 'src/.rc'];
const FILES = {
  ...Object.fromEntries(GUARDED.map((name) => [name, '# kept\n'])),
  '.env': 'NOTE=made-up words\n',
  '.gitignore': '.env\ntarget\n__pycache__\n',
  '.pytest_cache/old': '',
  'dist/.manifest': '',
  'Cargo.toml': '[package]\nname = "demo"\nedition = "2021"\n[lib]\ndoctest = false\n',
  'src/lib.rs': '#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n',
  'package.json': '{"scripts": {"test": "node --test a.test.js"}}',
  'a.test.js': "require('node:test')('passes', () => {});",
  'test_a.py': 'def test_writes(tmp_path):\n    (tmp_path / "a").write_text("a")\n',
};

const reach = (port) =>
  `node -e 'net.connect(${port}, "127.0.0.1", () => process.exit(console.log("reached"))).on("error", (e) => console.log(e.code))'`;

describe('a sandboxed chat', () => {
  let s, chat;
  before(async () => {
    const RUSTUP_HOME = process.env.RUSTUP_HOME ?? path.join(os.homedir(), '.rustup');
    s = new Scratch({ files: FILES, env: { RUSTUP_HOME } });
    s.user.write('.gitconfig', '[user]\nname = Test\nemail = test@example.com\n');
    for (const name of ['.npmrc', '.git-credentials', '.ssh/id_work']) s.user.write(name, '\n');
    execFileSync('git', ['init', '-q'], { cwd: s.project.dir });
    await s.configure({ 'relay.max_auto_messages': 1000, 'compact.at_tokens': 0 });
    chat = await PlayedChat.arm(s, { mode: 'sandboxed' });
  });
  after(() => s.close());

  const run = async (cmd, more = {}, by = chat) => (await by.round(['exec_command', more, cmd]))[0];
  async function succeeds(cmd) {
    const { outcome, text } = await run(cmd);
    assert.equal(outcome, 'ok', text);
    return text;
  }
  async function answer({ id }, answer) {
    await chat.call('approvals.answer', { id, answer });
    return resultsIn(await chat.next())[0];
  }

  test('runs cargo test unasked', async () => {
    assert.match(await succeeds('cargo test --offline'), /1 passed/);
  });

  test('runs npm test, pytest and git commit unasked', async () => {
    assert.match(chat.primer, /require_escalated/);
    assert.match(await succeeds('npm --no-update-notifier test'), /pass 1/);
    assert.match(await succeeds('/usr/bin/python3 -m pytest'), /1 passed/);
    assert.match(await succeeds('git add -A && git commit -m first && git status'), /clean/);
  });

  test('cannot change what `ask` asks about, caches and build output apart', async () => {
    const changes = GUARDED.map((name) => `echo x >> ${name}`);
    for (const cmd of [...changes, 'touch .github/new', 'rm AGENTS.md', 'mv src lib']) {
      assert.match((await run(cmd)).text, TOLD_HOW, cmd);
    }
    for (const name of GUARDED) assert.equal(s.project.read(name), '# kept\n');
    await succeeds('rm -r .pytest_cache dist');
    s.project.write('src/new/.late', '');
    assert.match((await run('echo x > src/new/.late')).text, TOLD_HOW);

    const card = await chat.asks(['apply_patch', patch('*** Update File: src/.rc', '+more')]);
    assert.equal(card.asks[0].kind, 'guarded_file');
    await answer(card, 'once');
    assert.equal(s.project.read('src/.rc'), '# kept\nmore\n');
  });

  test('reads neither a hidden file nor, without leave, another project', async () => {
    const other = s.folder('other', { 'a.txt': 'made-up words' });
    await s.tabhand('allow', other.dir);
    s.project.write('site.key', 'made-up words');
    assert.match(await succeeds('cat .env'), /Output:\n# This file is hidden[^\n]*\s*$/);
    // Had git read a stand-in, it would commit that in the file's place.
    assert.match((await run('git add site.key')).text, /Permission denied/);
    for (const file of ['site.key', '../other/a.txt']) {
      const { text } = await run(`cat ${file}`);
      assert.doesNotMatch(text, /made-up/);
      assert.match(text, TOLD_HOW);
    }
    await answer(await chat.asks(['read', { paths: [other.dir] }]), 'once');
    assert.match(await succeeds('cat ../other/a.txt'), /made-up words/);
  });

  test('reads a project that lies in a folder approved read-only, as the file tools do', async () => {
    const shelf = s.folder('shelf', { 'inner/a.txt': 'shared words' });
    await s.tabhand('allow', shelf.dir, '--read-only');
    await s.tabhand('allow', shelf.path('inner'));
    const [read] = await chat.round(['read', { paths: ['../shelf/inner/a.txt'] }]);
    assert.match(read.text, /shared words/);
    assert.match(await succeeds('cat ../shelf/inner/a.txt'), /shared words/);
  });

  test('leaves the sandbox only with a justification and a yes, each time', async () => {
    const { text } = await run('touch ~/made', { sandbox_permissions: 'require_escalated' });
    assert.match(text, /^INVALID_ARGUMENTS: .*`justification`/);
    await s.configure({ sandbox: 'workspace' });
    for (const given of ['no', 'kind', 'no']) {
      const card = await chat.asks(['exec_command', LEAVE, 'echo ran >> ~/made']);
      const { kind, detail } = card.asks[0];
      assert.deepEqual(
        [kind, detail],
        ['escalation', '[justification: It needs more]\necho ran >> ~/made'],
      );
      assert.deepEqual([card.can_remember_kind, card.prefixes, card.commands], [false, [], []]);
      await answer(card, given);
    }
    for (const mode of ['auto', 'ask']) {
      await chat.call('chat.set_mode', { chat: chat.id, mode });
      assert.match((await run('echo ran >> ~/made', LEAVE)).text, /^TOOL_DISABLED: `sandbox`/);
    }
    assert.deepEqual(s.user.lines('made'), ['ran']);
    await chat.call('chat.set_mode', { chat: chat.id, mode: 'sandboxed' });
    await s.configure({ sandbox: 'off' });
  });

  test('does the same in the catdesk set', async () => {
    await s.configure({ toolset: 'catdesk' });
    assert.match((await chat.round(['run_command', 'touch ~/cat']))[0].text, TOLD_HOW);
    await answer(await chat.asks(['start_command', LEAVE, 'touch ~/cat']), 'no');
    assert.ok(!s.user.has('cat'));
    await answer(await chat.asks(['run_command', LEAVE, 'touch ~/cat']), 'once');
    assert.ok(s.user.has('cat'));
    await s.configure({ toolset: 'codex' });
  });

  test('has no network until the user sets `sandbox_network`', async (t) => {
    const server = net.createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    t.after(() => server.close());
    const cmd = reach(server.address().port);
    assert.match(await succeeds(cmd), /ECONNREFUSED/);
    assert.match(await succeeds('echo [$(tail -n +3 /proc/net/dev | cut -d: -f1)]'), /\[ ?lo\]/);
    await s.configure({ sandbox_network: true });
    assert.match(await succeeds(cmd), /^reached/m);
    await s.tabhand('config', 'unset', 'sandbox_network');
  });

  test("shares a loopback among its commands, and with no other chat's", async () => {
    const serve = `node -e 'net.createServer((c) => c.destroy()).listen(0, "127.0.0.1", function () { console.log("port", this.address().port, "up") }); process.stdin.on("data", (d) => console.log("got", d.length))'`;
    const { text } = await run(serve, { wait_for: 'up', tty: true });
    const [[, port], [, id]] = [/port \D*?(\d{4,5})/.exec(text), /session ID (\d+)/i.exec(text)];
    assert.match(await succeeds(reach(port)), /^reached/m);
    assert.match((await run(reach(port), {}, await chat.armAnother(2))).text, /ECONNREFUSED/);

    // The guards hold beside a running command too, and leave no file open that leads past them.
    assert.match((await run('echo x >> AGENTS.md')).text, TOLD_HOW);
    assert.doesNotMatch(await succeeds('ls -l /proc/[0-9]*/fd/ 2>&-; true'), /AGENTS|net:/);
    const typed = { session_id: Number(id), chars: 'a\n', wait_for: 'got' };
    assert.match((await chat.round(['write_stdin', typed]))[0].text, /got/);
    assert.equal(s.project.read('AGENTS.md'), '# kept\n');
  });
});
