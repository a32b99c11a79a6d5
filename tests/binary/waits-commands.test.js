// Each wait that the manual states for commands and the daemon, just before and just after its end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { Clock, HOUR, MINUTE, SECOND, TICK } from '../support/clock.js';
import { connect } from '../support/mcp.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const SLEEPER = 'echo $$ >> pids; exec sleep 999';

async function start(t, settings = {}) {
  const s = scratch(t);
  await s.configure(settings);
  const clock = await Clock.daemon(s);
  const mcp = await connect(t, s);
  /** Makes a call, and waits until its command has noted its process id. */
  const begin = async (tool, args) => {
    const before = s.project.lines('pids').length;
    const answer = mcp.call(tool, args);
    const pid = await waitFor('the command to start', () => s.project.lines('pids')[before]);
    return { answer, hasEnded: () => !isAlive(pid) };
  };
  return { s, clock, mcp, begin };
}

describe('waits', { concurrency: 3 }, () => {
  test('exec_command waits 10 s, or as long as asked up to 30 s', async (t) => {
    const { clock, begin } = await start(t);
    for (const [yield_time_ms, waited] of [
      [undefined, 10 * SECOND],
      [30_000, 30 * SECOND],
      [31_000, 30 * SECOND],
    ]) {
      const { answer, hasEnded } = await begin('exec_command', { cmd: SLEEPER, yield_time_ms });
      const { structured } = await clock.expectEnd('the answer', waited, answer);
      assert.ok(structured.session_id && !hasEnded());
    }
  });

  test('run_command and start_command kill at their usual and their longest timeout', async (t) => {
    const { clock, begin } = await start(t, { toolset: 'catdesk' });
    for (const [tool, timeout, limit] of [
      ['run_command', undefined, 30 * SECOND],
      ['run_command', 2 * MINUTE, 2 * MINUTE],
      ['start_command', undefined, 30 * MINUTE],
      ['start_command', 24 * HOUR, 24 * HOUR],
    ]) {
      const { answer, hasEnded } = await begin(tool, { command: SLEEPER, timeout });
      await clock.expect(`the end of ${tool}`, limit, hasEnded);
      await clock.pass(SECOND);
      assert.equal((await answer).code, tool === 'run_command' ? 'TIMEOUT' : undefined);
    }
  });

  test('poll_command waits 30 s', async (t) => {
    const { clock, mcp, begin } = await start(t, { toolset: 'catdesk' });
    const { answer } = await begin('start_command', { command: SLEEPER });
    await clock.pass(SECOND);
    const poll = mcp.ok('poll_command', {
      job_id: (await answer).structured.jobId,
      wait_ms: 30_000,
    });
    await mcp.client.ping();
    const { structured } = await clock.expectEnd('the answer', 30 * SECOND, poll);
    assert.equal(structured.state, 'running');
  });

  test('a signal is followed by SIGKILL: Ctrl-C after 2 s, and a cancel after 0.3 s', async (t) => {
    const { s, clock, mcp, begin } = await start(t);
    const cmd = `trap 'echo >> signals' INT TERM; echo $$ >> pids; while :; do sleep 1; done`;
    const stops = [
      [2 * SECOND, (session_id) => mcp.call('write_stdin', { session_id, chars: '\u0003' })],
      [300, () => mcp.close()],
    ];
    for (const [index, [grace, stop]] of stops.entries()) {
      const { answer, hasEnded } = await begin('exec_command', { cmd });
      await clock.pass(11 * SECOND);
      const stopped = stop((await answer).structured.session_id);
      await waitFor('the signal', () => s.project.read('signals').length > index);
      await clock.expect('the kill', grace, hasEnded);
      await clock.pass(5 * SECOND);
      await stopped;
    }
  });

  test('a finished job can be read for an hour', async (t) => {
    const { clock, mcp } = await start(t);
    const { structured } = await mcp.ok('exec_command', { cmd: 'true' });
    const read = { session_id: structured.completed_session_id, offset: 0 };
    const isGone = async () =>
      (await mcp.call('write_stdin', read)).code === 'EXEC_SESSION_UNAVAILABLE';
    await clock.expect('the loss of its output', HOUR, isGone, TICK);
  });

  test('the login shell gets 5 s, and then 3 s without its interactive files', async (t) => {
    const s = scratch(t);
    s.user.write('.profile', 'unset LD_PRELOAD; echo $$ >> ~/shells; exec sleep 999\n');
    const clock = await Clock.daemon(s);
    for (const [index, limit] of [5 * SECOND, 3 * SECOND].entries()) {
      const shell = await waitFor('the login shell', () => s.user.lines('shells')[index]);
      await clock.expect('the end of the login shell', limit, () => !isAlive(shell));
    }
    const { structured } = await (await connect(t, s)).ok('exec_command', { cmd: 'echo $PATH' });
    assert.equal(structured.output, `${s.home.path('run/patches/bin')}:${s.env.PATH}\n`);
    assert.match(s.logs(), /no login environment/);
  });

  test('a daemon with nothing to do exits after 10 minutes', async (t) => {
    const s = scratch(t);
    const clock = await Clock.daemon(s);
    // A connection would count as work.
    const hasLeft = () => !fs.readFileSync('/proc/net/unix', 'utf8').includes(s.home.dir);
    await clock.expect('its exit', 10 * MINUTE, hasLeft, TICK);
    await clock.pass(SECOND);
    await waitFor('the process to end', () => !isAlive(clock.pid));
  });
});
