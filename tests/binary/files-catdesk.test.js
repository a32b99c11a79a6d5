// The catdesk set's file tools, through the official MCP client.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { KiB, fileTests, many, png, tree } from '../support/files.js';

const it = fileTests({ toolset: 'catdesk' });
const replace = (old_string, new_string, replace_all) => ({
  type: 'replace',
  old_string,
  new_string,
  replace_all,
});
const range = (start_line, end_line, old_text, new_text) => ({
  type: 'range',
  start_line,
  end_line,
  old_text,
  new_text,
});

it(
  'reads whole files in the order asked, each once',
  { a: 'one\r\ntwo', b: '', 'c.png': png(1, 1) },
  async ({ mcp, refused }) => {
    const { structured, text } = await mcp.ok('read', { paths: ['a', 'missing', './a', 'b'] });
    const [a, missing, b, ...others] = structured.files;
    assert.deepEqual(a, {
      path: 'a',
      sizeBytes: 8,
      bytes: 8,
      lineCount: 2,
      text: 'one\r\ntwo',
      truncated: false,
      budgetTruncated: false,
    });
    assert.deepEqual([missing.error.split(':')[0], b.text, others], ['NOT_FOUND', '', []]);
    assert.match(text, /^--- a — 2 lines, 8 B ---\none\r\ntwo\n/);
    assert.match((await mcp.ok('read', { path: '.' })).structured.files[0].text, /^f a 8 B\n/);
    assert.equal((await mcp.ok('read', { path: 'c.png' })).images.length, 1);
    await mcp.ok('read', { paths: Array(32).fill('a') });
    await refused('INVALID_ARGUMENTS', 'read', { paths: Array(33).fill('a') });
    await refused('NOT_FOUND', 'read', { paths: ['x', 'y'] });
  },
);

it(
  'spends 512 KiB on the smallest files first, and can go on',
  { big: `${'x'.repeat(KiB - 1)}\n`.repeat(512), small: 'y\n' },
  async ({ mcp }) => {
    const files = async (args) => (await mcp.ok('read', args)).structured.files;
    assert.equal((await files({ paths: ['big'] }))[0].truncated, false);
    const [big, small] = await files({ paths: ['big', 'small'] });
    assert.deepEqual([big.bytes, big.budgetTruncated, small.text], [511 * KiB, true, 'y\n']);
    assert.match(big.note, /start_line 512/);
    assert.equal((await files({ paths: ['big'], start_line: 512 }))[0].bytes, KiB);
  },
);

const SEARCHED = {
  'a.rs': '1\nhit(\n3\nHIT\nhit\n',
  '.dot': 'hit\n',
  '.env': 'hit\n',
  'out/b': 'hit\n',
  '.gitignore': 'out\n',
};

it('searches as ripgrep does', SEARCHED, async ({ mcp, refused }) => {
  const search = async (args) => (await mcp.ok('search', { pattern: 'hit', ...args })).structured;
  const places = async (args) =>
    (await search(args)).searchResults.map(
      (hit) => `${hit.path}${hit.isContext ? '-' : ':'}${hit.line}`,
    );
  assert.deepEqual(await places({}), ['a.rs:2', 'a.rs:5']);
  assert.deepEqual(await places({ pattern: 'hit(', fixed_strings: true, context: 1, after: 5 }), [
    'a.rs-1',
    'a.rs:2',
    'a.rs-3',
  ]);
  assert.deepEqual(await places({ pattern: '^hit$', case_insensitive: true, before: 1 }), [
    'a.rs-3',
    'a.rs:4',
    'a.rs:5',
  ]);
  assert.deepEqual(
    await places({ include_hidden: true, no_ignore: true, max_matches_per_file: 1 }),
    ['.dot:1', 'a.rs:2', 'out/b:1'],
  );
  assert.deepEqual(await places({ glob: '!*.rs', no_ignore: true }), ['out/b:1']);
  const { matchCount, searchTruncated } = await search({ max_matches: 1 });
  assert.deepEqual([matchCount, searchTruncated], [1, true]);
  await search({ context: 20, max_matches: 500 });
  for (const wrong of [
    { context: 21 },
    { max_matches: 501 },
    { max_matches_per_file: 0 },
    { pattern: 'hit(' },
  ]) {
    await refused('INVALID_ARGUMENTS', 'search', { pattern: 'hit', ...wrong });
  }
});

it('writes, and says when it replaced a file', {}, async ({ mcp, project, refused }) => {
  await refused('NOT_FOUND', 'write', { path: 'd/a', content: 'é' });
  assert.equal(
    (await mcp.ok('write', { path: 'd/a', content: 'é', create_dirs: true })).structured
      .bytesWritten,
    2,
  );
  fs.chmodSync(project.path('d/a'), 0o700);
  assert.match(
    (await mcp.ok('write', { path: 'd/a', content: 'x'.repeat(512 * KiB) })).structured.message,
    /existed, and was replaced/,
  );
  await refused('TOO_LARGE', 'write', { path: 'd/a', content: 'y'.repeat(512 * KiB + 1) });
  await refused('PATH_OUTSIDE_WORKSPACE', 'write', {
    path: 'd/new/../../../out',
    content: '',
    create_dirs: true,
  });
  assert.equal(tree(project.path('d')).a, `700 ${'x'.repeat(512 * KiB)}`);
});

it(
  'edits literally, in order, all or none',
  { a: '\ufeffa\r\nb b\r\nc' },
  async ({ mcp, project, refused }) => {
    const edit = (...edits) => ({ path: 'a', edits });
    await refused('NO_MATCH', 'edit', edit(replace('a', 'x'), replace('a', 'y')));
    await refused('AMBIGUOUS_MATCH', 'edit', edit(replace('b', 'x')));
    await refused('NO_MATCH', 'edit', edit(range(1, 1, 'a', 'x')));
    for (const edits of [[], [replace('', 'x')], [range(3, 4, 'c', 'x')], [{ type: 'insert' }]]) {
      await refused('INVALID_ARGUMENTS', 'edit', edit(...edits));
    }
    const { structured } = await mcp.ok(
      'edit',
      edit(replace('a\n', '$$100\n$&\n'), replace('b', 'd', true), range(4, 4, 'c', 'e')),
    );
    assert.equal(project.read('a'), '\ufeff$$100\r\n$&\r\nd d\r\ne');
    assert.deepEqual(
      [structured.appliedOperations, structured.replacedOccurrences, structured.bytesWritten],
      [3, 4, 20],
    );
  },
);

it('takes 1,000 edits in a call, and no more', { a: 'x' }, async ({ mcp, project, refused }) => {
  const edits = (count) => ({ path: 'a', edits: Array(count).fill(replace('x', 'x.')) });
  await mcp.ok('edit', edits(1000));
  await refused('INVALID_ARGUMENTS', 'edit', edits(1001));
  assert.equal(project.read('a').length, 1001);
});

it(
  'deletes links and not their targets, and never the root or a hidden file',
  { 'keep/a': '', 'd/a': '', 'app/x/.env': '' },
  async ({ mcp, project, refused }) => {
    fs.symlinkSync('keep', project.path('link'));
    fs.symlinkSync('../keep', project.path('d/link'));
    await refused('NOT_FOUND', 'delete', { path: 'missing' });
    await refused('NOT_EMPTY', 'delete', { path: 'd' });
    await refused('INVALID_PATH', 'delete', { path: '.', recursive: true });
    await refused('PATH_HIDDEN', 'delete', { path: 'app', recursive: true });
    await mcp.ok('delete', { path: 'link/', recursive: true });
    await mcp.ok('delete', { path: 'd', recursive: true });
    assert.deepEqual(
      [fs.readdirSync(project.dir).sort(), project.has('keep/a'), project.has('app/x/.env')],
      [['app', 'keep'], true, true],
    );
  },
);

it(
  'undoes a recursive delete with its modes, links and empty folders',
  many(30, (n) => `t/${n % 3}/${n}`),
  async ({ mcp, project, run }) => {
    fs.mkdirSync(project.path('t/empty'), 0o711);
    fs.symlinkSync('/nowhere', project.path('t/link'));
    fs.chmodSync(project.path('t/0/0'), 0o500);
    fs.chmodSync(project.path('t/1'), 0o750);
    const before = tree(project.dir);
    await mcp.ok('delete', { path: 't', recursive: true });
    await run('undo');
    assert.deepEqual(tree(project.dir), before);
    await run('undo', '--redo');
    assert.deepEqual(tree(project.dir), {});
  },
);

it(
  'keeps a deleted folder of 10,000 entries, and no larger one',
  { ...many(10_000, (n) => `kept/${n}`, ''), ...many(10_001, (n) => `lost/${n}`, '') },
  async ({ mcp, project, run }) => {
    const remove = async (path) => (await mcp.ok('delete', { path, recursive: true })).text;
    assert.equal(await remove('kept'), 'Deleted kept.');
    assert.match(await remove('lost'), /cannot be undone/);
    assert.deepEqual(tree(project.dir), {});
    assert.match((await run('undo')).stderr, /NOT_UNDOABLE/);
    const [, first] = /^change (\d+)/.exec((await run('diff', '--stat')).stdout);
    await run('undo', '--to', first);
    assert.equal(fs.readdirSync(project.path('kept')).length, 10_000);
  },
);
