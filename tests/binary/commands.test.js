// exec_command and write_stdin, through `tabhand mcp`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, before, describe, test } from 'node:test';
import { STUBBORN, assertAllEnd, pidsIn } from '../support/commands.js';
import { KiB, MiB } from '../support/files.js';
import { Mcp, connect } from '../support/mcp.js';
import { isAlive } from '../support/processes.js';
import { Scratch, scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const CTRL_C = '\u0003';
const LONG = { yield_time_ms: 30_000 };

describe('one daemon', () => {
  let s, mcp;
  before(async () => {
    s = new Scratch({ files: { 'a b/中文/note.txt': 'old\n' }, env: { OPENAI_API_KEY: 'secret' } });
    await s.tabhand('allow', s.project.dir);
    mcp = await Mcp.stdio(s);
  });
  after(async () => {
    await mcp.close();
    await s.close();
  });
  const exec = async (cmd, more) =>
    (await mcp.ok('exec_command', { cmd, ...LONG, ...more })).structured;
  const write = async (session_id, more) =>
    (await mcp.ok('write_stdin', { session_id, ...more })).structured;

  test('a failing command is a result, with both streams in order', async () => {
    const { text, structured, isError } = await mcp.call('exec_command', {
      cmd: 'echo 一; echo 2 >&2; echo 3; exit 7',
    });
    assert.match(
      text,
      /^Chunk ID: [0-9a-f]{6}\nWall time: \d+\.\d{4} seconds\nProcess exited with code 7\nOriginal token count: 2\nOutput:\n一\n2\n3\n$/,
    );
    assert.deepEqual([isError, structured.exit_code, structured.output], [false, 7, '一\n2\n3\n']);
  });

  test('the folder, the shell and the environment are as asked', async () => {
    assert.equal(
      (await exec('pwd', { workdir: 'a b/中文' })).output,
      `${s.project.path('a b/中文')}\n`,
    );
    assert.equal((await exec('echo "${ZSH_NAME:-other}"', { shell: 'zsh' })).output, 'zsh\n');
    assert.equal((await exec('shopt -q login_shell')).exit_code, 1);
    assert.equal((await exec('shopt -q login_shell', { login: true })).exit_code, 0);
    const { output } = await exec('echo "$NO_COLOR $TERM $GIT_PAGER ${OPENAI_API_KEY:-withheld}"');
    assert.equal(output, '1 dumb cat withheld\n');
  });

  test('a batch shares one shell, goes on after a failure, and exits with the first', async () => {
    const { output, exit_code } = await exec(undefined, {
      cmds: ['cd "a b"; x=1', '(exit 3)', 'echo $x ${PWD##*/}; false'],
    });
    assert.equal(exit_code, 3);
    assert.match(output, /--- command 3\/3 ---\n1 a b\n+--- exit code 1 ---\n$/);
    assert.equal((await exec(undefined, { cmds: Array(20).fill('true') })).exit_code, 0);
  });

  test('a search that finds nothing is marked, and no other exit is', async () => {
    const found = await exec('grep -r nowhere .');
    assert.deepEqual([found.exit_code, found.expected_exit], [1, true]);
    for (const cmd of ['grep x missing', 'grep x < missing', 'false', 'false && grep x']) {
      assert.equal((await exec(cmd)).expected_exit, undefined, cmd);
    }
  });

  test('input is closed without a terminal, so nothing hangs on it', async () => {
    assert.equal((await exec('cat; rg -c old')).output, 'a b/中文/note.txt:1\n');
    const { session_id } = await exec('echo up; sleep 999', { wait_for: 'up' });
    const refused = await mcp.call('write_stdin', { session_id, chars: 'x\n' });
    assert.match(refused.text, /^INPUT_REFUSED: .*tty: true/);
    assert.equal((await write(session_id, { chars: CTRL_C })).exit_code, 130);
  });

  test('a terminal takes input, Ctrl-C and an end of file', async () => {
    const { session_id } = await exec('python3 -q', { tty: true, wait_for: '>>> ' });
    assert.match((await write(session_id, { chars: '6 * 7\n', wait_for: '42' })).output, /42/);
    await write(session_id, {
      chars: 'print("asl" + "eep"); __import__("time").sleep(999)\n',
      wait_for: 'asleep',
    });
    assert.equal(
      (await write(session_id, { chars: CTRL_C, wait_for: '>>> ' })).session_id,
      session_id,
    );
    assert.equal((await write(session_id, { chars: 'pass\n\u0004', ...LONG })).exit_code, 0);
  });

  test('a poll returns at the first output, and a finished job can be polled again', async () => {
    const step = (name) => `until [ -e ${name} ]; do sleep 0.02; done; echo ${name}`;
    const started = await mcp.ok('exec_command', {
      cmd: `${step('one')}; ${step('two')}; exit 4`,
      yield_time_ms: 0,
    });
    const { session_id } = started.structured;
    assert.match(started.text, new RegExp(`^Process running with session ID ${session_id}$`, 'm'));
    s.project.write('one', '');
    const first = await write(session_id, { yield_time_ms: 300_000 });
    assert.deepEqual([first.output, first.exit_code], ['one\n', undefined]);
    s.project.write('two', '');
    await waitFor('the end', async () =>
      (await s.status()).jobs.every((job) => job.id !== session_id),
    );
    const [last, again] = [await write(session_id), await write(session_id)];
    assert.deepEqual([last.output, last.exit_code, last.output_replayed], ['two\n', 4, undefined]);
    assert.deepEqual([again.output, again.exit_code, again.output_replayed], ['two\n', 4, true]);
    assert.equal((await mcp.call('write_stdin', { session_id, chars: 'x' })).code, 'INPUT_REFUSED');
  });

  test('cut output gives the very call that reads the rest, and nothing runs twice', async () => {
    const all = Array.from({ length: 20_000 }, (_, index) => `${index + 1}漢\n`).join('');
    const gap = /\n\[\.\.\. (\d+) bytes omitted\. To read them: write_stdin (\{.*\}) \.\.\.\]\n/;
    const { output } = await exec("echo >> runs; seq 20000 | sed 's/$/漢/'");
    const [head, omitted, , tail] = output.split(gap);
    assert.ok(all.startsWith(head) && all.endsWith(tail));
    assert.equal(Buffer.byteLength(head + tail) + Number(omitted), Buffer.byteLength(all));
    let read = head;
    for (let next = output.split(gap)[2], page; next; read += page) {
      [page, , next] = (await mcp.ok('write_stdin', JSON.parse(next))).structured.output.split(gap);
    }
    assert.equal(read, all);
    assert.equal(s.project.read('runs'), '\n');
  });

  test('output is cut just over its limit, and not at it', async () => {
    const printed = async (bytes, more) =>
      (await exec(`head -c ${bytes} /dev/zero | tr '\\0' x`, more)).output;
    assert.equal(await printed(40_000), 'x'.repeat(40_000));
    assert.match(await printed(40_001), /\[\.\.\. 1 bytes omitted/);
    assert.equal(await printed(40, { max_output_tokens: 10 }), 'x'.repeat(40));
    assert.match(await printed(41, { max_output_tokens: 10 }), /^x{20}\n.*omitted.*\nx{20}$/);
  });

  test('a line of 100 MB is a marked cut, and what is gone is said to be', async () => {
    const { output, completed_session_id } = await exec(
      "head -c 100000000 /dev/zero | tr '\\0' x; echo end",
    );
    assert.match(output, /^x+\n\[\.\.\. 99960004 bytes omitted.*\nx+end\n$/);
    assert.match(
      (await write(completed_session_id, { offset: 50e6 })).note,
      /^\d+ bytes before this are gone/,
    );
  });

  test('the first 1 MiB and the newest 4 MiB of an output are kept', async () => {
    const { completed_session_id: id } = await exec(`head -c ${20 * MiB} /dev/zero | tr '\\0' x`);
    const isKept = async (offset) => !/are gone/.test((await write(id, { offset })).note);
    const offsets = [MiB - 1, MiB + 128 * KiB, 16 * MiB - 128 * KiB, 16 * MiB];
    assert.deepEqual(await Promise.all(offsets.map(isKept)), [true, false, false, true]);
  });

  test('Ctrl-C ends children that ignore signals, leave the group or print without end', async () => {
    const { session_id, output } = await exec(`${STUBBORN}; sleep 999`, { wait_for: 'ready' });
    assert.equal((await write(session_id, { chars: CTRL_C })).exit_code, 137);
    await assertAllEnd(pidsIn(output));
    const flood = await exec('yes', { yield_time_ms: 250 });
    assert.equal((await write(flood.session_id, { chars: CTRL_C })).exit_code, 130);
  });

  test('a child that keeps the pipe open holds up nothing, and stays in sight', async () => {
    const { exit_code, output, note, completed_session_id: id } = await exec('sleep 999 & echo $!');
    assert.deepEqual([exit_code, isAlive(Number(output))], [0, true]);
    assert.ok((await s.status()).jobs.some((job) => job.id === id));
    assert.match(await s.tabhand('status'), new RegExp(`${id} .* sleep 999 & echo`));
    await mcp.ok('write_stdin', JSON.parse(/write_stdin (.*)/.exec(note)[1]));
    await assertAllEnd([Number(output)]);
  });

  test('a call that the client cancels takes its processes with it', async () => {
    const abort = new AbortController();
    const call = mcp.call(
      'exec_command',
      { cmd: `{ ${STUBBORN}; } > pids; sleep 999`, ...LONG },
      { signal: abort.signal },
    );
    await waitFor('the command', () => s.project.read('pids').includes('ready'));
    abort.abort();
    await assert.rejects(call);
    await assertAllEnd(pidsIn(s.project.read('pids')));
  });

  test("a job is its client's alone, and ends when that client leaves", async () => {
    const other = await Mcp.stdio(s);
    const { session_id, output } = (
      await other.ok('exec_command', { cmd: 'echo $$; sleep 999', wait_for: '\n' })
    ).structured;
    assert.equal(
      (await mcp.call('write_stdin', { session_id, chars: CTRL_C })).code,
      'EXEC_SESSION_OWNER_MISMATCH',
    );
    assert.ok(isAlive(Number(output)));
    await other.close();
    await assertAllEnd([Number(output)]);
  });

  test('apply_patch in a command is the tool, with its rules and its undo', async () => {
    const patch = (path) =>
      `apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: ${path}\n@@\n-old\n+$new\n*** End Patch\nEOF`;
    await mcp.ok('exec_command', { cmd: `cd 中文 && ${patch('note.txt')}`, workdir: 'a b' });
    assert.equal(s.project.read('a b/中文/note.txt'), '$new\n');
    await s.tabhand('undo');
    assert.equal(s.project.read('a b/中文/note.txt'), 'old\n');
    const outside = s.folder('outside', { 'note.txt': 'old\n' });
    assert.ok((await mcp.call('exec_command', { cmd: patch(outside.path('note.txt')) })).isError);
    await s.configure({ 'capabilities.edit': false });
    assert.equal(
      (await mcp.call('exec_command', { cmd: patch('a b/中文/note.txt') })).code,
      'TOOL_DISABLED',
    );
    assert.deepEqual(
      [outside.read('note.txt'), s.project.read('a b/中文/note.txt')],
      ['old\n', 'old\n'],
    );
  });

  test('bad input is refused by name, and nothing runs', async () => {
    const cmd = 'touch ran';
    for (const [args, message] of [
      [{}, /^INVALID_ARGUMENTS: .*exactly one/],
      [{ cmd, cmds: [cmd] }, /^INVALID_ARGUMENTS: .*exactly one/],
      [{ cmds: [] }, /^INVALID_ARGUMENTS: .*1 to 20/],
      [{ cmds: Array(21).fill(cmd) }, /^INVALID_ARGUMENTS: .*1 to 20/],
      [{ cmds: [cmd, ' '] }, /^INVALID_ARGUMENTS: .*empty/],
      [{ cmd, timeout: 5 }, /^INVALID_ARGUMENTS: .*timeout/],
      [{ cmd, tty: 'yes' }, /^INVALID_ARGUMENTS: .*tty/],
      [{ cmd, yield_time_ms: -1 }, /^INVALID_ARGUMENTS: .*yield_time_ms/],
      [{ cmd, wait_for: 'x'.repeat(1001) }, /^INVALID_ARGUMENTS: .*wait_for/],
      [{ cmd: `${cmd}\0` }, /^INVALID_ARGUMENTS: .*NUL/],
      [{ cmd: '*** Begin Patch\n*** End Patch' }, /^INVALID_ARGUMENTS: .*apply_patch/],
      [{ cmd, shell: 'python3' }, /^SHELL_NOT_FOUND: /],
      [{ cmd, shell: '/nowhere/bash' }, /^SHELL_NOT_FOUND: /],
      [{ cmd, workdir: 'a c' }, /^NOT_FOUND: [^]*a b/],
      [{ cmd, workdir: 'a b/中文/note.txt' }, /^[A-Z_]+: .*not a folder/],
      [{ cmd, workdir: '..' }, /^PATH_OUTSIDE_WORKSPACE: /],
    ]) {
      const { isError, text } = await mcp.call('exec_command', args);
      assert.ok(isError, text);
      assert.match(text, message);
    }
    assert.ok(!s.project.has('ran'));
    assert.equal((await exec('true', { wait_for: 'x'.repeat(1000) })).exit_code, 0);
    assert.equal(
      (await mcp.call('write_stdin', { session_id: 5 })).code,
      'EXEC_SESSION_UNAVAILABLE',
    );
  });

  test('a command runs alike on both sides of the size that moves it to a file', async () => {
    for (const bytes of [100_000, 100_001, MiB]) {
      const { output, exit_code } = await exec('echo "$#"; exit 3 #'.padEnd(bytes, 'x'));
      assert.deepEqual([output, exit_code], ['0\n', 3]);
    }
  });

  test('16 writes may wait for a program that does not read', async () => {
    const cmd = 'stty raw -echo; echo up; sleep 999';
    const { session_id } = await exec(cmd, { tty: true, wait_for: 'up' });
    const type = (chars) => mcp.call('write_stdin', { session_id, chars });
    // More than the terminal holds, so all after it must wait.
    await type('x'.repeat(MiB));
    const results = await Promise.all(Array.from({ length: 17 }, () => type('x')));
    assert.deepEqual(
      results.flatMap(({ code }) => code ?? []),
      ['INPUT_REFUSED'],
    );
  });

  test('a terminal takes 1 MiB at a time, and no more', async () => {
    const cmd = 'stty raw -echo; echo up; head -c 1048576 | wc -c';
    const { session_id } = await exec(cmd, { tty: true, wait_for: 'up' });
    const tooMuch = await mcp.call('write_stdin', { session_id, chars: 'x'.repeat(2 ** 20 + 1) });
    assert.equal(tooMuch.code, 'INVALID_ARGUMENTS');
    assert.match(
      (await write(session_id, { chars: 'x'.repeat(2 ** 20), ...LONG })).output,
      /1048576/,
    );
  });
});

test('64 jobs can run and 64 finished ones are kept', async (t) => {
  const s = scratch(t);
  const mcp = await connect(t, s);
  const start = () =>
    mcp.call('exec_command', { cmd: 'echo up; exec sleep 999', wait_for: 'up', ...LONG });
  const ids = [];
  while (ids.length < 64) {
    ids.push(
      ...(await Promise.all(Array.from({ length: 16 }, start))).map(
        (result) => result.structured.session_id,
      ),
    );
  }
  assert.match((await start()).text, /^BUSY: 64 jobs/);
  await mcp.ok('write_stdin', { session_id: ids[0], chars: CTRL_C });
  for (let count = 0; count < 64; count++) await mcp.ok('exec_command', { cmd: 'true' });
  const forgotten = async () =>
    (await mcp.call('write_stdin', { session_id: ids[0] })).code === 'EXEC_SESSION_UNAVAILABLE';
  await waitFor('the oldest result to go', forgotten);
  assert.equal(
    (await mcp.ok('write_stdin', { session_id: Math.max(...ids) + 1 })).structured.exit_code,
    0,
  );
  assert.equal((await s.status()).jobs.length, 63);
});

test('finished jobs are kept within 32 MiB', async (t) => {
  const mcp = await connect(t, scratch(t));
  const print = async (bytes) => {
    const cmd = `head -c ${bytes} /dev/zero`;
    return (await mcp.ok('exec_command', { cmd, ...LONG })).structured.completed_session_id;
  };
  const oldest = await print(4 * MiB);
  const isKept = async () => !(await mcp.call('write_stdin', { session_id: oldest })).isError;
  // The bookkeeping counts too, which is a little for each piece of output.
  for (const bytes of [...Array(6).fill(4 * MiB), 3.5 * MiB, 0]) await print(bytes);
  assert.ok(await isKept());
  for (const bytes of [0.5 * MiB + 1, 0]) await print(bytes);
  assert.ok(!(await isKept()));
});

test('a daemon started with `&` or `nohup` gives its commands their signals and exit codes', async (t) => {
  const s = scratch(t);
  const starter = `import os, signal as s, sys
s.signal(s.SIGXFSZ, s.SIG_DFL)
for name in 'HUP', 'INT', 'QUIT', 'TERM', 'CHLD': s.signal(getattr(s, 'SIG' + name), s.SIG_IGN)
os.execv(sys.argv[1], [sys.argv[1], 'status'])`;
  execFileSync('python3', ['-c', starter, s.binary], { env: s.env, cwd: s.root });
  const mcp = await connect(t, s);
  const cmd = "trap 'exit 5' INT; grep SigIgn /proc/self/status; while :; do sleep 0.05; done";
  const { structured } = await mcp.ok('exec_command', { cmd, wait_for: '\n', ...LONG });
  // The C library keeps two signals above these for itself.
  assert.equal(BigInt(`0x${/\s(\w+)/.exec(structured.output)[1]}`) & 0x7fff_ffffn, 0n);
  const stop = { session_id: structured.session_id, chars: CTRL_C };
  assert.equal((await mcp.ok('write_stdin', stop)).structured.exit_code, 5);
});

test('a daemon started with a thin PATH finds the tools of the login shell', async (t) => {
  const s = scratch(t, { env: { PATH: '/usr/bin:/bin:/from/the/browser' } });
  s.user.write('.profile', 'echo Welcome; PATH=/usr/bin:/bin; . ~/.bashrc\n');
  s.user.write('.bashrc', 'case $- in *i*) PATH=/from/nvm:$PATH;; esac\n');
  const { structured } = await (await connect(t, s)).ok('exec_command', { cmd: 'echo $PATH' });
  const patches = s.home.path('run/patches/bin');
  assert.equal(structured.output, `${patches}:/from/nvm:/usr/bin:/bin:/from/the/browser\n`);
});

for (const [how, end] of [
  ['is stopped', (s) => s.tabhand('stop')],
  ['is killed', (s) => s.killDaemon()],
]) {
  test(`jobs end when the daemon ${how}, and their ids are not used again`, async (t) => {
    const s = scratch(t);
    const mcp = await connect(t, s);
    const start = async (tty) =>
      (
        await mcp.ok('exec_command', {
          cmd: `${STUBBORN}; sleep 999`,
          tty,
          wait_for: 'ready',
          ...LONG,
        })
      ).structured;
    const jobs = [await start(false), await start(true)];
    await end(s);
    const next = await connect(t, s);
    await assertAllEnd(jobs.flatMap((job) => pidsIn(job.output)));
    const { completed_session_id } = (await next.ok('exec_command', { cmd: 'true' })).structured;
    assert.ok(completed_session_id > jobs[1].session_id);
    assert.match(
      (await next.call('write_stdin', { session_id: jobs[0].session_id })).text,
      /^EXEC_SESSION_UNAVAILABLE: .*restarted/,
    );
  });
}
