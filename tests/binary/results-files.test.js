// Outlines, `path#name`, notebooks and what a search passed over, in both toolsets.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe } from 'node:test';
import { fileTests } from '../support/files.js';
import { NOTEBOOK, pythonModule } from '../support/results.js';

const CART = [
  'class Cart:',
  '    @property',
  '    def total(self):',
  '        return 1',
  '',
  '    def add(self): pass',
  '',
].join('\r\n');

const SETS = {
  codex: {
    search: (query, more) => ['find', { query, mode: 'content', ...more }],
    json: { paths: ['fit.ipynb:1-2'] },
  },
  catdesk: {
    search: (pattern, more) => ['search', { pattern, ...more }],
    json: { paths: ['fit.ipynb'], start_line: 1 },
  },
};

for (const [toolset, { search, json }] of Object.entries(SETS)) {
  describe(toolset, () => {
    const it = fileTests({ toolset });
    const read = async (mcp, ...paths) => (await mcp.ok('read', { paths })).text;

    it(
      'a file past the limit gives its outline',
      { 'big.py': pythonModule(500, 50) },
      async ({ mcp }) => {
        const text = await read(mcp, 'big.py');
        const [, last] = /^--- big\.py — lines 1-(\d+) of 25000/.exec(text);
        assert.match(text, new RegExp(`# line ${last}\n\\[To go on`));
        assert.match(text, /\n1-50 def step_0\n[^]*\n24951-25000 def step_499\n$/);
      },
    );

    it(
      'path#name reads one definition or section',
      {
        'cart.py': `\ufeff${CART}`,
        'a#b.md': '# A\n## Use C#\ntext\n## Other\n',
        'c#d': 'plain\n',
      },
      async ({ mcp, refused }) => {
        const total = await read(mcp, 'cart.py#Cart.total');
        assert.match(total, /lines 2-4 of 6[^]*@property[^]*return 1\s*$/);
        assert.match(await read(mcp, 'cart.py#Cart'), /lines 1-6 of 6/);
        assert.match(
          await read(mcp, 'a#b.md#Use C#', 'c#d'),
          /lines 2-3 of 4[^]*text\n--- c#d[^]*plain/,
        );
        assert.doesNotMatch(await read(mcp, 'cart.py'), /outline/);
        const missing = await refused('NOT_FOUND', 'read', { paths: ['cart.py#sum'] });
        assert.match(missing, /defines no "sum"[^]*3-4 def total/);
        assert.match(await refused('NOT_FOUND', 'read', { paths: ['kart.py#total'] }), /cart\.py/);
      },
    );

    it(
      'a notebook reads as its cells',
      { 'fit.ipynb': `\ufeff${NOTEBOOK.replaceAll('\n', '\r\n')}`, 'bad.ipynb': '{"cells": [\n' },
      async ({ mcp, refused }) => {
        const text = await read(mcp, 'fit.ipynb');
        assert.match(
          text,
          /\[Cell 1, code, at line \d+\]\nimport math\nplot\(x\)\n[^]*image\/png, 39\.1 KiB/,
        );
        assert.match(
          text,
          /\[Cell 2[^]*fit\(x\)\n\[Output, the start of [^]*\nValueError: no fit\n/,
        );
        assert.ok(text.length < 1500, text);
        const line = /Cell 2, code, at line (\d+)/.exec(text)[1];
        assert.match(NOTEBOOK.split('\n')[line - 1], /"source": "fit\(x\)"/);
        assert.match(await read(mcp, 'fit.ipynb#2'), /---\n\[Cell 2[^]*epoch 299/);
        assert.match((await mcp.ok('read', json)).text, /"cells": \[/);
        assert.match(await read(mcp, 'bad.ipynb'), /\{"cells": \[/);
        await refused('NOT_FOUND', 'read', { paths: ['fit.ipynb#3'] });
      },
    );

    it(
      'a search finds it, or says where it did not look and how to',
      {
        'src/build/plan.py': 'make_plan\n',
        'out/plan.py': 'make_plan\n',
        'src/tools/sync.py': 'push_rows\n',
        '.gitignore': 'tools/\n/out/\nid_rsa\n',
        id_rsa: 'push_rows\n',
        'key.js': 'const a = "\0";\nfunction joinKey() {}\n',
        'common/tax.py': 'add_tax\n',
        'app/main.py': '电\n',
        'motor.c': Buffer.from('2f2f20b5e7bbfa0a', 'hex'),
      },
      async ({ mcp, project }) => {
        execFileSync('git', ['init', '-q'], { cwd: project.dir });
        fs.symlinkSync('../common', project.path('app/common'));
        const found = async (...args) => (await mcp.ok(...search(...args))).text;
        assert.match(
          await found('make_plan'),
          /^1 match\nsrc\/build\/plan\.py:1:.*\n.*git \(out\/\)/,
        );
        for (const [query, path, said, reach] of [
          ['push_rows', undefined, /ignored by git \(out\/, src\/tools\/\)/, 'src/tools/'],
          ['joinKey', undefined, /binary files \(key\.js\)/, 'key.js'],
          ['add_tax', 'app', /links \(app\/common\/\)/, 'app/common/'],
        ]) {
          const text = await found(query, { path });
          assert.match(text, /^0 matches\n\[Not searched: .*give it as `path`/);
          assert.match(text, said);
          assert.match(await found(query, { path: reach }), /^1 match\n/);
        }
        assert.match(await found('电机'), /not UTF-8.*\(motor\.c\)/);
        assert.doesNotMatch(await found('nothing', { path: 'common' }), /Not searched/);
      },
    );

    if (toolset !== 'codex') return;

    it(
      'find takes context and globs, and says when it searched names only',
      { 'src/test_a.py': 'a\nb\nc\nd\n', 'src/b.ts': '', 'test_c.js': '', 'build/test_d.py': '' },
      async ({ mcp, refused }) => {
        const find = async (args) => (await mcp.ok('find', args)).text;
        const names = async (query) => (await find({ query })).split('\n[')[0].split('\n').slice(1);
        assert.deepEqual(await names('TEST_*.py'), ['src/test_a.py']);
        assert.deepEqual(await names('*.{ts,js}'), ['src/b.ts', 'test_c.js']);
        assert.deepEqual(await names('src/*'), ['src/b.ts', 'src/test_a.py']);
        assert.deepEqual(await names('**/test_?.js'), ['test_c.js']);
        assert.deepEqual(await names('src/b'), ['src/b.ts']);
        assert.match(
          await find({ query: 'test' }),
          /skipped folders \(build\/\)[^]*Only file names/,
        );
        assert.match(
          await find({ query: 'b', context: 1 }),
          /^1 match\nsrc\/test_a\.py-1- a\nsrc\/test_a\.py:2: b\nsrc\/test_a\.py-3- c\n\[/,
        );
        await find({ query: 'b', context: 20 });
        await refused('INVALID_ARGUMENTS', 'find', { query: 'b', context: 21 });
        await refused('INVALID_ARGUMENTS', 'find', { query: '*{' });
      },
    );
  });
}
