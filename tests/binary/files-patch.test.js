// `apply_patch`, through the official MCP client.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { MiB, fileTests, patch, sparse, tree } from '../support/files.js';
import { Mcp } from '../support/mcp.js';

const it = fileTests();
const update = (name, ...lines) => patch(`*** Update File: ${name}`, ...lines);

it(
  'adds, updates, moves and deletes in one call',
  { a: '1\n', b: '2\n', c: '3\n' },
  async ({ mcp, project }) => {
    const { text } = await mcp.ok(
      'apply_patch',
      patch(
        '*** Add File: new/d',
        '+$$100 $1',
        '*** Update File: a',
        '-1',
        '+one',
        '*** Update File: b',
        '*** Move to: new/e',
        '*** Delete File: c',
      ),
    );
    assert.match(
      text,
      /^Exit code: 0\nWall time: .* seconds\nOutput:\nSuccess.*\nA new\/d\nM a\nM new\/e\nD c\n$/,
    );
    assert.deepEqual(
      ['new/d', 'a', 'new/e'].map((name) => project.read(name)),
      ['$$100 $1\n', 'one\n', '2\n'],
    );
    assert.deepEqual(fs.readdirSync(project.dir).sort(), ['a', 'new']);
  },
);

it('keeps every byte that it does not touch, and the mode', {}, async ({ mcp, project }) => {
  for (const [before, after] of [
    ['a\r\nb\r\n', 'x\r\ny\r\nb\r\n'],
    ['\xef\xbb\xbfa\nb\n', '\xef\xbb\xbfx\ny\nb\n'],
    ['a\nb', 'x\ny\nb'],
    ['a\ncaf\xe9\r\n', 'x\ny\ncaf\xe9\r\n'],
  ]) {
    project.write('f', Buffer.from(before, 'latin1'));
    fs.chmodSync(project.path('f'), 0o755);
    await mcp.ok('apply_patch', update('f', '*** Move to: g', '-a', '+x', '+y'));
    assert.deepEqual(tree(project.dir), { g: `755 ${after}` });
    fs.rmSync(project.path('g'));
  }
});

it(
  'names an encoding that it cannot keep',
  { old: Buffer.from('caf\xe9\n', 'latin1') },
  async ({ refused }) => {
    assert.match(
      await refused('NO_MATCH', 'apply_patch', update('old', '-café', '+b')),
      /not UTF-8/,
    );
    await refused(
      'UNSUPPORTED_ENCODING',
      'apply_patch',
      update('old', '-caf\ufffd', '+caf\ufffds'),
    );
  },
);

const CLASSES = 'class A:\n  def f():\n    pass\nclass B:\n  def f():\n    pass\n';

it(
  'edits where the anchors say, and refuses to guess',
  { f: CLASSES },
  async ({ mcp, project, refused }) => {
    assert.match(
      await refused('AMBIGUOUS_MATCH', 'apply_patch', update('f', '-    pass', '+    x')),
      /lines 3, 6/,
    );
    await mcp.ok(
      'apply_patch',
      update('f', '@@ class A', '+  n = 1', '@@ class B:', '@@ def f():', '-    pass', '+    x'),
    );
    assert.equal(
      project.read('f'),
      'class A:\n  n = 1\n  def f():\n    pass\nclass B:\n  def f():\n    x\n',
    );
  },
);

it(
  'changes nothing when a later file fails, and shows the closest lines',
  { a: '1\n', f: CLASSES },
  async ({ project, refused }) => {
    const before = tree(project.dir);
    const first = ['*** Update File: a', '-1', '+2', '*** Add File: new/b', '+x'];
    const miss = await refused(
      'NO_MATCH',
      'apply_patch',
      patch(...first, '*** Update File: f', ' class B:', '-  def g():', '+'),
    );
    assert.match(
      miss,
      /verification failed: f: [^]*Closest in the file:\n4\tclass B:\n5\t {2}def f\(\):/,
    );
    await refused('NOT_FOUND', 'apply_patch', patch(...first, '*** Delete File: missing'));
    await refused('INVALID_PATH', 'apply_patch', patch(...first, '*** Add File: f/below', '+x'));
    assert.match(await refused('INVALID_PATCH', 'apply_patch', patch(...first, 'stray')), /line 7/);
    assert.deepEqual(tree(project.dir), before);
  },
);

it(
  'reports a replacement, and takes a move onto itself for an update',
  { a: '1\n', b: '2\n' },
  async ({ mcp, project }) => {
    assert.match(
      (await mcp.ok('apply_patch', patch('*** Add File: a', '+3'))).text,
      /a existed, and was replaced/,
    );
    assert.match(
      (await mcp.ok('apply_patch', update('a', '*** Move to: b'))).text,
      /b existed, and was replaced/,
    );
    await mcp.ok('apply_patch', update('b', '*** Move to: ./b', '-3', '+4'));
    assert.deepEqual([project.has('a'), project.read('b')], [false, '4\n']);
  },
);

it(
  'refuses what is no writable text file',
  { 'dir/a': '', binary: 'a\0' },
  async ({ project, refused }) => {
    execFileSync('mkfifo', [project.path('fifo')]);

    const before = tree(project.dir);
    for (const name of ['dir', 'fifo']) {
      await refused('NOT_A_FILE', 'apply_patch', update(name, '+x'));
      await refused('NOT_A_FILE', 'apply_patch', patch(`*** Add File: ${name}`));
      await refused('NOT_A_FILE', 'apply_patch', patch(`*** Delete File: ${name}`));
      await refused('NOT_A_FILE', 'apply_patch', update('binary', `*** Move to: ${name}`));
    }

    await refused('UNSUPPORTED_ENCODING', 'apply_patch', update('binary', '+x'));
    await refused('INVALID_ARGUMENTS', 'apply_patch', { input: 'x' });
    assert.deepEqual(tree(project.dir), before);
  },
);

it('edits a file of 16 MiB and no larger one', {}, async ({ mcp, project, refused }) => {
  project.write('big', Buffer.alloc(16 * MiB, `${'x'.repeat(1023)}\n`).fill('a\n', 0, 2));
  await mcp.ok('apply_patch', update('big', '-a', '+b'));
  assert.equal(project.read('big').slice(0, 3), 'b\nx');
  await refused('TOO_LARGE', 'apply_patch', update('big', '-b', '+bb'));
  sparse(project, 'huge', 2048 * MiB);
  await refused('TOO_LARGE', 'apply_patch', update('huge', '+x'));
});

it(
  'loses no edit when two clients change one file at once',
  { log: 'start\n' },
  async ({ t, mcp, project, scratch }) => {
    const other = await Mcp.stdio(scratch, { cwd: project.dir });
    t.after(() => other.close());
    const lines = Array.from({ length: 20 }, (_, index) => `line ${index}`);
    await Promise.all(
      lines.map((line, index) =>
        (index % 2 ? mcp : other).ok('apply_patch', update('log', `+${line}`)),
      ),
    );
    assert.deepEqual(project.lines('log').sort(), [...lines, 'start'].sort());
  },
);
