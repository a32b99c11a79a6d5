// `tabhand doctor` names each broken link, and its fix works.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { MANIFEST, verdicts } from '../support/installation.js';
import { PlayedChat } from '../support/played-chat.js';
import { Port } from '../support/port.js';
import { BINARY, scratch } from '../support/scratch.js';

const SOUND = [
  'Binary',
  'Extension',
  'Browser profile',
  'Native host',
  'Daemon',
  'Settings',
  'Store',
  'Folders',
  'Shell',
  'Sandbox',
];

async function installed(t) {
  const s = scratch(t);
  s.profile = s.folder('profile');
  await s.setup(s.profile.dir);
  s.binary = BINARY;
  return s;
}

/** The checks that fail, besides that no browser runs in these tests. */
async function failures(s) {
  const { stdout } = await s.run(['doctor']);
  const failed = Object.entries(verdicts(stdout)).filter(([, verdict]) => verdict === 'FAIL');
  for (const block of stdout.split(/^(?=\S)/m).filter((block) => block.startsWith('FAIL'))) {
    assert.match(block, /Fix: \w/);
  }
  return { names: failed.map(([name]) => name).filter((name) => name !== 'Pairing'), stdout };
}

test('a sound installation lacks only its browser', async (t) => {
  const s = await installed(t);
  const { code, stdout } = await s.run(['doctor']);
  const found = verdicts(stdout);
  assert.deepEqual(
    Object.keys(found).filter((name) => found[name] === 'ok'),
    SOUND,
  );
  assert.equal(found.Pairing, 'FAIL');
  assert.equal(code, 1);
  assert.deepEqual((await s.status()).browsers, []);
});

test('colour is for a terminal only', async (t) => {
  const s = await installed(t);
  const onTerminal = (env) =>
    spawnSync('script', ['-qc', `'${BINARY}' doctor`, '/dev/null'], {
      env: { ...s.env, TERM: 'xterm', ...env },
      encoding: 'utf8',
    }).stdout;
  assert.ok(onTerminal().includes('\x1b[32mok'));
  assert.ok(!onTerminal({ NO_COLOR: '1' }).includes('\x1b[32m'));
  const { stdout, stderr } = await s.run(['doctor'], { env: { TERM: 'xterm' } });
  assert.ok(!(stdout + stderr).includes('\x1b'));
});

const MENDED_BY_SETUP = {
  'a deleted binary': [(s) => fs.rmSync(s.home.path('bin/tabhand')), 'Binary'],
  'a binary that cannot run': [
    (s) => fs.chmodSync(s.home.path('bin/tabhand'), 0o644),
    'Native host',
  ],
  'a changed extension': [(s) => s.home.write('extension/manifest.json', '{}'), 'Extension'],
  'a deleted manifest': [(s) => fs.rmSync(s.profile.path(MANIFEST)), 'Browser profile'],
  'a cut manifest': [(s) => s.profile.write(MANIFEST, '{"name":'), 'Browser profile'],
  'a manifest with a stale path': [
    (s) => s.profile.write(MANIFEST, s.profile.read(MANIFEST).replace('/bin/', '/v1/')),
    'Browser profile',
  ],
};

for (const [fault, [cause, name]] of Object.entries(MENDED_BY_SETUP)) {
  test(`${fault} is found, and setup mends it`, async (t) => {
    const s = await installed(t);
    cause(s);
    const { names, stdout } = await failures(s);
    assert.deepEqual(names, [name]);
    assert.match(stdout, /Fix: Run `tabhand setup/);
    await s.setup(s.profile.dir);
    assert.deepEqual((await failures(s)).names, []);
  });
}

test('broken settings, a missing shell and a missing folder are each named', async (t) => {
  const s = await installed(t);
  s.home.write('config.toml', '# mine\nread_only = maybe\n');
  const broken = await failures(s);
  assert.deepEqual(broken.names, ['Settings']);
  assert.match(broken.stdout, /line 2/);

  s.home.write('config.toml', 'shell = "/nowhere/bash"\n');
  const gone = s.folder('gone');
  await s.tabhand('allow', gone.dir);
  fs.rmdirSync(gone.dir);
  const { names, stdout } = await failures(s);
  assert.deepEqual(names, ['Shell']);
  assert.equal(verdicts(stdout).Folders, 'warn');
});

test('a desktop that is missing fails only once its tools are on', async (t) => {
  const s = scratch(t, { env: { DISPLAY: '' } });
  assert.equal(verdicts((await s.run(['doctor'])).stdout).Display, 'note');
  await s.configure({ 'capabilities.screen': true });
  assert.equal(verdicts((await s.run(['doctor'])).stdout).Display, 'FAIL');
});

test('with a daemon that cannot start, the cause is shown and the report holds no path', async (t) => {
  const s = await installed(t);
  await s.killDaemon();
  fs.rmSync(s.home.path('store'), { recursive: true });
  s.home.write('store/tabhand.db', 'not a database, but long enough to have a header'.repeat(9));
  const { names, stdout } = await failures(s);
  assert.deepEqual(names, ['Native host', 'Daemon']);
  assert.match(stdout, /store is damaged/);

  await s.run(['doctor', '--report']);
  const report = s.project.read('tabhand-report.txt');
  assert.match(report, /^Tabhand \d+\.\d+\.\d+ on linux[^]*FAIL +Daemon/);
  assert.doesNotMatch(report, /\//);
});

test("an armed chat's tab is checked before the others, and a slow hidden one is no failure", async (t) => {
  const s = await installed(t);
  const { port } = await PlayedChat.arm(s, { tab: 4 });
  const page = { shell: 'app', can_read: true, obstacle: null, selectors: [], event_shapes: {} };
  const examined = s.run(['doctor']);
  await port.answer('tab.list', [1, 2, 3, 4]);
  await port.answer('page.check', { ...page, obstacle: 'no_send' }, { tab: 4 });
  await port.answer('page.check', { ...page, obstacle: 'send_disabled', unsure: true });
  await port.answer('page.check', page);
  const lines = (await examined).stdout.match(/^\S+(?= +Can send)/gm);
  assert.deepEqual(lines, ['FAIL', 'warn', 'ok']);
});

test('three tabs of a browser are checked', async (t) => {
  const s = await installed(t);
  const port = new Port(s);
  await port.hello((await s.status()).version);
  const page = { shell: 'app', can_read: true, obstacle: null, selectors: [], event_shapes: {} };
  for (const tabs of [
    [1, 2, 3],
    [1, 2, 3, 4],
  ]) {
    const examined = s.run(['doctor']);
    await port.answer('tab.list', tabs);
    for (let count = 0; count < 3; count++) await port.answer('page.check', page);
    assert.equal((await examined).stdout.match(/^ok +Can read/gm).length, 3);
    assert.equal(port.ordered('page.check'), undefined);
  }
});
