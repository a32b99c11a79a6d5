// The primer, the limits of plans, teams and queues, and a goal that an endpoint judges.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const GUIDE = '# 規則\n\nRun `make check`.\n';
const codeOf = ({ outcome, text }) => (outcome === 'ok' ? 'ok' : /^[A-Z_]+/.exec(text)[0]);

for (const [how, name, bytes] of [
  ['as it is', 'AGENTS.md', GUIDE],
  ['with a BOM and CRLF', 'AGENTS.md', `\ufeff${GUIDE.replaceAll('\n', '\r\n')}`],
  ['as UTF-16', 'AGENTS.md', Buffer.from(`\ufeff${GUIDE}`, 'utf16le')],
  ['in small letters', 'agents.md', GUIDE],
]) {
  test(`the primer holds AGENTS.md ${how}`, async (t) => {
    const { primer } = await PlayedChat.arm(scratch(t, { files: { [name]: bytes } }));
    assert.ok(primer.includes(`:\n${GUIDE}(End of AGENTS.md)`), primer);
  });
}

test('an AGENTS.md that is huge is cut, and one that links to a hidden file is left out', async (t) => {
  const huge = await PlayedChat.arm(scratch(t, { files: { 'AGENTS.md': 'rule\n'.repeat(1e6) } }));
  assert.ok(huge.primer.length < 25_000);
  assert.match(huge.primer, /read the file for the rest/);
  const s = scratch(t, { files: { '.env': 'SECRET=1\n' } });
  fs.symlinkSync('.env', s.project.path('AGENTS.md'));
  assert.doesNotMatch((await PlayedChat.arm(s)).primer, /SECRET/);
});

test('a plan is taken at each limit, and refused just past it', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  const steps = (count, step = {}) => Array(count).fill({ step: 's', status: 'pending', ...step });
  const pairs = [
    (over) => ({ plan: steps(12 + over) }),
    (over) => ({ plan: steps(1, { step: '步'.repeat(160 + over) }) }),
    (over) => ({ plan: steps(1, { details: 'd'.repeat(2000 + over) }) }),
    (over) => ({ plan: steps(6, { details: 'd'.repeat(1999 + over) }) }),
    (over) => ({ plan: [], explanation: 'e'.repeat(1000 + over) }),
    (over) => ({ plan: steps(1 + over, { status: 'in_progress' }) }),
  ];
  const results = await chat.round(
    ...pairs.flatMap((plan) => [0, 1].map((over) => ['update_plan', plan(over)])),
  );
  assert.deepEqual(
    results.map(codeOf),
    pairs.flatMap(() => ['ok', 'INVALID_ARGUMENTS']),
  );
  assert.deepEqual((await chat.view()).plan, steps(1, { status: 'in_progress' }));
});

test('a team is held to each limit, and a refusal does nothing by half', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  const agents = async (args) => codeOf((await chat.round(['agents', args]))[0]);
  const spawn = (workers, context) => agents({ action: 'spawn', workers, context });
  const letters = (count) => Array(count).fill({ to: 'worker-1', text: 'x' });
  assert.equal(await spawn([{ task: 't'.repeat(4001) }]), 'INVALID_ARGUMENTS');
  assert.equal(await spawn([{ task: 't', label: 'l'.repeat(61) }]), 'INVALID_ARGUMENTS');
  assert.equal(await spawn([{ task: 't', model: 'm'.repeat(81) }]), 'INVALID_ARGUMENTS');
  assert.equal(await spawn([{ task: 't' }], 'c'.repeat(4001)), 'INVALID_ARGUMENTS');
  assert.equal(await spawn([{ task: 't' }, { task: 'u', worktree: true }]), 'WORKTREE_FAILED');
  assert.deepEqual((await chat.view()).workers, []);
  const largest = { task: 't'.repeat(4000), label: 'l'.repeat(60), model: 'm'.repeat(80) };
  assert.equal(await spawn([largest], 'c'.repeat(4000)), 'ok');
  assert.equal(await agents({ action: 'message', messages: letters(17) }), 'INVALID_ARGUMENTS');
  // With its task, 200 messages then wait for the worker.
  const filling = [...Array(12).fill(16), 7].map((count) => [
    'agents',
    { action: 'message', messages: letters(count) },
  ]);
  assert.deepEqual(new Set((await chat.round(...filling)).map(codeOf)), new Set(['ok']));
  assert.equal(await agents({ action: 'message', messages: letters(1) }), 'QUEUE_FULL');
});

test('a queued message can be edited and withdrawn, and an oversize one is refused', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  const queue = (text) => chat.call('chat.queue', { chat: chat.id, text });
  await assert.rejects(queue('x'.repeat(45_001)), /INVALID_ARGUMENTS: .*relay\.message_chars/);
  await queue('x'.repeat(45_000));
  await queue('second');
  const [first, second] = (await chat.view()).queued;
  await chat.call('chat.edit_queued', { chat: chat.id, id: first.id, text: null });
  await chat.call('chat.edit_queued', { chat: chat.id, id: second.id, text: 'edited' });
  await chat.report(chat.replyOf('Done.'));
  assert.match(await chat.next(), /^edited\n\n\[tabhand \w+\]$/);
});

test("an endpoint's opinion decides a goal, and its failure pauses the chat", async (t) => {
  const opinions = [
    '```json\n{"action": "continue", "reply": "Add the index."}\n```',
    null,
    '{"action":"stop"}',
  ];
  const requests = [];
  const server = http.createServer(async (request, response) => {
    requests.push({
      url: request.url,
      key: request.headers.authorization,
      body: await json(request),
    });
    const content = opinions.shift();
    response
      .writeHead(content ? 200 : 500)
      .end(JSON.stringify({ choices: [{ message: { content } }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const s = scratch(t, { env: { JUDGE_KEY: 'k-1' }, files: { 'a.txt': 'tool data\n' } });
  const url = `http://127.0.0.1:${server.address().port}/v1/`;
  await s.configure({ 'goal.url': url, 'goal.model': 'judge', 'goal.key_env': 'JUDGE_KEY' });
  const chat = await PlayedChat.arm(s);
  const goal = { type: 'goal', text: 'the docs are whole', until: null };
  await chat.call('chat.set_goal', { chat: chat.id, goal });
  await chat.round(['read', { paths: ['a.txt'] }]);
  await chat.report(chat.replyOf('I wrote a page.'));
  assert.match(await chat.next(), /Add the index\./);
  const [{ body, ...request }] = requests;
  assert.deepEqual(
    [request, body.model],
    [{ url: '/v1/chat/completions', key: 'Bearer k-1' }, 'judge'],
  );
  assert.match(body.messages[0].content, /the docs are whole[^]*I wrote a page\./);
  assert.doesNotMatch(body.messages[0].content, /tool data/);

  await chat.report(chat.replyOf('The index is there.'));
  await waitFor('the pause', async () => (await chat.view()).activity.reason === 'check_failed');
  await chat.call('chat.continue', { chat: chat.id });
  await waitFor('the goal to be met', async () => (await chat.view()).goal === null);
});

test('a rate limit elsewhere does not lift a pause: the reply that follows is still skipped', async (t) => {
  const s = scratch(t);
  const chat = await PlayedChat.arm(s);
  await chat.call('chat.pause', { chat: chat.id });
  await chat.report({ type: 'trouble', conversation: null, trouble: 'rate_limit' });
  assert.equal((await chat.view()).activity.reason, 'user');
  await chat.report(chat.callsOf(['exec_command', 'touch ran']));
  await chat.call('chat.continue', { chat: chat.id });
  assert.match(await chat.next(), /SKIPPED: the user paused/);
  assert.equal(s.project.has('ran'), false);
});

test('a goal is still checked when the message that it gave way to is withdrawn', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  const place = { type: 'chat', conversation: chat.conversation };
  const goal = { type: 'goal', text: 'done', until: 'true' };
  await chat.call('chat.set_goal', { chat: chat.id, goal });
  await chat.report({ type: 'shown', place, obstacle: 'draft', can_read: true });
  await chat.call('chat.queue', { chat: chat.id, text: 'one more thing' });
  await chat.report(chat.replyOf('Done.'));
  const [{ id }] = (await chat.view()).queued;
  await chat.call('chat.edit_queued', { chat: chat.id, id, text: null });
  await waitFor('the goal to be met', async () => (await chat.view()).goal === null);
});

test('with commands off, making a worktree runs no filter that the repository names', async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'a\n', '.gitattributes': '* filter=mine\n' } });
  const git = (...args) => execFileSync('git', args, { cwd: s.project.dir, env: s.env });
  git('init', '-q');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
  git('config', 'filter.mine.smudge', `touch ${s.project.path('ran')}; cat`);
  await s.configure({ 'capabilities.command': false });
  const chat = await PlayedChat.arm(s);
  const [spawned] = await chat.round([
    'agents',
    { action: 'spawn', workers: [{ task: 't', worktree: true }] },
  ]);
  assert.deepEqual([spawned.outcome, s.project.has('ran')], ['ok', false]);
});
