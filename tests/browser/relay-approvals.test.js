// The three modes of an armed chat, and the approvals that `ask` remembers.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { addFile, ledger, mark, outcomes } from '../support/ledger.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: { 'a.txt': 'the text of a\n' } });

async function ask(world, task, ...answers) {
  world.chatgpt.model = steps(...answers);
  const chat = await world.chat(task, { mode: 'ask' });
  return { chat, control: (await world.browser.tabShowing(chat)).control };
}

it('read-only reads, and changes nothing', async (world) => {
  world.chatgpt.model = steps(
    (turn) =>
      turn.call('read', { paths: ['a.txt'] }) + turn.call('find', { mode: 'content' }, 'text of'),
    (turn) => addFile(turn, 'b.txt'),
    (turn) => mark(turn, 'refused'),
  );
  const chat = await world.chat('go', { mode: 'read-only' });
  await world.replied(chat);
  assert.deepEqual(outcomes(chat.sent[1]), ['ok', 'ok']);
  for (const { text } of chat.results.slice(2)) assert.match(text, /TOOL_DISABLED.*read-only/);
  assert.ok(!world.project.has('b.txt') && !world.project.has('ledger'));
});

it('a chat in auto reads every approved folder and changes only its own', async (world) => {
  const library = world.folder('library', { 'lib.txt': 'of the library\n' });
  await world.tabhand('allow', library.dir);
  world.chatgpt.model = steps(
    (turn) =>
      turn.call('read', { paths: [library.path('lib.txt')] }) +
      addFile(turn, library.path('new.txt')),
  );
  const { results } = await world.message(await world.chat('go'), 1);
  assert.match(results[0].text, /of the library/);
  assert.notEqual(results[1].outcome, 'ok');
  assert.ok(!library.has('new.txt'));
});

it('one card shows every call of a message whole, and No runs none of them', async (world) => {
  const { chat, control } = await ask(
    world,
    'go',
    (turn) => addFile(turn, 'plain.txt'),
    (turn) => mark(turn, "'<b>one</b>'") + addFile(turn, '.hooks/run') + mark(turn, 'two'),
  );
  await control.says(/echo '<b>one<\/b>' \| tee -a ledger[^]*\.hooks\/run[^]*echo two/);
  assert.ok(world.project.has('plain.txt'), 'an ordinary change needs no approval');
  await world.until('the badge to say so', async () => (await world.browser.badge()).text === '1');
  await control.click('deny');
  const refusal = await world.message(chat, 2);
  assert.equal(refusal.results.length, 3);
  assert.ok(!outcomes(refusal).includes('ok'));
  assert.ok(!world.project.has('ledger') && !world.project.has('.hooks'));
});

it('"once" covers one message, and a card outlives a reload', async (world) => {
  const { chat, control } = await ask(
    world,
    'go',
    (turn) => mark(turn, 'one') + mark(turn, 'two'),
    (turn) => mark(turn, 'three'),
  );
  await control.click('approve-once');
  await control.says(/echo three/);
  await control.page.reload();
  await control.says(/echo three/);
  assert.deepEqual(ledger(world), ['one', 'two']);
  await control.click('approve-once');
  await world.replied(chat);
  assert.deepEqual(ledger(world), ['one', 'two', 'three']);
});

it('"this kind" holds in this chat alone', async (world) => {
  const first = await ask(
    world,
    'first',
    (turn) => mark(turn, 'one'),
    (turn) => mark(turn, 'two'),
  );
  await first.control.click('approve-kind');
  await world.replied(first.chat);
  const second = await ask(world, 'second', (turn) => mark(turn, 'three'));
  await second.control.click('deny');
  await world.replied(second.chat);
  assert.deepEqual(ledger(world), ['one', 'two']);
});

it('a remembered command holds in this folder until it is withdrawn, and covers no other', async (world) => {
  const run = (command) => (turn) => turn.call('exec_command', command);
  const first = await ask(world, 'first', run('git init -q'));
  await first.control.click('approve-prefix');
  await world.replied(first.chat);

  const second = await ask(world, 'second', run('git init -q'), run('git init -q; touch smuggled'));
  await second.control.says(/touch smuggled/);
  assert.deepEqual(outcomes(second.chat.sent[1]), ['ok']);
  await second.control.click('deny');
  await world.replied(second.chat);
  assert.ok(!world.project.has('smuggled'));

  const [, number] = /^\s*(\d+)\b.*git init/m.exec(await world.tabhand('approvals'));
  await world.tabhand('approvals', '--forget', number);
  const third = await ask(world, 'third', run('git init -q'));
  await third.control.click('deny');
});

it('a daemon killed while a card waits runs nothing, and tells the model', async (world) => {
  const { chat, control } = await ask(world, 'go', (turn) => mark(turn, 'unapproved'));
  await control.offers('approve-once');
  await world.killDaemon();
  assert.deepEqual(outcomes(await world.message(chat, 1)), ['not-run']);
  assert.deepEqual(ledger(world), []);
});
