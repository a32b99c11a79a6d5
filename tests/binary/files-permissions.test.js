// What the file tools may reach and do, checked at each call.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { patch, refused, tree } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';

const add = (name) => patch(`*** Add File: ${name}`, '+new');
const move = (from, to) => patch(`*** Update File: ${from}`, `*** Move to: ${to}`);

/** Every way to reach `name`, as [tool, arguments]. The project must hold a file `mine`. */
const changes = (name) =>
  [
    add(name),
    patch(`*** Update File: ${name}`, '+x'),
    patch(`*** Delete File: ${name}`),
    move(name, 'out'),
    move('mine', name),
  ].map((args) => ['apply_patch', args]);
const reads = (name) => [
  ['read', { paths: [name] }],
  ['view_image', { path: name }],
  ['find', { query: 'x', mode: 'content', path: name }],
];

test('each capability is checked apart, and its tool stays listed', async (t) => {
  const files = { e: '1\n', m: '1\n', d: '1\n' };
  const s = scratch(t);
  const mcp = await connect(t, s);
  const listed = await mcp.names();
  const calls = {
    read: ['read', { paths: ['e'] }],
    search: ['find', { query: 'e' }],
    create: ['apply_patch', add('c')],
    edit: ['apply_patch', patch('*** Update File: e', '+2')],
    move: ['apply_patch', move('m', 'n')],
    delete: ['apply_patch', patch('*** Delete File: d')],
  };
  const allOff = Object.fromEntries(
    Object.keys(calls).map((name) => [`capabilities.${name}`, false]),
  );
  await s.configure(allOff);
  assert.deepEqual(await mcp.names(), listed);
  for (const [name, call] of Object.entries(calls)) {
    for (const [file, text] of Object.entries(files)) s.project.write(file, text);
    for (const made of ['c', 'n']) fs.rmSync(s.project.path(made), { force: true });
    await s.configure({ [`capabilities.${name}`]: true });
    for (const [other, otherCall] of Object.entries(calls).filter(([other]) => other !== name)) {
      const message = await refused(mcp, 'TOOL_DISABLED', ...otherCall);
      if (call[0] === 'apply_patch') assert.match(message, new RegExp(`capabilities.${other}`));
    }
    if (name === 'create') await refused(mcp, 'TOOL_DISABLED', 'apply_patch', add('e'));
    if (name === 'move') await refused(mcp, 'TOOL_DISABLED', 'apply_patch', move('m', 'e'));
    if (name === 'edit')
      assert.doesNotMatch(
        await refused(mcp, 'NO_MATCH', 'apply_patch', patch('*** Update File: e', ' 1', '-z')),
        /Closest/,
      );
    await mcp.ok(...call);
    await s.configure({ [`capabilities.${name}`]: false });
  }
});

test('read_only masks every change of both sets, and alters no setting', async (t) => {
  const s = scratch(t, { files: { a: '1\n' } });
  const mcp = await connect(t, s);
  await s.configure({ read_only: true });
  assert.match(await refused(mcp, 'TOOL_DISABLED', 'apply_patch', add('b')), /read_only/);
  await s.configure({ toolset: 'catdesk' });
  await refused(mcp, 'TOOL_DISABLED', 'write', { path: 'b', content: '' });
  await refused(mcp, 'TOOL_DISABLED', 'edit', {
    path: 'a',
    edits: [{ type: 'replace', old_string: '1', new_string: '2' }],
  });
  await refused(mcp, 'TOOL_DISABLED', 'delete', { path: 'a' });
  await mcp.ok('read', { paths: ['a'] });
  await mcp.ok('search', { pattern: '1' });
  await s.configure({ read_only: false, 'capabilities.edit': false });
  await mcp.ok('write', { path: 'b', content: '' });
  await refused(mcp, 'TOOL_DISABLED', 'write', { path: 'a', content: '' });
  assert.equal(s.project.read('a'), '1\n');
});

test('a read-only folder is read and never changed, also inside a writable one', async (t) => {
  const s = scratch(t, { files: { mine: '1\n', 'vendor/a': '1\n' } });
  const docs = s.folder('docs', { a: '1\n' });
  const mcp = await connect(t, s);
  for (const dir of [docs.dir, s.project.path('vendor')]) {
    await s.tabhand('allow', dir, '--read-only');
    await mcp.ok('read', { paths: [`${dir}/a`] });
    for (const call of changes(`${dir}/a`)) await refused(mcp, 'READ_ONLY_FOLDER', ...call);
  }
  await s.tabhand('revoke', docs.dir);
  await refused(mcp, 'PATH_OUTSIDE_WORKSPACE', 'read', { paths: [docs.path('a')] });
});

test('no path or link leads outside, to a hidden file or to Tabhand’s own', async (t) => {
  const s = scratch(t, {
    files: { mine: '1\n', '.env': 'x\n', 'a/ID_RSA': 'x\n', '.env.example': 'x\n' },
  });
  const outside = s.folder('project2', { a: 'x\n' });
  fs.symlinkSync(outside.dir, s.project.path('door'));
  fs.symlinkSync('.env', s.project.path('alias'));
  const mcp = await connect(t, s);
  const before = [tree(s.project.dir), tree(outside.dir)];
  const everyWay = async (code, name) => {
    for (const call of [...reads(name), ...changes(name)]) await refused(mcp, code, ...call);
  };
  for (const name of ['../project2/a', outside.path('a'), 'door/a', 'new/../../project2/a'])
    await everyWay('PATH_OUTSIDE_WORKSPACE', name);
  for (const name of ['.env', '.ENV', 'a/ID_RSA', 'a/../.env.local'])
    await everyWay('PATH_HIDDEN', name);
  for (const call of [...reads('alias'), ['apply_patch', add('alias')]])
    await refused(mcp, 'PATH_HIDDEN', ...call);
  assert.match(
    (await mcp.ok('find', { query: 'x', mode: 'content' })).text,
    /^1 match\n\.env\.example:1/,
  );
  assert.deepEqual([tree(s.project.dir), tree(outside.dir)], before);

  await s.configure({ hidden: ['mine', '!.env'] });
  await mcp.ok('read', { paths: ['.env'] });
  await refused(mcp, 'PATH_HIDDEN', 'read', { paths: ['mine'] });
  s.home.write('config.toml', 'hidden = ["{mine"]\n');
  await refused(mcp, 'CONFIG_INVALID', 'read', { paths: ['mine'] });
  s.home.write('config.toml', 'hidden = []\n');
  await s.tabhand('allow', s.root, '--force');
  await everyWay('PATH_HIDDEN', s.home.path('config.toml'));
  assert.match((await mcp.ok('find', { query: 'config.toml', path: s.root })).text, /^0 matches/);
});

test('a folder approved through a link is reached by either name', async (t) => {
  const s = scratch(t, { files: { a: '1\n' } });
  const alias = `${s.root}/alias`;
  fs.symlinkSync(s.project.dir, alias);
  await s.tabhand('allow', alias);
  const mcp = await connect(t, s, { allow: false, cwd: alias });
  const { text } = await mcp.ok('read', { paths: ['a', `${alias}/a`, s.project.path('a')] });
  assert.equal(text.match(/^1\t1$/gm).length, 3);
});

test('with several folders and none of its own, a caller needs whole paths', async (t) => {
  const s = scratch(t, { files: { a: 'x\n' } });
  await s.tabhand('allow', s.folder('other', { b: 'x\n' }).dir);
  const mcp = await connect(t, s, { cwd: s.user.dir });
  await refused(mcp, 'WORKSPACE_REQUIRED', 'read', { paths: ['a'] });
  await mcp.ok('read', { paths: [s.project.path('a')] });
  assert.match((await mcp.ok('find', { query: 'x', mode: 'content' })).text, /^2 matches/);
});
