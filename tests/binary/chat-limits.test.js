// The primer, and the limits of plans, teams, queues and messages.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { getEncoding } from 'js-tiktoken';
import { asksForBrief, tagIn } from '../standin/protocol.js';
import { MiB, png } from '../support/files.js';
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
    assert.ok(primer.includes(`:\n${GUIDE}(End of ${name})`), primer);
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

test('AGENTS.md may take a third of what the task leaves of a message', async (t) => {
  const third = (45_000 - 'a task'.length) / 3;
  for (const [chars, isCut] of [
    [third, false],
    [third + 1, true],
  ]) {
    const files = { 'AGENTS.md': 'r'.repeat(chars) };
    const { primer } = await PlayedChat.arm(scratch(t, { files }));
    assert.ok(primer.includes('r'.repeat(third)));
    assert.equal(primer.includes('read the file for the rest'), isCut);
  }
});

test('an AGENTS.md that is not text is left out with the cause', async (t) => {
  const { primer } = await PlayedChat.arm(scratch(t, { files: { 'AGENTS.md': 'rule\0\n' } }));
  assert.match(primer, /AGENTS\.md:\n\(Left out, since it holds a NUL byte/);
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
  const write = (chars) => agents({ action: 'message', to: 'worker-1', text: '字'.repeat(chars) });
  assert.deepEqual([await write(4001), await write(4000)], ['INVALID_ARGUMENTS', 'ok']);
  // With its task, 200 messages then wait for the worker.
  const filling = [...Array(12).fill(16), 6].map((count) => [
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

test('the primer is sent again when the mode or a setting changes the tools', async (t) => {
  const s = scratch(t, { files: { a: '1\n' } });
  const chat = await PlayedChat.arm(s, { mode: 'read-only' });
  const afterRead = async () => {
    await chat.report(chat.callsOf(['read', { paths: ['a'] }]));
    return chat.next();
  };
  for (const text of [chat.primer, await afterRead()]) assert.doesNotMatch(text, /Begin Patch/);
  await chat.call('chat.set_mode', { chat: chat.id, mode: 'ask' });
  assert.match(await afterRead(), /Begin Patch/);
  await chat.call('chat.set_mode', { chat: chat.id, mode: 'auto' });
  assert.doesNotMatch(await afterRead(), /Begin Patch/);
  await s.configure({ toolset: 'catdesk' });
  assert.match(await afterRead(), /poll_command/);
});

test('a message takes ten images, and one that is copied by hand none', async (t) => {
  const chat = await PlayedChat.arm(scratch(t, { files: { 'a.png': png(8, 8) } }));
  const view = ['view_image', { path: 'a.png' }];
  const results = await chat.round(...Array(11).fill(view));
  assert.equal(
    chat.port.messages().findLast(({ params }) => params?.attachments).params.attachments.length,
    10,
  );
  assert.deepEqual(
    results.map(({ text }) => /left out/.test(text)),
    [...Array(10).fill(false), true],
  );
  const place = { type: 'chat', conversation: chat.conversation };
  await chat.report({ type: 'shown', place, obstacle: 'draft', can_read: true });
  await chat.report(chat.callsOf(view));
  const copied = await waitFor('the result', () =>
    chat.call('chat.copy_message', { chat: chat.id }),
  );
  assert.match(copied, /left out: the user is copying/);
});

test("a message's images may have 24 MiB, however many the reply asks for", async (t) => {
  const [largest, rest] = [6_242_304, 24 * MiB - 4 * 6_242_304];
  const files = { large: png(1, 1, largest), fits: png(1, 1, rest), over: png(1, 1, rest + 1) };
  const s = scratch(t, { files });
  const chat = await PlayedChat.arm(s);
  const paths = [...Array(12).fill('large'), 'over', 'fits'];
  const results = await chat.round(...paths.map((path) => ['view_image', { path }]));
  assert.deepEqual(
    paths.filter((_, index) => /Image attached/.test(results[index].text)),
    [...Array(4).fill('large'), 'fits'],
  );
});

test('a team has up to eight slots, and all together sixteen', async (t) => {
  const s = scratch(t);
  await s.configure({ 'agents.workers': 8 });
  const first = await PlayedChat.arm(s);
  const primes = [first, await first.armAnother(2), await first.armAnother(3)];
  const outcomes = [];
  for (const [index, count] of [
    [0, 0],
    [0, 9],
    [0, 8],
    [0, 1],
    [1, 8],
    [2, 1],
  ]) {
    const workers = Array.from({ length: count }, (_, number) => ({ task: `task ${number}` }));
    outcomes.push(codeOf((await primes[index].round(['agents', { action: 'spawn', workers }]))[0]));
  }
  const [invalid, full] = ['INVALID_ARGUMENTS', 'NO_FREE_SLOT'];
  assert.deepEqual(outcomes, [invalid, invalid, 'ok', full, 'ok', full]);
});

test('a reply may hold 64 calls', async (t) => {
  const chat = await PlayedChat.arm(scratch(t, { files: { a: '1\n' } }));
  const reads = async (count) =>
    (await chat.round(...Array(count).fill(['read', { paths: ['a'] }]))).map(codeOf);
  assert.deepEqual(await reads(64), Array(64).fill('ok'));
  assert.deepEqual(await reads(65), [...Array(64).fill('ok'), 'MALFORMED_CALL']);
});

test('the 50th message in a row goes, and the 51st waits for the user', async (t) => {
  const chat = await PlayedChat.arm(scratch(t, { files: { a: '1\n' } }));
  for (let count = 0; count < 50; count++) await chat.round(['read', { paths: ['a'] }]);
  await chat.report(chat.callsOf(['read', { paths: ['a'] }]));
  await waitFor('the pause', async () => (await chat.view()).activity.reason === 'message_cap');
  assert.equal(chat.ordered('page.send'), undefined);
});

/** Ends the turn with a reply that brings the chat's length to `tokens`. */
async function growTo(chat, tokens) {
  const { context_tokens } = await chat.view();
  await chat.report(chat.replyOf('word'.repeat(tokens - context_tokens)));
  await chat.call('chat.queue', { chat: chat.id, text: 'Go on.' });
  return chat.next();
}

test('the primer comes again after 30,000 tokens', async (t) => {
  for (const over of [false, true]) {
    const chat = await PlayedChat.arm(scratch(t));
    const { context_tokens: primedAt } = await chat.view();
    assert.equal(tagIn(await growTo(chat, primedAt + 29_999 + over)) === chat.tag, over);
  }
});

test('a working chat of an unknown model is compacted at 60,000 tokens', async (t) => {
  for (const over of [false, true]) {
    const chat = await PlayedChat.arm(scratch(t));
    assert.equal(asksForBrief(await growTo(chat, 59_999 + over)), over);
  }
});

test("a worker's stop is final at 400,000 tokens, and its report has 4,000 characters", async (t) => {
  for (const [over, state] of [
    [0, 'sleeping'],
    [1, 'finished'],
  ]) {
    const prime = await PlayedChat.arm(scratch(t));
    await prime.round(['agents', { action: 'spawn', workers: [{ task: 'Work.' }] }]);
    await prime.report(prime.replyOf('I wait.'));
    const worker = await prime.opened();
    // Each of these characters counts as one token.
    const report = '字'.repeat(4000 + over);
    [{ chat: worker.id }] = (await prime.view()).workers;
    const { context_tokens } = await worker.view();
    await worker.send('word'.repeat(395_999 - context_tokens));
    await worker.report(worker.replyOf(report));
    assert.match(await prime.next(), over ? /\n字{4000}…\n/ : /\n字{4000}\n/);
    assert.equal((await prime.view()).workers[0].state, state);
  }
});

test('a message of results keeps just within 10,000 tokens and 45,000 characters', async (t) => {
  const files = { dense: '漢字 a1 b2;\n'.repeat(5000), sparse: `${'-'.repeat(200)}\n`.repeat(500) };
  const chat = await PlayedChat.arm(scratch(t, { files }));
  const resultOf = async (name) => {
    await chat.report(chat.callsOf(['read', { paths: [name] }]));
    return chat.next();
  };
  const tokens = getEncoding('o200k_base').encode(await resultOf('dense')).length;
  const chars = (await resultOf('sparse')).length;
  assert.ok(tokens <= 10_000 && tokens > 9700, `${tokens} tokens`);
  assert.ok(chars <= 45_000 && chars > 44_000, `${chars} characters`);
});

test('a message that is too long is halved twice, and then becomes a short error', async (t) => {
  const chat = await PlayedChat.arm(
    scratch(t, { files: { a: `${'-'.repeat(200)}\n`.repeat(500) } }),
  );
  await chat.report(chat.callsOf(['read', { paths: ['a'] }]));
  const sizes = [];
  while (sizes.length < 3) sizes.push(Math.round((await chat.refuse(413)).length / 11_250));
  assert.deepEqual(sizes, [4, 2, 1]);
  assert.match(await chat.next(), /DELIVERY_FAILED/);
});

test('a chat that twice answers with calls gets its brief from the record', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  await chat.report(chat.replyOf('Done.'));
  await chat.call('chat.compact', { chat: chat.id });
  assert.ok(asksForBrief(await chat.next()));
  const read = ['read', { paths: ['.'] }];
  assert.deepEqual((await chat.round(read)).map(codeOf), ['COMPACTION_IN_PROGRESS']);
  assert.equal(chat.port.ordered('tab.open'), undefined);
  await chat.report(chat.callsOf(read));
  assert.match((await chat.opened()).primer, /could not write a brief/);
});
