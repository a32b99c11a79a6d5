// Calls that must not run: those of a reply that no longer stands, that ran already, or that follow
// a command whose outcome is open.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { jobIdIn, resultsIn, writeCall } from '../standin/protocol.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const PATCH = ['apply_patch', '*** Begin Patch\n*** Add File: new.txt\n+x\n*** End Patch'];
const COUNT = ['exec_command', 'echo my_run >> log'];
const UNTIL_GO = 'echo ready; until [ -e go ]; do sleep 0.05; done';
const outcomes = (results) => results.map(({ outcome }) => outcome);

async function start(t, { mode, config } = {}) {
  const s = scratch(t);
  if (config) await s.configure(config);
  return { s, chat: await PlayedChat.arm(s, { mode }) };
}

const settled = (chat) =>
  waitFor(
    'the calls to end',
    async () => !['running', 'approval'].includes((await chat.view()).activity.type),
  );
const paste = (chat, text) => chat.call('chat.paste_reply', { chat: chat.id, text });
const copy = (chat) => chat.call('chat.copy_message', { chat: chat.id });

async function allow(chat) {
  const { id } = await waitFor('a card', async () => (await chat.call('approvals.pending'))[0]);
  await chat.call('approvals.answer', { id, answer: 'once' });
  await settled(chat);
}

async function breakSend(chat) {
  await chat.port.answer('page.send', { type: 'blocked', obstacle: 'no_send' });
  await waitFor('the pause', async () => (await chat.view()).activity.type === 'paused');
}

describe('calls that must not run', { concurrency: 2 }, () => {
  const overtakings = {
    regenerated: (chat) => chat.regenerate(),
    'answered in words': (chat) => chat.send('No, do it another way.'),
    'answered from another device': (chat) =>
      chat.report({
        type: 'history',
        conversation: chat.conversation,
        user_messages: [chat.asked, 'later'].map((id) => ({ id, text: 'words' })),
      }),
  };
  for (const [how, overtake] of Object.entries(overtakings)) {
    test(`a reply that was ${how} loses its card and runs nothing`, async (t) => {
      const { s, chat } = await start(t, { mode: 'ask' });
      const { id } = await chat.asks(PATCH, COUNT);
      await overtake(chat);
      await settled(chat);
      assert.deepEqual(await chat.call('approvals.pending'), []);
      await assert.rejects(chat.call('approvals.answer', { id, answer: 'no' }), /NOT_FOUND/);
      await chat.report(chat.replyOf('As you wish.'));
      assert.deepEqual([s.project.has('new.txt'), s.project.has('log')], [false, false]);
      const note = await chat.call('page.addition', { source: chat.source });
      assert.match(note, /None of them ran/);
      assert.equal(chat.ordered('page.send'), undefined);
    });
  }

  test('a reply that is replaced half-way runs nothing more, and the model hears what ran', async (t) => {
    const { s, chat } = await start(t);
    await chat.report(chat.callsOf(['exec_command', `touch began; ${UNTIL_GO}`], PATCH));
    await waitFor('the command', () => s.project.has('began'));
    await chat.send('Stop there.');
    s.project.write('go', '');
    await chat.report(chat.replyOf('I stop.'));
    const told = await chat.next();
    assert.deepEqual(outcomes(resultsIn(told)), ['ok', 'not-run']);
    assert.match(resultsIn(told)[1].text, /replaced this reply or wrote after it/);
    assert.ok(!s.project.has('new.txt'));
  });

  test('a reply that was read and run does not run again when it is pasted', async (t) => {
    const { s, chat } = await start(t);
    const text = writeCall(chat.tag, ...COUNT);
    await chat.report(chat.replyOf(text));
    await breakSend(chat);
    await assert.rejects(paste(chat, text), /does not run twice/);
    const results = await copy(chat);
    const asCopied = `Sure.\n${text.replace('my_run', 'my\\_run')}`.replaceAll('\n', '\r\n');
    await assert.rejects(paste(chat, asCopied), /does not run twice/);
    assert.deepEqual(s.project.lines('log'), ['my_run']);

    // The same calls in a new reply are new, and pasting them first does not run them twice either.
    await chat.send(results);
    await paste(chat, text);
    await allow(chat);
    await chat.report(chat.replyOf(text));
    assert.equal((await chat.view()).held, null);
    assert.deepEqual(s.project.lines('log'), ['my_run', 'my_run']);
  });

  test('a pasted final answer ends the task', async (t) => {
    const { chat } = await start(t);
    assert.equal(await paste(chat, 'All done.'), 0);
    assert.deepEqual((await chat.view()).activity, { type: 'idle' });
    await assert.rejects(paste(chat, ' \n'), /the reply is empty/);
  });

  test('automatic compaction is back once Tabhand can send again', async (t) => {
    const { chat } = await start(t, { config: { 'compact.at_tokens': 5000 } });
    await chat.report(chat.callsOf(COUNT));
    await breakSend(chat);
    await chat.send(await copy(chat));
    await chat.round(['exec_command', 'yes some words | head -2000']);
    await chat.report(chat.callsOf(COUNT));
    assert.match(await chat.next(), /Write a hand-off brief/);
  });

  test("no change runs while a command's outcome is open, unless its wait_for was met", async (t) => {
    const { s, chat } = await start(t);
    const slow = (args) => ['exec_command', { yield_time_ms: 250, ...args }, `${UNTIL_GO}; exit 1`];
    const read = ['read', { paths: ['.'] }];
    for (const args of [{}, { wait_for: 'never said' }]) {
      const results = await chat.round(slow(args), COUNT, PATCH, read);
      assert.deepEqual(outcomes(results), ['ok', 'not-run', 'not-run', 'ok']);
      assert.match(results[1].text, /call 1 is still running/);
    }
    const met = await chat.round(slow({ wait_for: 'ready', yield_time_ms: 60_000 }), COUNT);
    assert.deepEqual(outcomes(met), ['ok', 'ok']);

    const session_id = jobIdIn((await chat.round(slow()))[0]);
    const poll = ['write_stdin', { session_id, yield_time_ms: 250 }];
    assert.deepEqual(outcomes(await chat.round(poll, COUNT)), ['ok', 'not-run']);
    const stop = ['write_stdin', { session_id, chars: '\u0003' }];
    assert.deepEqual(outcomes(await chat.round(poll, stop, COUNT)), ['ok', 'ok', 'ok']);
    assert.deepEqual([s.project.lines('log').length, s.project.has('new.txt')], [2, false]);
  });

  test('the same holds for the catdesk tools', async (t) => {
    const { s, chat } = await start(t, { config: { toolset: 'catdesk' } });
    const write = ['write', { path: 'new.txt' }, 'x'];
    const open = await chat.round(['start_command', UNTIL_GO], write);
    assert.deepEqual(outcomes(open), ['ok', 'not-run']);
    assert.ok(!s.project.has('new.txt'));
    const met = await chat.round(['start_command', { wait_for: 'ready' }, UNTIL_GO], write);
    assert.deepEqual(outcomes(met), ['ok', 'ok']);
  });

  test("a correction quotes the model's line as it was written", async (t) => {
    const { chat } = await start(t);
    await chat.report(chat.replyOf(`Run tabhand ${chat.tag} exec_command echo $STAGE_TAG`));
    const [{ text }] = resultsIn(await chat.next());
    assert.match(text, /echo \$STAGE_TAG"/);
    assert.match(text, new RegExp(`: tabhand ${chat.tag} TOOL`));
  });
});
