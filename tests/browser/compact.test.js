// Compact & Resume: a long task moves to a new chat with all that it had.
import assert from 'node:assert/strict';
import { parts, steps } from '../standin/chatgpt.js';
import { asksForBrief, jobIdIn, tagIn } from '../standin/protocol.js';
import { replace, spawn, tell } from '../standin/team.js';
import { grace, ledger, mark, outcomes, settledLedger } from '../support/ledger.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const BRIEF = 'What has happened so far';
const it = worldTests({ files: { 'a.txt': 'old\n' } });

/** `model`, but for the request for a brief. */
const briefing =
  (model, brief = () => `${BRIEF}: little.`) =>
  (turn) =>
    asksForBrief(turn.text) ? brief(turn) : model(turn);

/** `tabhand compact`, which waits for the hand-off to end. */
const compact = (world, chat) => world.run(['compact', '--chat', chat.id.slice(0, 8)]);

it('a chat is compacted while a job and a worker run, and the new one reaches both', async (world) => {
  const moved = gate();
  const plan = [{ step: 'Await the build', status: 'in_progress' }];
  world.chatgpt.model = parts({
    [BRIEF]: steps((turn) => {
      const session_id = Number(/job is (\d+)/.exec(turn.text)[1]);
      return (
        turn.call('write_stdin', { session_id, yield_time_ms: 30_000 }, 'ping') +
        tell(turn, 'worker-1', 'Greetings from the new chat.')
      );
    }),
    'the long task': briefing(
      steps(
        (turn) =>
          turn.call('update_plan', { plan }) +
          replace(turn, 'a.txt', 'old', 'new') +
          spawn(turn, { task: 'be the worker' }) +
          turn.call(
            'exec_command',
            { tty: true, wait_for: 'up' },
            'echo up; read word; echo "got $word"',
          ),
      ),
      (turn) => `${BRIEF}: the job is ${jobIdIn({ text: turn.heard.join('\n') })}.`,
    ),
    'be the worker': async (turn) => {
      await turn.hold(moved.opened);
      return turn.text.includes('Greetings')
        ? 'Greetings back.'
        : turn.call('read', { paths: ['a.txt'] });
    },
  });
  const old = await world.chat('the long task');
  await world.replied(old);
  await world.chatWith('be the worker');
  const { code, stdout } = await compact(world, old);

  const next = await world.chatWith(BRIEF);
  assert.deepEqual([code, stdout.includes(next.id)], [0, true]);
  assert.ok(tagIn(next.sent[0].text) && next.sent[0].text.includes('Await the build'));
  const { results } = await world.message(next, 1);
  assert.match(results[0].text, /got ping/);
  assert.equal(results[1].outcome, 'ok');
  moved.open();
  await world.told(next, 'Greetings back.');

  await world.tabhand('undo', '--chat', next.id.slice(0, 8));
  assert.equal(world.project.read('a.txt'), 'old\n');

  world.chatgpt.model = (turn) =>
    turn.text.includes('still there') ? mark(turn, 'late') : 'Done.';
  await (await world.browser.tabShowing(old)).send('are you still there');
  await world.told(old, 'CONVERSATION_SUPERSEDED');
  assert.deepEqual(ledger(world), []);
});

it(
  'it starts by itself at compact.at_tokens',
  { config: { 'compact.at_tokens': 6000 } },
  async (world) => {
    world.project.write('long.txt', 'a line of some ordinary words\n'.repeat(700));
    world.chatgpt.model = parts({
      [BRIEF]: steps((turn) => mark(turn, 'resumed')),
      'the long task': briefing((turn) => turn.call('read', { paths: ['long.txt'] })),
    });
    await world.chat('the long task');
    await world.replied(await world.chatWith(BRIEF));
    assert.deepEqual(ledger(world), ['resumed']);
    assert.equal(world.chatgpt.chats.length, 2);
  },
);

// The one known sign of a full chat is its English notice.
it(
  'a full chat cannot answer, so the brief is built from the record',
  { chatgpt: { language: 'en' } },
  async (world) => {
    world.chatgpt.model = (turn) => {
      if (turn.chat !== world.chatgpt.chats[0]) return 'Done.';
      turn.chat.full = true;
      return turn.call('exec_command', 'echo found $((6 * 7)) | tee -a ledger');
    };
    await world.chat('the long task');
    const next = await world.until('a new chat', () => world.chatgpt.chats[1]);
    assert.match(next.sent[0].text, /the long task/);
    await world.told(next, 'found 42');
    assert.deepEqual(ledger(world), ['found 42']);
  },
);

it('one hand-off at a time, and a cancel sticks', async (world) => {
  const slow = gate();
  world.chatgpt.model = briefing(steps(), (turn) => turn.hold(slow.opened).then(() => BRIEF));
  const chat = await world.chat('the long task');
  await world.replied(chat);
  const first = compact(world, chat);
  await world.message(chat, 1);
  assert.match((await compact(world, chat)).stderr, /COMPACTION_IN_PROGRESS/);
  const tab = await world.browser.tabShowing(chat);
  // The side panel's page, in a tab behind the chat's, shows that chat as the real panel does.
  const panel = await world.browser.driver.newPage();
  await panel.goto(await world.browser.extensionUrl('panel/panel.html'));
  await tab.page.bringToFront();
  await world.until('a button to cancel with', () =>
    panel.$eval('[data-action=cancel-compact]', (button) => (button.click(), true)),
  );
  assert.notEqual((await first).code, 0);
  slow.open();
  assert.deepEqual(await settledLedger(world, tab), []);
  await grace();
  assert.equal(chat.sent.filter(({ text }) => asksForBrief(text)).length, 1);
  assert.equal(world.chatgpt.visits.length, 1);
});

it('a new chat that fails leaves the old one working', async (world) => {
  world.chatgpt.model = briefing(steps());
  const chat = await world.chat('the long task');
  await world.replied(chat);
  world.chatgpt.onPageLoad = () => ({ redesigned: true, secondEditor: true });
  const compacting = compact(world, chat);
  const tab = await world.browser.tabShowing(chat);
  const opened = await world.until('the new tab', async () =>
    (await world.browser.tabs()).find((other) => other !== tab),
  );
  await opened.close();
  assert.notEqual((await compacting).code, 0);
  await tab.control.shows('warning_handoff_failed');
  assert.deepEqual(await settledLedger(world, tab), []);
});

it('a daemon killed at each step of a hand-off makes one new chat', async (world) => {
  world.chatgpt.model = parts({
    [BRIEF]: steps((turn) => mark(turn, 'resumed')),
    'the long task': briefing(steps()),
  });
  const chat = await world.chat('the long task');
  await world.replied(chat);
  world.chatgpt.onSend = ({ results }) => (results.length ? undefined : world.killDaemon());
  world.chatgpt.onPageLoad = () => world.killDaemon();
  await compact(world, chat);
  const next = await world.chatWith(BRIEF);
  assert.deepEqual(outcomes(await world.message(next, 1)), ['ok']);
  assert.equal(world.chatgpt.chats.length, 2);
  assert.equal(chat.sent.length, 2);
});
