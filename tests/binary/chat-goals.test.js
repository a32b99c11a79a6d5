// What decides a goal, and when its follow-up goes.
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { serveHttp } from '../support/http.js';
import { release, untilReleased } from '../support/ledger.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const pursue = (chat, until) =>
  chat.call('chat.set_goal', { chat: chat.id, goal: { type: 'goal', text: 'done', until } });

test("an endpoint's opinion decides a goal, and its failure pauses the chat", async (t) => {
  const opinions = [
    '```json\n{"action": "continue", "reply": "Add the index."}\n```',
    null,
    '{"action":"stop"}',
  ];
  const requests = [];
  const server = await serveHttp(t, async (request, response) => {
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
  const s = scratch(t, { env: { JUDGE_KEY: 'k-1' }, files: { 'a.txt': 'tool data\n' } });
  const url = `${server.origin}/v1/`;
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

test('a goal or a loop that is set on an idle chat starts at once', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  await chat.report(chat.replyOf('Done.'));
  await pursue(chat, 'echo "$((1 + 1)) are missing"; false');
  assert.match(await chat.next(), /2 are missing/);
  await chat.call('chat.set_goal', { chat: chat.id, goal: null });
  await chat.report(chat.replyOf('Done.'));
  await chat.call('chat.set_goal', { chat: chat.id, goal: { type: 'loop', text: 'Once more.' } });
  assert.match(await chat.next(), /Once more\./);
});

test('a check is ended when its goal is cleared', async (t) => {
  const s = scratch(t);
  const chat = await PlayedChat.arm(s);
  await pursue(chat, 'echo $$ > pid; exec sleep 600');
  await chat.report(chat.replyOf('Done.'));
  const pid = await waitFor('the check to start', () => s.project.lines('pid')[0]);
  await chat.call('chat.set_goal', { chat: chat.id, goal: null });
  await waitFor('the check to end', () => !isAlive(pid));
  assert.equal((await chat.view()).activity.type, 'idle');
});

test('a command that fails each time, with the same answer, is no progress', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  await pursue(chat, 'false');
  for (let turn = 0; turn < 4; turn++) {
    if (turn > 0) await chat.next();
    await chat.round(['exec_command', 'exit 3']);
    await chat.report(chat.replyOf('It still fails.'));
  }
  await waitFor('the pause', async () => (await chat.view()).activity.reason === 'no_progress');
});

test("a follow-up waits for the chat's running job, and goes with its end", async (t) => {
  const s = scratch(t);
  const chat = await PlayedChat.arm(s);
  await chat.call('chat.set_goal', { chat: chat.id, goal: { type: 'loop', text: 'Once more.' } });
  const job = `${untilReleased('job')}; echo "built $((2 + 3))"`;
  await chat.round(['exec_command', { yield_time_ms: 250 }, job]);
  await chat.report(chat.replyOf('I wait for the build.'));
  assert.equal((await chat.view()).activity.type, 'idle');
  release(s, 'job');
  const message = await chat.next();
  assert.match(message, /built 5/);
  assert.match(message, /Once more\./);
});
