// A chat runs a real formatter and `rm -r` in a real package, and the side panel takes it all back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { steps } from '../standin/chatgpt.js';
import { installed } from '../support/connector.js';
import { tree } from '../support/files.js';
import { openPanel } from '../support/panel.js';
import { REPOSITORY } from '../support/scratch.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

it('one Undo in the panel brings back what a formatter and `rm -r` changed', async (world) => {
  const { dir } = world.project;
  fs.cpSync(path.join(REPOSITORY, 'node_modules/htm'), dir, { recursive: true });
  world.project.write('.gitignore', 'cache/\n');
  const before = tree(dir);
  world.project.write('mini/cache/built', 'x');
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps(
    (turn) => turn.call('exec_command', `'${installed('prettier')}' --write src preact/index.js`),
    (turn) => turn.call('exec_command', 'rm -r mini'),
  );
  const chat = await world.chat('Tidy the package');
  assert.match((await world.message(chat, 1)).text, /Files changed: M preact\/index\.js, M src\//);
  assert.match((await world.message(chat, 2)).text, /Files changed: .*D mini\/index\.js/);
  assert.ok(!world.project.has('mini'));
  await panel.has('[data-entry=call] .added');

  await panel.view('changes');
  await panel.shows('src/build.mjs');
  await panel.shows('mini/index.js');
  await panel.press('undo-all');
  await panel.shows('No copy was kept of: mini/cache', '.note');
  await panel.has('[data-action=redo-turn]', 2);
  assert.deepEqual(tree(dir), before);
  assert.deepEqual(await panel.faults(), []);
});
