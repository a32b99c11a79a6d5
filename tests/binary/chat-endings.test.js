// No turn ends in silence: each way in which one can end pauses the chat with its cause, or goes on.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, test } from 'node:test';
import { bareCall, reportsIn, resultsIn, writeCall } from '../standin/protocol.js';
import { Clock, MINUTE, TICK } from '../support/clock.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const READ = ['read', { paths: ['a.txt'] }];
const LIMIT = "You've hit your limit.";

async function start(t) {
  const s = scratch(t, { files: { 'a.txt': 'one\n' } });
  return { s, chat: await PlayedChat.arm(s) };
}

/** The pause must show with its cause and next step in `status`, and in the badge's standing. */
async function assertPaused(s, chat, reason, advice) {
  const paused = { type: 'paused', reason };
  assert.deepEqual((await chat.view()).activity, paused);
  assert.match(await s.tabhand('status'), advice);
  await waitFor('the badge', () => chat.standing().causes[0]?.reason === reason);
  assert.equal(chat.ordered('page.send'), undefined);
}

async function continued(chat) {
  await chat.call('chat.continue', { chat: chat.id });
  return chat.next();
}

describe('endings', { concurrency: 2 }, () => {
  test('a spent allowance pauses, in mid-turn or before it, and Continue goes on', async (t) => {
    const { s, chat } = await start(t);
    const { conversation } = chat;
    await chat.report({ type: 'trouble', conversation, trouble: 'allowance', notice: LIMIT });
    await chat.report(chat.replyOf('', { ending: 'failed', message: null }));
    await assertPaused(s, chat, 'allowance', /allowance[^]*then continue[^]*hit your limit/);
    assert.match(await continued(chat), /no call in it ran\. Go on with the task/);

    await chat.report(chat.callsOf(READ));
    await chat.refuse(200, { trouble: 'allowance', notice: LIMIT });
    await assertPaused(s, chat, 'allowance', /hit your limit/);
    assert.match(resultsIn(await continued(chat))[0].text, /one/);

    await chat.report(chat.callsOf(READ));
    await chat.refuse(200, { notice: 'Dosáhli jste limitu.' });
    await assertPaused(s, chat, 'turn_failed', /Dosáhli jste limitu/);
    assert.equal(resultsIn(await continued(chat)).length, 1);
  });

  test('a Send that cannot be used pauses at once, with the message whole', async (t) => {
    const { s, chat } = await start(t);
    await chat.report(chat.callsOf(READ));
    const blocks = [
      ['send_disabled', LIMIT, 'send_disabled', /keeps Send off[^]*hit your limit/],
      ['no_send', null, 'send_broken', /Copy the message/],
      ['work_mode', null, 'work_mode', /Switch it to Chat/],
    ];
    for (const [obstacle, notice, reason, advice] of blocks) {
      await chat.port.answer('page.send', { type: 'blocked', obstacle, notice });
      await waitFor('the pause', async () => (await chat.view()).activity.type === 'paused');
      await assertPaused(s, chat, reason, advice);
      await chat.call('chat.continue', { chat: chat.id });
    }
    assert.match(resultsIn(await chat.next())[0].text, /one/);
  });

  test('a message can be copied as soon as its page names a broken Send, and not before', async (t) => {
    const { chat } = await start(t);
    const copy = () => chat.call('chat.copy_message', { chat: chat.id });
    for (const obstacle of ['no_send', 'send_disabled']) {
      await chat.report(chat.callsOf(READ));
      const { delivery } = await chat.port.answer('page.send', { type: 'clicked' });
      const isWanted = () => chat.call('page.wanted', { source: chat.source, delivery });
      assert.ok(!(await copy())?.includes(delivery) && (await isWanted()));
      await chat.hinder(obstacle);
      assert.deepEqual((await chat.view()).activity, { type: 'blocked', obstacle });
      const text = await copy();
      assert.match(resultsIn(text)[0].text, /one/);
      assert.equal(await isWanted(), false);
      await chat.hinder(null);
      await chat.send(text);
      assert.equal(chat.ordered('page.send'), undefined);
    }
  });

  test('a discarded tab is needed only if it holds an armed chat or was its only one', async (t) => {
    const { chat } = await start(t);
    const { conversation } = chat;
    const isNeeded = (was, tab) => chat.call('tab.discarded', { tab, was, conversation });
    assert.equal(await isNeeded(7, 8), false);
    assert.equal(await isNeeded(1, 2), true);
    await chat.reopen(2);
    await chat.closeTab();
    await chat.reopen(3);
    assert.equal(await isNeeded(3, 4), true);
  });

  test("a failed turn pauses, and its late answer or ChatGPT's Retry goes on unasked", async (t) => {
    const { s, chat } = await start(t);
    for (const retries of [false, true]) {
      await chat.report(chat.replyOf('', { ending: 'failed', message: null }));
      await assertPaused(s, chat, 'turn_failed', /without an answer/);
      if (retries) await chat.regenerate();
      assert.equal((await chat.round(READ))[0].outcome, 'ok');
    }
  });

  test('a turn of which the page shows no sign for 3 minutes has failed', async (t) => {
    const s = scratch(t);
    const clock = await Clock.daemon(s);
    const chat = await PlayedChat.arm(s);
    const hasFailed = async () => (await chat.view()).activity.reason === 'turn_failed';
    await clock.expect('the pause', 3 * MINUTE, hasFailed, TICK);
  });

  test('an offer of Work pauses, and so does a message that left in Work mode', async (t) => {
    const { s, chat } = await start(t);
    await chat.report(chat.replyOf('', { ending: 'offers_work', message: null }));
    await assertPaused(s, chat, 'offers_work', /stay in this chat/);
    assert.match(await continued(chat), /do not offer it\. Go on/);
    await chat.report(chat.replyOf('Done.'));
    chat.level = { model: 'gpt-6-wm' };
    await chat.send('more');
    await assertPaused(s, chat, 'work_mode', /never sends/);
  });

  test('of two answers the chosen one runs, and after Continue neither', async (t) => {
    const { s, chat } = await start(t);
    const twice = () =>
      chat.report({ type: 'two_answers', conversation: chat.conversation, answers: chat.asked });
    await twice();
    await assertPaused(s, chat, 'two_answers', /until you choose/);
    assert.equal((await chat.round(READ))[0].outcome, 'ok');

    await twice();
    const late = chat.callsOf(['exec_command', 'touch ran']);
    assert.match(await continued(chat), /no call in either ran/);
    await chat.report(late);
    assert.equal((await chat.round(READ)).length, 1);
    assert.ok(!s.project.has('ran'));
  });

  test('a reply that is cut off runs its whole calls and no half one', async (t) => {
    const { s, chat } = await start(t);
    const half = bareCall(chat.tag, 'exec_command', 'touch half').replace(/end \w+$/, '');
    await chat.report(chat.replyOf(writeCall(chat.tag, ...READ) + half, { ending: 'cut_off' }));
    const told = await chat.next();
    assert.match(told, /cut off at its greatest length/);
    assert.deepEqual(
      resultsIn(told).map(({ outcome }) => outcome),
      ['ok', 'not-run'],
    );
    assert.ok(!s.project.has('half'));

    await chat.report(chat.replyOf('Next I will', { ending: 'cut_off' }));
    assert.match(await chat.next(), /cut off at its greatest length/);
  });

  test("after ChatGPT's Stop, Continue carries on and names the calls that did not run", async (t) => {
    const { s, chat } = await start(t);
    await chat.report({ type: 'stopped', conversation: chat.conversation });
    const calls = writeCall(chat.tag, 'exec_command', 'touch ran') + writeCall(chat.tag, ...READ);
    await chat.report(chat.replyOf(calls, { ending: 'stopped' }));
    const told = await continued(chat);
    assert.match(told, /none of its calls ran: exec_command, read\.[^]*Go on with the task/);
    assert.ok(!s.project.has('ran'));
  });

  test('an altered message is told to the user and the model, also on a send of their own', async (t) => {
    const s = scratch(t, { files: { 'a.txt': 'one\n' } });
    await s.tabhand('allow', s.project.dir);
    const chat = await PlayedChat.show(s);
    await chat.arm(s.project.dir, 'auto', (text) => text.replaceAll('_', '\\_'));
    assert.equal((await chat.view()).warning, 'text_altered');
    assert.match(await s.tabhand('status'), /changed the text/);
    await chat.report(chat.callsOf(READ));
    assert.match(await chat.next(), /The page altered the text/);
    assert.equal((await chat.view()).warning, 'text_altered');
    await chat.report(chat.replyOf('Done.'));
    await chat.send('thanks');
    assert.equal((await chat.view()).warning, null);
  });

  test('a first message that left without the primer stays armed, and the primer follows', async (t) => {
    const s = scratch(t);
    await s.tabhand('allow', s.project.dir);
    const chat = await PlayedChat.show(s);
    await chat.armAndLoseAddition(s.project.dir, 'ask', { relay: true });
    const { conversation, warning } = await chat.view();
    assert.deepEqual([conversation, warning], [chat.conversation, 'primer_late']);
    await chat.report(chat.replyOf('I cannot reach your files.'));
    assert.match(await chat.next(), /reads your replies[^]*meant to come with the user's message/);
  });

  test('the user is told when the chat is switched to another model', async (t) => {
    const { s, chat } = await start(t);
    await chat.report(chat.replyOf('Hello.'));
    chat.level = { model: 'gpt-6' };
    await chat.send('go on');
    await chat.report(chat.replyOf(writeCall(chat.tag, ...READ), { model: 'gpt-6-thinking' }));
    assert.equal((await chat.view()).switched, null);
    await chat.next();
    await chat.report(chat.replyOf('Done.', { model: 'gpt-6-mini' }));
    assert.deepEqual((await chat.view()).switched, { from: 'gpt-6', to: 'gpt-6-mini' });
    assert.match(await s.tabhand('status'), /now runs on gpt-6-mini, not gpt-6\./);
  });

  const PRO = { model: 'gpt-6-pro', effort: 'standard' };
  const HIGH = { model: 'gpt-6-thinking', effort: 'extended' };
  for (const [asked, level, pauses] of [
    [{}, PRO, true],
    [{ reasoning_effort: 'medium' }, PRO, true],
    [{ reasoning_effort: 'low' }, HIGH, true],
    [{ reasoning_effort: 'high' }, HIGH, false],
    [{ model: 'gpt-6-pro' }, PRO, false],
  ]) {
    const title = `${JSON.stringify(asked)} on ${level.model} ${pauses ? 'pauses' : 'goes on'}`;
    test(`a worker asked for ${title}`, async (t) => {
      const { s, chat } = await start(t);
      await chat.round(['agents', { action: 'spawn', workers: [{ task: 'Read.', ...asked }] }]);
      await chat.report(chat.replyOf('I wait.'));
      const worker = await chat.opened(2, level);
      worker.id = (await chat.view()).workers[0].chat;
      await worker.report(worker.callsOf(READ));
      if (pauses) {
        await chat.send('Writing to the prime does not let its worker go on.');
        await assertPaused(s, worker, 'wrong_level', /nobody asked for/);
        await chat.report(chat.replyOf('I wait.'));
        await worker.call('chat.continue', { chat: worker.id });
      }
      await worker.next();
      assert.equal((await worker.round(READ))[0].outcome, 'ok');
      await worker.report(worker.replyOf('Read.'));
      const report = await chat.next();
      assert.deepEqual(reportsIn(report), [{ from: 'worker-1', failed: false }]);
      assert.equal(/its page sent/.test(report), pauses);
    });
  }

  test('a chat that is not armed cannot be stopped, paused, disarmed or continued', async (t) => {
    const { chat } = await start(t);
    for (const verb of ['stop', 'pause', 'disarm', 'continue', 'cancel_compact']) {
      await assert.rejects(chat.call(`chat.${verb}`, { chat: randomUUID() }), /NOT_FOUND/);
    }
  });
});
