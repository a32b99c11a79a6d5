// An edit keeps what it does not mean to change, in both toolsets.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe } from 'node:test';
import { EDITORS, fileTests, patch, tree } from '../support/files.js';

const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const SHIFT_JIS = '// \x90\xdd\x92\xe8\nint a;\n';

for (const [toolset, { write, replace }] of Object.entries(EDITORS)) {
  describe(`in the ${toolset} set`, () => {
    const it = fileTests({ toolset });

    it('a file that is replaced whole is saved as it was', {}, async ({ mcp, project }) => {
      for (const [before, text, after] of [
        ['@echo off\r\necho 1\r\n', '@echo off\necho 2\n', '@echo off\r\necho 2\r\n'],
        ["\ufeffecho 'é 1'\n", "echo 'é 2'\n", "\ufeffecho 'é 2'\n"],
        ['a\nb\r\nc\n', 'a\nb\nx\n', 'a\nb\r\nx\n'],
        ['a\rb\r', 'a\nx\n', 'a\rx\r'],
        [utf16('é 1\r\n'), 'é 2 😀\n', utf16('é 2 😀\r\n')],
        [utf16('é 1\n').swap16(), 'é 2\n', utf16('é 2\n').swap16()],
      ]) {
        project.write('f', before);
        await mcp.ok(...write('f', text));
        assert.deepEqual(fs.readFileSync(project.path('f')), Buffer.from(after));
      }
    });

    it('a UTF-16 file is edited as UTF-16', { f: utf16('é\r\nb\r\n') }, async (s) => {
      await s.mcp.ok(...replace('f', 'b', '字'));
      assert.deepEqual(fs.readFileSync(s.project.path('f')), utf16('é\r\n字\r\n'));
      s.project.write('f', Buffer.concat([utf16('b\n'), Buffer.from([0])]));
      assert.match(await s.refused('UNSUPPORTED_ENCODING', ...replace('f', 'b', 'c')), /UTF-16/);
    });

    it(
      'a file in a legacy encoding takes ASCII and nothing else',
      { 'menu.ini': latin1('name=caf\xe9\nsize=1\n'), 'm.c': latin1(SHIFT_JIS) },
      async ({ mcp, project, refused }) => {
        const before = tree(project.dir);
        for (const call of [
          write('menu.ini', 'name=caf\ufffd\nsize=2\n'),
          replace('m.c', 'int a;', 'int a; // 追加'),
        ]) {
          assert.match(await refused('UNSUPPORTED_ENCODING', ...call), /not UTF-8/);
        }
        assert.deepEqual(tree(project.dir), before);
        await mcp.ok(...replace('m.c', 'int a;', 'int b;'));
        assert.deepEqual(fs.readFileSync(project.path('m.c')), latin1(SHIFT_JIS.replace('a', 'b')));
      },
    );

    it(
      'text that only looks like the file’s leaves the file its characters',
      { 'a.md': 'It’s “done” in 2\u00a0days\r\n' },
      async ({ mcp, project }) => {
        await mcp.ok(...replace('a.md', `It's "done" in 2 days`, `It's "done" in 3 days`));
        assert.equal(project.read('a.md'), 'It’s “done” in 3\u00a0days\r\n');
        await mcp.ok(...replace('a.md', 'It’s “done” in 3\u00a0days', `It's "done" in 3 days`));
        assert.equal(project.read('a.md'), `It's "done" in 3 days\r\n`);
      },
    );

    it('a hard link that is split is named', { rules: 'size = 1\n' }, async ({ mcp, project }) => {
      for (const [index, call] of [
        replace('rules', 'size = 1', 'size = 2'),
        write('rules', 'size = 3\n'),
      ].entries()) {
        fs.linkSync(project.path('rules'), project.path(`other ${index}`));
        assert.match((await mcp.ok(...call)).text, /rules was a hard link.* 1 other name keeps/);
        assert.equal(project.read(`other ${index}`), `size = ${index + 1}\n`);
      }
      assert.doesNotMatch((await mcp.ok(...write('rules', 'size = 4\n'))).text, /link/);
    });

    it(
      'a file keeps its ACL and its extended attributes, through an undo too',
      { f: '1\n', 'shared/plain': '1\n' },
      async ({ mcp, project, run }) => {
        fs.chmodSync(project.path('f'), 0o600);
        const cwd = project.dir;
        execFileSync('setfacl', ['-m', 'u:12345:rw', 'f'], { cwd });
        execFileSync('setfattr', ['-n', 'user.origin', '-v', 'mine', 'f'], { cwd });
        execFileSync('setfacl', ['-d', '-m', 'u:12345:rw', 'shared'], { cwd });
        const both = () => ['f', 'shared/plain'].map((name) => attributes(project.path(name)));
        const before = both();
        assert.match(before[0], /group::---[^]*user.origin="mine"/);
        for (const name of ['f', 'shared/plain']) {
          await mcp.ok(...replace(name, '1', '2'));
          await mcp.ok(...write(name, '3\n'));
        }
        assert.deepEqual(both(), before);
        assert.equal((await run('undo')).code, 0);
        assert.deepEqual([project.read('shared/plain'), both()], ['2\n', before]);
      },
    );

    if (toolset === 'codex') patchTests(it);
    else editTests(it);
  });
}

function attributes(file) {
  const print = (...command) => execFileSync(command[0], [...command.slice(1), file]).toString();
  const named = print('getfattr', '--absolute-names', '--dump').replace(/^#.*/, '');
  return print('getfacl', '--absolute-names', '--omit-header') + named;
}

function patchTests(it) {
  const update = (name, ...lines) => ['apply_patch', patch(`*** Update File: ${name}`, ...lines)];
  const LOOP = 'for job in jobs:\n    if job.ready:\n        start(job)\n';

  it(
    'new lines get the indentation of the file, or the patch is refused',
    { 'run.py': LOOP, Makefile: 'all:\n\tcc a.c\n' },
    async ({ mcp, project, refused }) => {
      const doubtful = update('run.py', '     start(job)', '+        log(job)');
      assert.match(await refused('NO_MATCH', ...doubtful), /mind indents[^]*3\t {8}start/);
      await mcp.ok(...update('run.py', '     start(job)', '+    log(job)'));
      assert.equal(project.read('run.py'), `${LOOP}        log(job)\n`);
      await mcp.ok(...update('Makefile', ' all:', '-    cc a.c', '+    cc b.c'));
      assert.equal(project.read('Makefile'), 'all:\n\tcc b.c\n');
    },
  );

  it('a line of Markdown keeps its break', { 'a.md': 'Room 1  \nTown\n' }, async (s) => {
    await s.mcp.ok(...update('a.md', '-Room 1', '+Room 2'));
    assert.equal(s.project.read('a.md'), 'Room 2  \nTown\n');
  });

  it('a file that is deleted and added again is replaced', { f: '\ufeff1\r\n' }, async (s) => {
    fs.chmodSync(s.project.path('f'), 0o755);
    await s.mcp.ok('apply_patch', patch('*** Delete File: f', '*** Add File: f', '+2'));
    assert.deepEqual(tree(s.project.dir), { f: '755 \xef\xbb\xbf2\r\n' });
  });

  it('a file that is moved takes its attributes along', { f: '1\n' }, async ({ mcp, project }) => {
    execFileSync('setfacl', ['-m', 'u:12345:rw', project.path('f')]);
    const before = attributes(project.path('f'));
    await mcp.ok(...update('f', '*** Move to: new/g', '-1', '+2'));
    assert.equal(attributes(project.path('new/g')), before);
  });
}

function editTests(it) {
  const everywhere = (old_string, new_string) => [
    'edit',
    { path: 'f', edits: [{ type: 'replace', old_string, new_string, replace_all: true }] },
  ];

  it('half of a Shift-JIS character is not taken for ASCII', { f: latin1('\x95\\ a\\b\n') }, (s) =>
    s.refused('UNSUPPORTED_ENCODING', ...everywhere('\\', '/')),
  );

  it('each place keeps its own look-alikes', { f: 'don’t 1, don‘t 1\n' }, async (s) => {
    await s.mcp.ok(...everywhere("don't 1", "don't 2"));
    assert.equal(s.project.read('f'), 'don’t 2, don‘t 2\n');
  });
}
