// Whoever needs the daemon starts it: one for each home, free of its starter.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { processesIn } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor, within } from '../support/wait.js';

const pidIn = async (s, env) => JSON.parse((await s.run(['status', '--json'], { env })).stdout).pid;

test('callers that start at once, each with another environment, share one daemon', async (t) => {
  const s = scratch(t);
  const link = s.project.path('link');
  fs.symlinkSync(s.home.dir, link);
  const environments = [
    {},
    { XDG_RUNTIME_DIR: s.project.dir },
    { TMPDIR: s.project.dir },
    { TABHAND_HOME: link },
    { TABHAND_HOME: '../home/' },
    { PATH: '/usr/bin:/bin' },
  ];
  const pids = await Promise.all(environments.map((env) => pidIn(s, env)));
  assert.equal(new Set(pids).size, 1);
  const daemons = () => processesIn(s.root).filter(({ args }) => args[1] === 'daemon');
  await waitFor('the spare daemons to exit', () => daemons().length === 1);
});

test("the daemon keeps none of its starter's pipes, session or folder", async (t) => {
  const s = scratch(t);
  const stdio = ['pipe', 'pipe', 'pipe', 'pipe'];
  const child = spawn(s.binary, ['status', '--json'], { cwd: s.project.dir, env: s.env, stdio });
  const outputs = Promise.all(child.stdio.slice(1).map(text));
  const { pid } = JSON.parse((await within('every pipe to close', outputs))[0]);
  const session = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[3];
  assert.equal(Number(session), pid);
  assert.equal(fs.readlinkSync(`/proc/${pid}/cwd`), '/');
});

test('a caller outwaits a daemon that has stopped listening but not yet exited', async (t) => {
  const s = scratch(t);
  s.home.write('run/daemon.lock', '');
  const old = spawn('flock', [s.home.path('run/daemon.lock'), '-c', 'echo held; read line']);
  t.after(() => old.stdin.end());
  await within('the lock', once(old.stdout, 'data'));
  const asked = s.status();
  // The caller makes the home's other folders just before it first finds the lock taken.
  await waitFor('the caller to try', () => s.home.has('logs'));
  old.stdin.end();
  assert.ok((await asked).pid > 0);
});

test('a home too deep for a socket works, and uninstall removes its socket', async (t) => {
  const s = scratch(t);
  s.home = s.folder('深い フォルダ'.repeat(8));
  s.env.TABHAND_HOME = s.home.dir;
  const { pid } = await s.status();
  const descriptors = fs.readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    const { ino } = fs.statSync(`/proc/${pid}/fd/${fd}`, { throwIfNoEntry: false }) ?? {};
    return ino ?? [];
  });
  const sockets = fs
    .readFileSync('/proc/net/unix', 'utf8')
    .matchAll(/(\d+) (\/.*)\/daemon\.sock$/gm);
  const [, , dir] = [...sockets].find(([, inode]) => descriptors.includes(Number(inode)));
  assert.equal(fs.statSync(dir).mode & 0o777, 0o700);
  await s.tabhand('uninstall', '--purge');
  assert.ok(!fs.existsSync(dir) && !fs.existsSync(s.home.dir));
});

test('a home that cannot be made is named at once', async (t) => {
  const s = scratch(t, { files: { file: '' } });
  const { code, stderr } = await s.run(['status'], { env: { TABHAND_HOME: 'file/home' } });
  assert.equal(code, 1);
  assert.match(stderr, /cannot create the folder .*file\/home/);
});

test('a long log is set aside', async (t) => {
  const s = scratch(t);
  const long = 'line\n'.repeat(4 << 20);
  s.home.write('logs/daemon.log', long);
  await s.status();
  await waitFor('the log to be emptied', () => !s.home.read('logs/daemon.log').startsWith('line'));
  assert.ok(s.home.read('logs/daemon.log.old').startsWith(long));
});
