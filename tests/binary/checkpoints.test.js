// What an armed chat's commands change: how it is found, whose it is, and taking it back.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { addPlugin, call, turnOn } from '../support/connector.js';
import { MiB, many, patch, sparse, tree } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { kill } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor, within } from '../support/wait.js';

/** A chat in a project of these files. `sh` runs a command and gives its result's text. */
async function armed(t, files, prepare) {
  const s = scratch(t, { files });
  await prepare?.(s);
  const chat = await PlayedChat.arm(s);
  const sh = async (cmd, more) => (await chat.round(['exec_command', { cmd, ...more }]))[0].text;
  /** Each change's files, oldest first. */
  const changed = async (...flags) =>
    (await s.tabhand('diff', '--stat', ...flags))
      .split(/^change .*/m)
      .slice(1)
      .map((change) => change.match(/(?<=^ {2})[AMRD] .*?(?= {2})/gm).join(', '));
  /** A command's way to wait, outside the project, until `go` is called. */
  const gate = (name = 'go') => ({
    wait: `touch ~/at-${name}; until [ -e ~/${name} ]; do sleep 0.02; done`,
    reached: () => waitFor('the command to wait', () => s.user.has(`at-${name}`)),
    go: () => s.user.write(name, ''),
  });
  return { s, project: s.project, chat, sh, changed, gate };
}

const withoutGit = (dir) => ({ ...tree(dir), '.git': undefined });
const edit = (name, from, to) => patch(`*** Update File: ${name}`, `-${from}`, `+${to}`);

test('a failing command is undone and redone byte for byte, with modes and links', async (t) => {
  const files = {
    a: '\ufeff1\r\n2',
    'src/深 い/b': Buffer.from([0, 255]),
    run: 'x',
    'old/c': 'c\n',
    'd/e': 'e',
  };
  const { s, project, chat, sh, changed } = await armed(t, { ...files, swap: 'file' });
  fs.chmodSync(project.path('src'), 0o750);
  fs.mkdirSync(project.path('src/empty'));
  fs.symlinkSync('../a', project.path('src/link'));
  const before = tree(project.dir);
  const result = await sh(
    'sed -i s/1/one/ a; rm -r src swap; chmod 755 run; chmod 700 d; mv old new; mkdir swap; echo > swap/in; exit 3',
  );
  const list =
    'M a, M d, R new/c, M run, D src/empty, D src/link, D src/深 い/b, M swap, A swap/in';
  assert.ok(result.includes(`Files changed: ${list}.\n`), result);
  assert.deepEqual(await changed(), [list.replace('R ', 'R old/c -> ')]);
  assert.match(await s.tabhand('diff'), /\$ sed -i[^]*\n-1\r?.*\n\+one/);
  const card = await waitFor("the call's card", async () => {
    const { entries } = await chat.call('record.timeline', { chat: chat.id });
    return entries.find(({ summary }) => summary.outcome === 'failed')?.summary;
  });
  assert.deepEqual([card.added, card.removed], [2, 2]);

  const after = tree(project.dir);
  await s.tabhand('undo');
  assert.deepEqual(tree(project.dir), before);
  await s.tabhand('undo', '--redo');
  assert.deepEqual(tree(project.dir), after);
  assert.doesNotMatch(await sh('cat a; touch a'), /Files changed/);
});

test('what `git reset --hard` and `git clean` take comes back, and undo tells of HEAD', async (t) => {
  const files = { a: '1\n', '.gitignore': '.env\nout/\n*.log\n' };
  const { s, project, sh } = await armed(t, files);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
      cwd: project.dir,
      env: s.env,
    });
  git('init', '-qb', 'main');
  git('add', '.');
  git('commit', '-qm', 'One');
  git('commit', '-qm', 'Two', '--allow-empty');
  project.write('a', 'uncommitted\n');
  project.write('notes/untracked', 'mine\n');
  project.write('.env', 'KEY=hunter2\n');
  sparse(project, 'small.log', MiB);
  const before = withoutGit(project.dir);
  sparse(project, 'large.log', MiB + 1);
  project.write('out/built', 'x');

  const result = await sh('git reset -q --hard HEAD~; git clean -qfdx');
  assert.match(result, /the user cannot undo: D large\.log, D out\./);
  const diff = await s.tabhand('diff');
  assert.match(
    diff,
    /D \.env {2}\(content not shown\)[^]*D out .*cannot be undone[^]*-uncommitted/,
  );
  assert.doesNotMatch(diff, /hunter2/);
  const repository = tree(project.path('.git'));
  assert.match(
    await s.tabhand('undo'),
    /Passed over .*large\.log, out\.[^]*moved git's HEAD from main at \w{10} to main at \w{10}/,
  );
  assert.deepEqual([withoutGit(project.dir), tree(project.path('.git'))], [before, repository]);
  await sh('true');
  assert.deepEqual(tree(project.path('.git')), repository);
});

test('an ignored file that changed again holds up no undo, and a hidden one is not shown', async (t) => {
  const { s, project, sh } = await armed(t, { '.gitignore': 'cache\n', a: '1\n', '.env': 'old\n' });
  await sh('echo 2 > a; echo 1 > cache; cat a > .env');
  assert.doesNotMatch(await s.tabhand('diff'), /-old/);
  project.write('cache', 'later\n');
  assert.match(await s.tabhand('undo'), /Passed over .* for cache\./);
  assert.deepEqual(
    ['a', '.env', 'cache'].map((name) => project.read(name)),
    ['1\n', 'old\n', 'later\n'],
  );
});

test('a file rewritten with the same size and time is noticed', async (t) => {
  const { s, project, sh } = await armed(t, { a: '1\n' });
  // By its second command, the file is too old for its age to make it suspect.
  await sh('sleep 0.1');
  assert.match(await sh('cp -p a ~/a; echo 2 > a; touch -r ~/a a'), /Files changed: M a\./);
  await s.tabhand('undo');
  assert.equal(project.read('a'), '1\n');
});

test("the user's edits, other chats' changes and a caller on stdio are not the chat's", async (t) => {
  const { s, project, chat, sh, changed, gate } = await armed(t, { a: '1\n', mine: '1\n' });
  const [other, mcp, held] = [await chat.armAnother(2), await connect(t, s), gate()];
  await sh('true');
  project.write('mine', '2\n');
  assert.doesNotMatch((await mcp.ok('exec_command', { cmd: 'touch stdio' })).text, /Files changed/);

  const running = sh(`echo 2 > a; ${held.wait}; echo x > late`);
  await held.reached();
  await other.round(['apply_patch', edit('a', 2, 3)], ['exec_command', 'echo y > theirs']);
  held.go();
  assert.match(await running, /Files changed: M a, A late\./);
  assert.deepEqual(await changed('--chat', chat.conversation), ['M a', 'A late']);
  assert.deepEqual(await changed('--chat', other.conversation), ['M a', 'A theirs']);
  await s.tabhand('undo', '--to', '1');
  assert.deepEqual(fs.readdirSync(project.dir), ['a', 'mine', 'stdio']);
  assert.deepEqual([project.read('a'), project.read('mine')], ['1\n', '2\n']);
});

test('a patch inside a command is recorded once, in its place, and the result names it', async (t) => {
  const { s, project, chat, sh, changed } = await armed(t, { a: '1\n', b: '1\n' });
  const before = tree(project.dir);
  const both = patch('*** Update File: a', '-2', '+3', '*** Add File: new/c', '+c').patch;
  const result = await sh(`echo 2 > a; apply_patch '${both}' > /dev/null; echo 4 >> a; rm b`);
  assert.match(result, /Files changed: M a, A new\/c, D b\./);
  assert.deepEqual(await changed(), ['M a', 'M a, A new/c', 'M a, D b']);
  assert.match(await sh(`true; apply_patch '${edit('a', 4, 5).patch}'`), /Files changed: M a\./);
  assert.deepEqual((await changed()).slice(3), ['M a']);
  await s.tabhand('undo', '--chat', chat.conversation);
  assert.deepEqual(tree(project.dir), before);
});

test('among many folders, each kind of change is found where it is', async (t) => {
  const files = many(40, (n) => `d${n}/in/f`);
  const { s, project, sh, changed } = await armed(t, files);
  await sh('sleep 0.1');
  const before = tree(project.dir);
  await sh('echo 2 > d1/in/f; rm d2/in/f; echo 3 > d3/g; rm -r d4; ln -s d1 d4; mkfifo d5/p');
  fs.rmSync(project.path('d5/p'));
  assert.deepEqual(await changed(), ['M d1/in/f, D d2/in/f, A d3/g, M d4, D d4/in/f']);
  await s.tabhand('undo');
  assert.deepEqual(tree(project.dir), before);
});

test('git need not be installed', async (t) => {
  const files = { a: '1\n', '.git/HEAD': 'ref: refs/heads/main\n', '.gitignore': 'out/\n' };
  const { s, project, sh } = await armed(t, files, (s) => {
    const bin = s.folder('bin');
    for (const name of ['bash', 'sh', 'mkdir']) fs.symlinkSync(`/bin/${name}`, bin.path(name));
    s.env.PATH = bin.dir;
    s.user.write('.profile', `export PATH='${bin.dir}'\n`);
  });
  assert.match(await sh('echo 2 > a; mkdir out; echo > out/built'), /Files changed: M a\./);
  await s.tabhand('undo');
  assert.equal(project.read('a'), '1\n');
});

test('a server claims no later edits, and a job that ends by itself keeps its own', async (t) => {
  const { project, chat, sh, changed, gate } = await armed(t, { a: '1\n', b: '1\n' });
  const brief = { yield_time_ms: 250 };
  const stopped = /session ID (\d+)/.exec(await sh('sleep 600', brief))[1];
  const server = gate('server');
  await sh(`touch pid; echo ready; ${server.wait}`, { wait_for: 'ready' });
  project.write('mine', '1\n');
  await sh('true');
  project.write('mine', '2\n');
  await chat.round(['write_stdin', { session_id: Number(stopped), chars: '\u0003' }]);
  await chat.report(chat.replyOf('Waiting.'));
  server.go();
  assert.doesNotMatch(await chat.next(), /Files changed/);
  assert.deepEqual(await changed(), ['A pid']);

  const [first, second] = [gate('first'), gate('second')];
  await sh(`${first.wait}; rm a; ${second.wait}; rm b`, brief);
  first.go();
  await second.reached();
  await sh('true');
  await chat.report(chat.replyOf('Waiting.'));
  second.go();
  assert.match(await chat.next(), /Files changed: D a, D b\./);
  assert.deepEqual(await changed(), ['A pid', 'D a', 'D b']);
});

test('what is typed into a terminal is covered, and the time between is not', async (t) => {
  const { project, chat, sh, changed } = await armed(t, { a: '1\n' });
  const started = await sh('echo ready; read; rm a; echo gone; read', {
    tty: true,
    wait_for: 'ready',
  });
  project.write('mine', '1\n');
  const input = {
    session_id: Number(/session ID (\d+)/.exec(started)[1]),
    chars: '\n',
    wait_for: 'gone',
  };
  assert.match((await chat.round(['write_stdin', input]))[0].text, /Files changed: D a\./);
  assert.deepEqual(await changed(), ['D a']);
});

test("the other toolset, the connector, a plugin and a goal's check are covered", async (t) => {
  const files = many(4, String);
  const { s, project, chat, changed } = await armed(t, files, async (s) => {
    await s.configure({ toolset: 'catdesk' });
    await addPlugin(s, 'remover');
  });
  const before = tree(project.dir);
  assert.match((await chat.round(['run_command', 'rm 0']))[0].text, /Files changed: D 0\./);
  const [urls, headers] = [await turnOn(s), await chat.prove()];
  assert.match(await call(urls.core, 'run_command', { command: 'rm 1' }, { headers }), /D 1\./);
  assert.match(
    await call(urls.plugins, 'remove', { path: project.path('2') }, { headers }),
    /D 2\./,
  );
  const goal = { type: 'goal', text: 'done', until: 'rm 3; false' };
  await chat.call('chat.set_goal', { chat: chat.id, goal });
  await chat.report(chat.replyOf('Done.'));
  assert.match(await chat.next(), /Files changed: D 3\./);
  assert.deepEqual(await changed(), ['D 0', 'D 1', 'D 2', 'D 3']);
  await s.tabhand('undo', '--chat', chat.conversation);
  assert.deepEqual(tree(project.dir), before);
});

test('a file of 64 MiB is covered, and the user is told of a larger one', async (t) => {
  const { s, project, sh } = await armed(t, {}, ({ project }) => {
    sparse(project, 'kept', 64 * MiB);
    sparse(project, 'large', 64 * MiB + 1);
  });
  // The first checkpoint needs no command.
  await waitFor('the warning', async () =>
    /cannot be undone.*: large\./.test(await s.tabhand('diff')),
  );
  assert.match(await sh('rm kept large'), /the user cannot undo: D large\./);
  await s.tabhand('undo');
  assert.deepEqual(
    [fs.statSync(project.path('kept')).size, project.has('large')],
    [64 * MiB, false],
  );
});

test('the history outlasts Disarm, follows a rename, and names a deleted folder', async (t) => {
  const { s, project, chat, sh, changed } = await armed(t, { a: '1\n' });
  await sh('echo 2 > a');
  await chat.round(['apply_patch', edit('a', 2, 3)]);
  await chat.call('chat.disarm', { chat: chat.id });
  const again = { tab: chat.source.tab, folder: project.dir, mode: 'auto', relay: true };
  const { id } = await chat.call('chat.arm', again);
  assert.equal((await chat.call('changes.list', { chat: id })).changes.length, 2);
  assert.deepEqual(await changed('--chat', chat.conversation), ['M a', 'M a']);

  const [moved, undoAll] = [s.folder('far/away'), ['undo', '--chat', chat.conversation]];
  fs.renameSync(project.dir, moved.dir);
  assert.equal((await s.run(['undo'], { cwd: moved.dir })).code, 0);
  assert.equal(moved.read('a'), '2\n');
  const renamed = s.folder('far/renamed');
  fs.renameSync(moved.dir, renamed.dir);
  assert.equal((await s.run(undoAll, { cwd: s.user.dir })).code, 0);
  assert.equal(renamed.read('a'), '1\n');
  fs.rmSync(renamed.dir, { recursive: true });
  const { stderr } = await s.run([...undoAll, '--redo'], { cwd: s.user.dir });
  assert.ok(stderr.includes(`${renamed.dir} was deleted or moved`), stderr);
});

test('a daemon killed in a command, its checkpoint or its undo loses nothing', async (t) => {
  const files = many(150, (n) => `d/f${String(n).padStart(3, '0')}`, 'old\n');
  const rewrite = 'for f in d/*; do echo new > $f; done';
  const contents = ({ project }) =>
    [...new Set(Object.keys(files).map((name) => project.read(name)))].join('');
  const killedAt = async (folder, moment, s) => {
    const { pid } = await s.status();
    const watcher = fs.watch(folder);
    const killed = new Promise((resolve) =>
      watcher.on('change', (_, name) => moment.test(name) && (watcher.close(), resolve(kill(pid)))),
    );
    return () => within(`a file like ${moment}`, killed);
  };

  // The first kill finds the command running, and the second its checkpoint just begun.
  for (const ending of ['touch ~/end; sleep 600', 'touch ~/end']) {
    const { s, project, chat } = await armed(t, files);
    const old = tree(project.dir);
    const death = await killedAt(s.user.dir, /^end$/, s);
    await chat.report(chat.callsOf(['exec_command', `${rewrite}; ${ending}`]));
    await death();
    assert.match(await s.tabhand('diff', '--stat'), /^change 1 .*exec_command[^]*M d\/f149/);
    assert.equal(contents(s), 'new\n');

    for (const moment of [/^\.tabhand-/, /^f000$/]) {
      const death = await killedAt(project.path('d'), moment, s);
      await Promise.all([s.run(['undo']), death()]);
      const isUndone = (await s.tabhand('diff', '--stat')).includes('(undone)');
      assert.equal(contents(s), isUndone ? 'old\n' : 'new\n');
      if (isUndone) await s.tabhand('undo', '--redo');
    }
    await s.tabhand('undo');
    assert.deepEqual(tree(project.dir), old);
  }
});
