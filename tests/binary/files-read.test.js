// `read`, `view_image` and `find`, through the official MCP client.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { KiB, MiB, fileTests, many, peakMemory, png, sparse } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';

const it = fileTests();
const rows = (text) => text.split('\n').filter((line) => /^\d+\t/.test(line));
const read = async (mcp, paths, more) => (await mcp.ok('read', { paths, ...more })).text;
const find = async (mcp, args) => (await mcp.ok('find', args)).text.split('\n');

it(
  'reads numbered lines and ranges',
  { a: 'one\r\ntwo\r\nthree', 'b:2': 'b\n', empty: '' },
  async ({ mcp, project }) => {
    assert.match(
      await read(mcp, ['a']),
      /^--- a — lines 1-3 of 3, 15 B, modified \S+Z ---\n1\tone\n2\ttwo\n3\tthree\n$/,
    );
    assert.deepEqual(
      rows(
        await read(mcp, ['a', 'a:3', `${project.path('a')}:1-1`], { start_line: 2, end_line: 2 }),
      ),
      ['2\ttwo', '3\tthree', '1\tone'],
    );
    assert.deepEqual(rows(await read(mcp, ['b:2'])), ['1\tb']);
    assert.match(await read(mcp, ['empty', 'a:9']), /empty — empty.*\n.*no line 9: the last is 3/);
  },
);

it(
  'says where to go on, and going on gives the rest',
  { a: 'あいう\n'.repeat(50) },
  async ({ mcp }) => {
    const seen = [];
    for (let path = 'a:3-40'; path;) {
      const text = await read(mcp, [path], { max_bytes: 95 });
      seen.push(...rows(text));
      path = /To go on, read "(.*)"/.exec(text)?.[1];
    }
    assert.deepEqual(
      seen,
      Array.from({ length: 38 }, (_, index) => `${index + 3}\tあいう`),
    );
  },
);

it(
  'never splits a character',
  { a: `${'a'.repeat(1023)}あ\nb\n`, b: `${'a'.repeat(64 * KiB - 1)}あ\n` },
  async ({ mcp }) => {
    assert.match(
      await read(mcp, ['a'], { max_bytes: 1024 }),
      /\ta{1023}\n+\[Line 1 is cut.*\n.*"a:2"/,
    );
    assert.match(await read(mcp, ['b']), /aあ\n$/);
  },
);

it('keeps to 256 KiB a file and 512 KiB a call', {}, async ({ mcp, project }) => {
  const full = `${'x'.repeat(63)}\n`.repeat(4096);
  project.write('under', full);
  project.write('over', `${full}y`);
  assert.match(await read(mcp, ['under']), /lines 1-4096 of 4096/);
  assert.match(await read(mcp, ['over']), /lines 1-4096 of 4097[^]*read "over:4097"/);
  const text = await read(mcp, ['under', 'under', 'under']);
  const bytes = rows(text).join('\n').length;
  assert.ok(bytes <= 512 * KiB && bytes > 511 * KiB, `${bytes}`);
  assert.match(text, /To go on[^]*ERROR ---\nTOO_LARGE/);
});

it(
  'lists folders and the approved ones',
  { 'src/a': '12', 'z/b': '', '.env': '', c: '', ...many(201, (n) => `big/${n}`) },
  async ({ mcp, project }) => {
    assert.equal(
      await read(mcp, ['.']),
      '--- . — folder, 4 entries ---\nd big\nd src\nd z\nf c 0 B\n',
    );
    assert.match(await read(mcp, ['big']), /201 entries, the first 200 shown ---\n(f .*\n){200}$/);
    fs.rmSync(project.path('big/0'));
    assert.match(await read(mcp, ['big']), /200 entries ---\n(f .*\n){200}$/);
    assert.ok((await read(mcp, ['/'])).includes(`d ${project.dir}\n`));
  },
);

it(
  'expands globs within their limits',
  { ...many(20, (n) => `a/${n}.RS`), ...many(21, (n) => `b/c/${n}.rs`) },
  async ({ mcp, refused }) => {
    const under = await read(mcp, ['a/*.rs']);
    assert.deepEqual([rows(under).length, /more may match/.test(under)], [20, false]);
    const over = await read(mcp, ['b/**/*.rs:1-1']);
    assert.deepEqual([rows(over).length, /more may match/.test(over)], [20, true]);
    const all = await read(mcp, ['a/*', 'a/*', 'b/c/0.rs']);
    assert.deepEqual([rows(all).length, /at most 40 files/.test(all)], [40, true]);
    await refused('NOT_FOUND', 'read', { paths: ['*.py'] });
  },
);

it(
  'ends a glob after 5,000 entries',
  many(5000, (n) => `d/${n}`, ''),
  async ({ project, refused }) => {
    assert.match(await refused('NOT_FOUND', 'read', { paths: ['d/z*'] }), /no file matches/);
    project.write('d/z', '');
    assert.match(await refused('NOT_FOUND', 'read', { paths: ['d/z*'] }), /stops after/);
  },
);

it(
  'fails only if every path does, and names what is near',
  { 'src/reader.rs': 'x\n' },
  async ({ mcp, refused }) => {
    assert.match(
      await read(mcp, ['src/reeder.rs', 'src/reader.rs']),
      /ERROR ---\nNOT_FOUND.*reader\.rs\n[^]*1\tx/,
    );
    assert.match(
      await refused('NOT_FOUND', 'read', { paths: ['SRC/reader.rs', 'b'] }),
      /first: src/,
    );
  },
);

it(
  'opens a name that only looks like the one typed',
  { 'Shot 1.00\u202fPM.png': png(2, 2), 'cafe\u0301.txt': 'x\n' },
  async ({ mcp }) => {
    assert.equal((await mcp.ok('view_image', { path: 'Shot 1.00 PM.png' })).images.length, 1);
    assert.deepEqual(rows(await read(mcp, ['caf\u00e9.txt'])), ['1\tx']);
  },
);

it(
  'decodes by the byte order mark, and flags what it cannot',
  {
    wide: Buffer.from('\ufeff中\n', 'utf16le'),
    old: Buffer.from('caf\xe9\n', 'latin1'),
    bin: 'a\0b',
  },
  async ({ mcp }) => {
    assert.deepEqual(rows(await read(mcp, ['wide'])), ['1\t中']);
    assert.match(await read(mcp, ['old']), /Not valid UTF-8.*\n1\tcaf\ufffd/);
    assert.match(await read(mcp, ['bin']), /^--- bin — binary.* 3 B, .* ---$/);
  },
);

it('refuses bad arguments', { a: '' }, async ({ mcp, refused }) => {
  await read(mcp, Array(20).fill('a'), { max_bytes: 512 * KiB });
  for (const wrong of [
    { paths: [] },
    { paths: Array(21).fill('a') },
    { paths: 'a' },
    { file: 'a' },
    { start_line: 0 },
    { start_line: 3, end_line: 2 },
    { max_bytes: 512 * KiB + 1 },
  ]) {
    await refused('INVALID_ARGUMENTS', 'read', { paths: ['a'], ...wrong });
  }
  for (const path of ['', 'a\0', 'src\new', 'a/'.repeat(2049), 'n'.repeat(300)]) {
    await refused('INVALID_PATH', 'read', { paths: [path] });
  }
});

it(
  'takes a path of 4,096 characters, through 40 links',
  { 0: 'x\n' },
  async ({ mcp, project, refused }) => {
    const long = (chars) => `.${'/'.repeat(chars - 2)}0`;
    for (let link = 1; link <= 41; link++) fs.symlinkSync(`${link - 1}`, project.path(`${link}`));
    assert.deepEqual(rows(await read(mcp, [long(4096), '40'])), ['1\tx', '1\tx']);
    for (const path of [long(4097), '41']) await refused('INVALID_PATH', 'read', { paths: [path] });
  },
);

it(
  'searches a line of 16 MiB, and says that it skipped a longer one',
  { fits: `${'needle'.padEnd(16 * MiB - 1, '.')}\n`, long: `${'needle'.padEnd(16 * MiB, '.')}\n` },
  async ({ mcp }) => {
    const found = (await find(mcp, { query: 'needle', mode: 'content' })).join('\n');
    assert.match(found, /^1 match\nfits:1: needle[^]*skipped/);
  },
);

it(
  'refuses a FIFO, a device and a link loop without blocking',
  { a: 'x\n' },
  async ({ mcp, project, refused }) => {
    execFileSync('mkfifo', [project.path('fifo')]);
    fs.symlinkSync('/dev/zero', project.path('device'));
    fs.symlinkSync('loop', project.path('loop'));
    for (const [path, code] of [
      ['fifo', 'NOT_A_FILE'],
      ['device', 'PATH_OUTSIDE_WORKSPACE'],
      ['loop', 'INVALID_PATH'],
    ]) {
      await refused(code, 'read', { paths: [path] });
      await refused(code, 'view_image', { path });
      await refused(code, 'find', { query: 'x', mode: 'content', path });
    }
    assert.equal((await find(mcp, { query: 'x', mode: 'content' }))[0], '1 match');
  },
);

it(
  'takes a 2 GB file and a 100 MB line in bounded memory, and closes them',
  {},
  async ({ mcp, project, scratch, refused }) => {
    sparse(project, 'huge', 2048 * MiB, 'needle\n'.repeat(100_000));
    project.write('line', Buffer.alloc(100 * MiB, 'a'));
    fs.appendFileSync(project.path('line'), '\nlast\n');
    assert.match(await read(mcp, ['huge:5-6']), /lines 5-6 of too many to count, 2048.0 MiB/);
    assert.match(await read(mcp, ['line']), /Line 1 is cut.*\n.*"line:2"/);
    assert.deepEqual(rows(await read(mcp, ['line:2'])), ['2\tlast']);
    assert.match((await find(mcp, { query: 'last', mode: 'content', path: 'line' }))[1], /skipped/);
    assert.equal(
      (await find(mcp, { query: 'needle', mode: 'content', path: 'huge' }))[0],
      '50 matches',
    );
    await refused('TOO_LARGE', 'view_image', { path: 'huge' });
    assert.ok((await peakMemory(scratch)) < 100 * MiB);
    const open = `/proc/${(await scratch.status()).pid}/fd`;
    const held = fs
      .readdirSync(open)
      .filter(
        (fd) =>
          fs.existsSync(`${open}/${fd}`) &&
          fs.readlinkSync(`${open}/${fd}`).startsWith(project.dir),
      );
    assert.deepEqual(held, []);
  },
);

it(
  'shows whole, valid images only',
  { 'a.png': png(3, 2), 'cut.png': png(300, 300).subarray(0, 60), 'text.png': 'no' },
  async ({ mcp, refused }) => {
    const { images, text } = await mcp.ok('view_image', { path: 'a.png', detail: 'high' });
    assert.deepEqual(images, [
      { type: 'image', mimeType: 'image/png', data: png(3, 2).toString('base64') },
    ]);
    assert.match(text, /3x2/);
    const five = await mcp.ok('read', { paths: Array(5).fill('a.png') });
    assert.deepEqual([five.images.length, /at most 4 images/.test(five.text)], [4, true]);
    await refused('INVALID_IMAGE', 'view_image', { path: 'cut.png' });
    await refused('INVALID_IMAGE', 'read', { paths: ['cut.png'] });
    await refused('INVALID_IMAGE', 'view_image', { path: 'text.png' });
    await refused('NOT_FOUND', 'view_image', { path: 'b.png' });
    await refused('NOT_A_FILE', 'view_image', { path: '.' });
  },
);

it('knows JPEG, GIF and WebP', { 'a.png': png(8, 8) }, async ({ mcp, project }) => {
  for (const format of ['jpeg', 'gif', 'webp']) {
    execFileSync('convert', ['a.png', `a.${format}`], { cwd: project.dir });
    assert.equal(
      (await mcp.ok('view_image', { path: `a.${format}` })).images[0].mimeType,
      `image/${format}`,
    );
  }
});

it(
  'limits an image by bytes and by pixels',
  {
    fits: png(1, 1, 6_242_304),
    heavy: png(1, 1, 6_242_305),
    square: png(4096, 4096),
    wide: png(4097, 4096),
  },
  async ({ mcp, refused }) => {
    await mcp.ok('view_image', { path: 'square' });
    const two = await mcp.ok('read', { paths: ['fits', 'fits'] });
    assert.deepEqual([two.images.length, /at most 12.0 MiB/.test(two.text)], [1, true]);
    await refused('TOO_LARGE', 'view_image', { path: 'heavy' });
    await refused('TOO_LARGE', 'view_image', { path: 'wide' });
  },
);

test('many large images at once are decoded in the memory of a few', async (t) => {
  const s = scratch(t, { files: { 'a.png': png(4096, 4096) } });
  const mcp = await connect(t, s);
  await Promise.all(Array.from({ length: 16 }, () => mcp.ok('view_image', { path: 'a.png' })));
  assert.ok((await peakMemory(s)) < 100 * MiB);
});

const SEARCHED = {
  'src/Main.rs': 'fn main() {}\nNeedle(1)\n',
  'src/b.py': 'needle\n',
  'node_modules/c.js': 'needle\n',
  'gen/d.rs': 'needle\n',
  '.gitignore': 'gen/\n',
  '.env': 'needle\n',
  bin: 'needle\0',
};

it('finds by name and by content', SEARCHED, async ({ mcp }) => {
  const hits = async (args) =>
    (await find(mcp, { mode: 'content', query: 'needle', ...args }))
      .slice(1, -1)
      .filter((row) => !row.startsWith('['));
  assert.deepEqual(await hits({ mode: undefined, query: 'main' }), ['src/Main.rs']);
  assert.deepEqual(await hits({}), ['src/Main.rs:2: Needle(1)', 'src/b.py:1: needle']);
  assert.deepEqual(await hits({ case_sensitive: true }), ['src/b.py:1: needle']);
  assert.deepEqual(await hits({ query: 'e(1' }), ['src/Main.rs:2: Needle(1)']);
  assert.deepEqual(await hits({ query: '^n.*e$', regex: true }), ['src/b.py:1: needle']);
  assert.deepEqual(await hits({ include: '*.rs' }), ['src/Main.rs:2: Needle(1)']);
  assert.deepEqual(await hits({ exclude: ['sr*'] }), ['node_modules/c.js:1: needle']);
  assert.deepEqual(await hits({ path: 'gen' }), ['gen/d.rs:1: needle']);
});

it(
  'caps a search as a whole, and says so',
  many(100, (n) => `d${n % 7}/${n}`, 'x\n'.repeat(5)),
  async ({ mcp, project, refused }) => {
    const search = (more) => find(mcp, { query: 'x', mode: 'content', ...more });
    assert.match(
      (await search({ max_results: 500 })).at(-1),
      /files_scanned: 100, .*results_returned: 500, truncated: false/,
    );
    project.write('one more', 'x');
    assert.match(
      (await search({ max_results: 500 })).at(-1),
      /results_returned: 500, truncated: true/,
    );
    await search({
      query: 'q'.repeat(1000),
      include: 'i'.repeat(200),
      exclude: Array(50).fill('e'),
    });
    for (const wrong of [
      { max_results: 501 },
      { query: ' ' },
      { query: 'q'.repeat(1001) },
      { include: 'i'.repeat(201) },
      { exclude: Array(51).fill('e') },
      { query: '(', regex: true },
      { include: '{' },
      { mode: 'both' },
    ]) {
      await refused('INVALID_ARGUMENTS', 'find', { query: 'x', ...wrong });
    }
  },
);

it(
  'a FIFO in the place of an ignore file stalls no search',
  { 'a/one': 'x\n', 'b/two': 'x\n' },
  async ({ mcp, project }) => {
    const found = async () => (await find(mcp, { query: 'x', mode: 'content' })).join('\n');
    execFileSync('mkfifo', [project.path('b/.gitignore')]);
    assert.match(await found(), /a\/one:1/);
    execFileSync('mkfifo', [project.path('.gitignore')]);
    assert.match(await found(), /a\/one:1[^]*b\/two:1/);
  },
);
