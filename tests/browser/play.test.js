// tests/play, played by a script that sees only its files.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { tagIn, writeCall } from '../standin/protocol.js';
import { BINARY, REPOSITORY, scratch } from '../support/scratch.js';

const play = (...args) => promisify(execFile)(path.join(REPOSITORY, 'tests/play'), args);

test('a prime and its worker are played through files, and counted', async (t) => {
  const place = scratch(t);
  const out = place.folder('game');
  const game = play('--binary', BINARY, '--out', out.dir, place.project.dir, 'make a file');
  const tags = {};
  const turn = async (chat, answer) => {
    const next = play('--next', out.dir, chat);
    t.after(() => next.child.kill());
    const { stdout } = await Promise.race([next, game]);
    tags[chat] ??= tagIn(stdout);
    const text = Array.isArray(answer) ? writeCall(tags[chat], ...answer) : answer;
    fs.writeFileSync(/write your answer to (.+)/.exec(stdout)[1], text);
    return stdout;
  };

  try {
    await turn('prime', ['agents', { action: 'spawn', workers: [{ task: 'write a.txt' }] }]);
    await turn('prime', 'I wait.');
    assert.match(await turn('worker-1', ['exec_command', 'echo hi > a.txt']), /write a\.txt/);
    await turn('worker-1', 'It is written.');
    assert.match(await turn('prime', 'All done.'), /It is written\./);
  } catch (error) {
    out.write('end', '');
    throw error;
  } finally {
    await game;
  }

  assert.equal(place.project.read('a.txt'), 'hi\n');
  const { stdout } = await play('--next', out.dir);
  assert.match(
    stdout,
    /The task has ended\.\n.*\nprime +3 +1 .*\nworker-1 +2 +1 .*\nall +5 +2 +\d{4}/,
  );
  assert.match(out.read('transcript.md'), /All done\./);
});
