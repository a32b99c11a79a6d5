// No message is spent on waiting: for a command that is at work, or for the rest of a team.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { reportsIn } from '../standin/protocol.js';
import { Clock, MINUTE, SECOND } from '../support/clock.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

/** Runs each script that the test leaves for it, and is idle in between. */
const PUPPET = 'echo $$ > pid; while :; do [ -f next ] && { . ./next; rm next; }; sleep 0.1; done';
const COMPUTE = `sh -c 'ulimit -t 2; while :; do :; done' > /dev/null 2>&1 & wait $! 2> /dev/null`;
const LISTEN = `python3 -c 'import socket, time
s = socket.create_server(("127.0.0.1", 0)); open("up", "w"); time.sleep(999)' &
until [ -f up ]; do sleep 0.1; done; rm up`;

async function start(t, settings = {}) {
  const s = scratch(t);
  await s.configure(settings);
  const clock = await Clock.daemon(s);
  const chat = await PlayedChat.arm(s);
  const begin = async (tool, args) => {
    fs.rmSync(s.project.path('pid'), { force: true });
    await chat.report(chat.callsOf([tool, args, PUPPET]));
    return waitFor('the command to start', () => s.project.lines('pid')[0]);
  };
  const order = (script) => {
    s.project.write('draft', script);
    fs.renameSync(s.project.path('draft'), s.project.path('next'));
  };
  /** Has the command run `script`, and then lets the time pass. */
  const work = async (script, ms) => {
    order(script);
    await waitFor('the command to do its work', () => !s.project.has('next'));
    await clock.pass(ms);
  };
  const hasAnswered = () => Boolean(chat.ordered('page.send'));
  return { s, clock, chat, begin, order, work, hasAnswered };
}

/** Prints something in each half of its first minute. */
async function workAMinute(work) {
  await work('echo one', 31 * SECOND);
  await work('echo two', 31 * SECOND);
}

describe('waits', { concurrency: 3 }, () => {
  test('a command that prints or computes is awaited, and its end costs one message', async (t) => {
    const { chat, begin, order, work, hasAnswered } = await start(t);
    await begin('exec_command', {});
    await workAMinute(work);
    await work(COMPUTE, 31 * SECOND);
    assert.ok(!hasAnswered());
    order('rm next; exit 0');
    assert.match(await chat.next(), /exited with code 0[^]*one\ntwo/);
  });

  test('it is awaited for 10 minutes at most', async (t) => {
    const { clock, chat, begin, work, hasAnswered } = await start(t);
    await begin('exec_command', {});
    await workAMinute(work);
    await work('echo three', 10 * MINUTE - 63 * SECOND);
    await clock.expect('the result', SECOND, hasAnswered);
    assert.match(await chat.next(), /session ID/);
  });

  test('a server, and a call with its own wait, return after 60 s', async (t) => {
    const { clock, chat, begin, work } = await start(t);
    for (const [args, first] of [
      [{}, 'echo Listening on port 3000'],
      [{}, LISTEN],
      [{ yield_time_ms: MINUTE }, ':'],
    ]) {
      await begin('exec_command', args);
      await work(first, 0);
      await workAMinute(work);
      const session_id = Number(/session ID (\d+)/.exec(await chat.next())[1]);
      const stop = ['write_stdin', { session_id, chars: '\u0003' }];
      await clock.runUntil('its end', chat.round(stop));
    }
  });

  test('run_command is killed only once it has gone quiet', async (t) => {
    const { clock, chat, begin, work } = await start(t, { toolset: 'catdesk' });
    const pid = await begin('run_command', {});
    await workAMinute(work);
    await clock.expect('the kill', 30 * SECOND, () => !isAlive(pid));
    assert.match(await clock.runUntil('the result', chat.next()), /TIMEOUT/);
  });

  for (const [toolset, tool] of [
    ['codex', 'exec_command'],
    ['catdesk', 'run_command'],
  ]) {
    test(`the user has the results of ${tool} sent at once, and its end wakes the chat`, async (t) => {
      const { chat, begin, order, work } = await start(t, { toolset });
      await begin(tool, {});
      await work('echo so far', 0);
      await chat.call('chat.send_now', { chat: chat.id });
      assert.match(await chat.next(), /running[^]*so far/);
      await chat.report(chat.replyOf('I wait.'));
      order('echo built; exit 0');
      assert.match(await chat.next(), /job \d+ ended[^]*built/);
    });
  }

  test('a prime is woken once by all reports, or earlier by a question or a failure', async (t) => {
    const { clock, chat, hasAnswered } = await start(t, { 'agents.workers': 5 });
    const tasks = Array.from({ length: 5 }, (_, number) => ({ task: `Task ${number}` }));
    await chat.round(['agents', { action: 'spawn', workers: tasks }]);
    await chat.report(chat.replyOf('I wait.'));
    const team = [];
    for (const tab of [2, 3, 4, 5, 6])
      team.push(await clock.runUntil('a worker', chat.opened(tab)));
    const says = (number, text) => team[number - 1].report(team[number - 1].replyOf(text));
    const reporters = async () => {
      const reports = reportsIn(await chat.next());
      await chat.report(chat.replyOf('I wait.'));
      return reports.map(({ from }) => from);
    };
    await says(1, 'Which database should I use?');
    assert.deepEqual(await reporters(), ['worker-1']);
    await team[1].closeTab();
    assert.deepEqual(await reporters(), ['worker-2']);
    for (const number of [3, 4]) {
      await says(number, 'Done.');
      await clock.pass(MINUTE);
      assert.ok(!hasAnswered());
      assert.equal((await chat.view()).activity.type, 'idle');
    }
    await says(5, 'Done.');
    assert.deepEqual(await reporters(), ['worker-3', 'worker-4', 'worker-5']);
  });
});
