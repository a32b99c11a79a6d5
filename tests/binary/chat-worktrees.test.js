// A worker's git worktree: what making it may run, what it hides, and when it is removed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { patch } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { Folder, scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const SPAWN = ['agents', { action: 'spawn', workers: [{ task: 't', worktree: true }] }];
const add = (name) => ['apply_patch', patch(`*** Add File: ${name}`, '+new')];

/** Makes `folder` a repository with one commit, and gives a way to run git there. */
function repository(s, folder = s.project) {
  const git = (...args) =>
    execFileSync('git', args, { cwd: folder.dir, env: s.env, encoding: 'utf8' });
  git('init', '-q');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
  return git;
}

const worktrees = (git) =>
  [...git('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)/gm)]
    .slice(1)
    .map(([, dir]) => dir);

for (const [when, mode, settings, expected] of [
  ['runs in `auto`', 'auto', {}, { filtered: true, escaped: true }],
  ['does not run in `ask`', 'ask', {}, { filtered: false, escaped: false }],
  [
    'does not run with commands off',
    'auto',
    { 'capabilities.command': false },
    { filtered: false, escaped: false },
  ],
  ['is held by the sandbox', 'auto', { sandbox: 'workspace' }, { filtered: true, escaped: false }],
]) {
  test(`a filter that the repository names ${when}`, async (t) => {
    const s = scratch(t, { files: { 'a.txt': 'a\n', '.gitattributes': 'a.txt filter=mine\n' } });
    const git = repository(s);
    // Only a worker's branch has it, so the main checkout's settings don't show it.
    const included = s.project.path('.git/on-branch');
    git('config', '-f', included, 'filter.mine.smudge', `touch ${s.user.path('ran')}; tr a A`);
    git('config', 'includeIf.onbranch:tabhand/**.path', included);
    await s.configure(settings);
    const [spawned] = await (await PlayedChat.arm(s, { mode })).round(SPAWN);
    assert.equal(spawned.outcome, 'ok', spawned.text);
    const filtered = new Folder(worktrees(git)[0]).read('a.txt') === 'A\n';
    assert.deepEqual({ filtered, escaped: s.user.has('ran') }, expected);
  });
}

test('in the sandbox, a `.git` that names another repository gives no worktree', async (t) => {
  const s = scratch(t);
  const other = s.folder('other', { private: 'x\n' });
  const git = repository(s, other);
  s.project.write('.git', `gitdir: ${other.path('.git')}\n`);
  await s.configure({ sandbox: 'workspace' });
  const [spawned] = await (await PlayedChat.arm(s)).round(SPAWN);
  assert.match(spawned.text, /^WORKTREE_FAILED: .*does not list this folder/);
  assert.deepEqual(worktrees(git), []);
});

test("what is hidden in the prime's folder is hidden in a worktree", async (t) => {
  const s = scratch(t, { files: { 'keys/a': 'x\n', open: 'x\n' } });
  repository(s);
  await s.configure({ hidden: [s.project.path('keys')] });
  const prime = await PlayedChat.arm(s);
  await prime.round(SPAWN);
  const worker = await prime.opened();
  const [open, hidden] = await worker.round(
    ['read', { paths: ['open'] }],
    ['read', { paths: ['keys/a'] }],
  );
  assert.equal(open.outcome, 'ok');
  assert.match(hidden.text, /^PATH_HIDDEN/);
});

for (const [what, call, kept] of [
  ['nothing new is removed', ['read', { paths: ['.'] }], false],
  [
    'only caches is removed',
    ['exec_command', 'mkdir -p a/node_modules out; touch a/node_modules/x out/CACHEDIR.TAG'],
    false,
  ],
  ["a command's file that git ignores is kept", ['exec_command', 'mkdir out; touch out/a'], true],
  ['a new file is kept, whatever `git status` shows', ['exec_command', 'touch new'], true],
  ['a written file that git ignores is kept', add('node_modules/notes'), true],
]) {
  test(`after Disarm, a worktree with ${what}`, async (t) => {
    const s = scratch(t, { files: { '.gitignore': 'out/\nnode_modules/\n' } });
    const git = repository(s);
    git('config', 'status.showUntrackedFiles', 'no');
    const prime = await PlayedChat.arm(s);
    await prime.round(SPAWN);
    assert.equal((await (await prime.opened()).round(call))[0].outcome, 'ok');
    const [dir] = worktrees(git);
    await prime.call('chat.disarm', { chat: prime.id });
    await waitFor('the tidying', () =>
      kept ? /kept/.test(s.logs()) : !git('branch').includes('tabhand/'),
    );
    assert.equal(fs.existsSync(dir), kept);
  });
}

test('worktrees that a crash left are found again, and kept if they hold work', async (t) => {
  const s = scratch(t, { files: { a: 'a\n' } });
  const git = repository(s);
  await s.tabhand('allow', s.project.dir);
  await s.killDaemon();
  const left = (name) => s.home.path(`worktrees/${name}`);
  for (const name of ['idle', 'busy']) git('worktree', 'add', '-qb', `tabhand/${name}`, left(name));
  new Folder(left('busy')).write('work', 'x\n');
  await s.tabhand('diff');
  await waitFor('the tidying', () => /kept/.test(s.logs()) && !git('branch').includes('idle'));
  assert.deepEqual(worktrees(git), [left('busy')]);
  assert.ok((await s.run(['doctor'])).stdout.includes(left('busy')));
});

test("undoing a worker's change tells its prime", async (t) => {
  const s = scratch(t);
  const prime = await PlayedChat.arm(s);
  await prime.round(['agents', { action: 'spawn', workers: [{ task: 't' }] }]);
  await (await prime.opened()).round(add('made'));
  await s.tabhand('undo');
  await prime.report(prime.callsOf(['agents', { action: 'status' }]));
  assert.match(await prime.next(), /undid worker-1's changes to: .*made/);
});
