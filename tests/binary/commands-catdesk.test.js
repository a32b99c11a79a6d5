// run_command, start_command, poll_command and cancel_command, through `tabhand mcp`.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { STUBBORN, assertAllEnd, pidsIn } from '../support/commands.js';
import { MiB } from '../support/files.js';
import { Mcp } from '../support/mcp.js';
import { Scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

let s, mcp;
before(async () => {
  s = new Scratch({ files: { 'src/a.txt': 'a\n' } });
  await s.tabhand('allow', s.project.dir);
  await s.configure({ toolset: 'catdesk' });
  mcp = await Mcp.stdio(s);
});
after(async () => {
  await mcp.close();
  await s.close();
});

const call = async (tool, args) => (await mcp.ok(tool, args)).structured;
const textOf = ({ events }, stream) =>
  events.flatMap((event) => (!stream || event.stream === stream ? event.text : [])).join('');
const ended = (job_id) =>
  waitFor('the job to end', async () => {
    const snapshot = await call('poll_command', { job_id });
    return snapshot.state !== 'running' && snapshot;
  });

test('run_command keeps the streams apart, and runs mv and ls in the shell', async () => {
  const result = await call('run_command', {
    command: 'mv a.txt b.txt; ls; echo 漢 >&2; cat',
    cwd: 'src',
  });
  const { toolName, stdout, stderr, success, exitCode, timedOut, stdoutTruncated } = result;
  assert.deepEqual(
    { toolName, stdout, stderr, success, exitCode, timedOut, stdoutTruncated },
    {
      toolName: 'run_command',
      stdout: 'b.txt\n',
      stderr: '漢\n',
      success: true,
      exitCode: 0,
      timedOut: false,
      stdoutTruncated: false,
    },
  );
});

test('a failure is an error that keeps its output, and an empty search is none', async () => {
  const { text, isError, structured } = await mcp.call('run_command', {
    command: 'echo out; echo why >&2; exit 3',
  });
  assert.match(text, /^COMMAND_FAILED: .*exit code 3.*\nout\n--- stderr ---\nwhy\n$/);
  assert.deepEqual([isError, structured.success, structured.exitCode], [true, false, 3]);
  assert.equal((await call('run_command', { command: 'grep -r nowhere .' })).exitCode, 1);
});

test('a timeout kills the whole tree and keeps what was printed', async () => {
  const { code, structured } = await mcp.call('run_command', {
    command: `${STUBBORN}; sleep 999`,
    timeout: 3000,
  });
  assert.deepEqual([code, structured.timedOut], ['TIMEOUT', true]);
  await assertAllEnd(pidsIn(structured.stdout));
  const { jobId } = await call('start_command', { command: 'yes', timeout: 200 });
  const { state, commandSuccess } = await ended(jobId);
  assert.deepEqual([state, commandSuccess], ['timed_out', false]);
});

test('each stream gives 1 MiB, and says how to read on', async () => {
  const print = (bytes) => `head -c ${bytes} /dev/zero | tr '\\0' x`;
  const whole = await call('run_command', { command: `${print(MiB)}; ${print(MiB)} >&2` });
  assert.deepEqual(
    [whole.stdout.length, whole.stderr.length, whole.stdoutTruncated],
    [MiB, MiB, false],
  );
  const cut = await call('run_command', { command: `${print(MiB)}; printf y` });
  assert.deepEqual([cut.stdout.length, cut.stdoutTruncated], [MiB, true]);
  assert.equal(
    textOf(await call('poll_command', JSON.parse(/poll_command (.*)/.exec(cut.message)[1]))),
    'y',
  );
  const flood = await call('run_command', {
    command: `${print(9 * MiB)}; echo why >&2; ${print(9 * MiB)}`,
  });
  assert.equal(flood.stderr, 'why\n');
  assert.equal((await call('poll_command', { job_id: flood.jobId })).outputTruncated, true);
});

test('a poll takes nothing away, and a cursor drains a job after its end', async () => {
  const { jobId } = await call('start_command', {
    command: "seq 60000 | sed 's/$/é/'; echo done >&2",
  });
  const first = await ended(jobId);
  assert.deepEqual(
    [first.state, first.exitCode, first.commandSuccess, first.hasMoreOutput],
    ['succeeded', 0, true, true],
  );
  assert.deepEqual((await call('poll_command', { job_id: Number(jobId) })).events, first.events);
  const pages = [first];
  while (pages.at(-1).hasMoreOutput)
    pages.push(await call('poll_command', { job_id: jobId, after: pages.at(-1).nextCursor }));
  assert.ok(
    pages.every(
      (page) =>
        Buffer.byteLength(textOf(page)) <= 128 * 1024 && page.events.at(-1).seq === page.nextCursor,
    ),
  );
  const all = { events: pages.flatMap((page) => page.events) };
  assert.equal(
    textOf(all, 'stdout'),
    Array.from({ length: 60_000 }, (_, index) => `${index + 1}é\n`).join(''),
  );
  assert.equal(textOf(all, 'stderr'), 'done\n');
});

test('a poll waits for new output, and cancel ends the tree and can be repeated', async () => {
  const command = `${STUBBORN}; until [ -e go ]; do sleep 0.02; done; echo more; sleep 999`;
  const started = await call('start_command', { command, wait_for: 'ready' });
  const job_id = started.jobId;
  assert.deepEqual(
    [started.state, started.exitCode, started.timeoutMs],
    ['running', null, 1_800_000],
  );
  const polled = call('poll_command', { job_id, after: started.nextCursor, wait_ms: 30_000 });
  s.project.write('go', '');
  assert.equal(textOf(await polled), 'more\n');
  for (let time = 0; time < 2; time++)
    assert.equal((await call('cancel_command', { job_id })).state, 'cancelled');
  await assertAllEnd(pidsIn(textOf(started)));
});

test('8 jobs run in the background, and run_command still works beside them', async () => {
  const ids = [];
  while (ids.length < 8) ids.push((await call('start_command', { command: 'sleep 999' })).jobId);
  const refused = await mcp.call('start_command', { command: 'sleep 999' });
  assert.match(refused.text, new RegExp(`^BUSY: 8 jobs.*${ids.join(', ')}`));
  await call('run_command', { command: 'true' });
  const other = await Mcp.stdio(s);
  await other.ok('start_command', { command: 'sleep 999' }).finally(() => other.close());
  await call('cancel_command', { job_id: ids.pop() });
  ids.push((await call('start_command', { command: 'sleep 999' })).jobId);
  await Promise.all(ids.map((job_id) => call('cancel_command', { job_id })));
});

test('each limit is taken, and refused just past it', async () => {
  const { jobId: job_id } = await call('run_command', { command: 'true' });
  for (const [tool, args, key, most] of [
    ['run_command', { command: 'true' }, 'timeout', 120_000],
    ['start_command', { command: 'true' }, 'timeout', 86_400_000],
    ['poll_command', { job_id }, 'wait_ms', 30_000],
  ]) {
    await call(tool, { ...args, [key]: most });
    assert.match(
      (await mcp.call(tool, { ...args, [key]: most + 1 })).text,
      new RegExp(`^INVALID_ARGUMENTS: .*${key}.*${most}`),
    );
  }
  for (const [tool, args, code] of [
    ['run_command', { command: 'true', timeout: 0 }, 'INVALID_ARGUMENTS'],
    ['run_command', { command: 'true', cwd: '..' }, 'PATH_OUTSIDE_WORKSPACE'],
    ['start_command', { cmd: 'true' }, 'INVALID_ARGUMENTS'],
    ['poll_command', { job_id: 'not-an-id' }, 'INVALID_ARGUMENTS'],
    ['cancel_command', { job_id: '7' }, 'EXEC_SESSION_UNAVAILABLE'],
    ['exec_command', { cmd: 'true' }, 'TOOL_DISABLED'],
  ]) {
    assert.equal((await mcp.call(tool, args)).code, code, tool);
  }
});

test('no wrapping gets a command past the setting that forbids commands', async () => {
  await s.configure({ 'capabilities.command': false });
  for (const tool of ['run_command', 'start_command']) {
    assert.match(
      (await mcp.call(tool, { command: "sh -c 'touch ran'" })).text,
      /^TOOL_DISABLED: `capabilities.command`/,
    );
  }
  assert.ok(!s.project.has('ran'));
});
