// A connector call that reaches the daemon before the page's report of its turn.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Clock, SECOND, TICK } from '../support/clock.js';
import { call, turnOn } from '../support/connector.js';
import { patch } from '../support/files.js';
import { IN_A_TURN, PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const REFUSED = /^TOOL_DISABLED.*read-only/;

/** An idle read-only chat, and a way to make a call that it must not. */
async function start(t) {
  const s = scratch(t);
  const clock = await Clock.daemon(s);
  const chat = await PlayedChat.arm(s, { mode: 'read-only' });
  await chat.report(chat.replyOf('Done.'));
  const { core } = await turnOn(s);
  const write = (headers) => call(core, 'apply_patch', patch('*** Add File: a', '+x'), { headers });
  return { s, clock, chat, core, write };
}

describe('an early call', { concurrency: 3 }, () => {
  test("is proven by what the tab had yet to report of the user's message", async (t) => {
    const { s, chat, write } = await start(t);
    const answer = write(IN_A_TURN);
    await chat.catchUp(() => chat.send('Look around'));
    await chat.prove();
    assert.match(await answer, REFUSED);
    assert.match(await s.tabhand('connector'), /from a proven chat/);
  });

  test('with no id is held to the mode of that chat', async (t) => {
    const { chat, write } = await start(t);
    const answer = write();
    await chat.catchUp(() => chat.send('Look around'));
    assert.match(await answer, REFUSED);
  });

  test("is held to it while Tabhand's own message is on its way", async (t) => {
    const { chat, write } = await start(t);
    await chat.call('chat.queue', { chat: chat.id, text: 'Look around' });
    await waitFor('the send', async () => (await chat.view()).activity.type === 'sending');
    const answer = write();
    await chat.catchUp();
    assert.match(await answer, REFUSED);
  });

  test('is held to it when the tab says nothing for 3 s', async (t) => {
    const { clock, chat, write } = await start(t);
    const answer = write();
    await waitFor('the question', () => chat.ordered('page.catch_up'));
    assert.match(await clock.expectEnd('the answer', 3 * SECOND, answer), REFUSED);
  });

  test('stays held to it when catching up ends the turn', async (t) => {
    const { chat, write } = await start(t);
    await chat.send('Look around');
    const answer = write();
    await chat.catchUp(() => chat.report(chat.replyOf('Done.')));
    assert.match(await answer, REFUSED);
  });

  test('is held to it for 10 s after the port is lost, though a message was on its way', async (t) => {
    const { s, clock, chat, write } = await start(t);
    await chat.call('chat.queue', { chat: chat.id, text: 'Look around' });
    await chat.click();
    chat.port.stdin.end();
    await waitFor('the browser to leave', async () => (await s.status()).browsers.length === 0);
    const isLetThrough = async () => !REFUSED.test(await write());
    await clock.expect('the global settings', 10 * SECOND, isLetThrough, TICK);
  });

  test('is not refused for a pause that its own message has ended', async (t) => {
    const { chat, core } = await start(t);
    await chat.prove();
    await chat.call('chat.pause', { chat: chat.id });
    const read = () => call(core, 'read', { paths: ['.'] }, { headers: IN_A_TURN });
    const [refused] = await Promise.all([read(), chat.catchUp()]);
    const [served] = await Promise.all([read(), chat.catchUp(() => chat.send('Go on'))]);
    assert.match(refused, /^SKIPPED: this chat is paused/);
    assert.match(served, /folder, 0 entries/);
  });

  test('is held to the mode of an armed tab whose first message left without its id', async (t) => {
    const s = scratch(t);
    await s.tabhand('allow', s.project.dir);
    const [chat, { core }] = [await PlayedChat.show(s), await turnOn(s)];
    await chat.armAndLoseAddition(s.project.dir, 'read-only');
    await chat.prove();
    const answer = await call(core, 'exec_command', { cmd: 'touch ran' }, { headers: IN_A_TURN });
    assert.match(answer, /^TOOL_DISABLED: .*`read-only`/);
    assert.ok(!s.project.has('ran'));
  });

  test("is refused when the user's own chat began in a tab that was opened for a task", async (t) => {
    const s = scratch(t);
    await s.tabhand('allow', s.project.dir);
    const [chat, { core }] = [await PlayedChat.show(s), await turnOn(s)];
    const task = { task: 'a task', folder: s.project.dir, mode: 'read-only', relay: false };
    const started = assert.rejects(chat.call('chat.start', task), /CANCELLED/);
    await chat.port.answer('tab.open', chat.source.tab);
    await waitFor('the chat to have its tab', () => chat.call('chat.of_tab', { tab: 1 }));
    await chat.send('words of my own', null);
    await chat.prove();
    await chat.closeTab();
    await started;
    const answer = await call(core, 'exec_command', { cmd: 'touch ran' }, { headers: IN_A_TURN });
    assert.match(answer, /^CANCELLED: .*arming did not take/);
    assert.ok(!s.project.has('ran'));
  });

  test('does not wait for the tab of a chat that was compacted, which may be frozen', async (t) => {
    const { clock, chat, write } = await start(t);
    await chat.call('chat.compact', { chat: chat.id });
    await chat.next();
    await chat.report(chat.replyOf('The brief.'));
    const successor = await clock.runUntil('the new chat', chat.opened());
    await successor.report(successor.replyOf('Done.'));
    const [answer] = await Promise.all([write(), successor.catchUp()]);
    assert.match(answer, /Success/);
  });

  test('waits 15 s for its proof', async (t) => {
    const { s, clock, chat, write } = await start(t);
    await chat.send('Look around');
    const answer = write(IN_A_TURN);
    await chat.catchUp();
    await chat.view();
    assert.match(await clock.expectEnd('the answer', 15 * SECOND, answer), REFUSED);
    assert.match(await s.tabhand('connector'), /from an unproven caller/);
  });

  test('has the global settings when the tab has nothing to report', async (t) => {
    const { s, chat, write } = await start(t);
    const answer = write(IN_A_TURN);
    await chat.catchUp();
    assert.match(await answer, /Success/);
    assert.equal(s.project.read('a'), 'x\n');
  });
});
