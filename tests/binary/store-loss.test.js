// A store that has lost what it held is reported, and nothing runs on it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { refused } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const storeFile = (s, ending = '') => s.home.path(`store/tabhand.db${ending}`);
const TOUCH = ['exec_command', { cmd: 'touch ran' }];

async function assertWillNotStart(s, cause) {
  const { code, stderr } = await s.run(['allow', s.project.dir]);
  assert.equal(code, 1);
  assert.match(stderr, /STORE_FAILED/);
  assert.match(stderr, cause);
}

async function stop(s) {
  const { pid } = await s.status();
  await s.tabhand('stop');
  await waitFor('the daemon to exit', () => !isAlive(pid));
}

async function approved(s) {
  await s.tabhand('approvals');
  return (await s.status()).folders.map((folder) => folder.path);
}

test('a lost log does not bring a revoked folder back, and each remedy works', async (t) => {
  const s = scratch(t);
  await s.tabhand('allow', s.project.dir);
  await stop(s);
  await s.tabhand('revoke', s.project.dir);
  await s.killDaemon();
  const older = fs.readFileSync(storeFile(s));
  fs.renameSync(storeFile(s, '-wal'), s.user.path('log'));
  await assertWillNotStart(s, /lost its newest changes.*tabhand.db-wal/);
  assert.match((await s.run(['doctor'])).stdout, /lost its newest changes/);

  fs.renameSync(s.user.path('log'), storeFile(s, '-wal'));
  assert.deepEqual(await approved(s), []);
  await stop(s);

  fs.writeFileSync(storeFile(s), older);
  await assertWillNotStart(s, /delete .*tabhand.db-commits to go on/);
  fs.rmSync(storeFile(s, '-commits'));
  assert.deepEqual(await approved(s), [s.project.dir]);
});

test('after a stop, the store is whole without its log', async (t) => {
  const s = scratch(t);
  await s.tabhand('allow', s.project.dir);
  await stop(s);
  fs.rmSync(storeFile(s, '-wal'));
  assert.deepEqual(await approved(s), [s.project.dir]);
});

test('a store that is empty or gone is not taken for a new one, and its log is left', async (t) => {
  const s = scratch(t);
  await s.tabhand('allow', s.project.dir);
  await s.killDaemon();
  const [blank, log] = [fs.readFileSync(storeFile(s)), fs.readFileSync(storeFile(s, '-wal'))];
  for (const harm of [fs.truncateSync, fs.rmSync]) {
    harm(storeFile(s));
    await assertWillNotStart(s, /empty or gone/);
    assert.ok(fs.readFileSync(storeFile(s, '-wal')).equals(log));
  }
  // All that a young store holds is in its log, and one of 0.1.0 has no count beside it.
  for (const ending of ['-wal', '-commits']) {
    fs.writeFileSync(storeFile(s), blank);
    fs.rmSync(storeFile(s, ending));
    await assertWillNotStart(s, /empty or gone.*move the `store` folder aside/);
  }
  fs.renameSync(s.home.path('store'), s.user.path('aside'));
  assert.deepEqual(await approved(s), []);
});

test('a log that is deleted under a live daemon stops all calls, and a stop saves it', async (t) => {
  const s = scratch(t);
  const mcp = await connect(t, s);
  fs.rmSync(storeFile(s, '-wal'));
  assert.match(await refused(mcp, 'STORE_FAILED', ...TOUCH), /-wal was deleted.*tabhand stop/);
  assert.match((await s.status()).problem, /STORE_FAILED/);
  assert.ok(!s.project.has('ran'));
  await stop(s);
  assert.deepEqual(await approved(s), [s.project.dir]);
});

test('with its home deleted a daemon runs nothing, and makes way for the next', async (t) => {
  const s = scratch(t);
  const [chat, mcp] = [await PlayedChat.arm(s), await connect(t, s)];
  await mcp.ok('exec_command', { cmd: 'true' });
  const { pid } = await s.status();
  fs.rmSync(s.home.dir, { recursive: true });
  assert.match(await refused(mcp, 'STORE_FAILED', ...TOUCH), /was deleted.*tabhand setup/);
  assert.match((await chat.round(TOUCH))[0].text, /STORE_FAILED.*was deleted/);
  assert.ok(!s.project.has('ran'));
  await s.tabhand('allow', s.project.dir);
  await waitFor('the old daemon to exit', () => !isAlive(pid));
  assert.deepEqual(await approved(s), [s.project.dir]);
});
