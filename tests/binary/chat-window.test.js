// A chat's results, primer and hand-off follow the window of the model that it runs on.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { describe, test } from 'node:test';
import { getEncoding } from 'js-tiktoken';
import { asksForBrief, tagIn } from '../standin/protocol.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';

const STATED = { small: 35_000, instant: 53_000, pro: 410_000 };
const PROSE = 'The quick brown fox jumps over the lazy dog.\n'.repeat(4000);
const hashOf = (number) => createHash('sha256').update(`${number}`).digest('base64');
const HASHES = Array.from({ length: 1000 }, (_, number) => hashOf(number)).join('\n');
const READ = ['read', { paths: ['long.txt'] }];
const PLAN = ['update_plan', { plan: [{ step: 'Count the foxes', status: 'in_progress' }] }];

const encoding = getEncoding('o200k_base');
const tokensIn = (text) => encoding.encode(text).length;

async function start(t, model, config = {}, text = PROSE) {
  const s = scratch(t, { files: { 'long.txt': text } });
  await s.configure(config);
  await s.tabhand('allow', s.project.dir);
  const chat = await PlayedChat.show(s);
  const models = Object.entries(STATED).map(([slug, max_tokens]) => ({ slug, max_tokens }));
  await chat.report({ type: 'models', models });
  chat.level = { model };
  return chat.arm(s.project.dir, 'auto');
}

async function readOnce(chat) {
  await chat.report(chat.callsOf(READ));
  return chat.next();
}

/** Reads until a message passes `wanted`, and gives it with the true length of all that was sent. */
async function readUntil(chat, wanted) {
  let tokens = tokensIn(chat.primer);
  for (let round = 0; round < 20; round++) {
    const text = await readOnce(chat);
    tokens += tokensIn(text);
    if (wanted(text)) return { text, tokens };
  }
  assert.fail('no such message came in 20 rounds');
}

describe('windows', { concurrency: 2 }, () => {
  for (const [model, window] of [
    ['small', 26_415],
    ['unlisted', 80_000],
    ['pro', 110_000],
  ]) {
    test(`results get an eighth of the ${model} model's ${window} tokens`, async (t) => {
      const chat = await start(t, model);
      assert.equal((await chat.view()).context_window, window);
      const tokens = tokensIn(await readOnce(chat));
      assert.ok(tokens <= window / 8 && tokens > window / 9, `${tokens} tokens`);
    });
  }

  test('a number holds, and the length of a message scales with it unless that is set', async (t) => {
    const scaled = await start(t, 'small', { 'relay.result_tokens': 20_000 });
    assert.ok((await readOnce(scaled)).length > 70_000);
    const fixed = { 'relay.result_tokens': 20_000, 'relay.message_chars': 9000 };
    assert.ok((await readOnce(await start(t, 'pro', fixed))).length <= 9000);
  });

  test('a switch to a smaller model narrows the window', async (t) => {
    const chat = await start(t, 'pro');
    await chat.report(chat.replyOf('Hello.', { model: 'instant' }));
    assert.equal((await chat.view()).context_window, 40_000);
  });

  test('the hand-off comes while the whole chat is still in the window', async (t) => {
    for (const text of [PROSE, HASHES]) {
      const { tokens } = await readUntil(await start(t, 'small', {}, text), asksForBrief);
      assert.ok(tokens > 26_415 / 2 && tokens < 26_415, `${tokens} tokens`);
    }
  });

  test('the primer, the task and the plan come again before they leave the window', async (t) => {
    const chat = await start(t, 'small', { 'compact.at_tokens': 0 });
    await chat.round(PLAN);
    const { text, tokens } = await readUntil(chat, tagIn);
    assert.ok(tokens < 26_415, `${tokens} tokens`);
    assert.match(text, /requests so far[^]*^a task$[^]*Count the foxes/m);
    assert.equal(text.match(/reads your replies/g).length, 1);
  });

  test("and so do a worker's", async (t) => {
    const chat = await start(t, 'pro');
    await chat.round(['agents', { action: 'spawn', workers: [{ task: 'Mind the dog.' }] }]);
    const worker = await chat.opened(2, { model: 'small' });
    await worker.round(PLAN);
    const { text, tokens } = await readUntil(worker, tagIn);
    assert.ok(tokens < 26_415, `${tokens} tokens`);
    assert.match(text, /You are worker-1[^]*Mind the dog\.[^]*Count the foxes/);
  });
});
