// The methods behind the side panel's Changes view, over the native port.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { patch, tree } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { Port } from '../support/port.js';
import { scratch } from '../support/scratch.js';

/** A project after two changes, and a way to call the host as the panel does. */
async function changed(t) {
  const s = scratch(t, { files: { a: '1\n2\n3\n4\n', b: 'b\n' } });
  const mcp = await connect(t, s);
  const original = tree(s.project.dir);
  const first = [
    '*** Update File: a',
    '-1',
    '+one',
    '*** Update File: b',
    '*** Move to: new/b',
    '*** Add File: new/c',
    '+c',
  ];
  await mcp.ok('apply_patch', patch(...first));
  await mcp.ok('apply_patch', patch('*** Update File: a', '-4', '+four'));
  const port = new Port(s);
  await port.hello((await s.status()).version);
  const call = async (method, params) => {
    const { result, error } = await port.call(`changes.${method}`, params);
    if (error) throw new Error(JSON.stringify(error));
    return result;
  };
  return { project: s.project, original, call };
}

test('changes are listed in pages, and each file has its diff', async (t) => {
  const { call } = await changed(t);
  const newest = await call('list', { limit: 1 });
  const { changes, more } = await call('list', { before: newest.changes[0].id });
  assert.deepEqual([newest.more, more, changes.length], [true, false, 1]);
  const [{ id, tool, added, removed, files }] = changes;
  assert.deepEqual([tool, added, removed], ['apply_patch', 2, 1]);
  assert.deepEqual(
    files.map((file) => [file.status, file.path, file.moved_from]),
    [
      ['modified', 'a', null],
      ['moved', 'new/b', 'b'],
      ['added', 'new/c', null],
    ],
  );
  assert.deepEqual(await call('diff', { change: id, file: 'new/c' }), {
    text: '--- /dev/null\n+++ b/new/c\n@@ -0,0 +1 @@\n+c\n',
    cut: false,
  });
  await assert.rejects(call('diff', { change: id, file: '../c' }), /no change/);
});

test('one file, one change from the middle, or several, can be undone and redone', async (t) => {
  const { project, original, call } = await changed(t);
  const edited = tree(project.dir);
  assert.deepEqual((await call('undo', { changes: [1], file: 'new/b' })).files, ['b', 'new/b']);
  assert.deepEqual(
    ['b', 'new/b', 'new/c'].map((name) => project.has(name)),
    [true, false, true],
  );
  const { undone, files } = (await call('list', {})).changes[1];
  assert.deepEqual([undone, ...files.map((file) => file.undone)], [false, false, true, false]);

  await call('undo', { changes: [1] });
  assert.deepEqual([project.read('a'), project.has('new')], ['1\n2\n3\nfour\n', false]);
  await call('redo', { changes: [1] });
  assert.deepEqual(tree(project.dir), edited);
  await call('undo', { changes: [1, 2] });
  assert.deepEqual(tree(project.dir), original);
  await assert.rejects(call('undo', { changes: [1, 2] }), /nothing to undo/);
});
