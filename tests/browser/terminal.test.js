// A chat driven from the terminal, from its task to its answer.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { BROKEN_PROJECT, VERDICT, fixer } from '../standin/fixer.js';
import { Command } from '../support/command.js';
import { png } from '../support/files.js';
import { ledger, mark, markAndWait, marked, release } from '../support/ledger.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

it(
  'in a terminal, a wait asks, answers and offers an undo',
  { files: BROKEN_PROJECT },
  async (world, t) => {
    world.chatgpt.model = fixer;
    const command = Command.inTerminal(world, '"$T" chat --wait "fix the failing test"');
    await command.shows(/\| node --test\n[^]*Your answer/);
    command.type('y\n');
    await command.shows(/Your answer[^]*Your answer/);
    const chat = await world.chatWith('fix the failing test');
    await (await world.browser.tabShowing(chat)).control.click('approve-once');
    const { screen } = await command.exits(0);
    t.diagnostic(`\n${screen}`);
    assert.match(screen, /^failed +exec_command node --test[^]*^done +exec_command node --test/m);
    assert.match(screen, /M src\/median\.js +\+1 -1\nspent +4 messages/);
    assert.doesNotMatch(screen, /.{81}|CodeBlock/);
    assert.equal(screen.split(VERDICT).length, 2, 'the answer is shown once');
    assert.match(await world.tabhand('status'), new RegExp(`\n {4}${chat.title}\n`));
    await world.tabhand(.../^undo +tabhand (.*)/m.exec(screen)[1].split(' '));
    assert.equal(world.project.read('src/median.js'), BROKEN_PROJECT['src/median.js']);
  },
);

it('a picture, an effort and a pipe go with the task, and --continue reopens the tab', async (world) => {
  world.project.write('shot.png', png(8, 8));
  world.chatgpt.model = steps('A square.', 'Still a square.');
  const flags = ['--image', 'shot.png', '--model', 'gpt-6-thinking', '--effort', 'high'];
  const first = Command.start(world, ['chat', '--json', ...flags, 'look'], { input: 'piped' });
  assert.equal((await first.outcome(0)).answer, 'A square.');
  const chat = await world.chatWith('look');
  const [{ text, effort, attachments }] = chat.sent;
  assert.match(text, /^look\n\npiped\n/);
  assert.deepEqual([effort, attachments.map(({ bytes }) => bytes)], ['extended', [png(8, 8)]]);

  await world.browser.closeTabs();
  const next = Command.start(world, ['chat', '--continue', '--wait', '--effort', 'xhigh', 'now?']);
  const { stdout, stderr } = await next.exits(0);
  assert.deepEqual([stdout, chat.sent[1].effort], ['Still a square.\n', 'max']);
  assert.doesNotMatch(stderr, /A square/);
});

it('watch, approve, Ctrl-C, pause and disarm steer a chat', async (world) => {
  world.chatgpt.model = steps(
    (turn) => markAndWait(turn, 'one'),
    (turn) => mark(turn, 'two'),
    (turn) => mark(turn, 'three'),
  );
  const chat = await world.chat('steer me', { mode: 'ask' });
  const which = ['--chat', chat.id];
  const watching = Command.start(world, ['watch', ...which]);
  const [, id] = await watching.shows(/waits for an approval.*tabhand approve (\d+)/);
  await world.tabhand('approve', id);
  await marked(world, 'one');
  watching.child.kill('SIGINT');
  assert.match((await watching.exits(130)).stderr, /paused[^]*go on +tabhand chat --continue/);
  release(world, 'one');

  const goOn = async () => {
    const command = Command.start(world, ['chat', '--continue', '--json', ...which]);
    await command.shows(/approval_asked/);
    return command;
  };
  const paused = await goOn();
  await world.tabhand('pause', ...which);
  assert.equal((await paused.outcome(3)).reason, 'paused');
  const disarmed = await goOn();
  await world.tabhand('disarm', ...which);
  assert.equal((await disarmed.outcome(1)).reason, 'disarmed');
  assert.deepEqual(ledger(world), ['one']);
  await Command.start(world, ['chat', '--wait', '--continue', '--model', 'gpt-6']).exits(2);
});

it(
  'a browser that is logged out is named as the cause',
  { chatgpt: { loggedOut: true } },
  async (world) => {
    const { stderr } = await Command.start(world, ['chat', '--wait', 'anything']).exits(3);
    assert.match(stderr, /the browser is not logged in to ChatGPT/);
  },
);

it('a wait survives a restart of the daemon, and of the browser', async (world) => {
  world.chatgpt.model = steps(
    (turn) => markAndWait(turn, 'one'),
    (turn) => markAndWait(turn, 'two'),
    'Both are over.',
  );
  const command = Command.start(world, ['chat', '--mode', 'auto', '--wait', 'hold on']);
  await marked(world, 'one');
  await world.killDaemon();
  await marked(world, 'two');
  await world.browser.kill();
  release(world, 'two');
  await command.shows(/^done +exec_command echo two/m);
  await world.browser.start();
  assert.equal((await command.exits(0)).stdout, 'Both are over.\n');
  assert.deepEqual(ledger(world), ['one', 'two']);
});
