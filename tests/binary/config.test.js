// `tabhand config`, `allow` and `revoke`, and what a hand-edited config does to calls.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';

const SETTINGS = '# 我的設定\ntoolset = "catdesk" # as before\n\n[agents]\nworkers = 3\n';

test('set keeps comments, and takes each kind of value as a person types it', async (t) => {
  const s = scratch(t);
  s.home.write('config.toml', SETTINGS);
  const typed = {
    toolset: ['codex', 'codex'],
    'agents.workers': ['8', '8'],
    'capabilities.move': ['false', 'false'],
    hidden: ['[".env", "祕密/"]', '[".env","祕密/"]'],
    shell: ['C:\\Program Files\\pwsh.exe', 'C:\\Program Files\\pwsh.exe'],
    'goal.model': ['4.1', '4.1'],
  };
  for (const [key, [value, printed]] of Object.entries(typed)) {
    await s.tabhand('config', 'set', key, value);
    assert.equal(await s.tabhand('config', 'get', key), `${printed}\n`);
  }
  assert.match(s.home.read('config.toml'), /^# 我的設定\ntoolset = "codex" # as before\n/);
  await s.tabhand('config', 'unset', 'agents.workers');
  assert.equal(await s.tabhand('config', 'get', 'agents.workers'), '2\n');
});

test('a value or key that is wrong is refused, and the file is untouched', async (t) => {
  const s = scratch(t);
  s.home.write('config.toml', SETTINGS);
  for (const [key, value, cause] of [
    ['read_only', 'yes', /boolean/],
    ['toolset', 'other', /`codex` or `catdesk`/],
    ['readonly', 'true', /unknown field `readonly`/],
    ['toolset.inner', '1', /not a table/],
    ['hidden', '["[z-a]"]', /z-a/],
  ]) {
    const { code, stderr } = await s.run(['config', 'set', key, value]);
    assert.equal(code, 1, key);
    assert.match(stderr, cause);
  }
  assert.equal(s.home.read('config.toml'), SETTINGS);
});

test('each number is taken at both ends of its range, and refused just outside', async (t) => {
  const s = scratch(t);
  for (const [key, least, most] of [
    ['agents.workers', 1, 8],
    ['relay.result_tokens', 100, 1_000_000],
    ['relay.message_chars', 1000, 4_000_000],
    ['connector.result_tokens', 100, 1_000_000],
  ]) {
    for (const value of [least, most]) await s.configure({ [key]: value });
    const saved = s.home.read('config.toml');
    for (const value of [least - 1, most + 1]) {
      const { code, stderr } = await s.run(['config', 'set', key, `${value}`]);
      assert.deepEqual([code, s.home.read('config.toml')], [1, saved]);
      assert.match(stderr, new RegExp(`from ${least} to ${most}`));
    }
    assert.equal(await s.tabhand('config', 'get', key), `${most}\n`);
  }
});

test('the file may have 1 MiB', async (t) => {
  const s = scratch(t);
  const get = (bytes) => {
    s.home.write('config.toml', 'read_only = true #'.padEnd(bytes));
    return s.run(['config', 'get', 'read_only']);
  };
  assert.equal((await get(2 ** 20)).stdout, 'true\n');
  assert.match((await get(2 ** 20 + 1)).stderr, /config\.toml.*1 MiB/);
});

test('CRLF, a BOM and UTF-16 mean the same as the clean file', async (t) => {
  const s = scratch(t);
  const windows = `\ufeff${SETTINGS.replaceAll('\n', '\r\n')}`;
  for (const bytes of [Buffer.from(windows), Buffer.from(windows, 'utf16le')]) {
    s.home.write('config.toml', bytes);
    assert.equal(await s.tabhand('config', 'get', 'agents.workers'), '3\n');
    await s.tabhand('config', 'set', 'read_only', 'true');
    assert.equal(await s.tabhand('config', 'get', 'toolset'), 'catdesk\n');
  }
});

test('set saves the file as it was saved, and refuses to damage a legacy encoding', async (t) => {
  const s = scratch(t);
  const file = s.home.path('config.toml');
  const text = (workers) => `# café\r\n[agents]\r\nworkers = ${workers}\r\n`;
  for (const save of [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  ]) {
    fs.writeFileSync(file, save(text(2)));
    await s.configure({ 'agents.workers': 3 });
    assert.deepEqual(fs.readFileSync(file), save(text(3)));
  }
  fs.writeFileSync(file, text(2), 'latin1');
  assert.match((await s.run(['config', 'set', 'agents.workers', '3'])).stderr, /not UTF-8/);
  assert.equal(fs.readFileSync(file, 'latin1'), text(2));
});

test('settings that are set at once all hold', async (t) => {
  const s = scratch(t);
  const names = Array.from({ length: 60 }, (_, index) => `p${index}`);
  const set = (name) => s.tabhand('config', 'set', `plugins.${name}`, `{ command = "${name}" }`);
  await Promise.all(names.map(set));
  const kept = s.home.read('config.toml').match(/(?<=command = ")\w+/g);
  assert.deepEqual(kept.sort(), names.sort());
});

test('a broken file refuses calls by its line, and never falls back to the defaults', async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'hello\n' } });
  const mcp = await connect(t, s);
  for (const line of ['read_only = tru', 'readonly = true', 'read_only = “true”']) {
    s.home.write('config.toml', `# mine\n\n${line}\n`);
    const { code, text } = await mcp.call('read', { paths: ['a.txt'] });
    assert.equal(code, 'CONFIG_INVALID');
    assert.match(text, /config\.toml, line 3: /);
    assert.match((await s.run(['config', 'set', 'toolset', 'codex'])).stderr, /line 3: /);
  }
  s.home.write('config.toml', '');
  assert.match((await mcp.ok('read', { paths: ['a.txt'] })).text, /hello/);
});

test('allow names the real folder, wants --force for a home, and revoke outlives the folder', async (t) => {
  const s = scratch(t);
  const folder = s.folder('my 專案');
  fs.symlinkSync(folder.dir, s.project.path('link'));
  await s.tabhand('allow', 'link/', '--read-only');
  assert.deepEqual((await s.status()).folders, [{ path: folder.dir, read_only: true }]);
  for (const sweeping of ['/', s.user.dir, s.root]) {
    assert.match((await s.run(['allow', sweeping])).stderr, /--force/);
  }
  assert.match((await s.run(['allow', 'missing'])).stderr, /NOT_FOUND: missing/);
  fs.rmdirSync(folder.dir);
  await s.tabhand('revoke', `${folder.dir}/`);
  assert.deepEqual((await s.status()).folders, []);
  assert.match((await s.run(['revoke', folder.dir])).stderr, /not an approved folder/);
});

test('chat refuses a folder that is not approved before it waits for a browser', async (t) => {
  const s = scratch(t);
  assert.match((await s.run(['chat', 'task'])).stderr, /no folder is approved/);
  assert.match((await s.run(['chat', '--folder', '.', 'task'])).stderr, /tabhand allow /);
});

test('a damaged store is named with its remedy, is left as it is, and nothing runs', async (t) => {
  const s = scratch(t);
  await s.tabhand('allow', '.');
  await s.tabhand('stop');
  for (const name of fs.readdirSync(s.home.path('store'))) {
    if (name.startsWith('tabhand.db')) fs.rmSync(s.home.path(`store/${name}`));
  }
  const rubbish = 'not a database\n'.repeat(1000);
  s.home.write('store/tabhand.db', rubbish);
  for (const command of ['status', 'mcp']) {
    const { code, stderr } = await s.run([command]);
    assert.equal(code, 1);
    assert.match(stderr, /STORE_FAILED.*damaged/);
  }
  assert.equal(s.home.read('store/tabhand.db'), rubbish);
  await s.tabhand('stop');
  fs.renameSync(s.home.path('store'), s.home.path('store.damaged'));
  assert.deepEqual((await s.status()).folders, []);
});
