// An installation on any system, with this script in the browser's place. On Windows it replaces
// and then removes the user's own registration, so run it only on a machine made for tests.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { MANIFEST, verdicts } from '../support/installation.js';
import { Port } from '../support/port.js';
import { waitFor } from '../support/wait.js';
import { EXE, Installation, ON_WINDOWS, WINE, native } from './installation.js';

const KEY = 'HKCU\\Software\\Google\\Chrome\\NativeMessagingHosts\\dev.tabhand.host';

const s = new Installation();
const profile = s.folder('profile');
const installed = s.home.path(`bin/tabhand${EXE}`);
const setup = () =>
  s.tabhand('setup', native(s.project.dir), '--user-data-dir', native(profile.dir), '--no-open');
const registryValue = () => s.output('reg', ['query', KEY, '/ve']);

after(async () => {
  if (fs.existsSync(installed)) await s.run(['uninstall', '--purge']);
  s.remove();
});

test('setup registers a copy of the binary where the browser looks', async () => {
  await setup();
  if (ON_WINDOWS) assert.match(registryValue(), /REG_SZ.* home\\dev\.tabhand\.host\.json/);
  const manifest = ON_WINDOWS ? s.home.read('dev.tabhand.host.json') : profile.read(MANIFEST);
  assert.equal(JSON.parse(manifest).path, native(installed));
  s.binary = installed;
});

test('the native host starts a daemon, pairs, and leaves the daemon running', async () => {
  const { version } = await s.status();
  await s.tabhand('stop');
  const port = new Port(s);
  assert.deepEqual((await port.hello(version)).result, { version });
  // The lengths take every value of a byte, some of which a stream in text mode would alter.
  const padded = Array.from({ length: 256 }, (_, size) => ({ pad: ' '.repeat(size) }));
  const answers = await Promise.all(padded.map((params) => port.call('unknown', params)));
  assert.ok(answers.every(({ error }) => error.data.code === 'NOT_FOUND'));
  const { pid, browsers } = (await port.call('status')).result;
  assert.equal(browsers.length, 1);
  port.stdin.end();
  assert.equal(await port.exitCode(), 0);
  assert.equal((await s.status()).pid, pid);
});

test('tools read, patch and run a command', async (t) => {
  const call = await s.connect(t);
  // Wine's PowerShell is a stub.
  if (WINE) await s.configure({ shell: 'cmd' });

  assert.match(await call('read', { paths: ['notes.txt'] }), /漢字/);
  const patch = '*** Begin Patch\n*** Update File: notes.txt\n@@\n-first\n+second\n*** End Patch';
  await call('apply_patch', { patch });
  assert.equal(s.project.read('notes.txt'), 'second\r\n漢字\r\n');
  await s.tabhand('undo');
  assert.equal(s.project.read('notes.txt'), 'first\r\n漢字\r\n');
  assert.match(await call('exec_command', { cmd: 'echo marker' }), /^marker/m);
  assert.match(await call('exec_command', { cmd: 'exit 3' }), /code 3/);
});

test('a client with few variables can start the daemon from the printed config', async (t) => {
  const { tabhand } = JSON.parse(await s.tabhand('mcp', '--print-config')).mcpServers;
  assert.deepEqual(tabhand, { command: native(installed), args: ['mcp'] });
  await s.tabhand('stop');
  // The SDK passes on a short list of variables, without PATHEXT. Wine needs its own.
  const call = await s.connect(t, WINE ? s : {});
  assert.match(await call('exec_command', { cmd: 'echo marker' }), /^marker/m);
});

test('doctor finds each link but the browser', async () => {
  const { stdout } = await s.run(['doctor']);
  const found = verdicts(stdout);
  for (const name of ['Binary', 'Extension', 'Native host', 'Daemon', 'Store', 'Shell']) {
    assert.equal(found[name], 'ok', stdout);
  }
});

test('an upgrade works while the old binary runs', async () => {
  const { version, pid } = await s.status();
  const port = new Port(s);
  await port.hello(version);
  s.binary = path.join(s.root, `download${EXE}`);
  fs.copyFileSync(installed, s.binary);
  fs.appendFileSync(s.binary, 'another build');
  await setup();
  await port.exitCode();
  assert.equal(fs.statSync(installed).size, fs.statSync(s.binary).size);
  s.binary = installed;
  assert.notEqual((await s.status()).pid, pid);
});

test('the installed binary uninstalls itself', async () => {
  await s.tabhand('uninstall', '--purge');
  if (ON_WINDOWS) assert.throws(registryValue);
  assert.ok(!profile.has(MANIFEST));
  await waitFor('the home to go', () => !fs.existsSync(s.home.dir));
});
