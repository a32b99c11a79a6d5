// `tabhand diff` and `tabhand undo`, and changes that a crash or the disk interrupts.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { MiB, fileTests, many, patch, refused, sparse, tree } from '../support/files.js';
import { Mcp, connect } from '../support/mcp.js';
import { kill } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor, within } from '../support/wait.js';

const it = fileTests();
const LINES = '1\n2\n3\n4\n5\n';
const edit = (name, from, to) => patch(`*** Update File: ${name}`, `-${from}`, `+${to}`);
const numbers = (diff) => [...diff.matchAll(/^change (\d+)/gm)].map((match) => match[1]);

it(
  'undoes and redoes one change at a time, byte for byte',
  { a: '\ufeff1\r\n2', b: 'b\n', c: 'c\n' },
  async ({ mcp, project, run }) => {
    fs.chmodSync(project.path('b'), 0o751);
    const trees = [tree(project.dir)];
    for (const change of [
      edit('a', '1', 'one'),
      patch('*** Update File: b', '*** Move to: d/e/f', '*** Delete File: c'),
      patch('*** Add File: a', '+new', '*** Add File: run.sh'),
    ]) {
      await mcp.ok('apply_patch', change);
      if (project.has('run.sh')) fs.chmodSync(project.path('run.sh'), 0o755);
      trees.push(tree(project.dir));
    }
    for (const expected of trees.slice(0, -1).reverse()) {
      assert.match((await run('undo')).stdout, /^Undid change \d+:\n {2}\w/);
      assert.deepEqual(tree(project.dir), expected);
    }
    assert.deepEqual(
      await run('undo').then(({ code, stderr }) => [code, /nothing to undo/.test(stderr)]),
      [1, true],
    );
    for (const expected of trees.slice(1)) {
      await run('undo', '--redo');
      assert.deepEqual(tree(project.dir), expected);
    }
    assert.match((await run('undo', '--redo')).stderr, /nothing to redo/);
  },
);

it(
  'goes back to a numbered change, and forward again',
  { a: '0\n' },
  async ({ mcp, project, run }) => {
    for (const step of [0, 1, 2]) await mcp.ok('apply_patch', edit('a', step, step + 1));
    const [first, second] = numbers((await run('diff')).stdout);
    const after = async (...flags) => (await run('undo', ...flags), project.read('a').trim());
    assert.deepEqual(
      [
        await after('--to', second),
        await after('--redo'),
        await after('--to', first),
        await after('--redo', '--to', second),
      ],
      ['1', '3', '0', '2'],
    );
    assert.match((await run('diff', '--stat')).stdout, /\(undone\)\n {2}M a {2}\+1 -1\n\n$/);
    assert.match((await run('undo', '--to', '9999')).stderr, /no change 9999/);
    assert.match((await run('diff', '9999')).stderr, /no change 9999/);
  },
);

it(
  'keeps later edits, or refuses and changes nothing',
  { a: LINES, b: LINES },
  async ({ mcp, project, run }) => {
    await mcp.ok(
      'apply_patch',
      patch('*** Update File: a', '-1', '+one', '*** Update File: b', '-1', '+one'),
    );
    project.write('a', 'one\n2\n3\n4\nmine\n');
    project.write('b', 'mine\n2\n3\n4\n5\n');
    const before = tree(project.dir);
    assert.match((await run('undo')).stderr, /UNDO_CONFLICT: .*\/b: .*Nothing changed/);
    assert.deepEqual(tree(project.dir), before);
    project.write('b', LINES);
    await run('undo');
    assert.deepEqual([project.read('a'), project.read('b')], ['1\n2\n3\n4\nmine\n', LINES]);
  },
);

it(
  'undoes only under the current folder',
  { 'x/a': '1\n', 'y/a': '1\n' },
  async ({ mcp, project, scratch }) => {
    await mcp.ok('apply_patch', edit('x/a', 1, 2));
    await mcp.ok('apply_patch', edit('y/a', 1, 2));
    await scratch.run(['undo'], { cwd: project.path('x') });
    assert.deepEqual([project.read('x/a'), project.read('y/a')], ['1\n', '2\n']);
  },
);

it('prints a diff with terminal escapes as text', { a: LINES }, async ({ mcp, run }) => {
  assert.match((await run('diff')).stdout, /changed no file/);
  await mcp.ok(
    'apply_patch',
    patch('*** Update File: a', '*** Move to: b', '-5', '+\x1b[2J\u202e'),
  );
  const { stdout } = await run('diff');
  assert.equal(
    stdout.slice(stdout.indexOf('\n') + 1),
    '  R a -> b  +1 -1\n--- a/a\n+++ b/b\n@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+\\u{1b}[2J\\u{202e}\n\n',
  );
  assert.equal((await run('diff', numbers(stdout)[0])).stdout, stdout);
});

it(
  'keeps a deleted file of 64 MiB, and moves a larger one to the trash',
  { a: '1\n' },
  async ({ mcp, project, run, scratch }) => {
    sparse(project, 'kept', 64 * MiB);
    sparse(project, 'lost', 64 * MiB + 1);
    assert.doesNotMatch(
      (await mcp.ok('apply_patch', patch('*** Delete File: kept'))).text,
      /undone/,
    );
    assert.match(
      (await mcp.ok('apply_patch', patch('*** Delete File: lost'))).text,
      /cannot be undone.*trash/,
    );
    const trash = scratch.folder('user/.local/share/Trash');
    assert.equal(fs.statSync(trash.path('files/lost')).size, 64 * MiB + 1);
    assert.ok(
      trash.read('info/lost.trashinfo').includes(`Path=${encodeURI(project.path('lost'))}\n`),
    );
    const [first, second] = numbers((await run('diff', '--stat')).stdout);
    assert.match((await run('undo')).stderr, new RegExp(`NOT_UNDOABLE: .*lost.*--to ${first}\\b`));
    assert.match(
      (await run('undo', '--to', first)).stdout,
      new RegExp(`Passed over change ${second}`),
    );
    assert.deepEqual(
      [fs.readdirSync(project.dir).sort(), fs.statSync(project.path('kept')).size],
      [['a', 'kept'], 64 * MiB],
    );
  },
);

it(
  'keeps 64 MiB of old content in one change, however many files hold it',
  {},
  async ({ mcp, project }) => {
    for (const over of [0, 1]) {
      sparse(project, 'a', 40 * MiB);
      sparse(project, 'b', 24 * MiB + over);
      const { text } = await mcp.ok(
        'apply_patch',
        patch('*** Delete File: a', '*** Delete File: b'),
      );
      assert.equal(text.includes('cannot be undone'), over === 1);
    }
  },
);

it('takes back 3,000 chunks around as many later edits', {}, async ({ mcp, project, run }) => {
  const numbers = [...Array(3000).keys()];
  const text = (ours, theirs) =>
    numbers.map((n) => `${ours} ${n}\n}\n${theirs} ${n}\n}\n`).join('');
  project.write('a', text('old', 'mine'));
  const chunks = numbers.flatMap((n) => ['@@', `-old ${n}`, `+new ${n}`, ' }']);
  await mcp.ok('apply_patch', patch('*** Update File: a', ...chunks));
  assert.equal(project.read('a'), text('new', 'mine'));
  assert.match((await run('diff', '--stat')).stdout, /\+3000 -3000/);
  project.write('a', text('new', 'edited'));
  await run('undo');
  assert.equal(project.read('a'), text('old', 'edited'));
});

test('a delete that neither the history nor the trash can take is refused', async (t) => {
  const s = scratch(t, { files: { a: '1\n' } });
  s.user.write('.local/share/Trash', 'a file in its place');
  sparse(s.project, 'large', 64 * MiB + 1);
  const both = patch('*** Update File: a', '-1', '+2', '*** Delete File: large');
  assert.match(await refused(await connect(t, s), 'TOO_LARGE', 'apply_patch', both), /trash/);
  assert.deepEqual([fs.readdirSync(s.project.dir), s.project.read('a')], [['a', 'large'], '1\n']);
});

it(
  'marks nothing when there is nothing to take back, as on another branch',
  { a: '1\n', b: '1\n' },
  async ({ mcp, project, run }) => {
    await mcp.ok('apply_patch', edit('b', 1, 2));
    await mcp.ok('apply_patch', edit('a', 1, 2));
    project.write('a', '1\n');
    const { code, stderr } = await run('undo');
    assert.match(stderr, /nothing to undo.* for a\. .*branch/);
    assert.doesNotMatch((await run('diff', '--stat')).stdout, /undone/);
    assert.deepEqual([code, project.read('b')], [1, '2\n']);
    project.write('a', '2\n');
    await run('undo');
    assert.deepEqual([project.read('a'), project.read('b')], ['1\n', '2\n']);
  },
);

it(
  'goes on past a change that an earlier undo went by',
  { a: '1\n', b: '1\n' },
  async ({ mcp, project, run }) => {
    for (const change of [edit('b', 1, 2), edit('b', 2, 3), edit('a', 1, 2)])
      await mcp.ok('apply_patch', change);
    project.write('a', '1\n');
    await run('undo', '--to', /--to (\d+)/.exec((await run('undo')).stderr)[1]);
    await run('undo');
    assert.equal(project.read('b'), '1\n');
  },
);

it("prints 1 MiB of a file's diff", {}, async ({ mcp, run }) => {
  const frame = '--- /dev/null\n+++ b/0\n@@ -0,0 +1 @@\n+\n'.length;
  for (const over of [0, 1]) {
    const line = `+${'x'.repeat(MiB - frame + over)}`;
    await mcp.ok('apply_patch', patch(`*** Add File: ${over}`, line));
    const { stdout } = await run('diff');
    assert.equal(stdout.includes('too long to show'), over === 1);
  }
});

it(
  'shows a move onto another file as what it did to that file',
  { a: 'new\n', b: 'old\n' },
  async ({ mcp, run }) => {
    await mcp.ok('apply_patch', patch('*** Update File: a', '*** Move to: b'));
    assert.match((await run('diff')).stdout, /\n-old\n\+new\n/);
  },
);

it(
  'goes back past an edit to a file whose delete was not kept',
  { a: '1\n', lost: '1\n' },
  async ({ mcp, project, run }) => {
    await mcp.ok('apply_patch', edit('a', 1, 2));
    await mcp.ok('apply_patch', edit('lost', 1, 2));
    fs.truncateSync(project.path('lost'), 64 * MiB + 1);
    await mcp.ok('apply_patch', patch('*** Delete File: lost'));
    const [first] = numbers((await run('diff', '--stat')).stdout);
    assert.match((await run('undo', '--to', first)).stdout, /Passed over/);
    assert.deepEqual([project.read('a'), project.has('lost')], ['1\n', false]);
  },
);

test("an undo in one folder does not hold up another's patch", async (t) => {
  const files = many(2000, (n) => `d/${String(n).padStart(4, '0')}`);
  const s = scratch(t, { files });
  const other = s.folder('other');
  await s.tabhand('allow', other.dir);
  const [here, there] = [await connect(t, s), await Mcp.stdio(s, { cwd: other.dir })];
  t.after(() => there.close());
  await here.ok(
    'apply_patch',
    patch(...Object.keys(files).map((name) => `*** Delete File: ${name}`)),
  );
  const watcher = fs.watch(s.project.path('d'));
  t.after(() => watcher.close());
  const begun = once(watcher, 'change');
  const undone = s.tabhand('undo');
  await within('the undo to stage a file', begun);
  await there.ok('apply_patch', patch('*** Add File: made'));
  await undone;
  const placedAt = (file) => fs.statSync(file).ctimeMs;
  assert.ok(placedAt(other.path('made')) < placedAt(s.project.path('d/1999')));
});

test('a daemon killed inside a 150-file patch leaves every file old or every file new', async (t) => {
  const files = many(150, (n) => `d${n % 3}/f${String(n).padStart(3, '0')}`, 'old\n');
  const s = scratch(t, { files });
  await s.tabhand('allow', s.project.dir);
  const names = Object.keys(files);
  const change = patch(...names.flatMap((name) => [`*** Update File: ${name}`, '-old', '+new']));
  const contents = () => [...new Set(names.map((name) => s.project.read(name)))].sort().join('');
  const old = tree(s.project.dir);

  /** Kills the daemon when a name that matches `moment` appears. Returns what the files then held. */
  async function crashAt(moment) {
    const mcp = await Mcp.stdio(s);
    const { pid } = await s.status();
    const watcher = fs.watch(s.project.path('d0'));
    const killed = new Promise((resolve) =>
      watcher.on('change', (_, name) => moment.test(name) && (watcher.close(), resolve(kill(pid)))),
    );
    await Promise.all([
      within(`a file like ${moment}`, killed),
      mcp.call('apply_patch', change).catch(() => {}),
    ]);
    await mcp.close();
    const found = contents();
    await s.tabhand('diff', '--stat');
    if (found === 'new\n') {
      assert.equal(contents(), 'new\n');
      await s.tabhand('undo');
    }
    assert.deepEqual(tree(s.project.dir), old);
    return found;
  }

  await crashAt(/^\.tabhand-/);
  // The renames take milliseconds, so it may take some tries to land among them.
  let mixed = false;
  for (let tries = 0; tries < 100 && !mixed; tries++)
    mixed = (await crashAt(/^f000$/)) === 'new\nold\n';
  assert.ok(mixed, 'no kill landed between two renames');
});

test('a full disk, a read-only disk or a lack of permission fails a patch whole', async (t) => {
  const s = scratch(t, { files: { a: '1\n', z: '1\n', marked: '1\n', 'shut/b': '1\n' } });
  fs.chmodSync(s.project.path('marked'), 0o444);
  const small = s.folder('project/small');
  // The daemon gets a mount table of its own, which needs no privilege and ends with it.
  const inNamespace = [
    ['--dev-bind', '/', '/'],
    ['--size', `${MiB}`, '--tmpfs', small.dir],
    ['--ro-bind', s.folder('fixed', { b: '1\n' }).dir, s.folder('project/fixed').dir],
    // Or root would pass every permission check.
    ['--cap-drop', 'ALL'],
  ].flat();
  const probe = spawnSync('bwrap', [...inNamespace, 'true'], { encoding: 'utf8' });
  if (probe.status !== 0) {
    assert.ok(!process.env.CI, `bubblewrap cannot mount here: ${probe.stderr}`);
    return t.skip(`NOT RUN: bubblewrap cannot mount here: ${probe.stderr}`);
  }
  spawn('bwrap', [...inNamespace, s.binary, 'daemon'], {
    env: s.env,
    cwd: s.root,
    stdio: 'ignore',
  });
  await waitFor('the daemon to listen', () => s.home.has('run/daemon.sock'));
  const mcp = await connect(t, s);
  const first = ['*** Update File: a', '-1', '+2', '*** Add File: small/fits', '+x'];
  await refused(
    mcp,
    'DISK_FULL',
    'apply_patch',
    patch(...first, '*** Add File: small/d/big', `+${'x'.repeat(2 * MiB)}`),
  );
  await refused(
    mcp,
    'ACCESS_DENIED',
    'apply_patch',
    patch(...first, '*** Update File: fixed/b', '+2'),
  );
  await refused(
    mcp,
    'ACCESS_DENIED',
    'apply_patch',
    patch('*** Delete File: fixed/b', '*** Delete File: z'),
  );
  await refused(mcp, 'ACCESS_DENIED', 'apply_patch', edit('marked', 1, 2));
  fs.chmodSync(s.project.path('shut'), 0o555);
  const shut = await mcp.call('apply_patch', patch(...first, '*** Update File: shut/b', '+2'));
  fs.chmodSync(s.project.path('shut'), 0o755);
  assert.equal(shut.code, 'ACCESS_DENIED');
  assert.match(
    (await mcp.ok('read', { paths: ['small', '.'] })).text,
    /small — folder, 0 entries[^]*6 entries/,
  );
  assert.deepEqual([s.project.read('a'), s.project.read('z')], ['1\n', '1\n']);
  assert.match(await s.tabhand('diff'), /changed no file/);
});
