// The file tools in an armed chat: what `ask` mode asks, and taking a chat's changes back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { steps } from '../standin/chatgpt.js';
import { MiB, patch, sparse } from '../support/files.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: { 'a.txt': 'a\n', 'CLAUDE.md': 'rules\n' } });
const applying =
  (...lines) =>
  (turn) =>
    turn.call('apply_patch', patch(...lines).patch);

it('ask mode asks before a guarded file changes, by any name, and before a large delete', async (world) => {
  fs.symlinkSync('CLAUDE.md', world.project.path('AGENTS.md'));
  sparse(world.project, 'big.bin', 64 * MiB + 1);
  world.chatgpt.model = steps(
    applying('*** Update File: AGENTS.md', '+more rules'),
    applying('*** Update File: a.txt', '*** Move to: .hooks/a.txt'),
    applying('*** Delete File: big.bin'),
  );
  const chat = await world.chat('go', { mode: 'ask' });
  const { control } = await world.browser.tabShowing(chat);
  await control.says(/more rules/);
  assert.equal(world.project.read('CLAUDE.md'), 'rules\n');
  await control.click('approve-once');
  await control.says(/\.hooks/);
  await control.click('deny');
  await control.says(/big\.bin/);
  assert.ok(world.project.has('big.bin'));
  await control.click('approve-once');
  assert.match((await world.message(chat, 3)).text, /cannot be undone/);
  assert.deepEqual(
    [world.project.read('CLAUDE.md'), world.project.has('a.txt'), world.project.has('big.bin')],
    ['rules\nmore rules\n', true, false],
  );
});

it('--chat shows and takes back all of one chat’s changes, and no other’s', async (world) => {
  const run = async (...answers) => {
    world.chatgpt.model = steps(...answers);
    const chat = await world.chat(`task with ${answers.length} changes`);
    await world.replied(chat);
    return (await world.view(chat)).conversation.slice(0, 8);
  };
  const first = await run(applying('*** Add File: one'), applying('*** Add File: two'));
  await run(applying('*** Add File: other'));
  const there = () => ['one', 'two', 'other'].filter((name) => world.project.has(name));
  assert.deepEqual((await world.tabhand('diff', '--chat', first, '--stat')).match(/A \w+/g), [
    'A one',
    'A two',
  ]);
  await world.tabhand('undo', '--chat', first);
  assert.deepEqual(there(), ['other']);
  await world.tabhand('undo', '--chat', first, '--redo');
  assert.deepEqual(there(), ['one', 'two', 'other']);
});
