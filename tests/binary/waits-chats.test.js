// Each wait that the manual states for chats and teams, just before and just after its end.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { reportsIn } from '../standin/protocol.js';
import { Clock, DAY, MINUTE, SECOND, TICK } from '../support/clock.js';
import { MiB } from '../support/files.js';
import { serveHttp } from '../support/http.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const SLEEPER = 'echo $$ >> pids; exec sleep 9999';

async function start(t) {
  const s = scratch(t);
  const clock = await Clock.daemon(s);
  return { s, clock, chat: await PlayedChat.arm(s) };
}

/** The prime starts so many workers, and ends its turn. */
async function spawn(chat, count, of = '') {
  const workers = Array.from({ length: count }, (_, number) => ({ task: `Task ${number} ${of}` }));
  await chat.round(['agents', { action: 'spawn', workers }]);
  await chat.report(chat.replyOf('I wait.'));
}

describe('waits', { concurrency: 3 }, () => {
  test('a quiet relayed command is awaited for 60 s, or as long as asked up to 10 minutes', async (t) => {
    const { s, clock, chat } = await start(t);
    const waits = [
      [undefined, MINUTE],
      [600_000, 10 * MINUTE],
      [601_000, 10 * MINUTE],
    ];
    for (const [index, [yield_time_ms, waited]] of waits.entries()) {
      await chat.report(chat.callsOf(['exec_command', { yield_time_ms }, SLEEPER]));
      await waitFor('the command to start', () => s.project.lines('pids')[index]);
      await clock.expect('the result', waited, () => chat.ordered('page.send'));
      assert.match(await chat.next(), /session ID/);
    }
  });

  test('a worker that does not start in 2 minutes fails', async (t) => {
    const { clock, chat } = await start(t);
    await spawn(chat, 1);
    const hasFailed = async () => (await chat.view()).workers[0].state === 'failed';
    await clock.expect('its failure', 2 * MINUTE, hasFailed, TICK);
    assert.deepEqual(reportsIn(await chat.next()), [{ from: 'worker-1', failed: true }]);
  });

  test("a report waits up to 30 minutes for the others', and a sleeper's tab is closed after 5 minutes", async (t) => {
    const { clock, chat } = await start(t);
    await spawn(chat, 2);
    const first = await clock.runUntil('the first worker', chat.opened(2));
    const second = await clock.runUntil('the second worker', chat.opened(3));
    await first.report(first.replyOf('The first is done.'));
    await clock.expect('the report', 30 * MINUTE, () => chat.ordered('page.send'), TICK);
    assert.match(await chat.next(), /The first is done/);
    await second.report(second.replyOf('The second is done.'));
    await clock.expect('the closing', 5 * MINUTE, () => second.ordered('tab.close'), TICK);
  });

  test("a goal's check may run for 30 minutes", async (t) => {
    const { s, clock, chat } = await start(t);
    const goal = { type: 'goal', text: 'done', until: SLEEPER };
    await chat.call('chat.set_goal', { chat: chat.id, goal });
    await chat.report(chat.replyOf('Done.'));
    const pid = await waitFor('the check to start', () => s.project.lines('pids')[0]);
    await clock.expect('the end of the check', 30 * MINUTE, () => !isAlive(pid));
  });

  test("a goal's endpoint has 3 minutes and 1 MiB for its opinion", async (t) => {
    const responses = [];
    const server = await serveHttp(t, (_, response) => responses.push(response));
    const { s, clock, chat } = await start(t);
    await s.configure({
      'goal.url': server.origin,
      'goal.model': 'm',
    });
    await chat.call('chat.set_goal', { chat: chat.id, goal: { type: 'goal', text: 'done' } });
    await chat.report(chat.replyOf('Done.'));
    const asked = () => waitFor('the question', () => responses.shift());
    const hasFailed = async () => (await chat.view()).activity.reason === 'check_failed';
    const opinion = JSON.stringify({ choices: [{ message: { content: '{"action":"stop"}' } }] });

    await asked();
    await clock.expect('the failure', 3 * MINUTE, hasFailed);
    await chat.call('chat.continue', { chat: chat.id });
    (await asked()).end(opinion.padEnd(MiB + 1));
    await waitFor('the second failure', hasFailed);
    await chat.call('chat.continue', { chat: chat.id });
    (await asked()).end(opinion.padEnd(MiB));
    await waitFor('the goal to be met', async () => (await chat.view()).goal === null);
  });

  test('a temporary chat has 5 minutes for its opinion', async (t) => {
    const { clock, chat } = await start(t);
    await chat.call('chat.set_goal', { chat: chat.id, goal: { type: 'goal', text: 'done' } });
    await chat.report(chat.replyOf('Done.'));
    await chat.opened();
    const hasFailed = async () => (await chat.view()).activity.reason === 'check_failed';
    await clock.expect('the failure', 5 * MINUTE, hasFailed, TICK);
  });

  test('a prime may have had 200 workers', async (t) => {
    const { s, clock, chat } = await start(t);
    await s.configure({ 'agents.workers': 8, 'relay.max_auto_messages': 100 });
    for (let team = 0; team < 25; team++) {
      await spawn(chat, 8, `of team ${team}`);
      await clock.pass(3 * MINUTE);
      assert.equal(reportsIn(await chat.next()).length, 8);
    }
    const [{ text }] = await chat.round([
      'agents',
      { action: 'spawn', workers: [{ task: 'More' }] },
    ]);
    assert.match(text, /^NO_FREE_SLOT: .*200 workers/);
  });

  test('a click that no request follows is unconfirmed after 20 s', async (t) => {
    const { clock, chat } = await start(t);
    await chat.report(chat.callsOf(['read', { paths: ['.'] }]));
    await chat.click();
    const isDoubted = async () => (await chat.view()).activity.type === 'unconfirmed';
    await isDoubted();
    await clock.expect('the doubt', 20 * SECOND, isDoubted, TICK);
  });

  test('a follow-up waits 5 minutes for a job', async (t) => {
    const { clock, chat } = await start(t);
    await chat.call('chat.set_goal', { chat: chat.id, goal: { type: 'loop', text: 'Once more.' } });
    await chat.report(chat.callsOf(['exec_command', { yield_time_ms: 250 }, SLEEPER]));
    await clock.runUntil('the result', chat.next());
    await chat.report(chat.replyOf('I wait for the build.'));
    await clock.expect('the follow-up', 5 * MINUTE, () => chat.ordered('page.send'), TICK);
    assert.match(await chat.next(), /Once more\./);
  });

  test('the record is kept for 30 days', async (t) => {
    const { s, clock, chat } = await start(t);
    const isGone = async () => !(await s.tabhand('log', '--json')).includes(chat.conversation);
    await clock.expect('its expiry', 30 * DAY, isGone);
  });

  test('with `recording.days = 0` it is kept however old', async (t) => {
    const { s, clock, chat } = await start(t);
    await s.configure({ 'recording.days': 0 });
    await clock.pass(1000 * DAY);
    assert.ok((await s.tabhand('log', '--json')).includes(chat.conversation));
  });
});
