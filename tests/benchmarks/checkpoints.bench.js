// Checkpoints, beside a shadow repository that takes each with `git add -A` and `git write-tree`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { PlayedChat } from '../support/played-chat.js';
import * as inputs from './inputs.js';
import { interleave, ratio } from './measure.js';
import { inScratch, tabhand } from './servers.js';

const FILES = 10_000;
const TEXT = inputs.source(8192);
const EDITED = 'part0/file0.js';

/** No two files are alike, so neither side gains by storing one for all. */
function writeProject(folder, count) {
  for (let index = 0; index < count; index++) {
    const text = TEXT.replaceAll('compute(', `f${index}(`);
    folder.write(`part${Math.floor(index / 100)}/file${index}.js`, text);
  }
  folder.write('.gitignore', 'node_modules/\n*.log\n');
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Gives a way to take one checkpoint of `folder`, which returns its tree's id. */
function shadowOf(scratch, folder) {
  const env = { ...scratch.env, GIT_DIR: scratch.folder('shadow').dir, GIT_WORK_TREE: folder.dir };
  const git = (...args) => execFileSync('git', args, { cwd: folder.dir, env, encoding: 'utf8' });
  git('init', '-q');
  return () => (git('add', '-A'), git('write-tree'));
}

/** A chat, and one round of it with a command that changes a file if the folder has it. */
async function armed(scratch) {
  await scratch.configure({ 'relay.max_auto_messages': 1000, 'compact.at_tokens': 0 });
  const start = performance.now();
  const chat = await PlayedChat.arm(scratch);
  const command = async () => {
    const [{ text }] = await chat.round(['exec_command', `echo more >> ${EDITED}`]);
    assert.ok(text.includes(`Files changed: M ${EDITED}.`), text);
  };
  const read = async () =>
    assert.match((await chat.round(['read', { paths: [EDITED] }]))[0].text, /value1 /);
  await command();
  return { command, read, firstMs: performance.now() - start };
}

/** Calls `work` with a chat in a new project of each of these sizes. */
function withChats([count, ...rest], work, made = []) {
  if (count === undefined) return work(...made);
  return inScratch(async (scratch) => {
    writeProject(scratch.project, count);
    return withChats(rest, work, [...made, { scratch, ...(await armed(scratch)) }]);
  });
}

// Ours runs from arming to the result of a first command, which has to wait for the checkpoint.
const firstOf = (count) => () => withChats([count], ({ firstMs }) => firstMs);
const first = await interleave(
  {
    ours: firstOf(FILES),
    tenth: firstOf(FILES / 10),
    peer: () =>
      inScratch((scratch) => {
        writeProject(scratch.project, FILES);
        return timed(shadowOf(scratch, scratch.project));
      }),
  },
  { rounds: 3, warmUp: 0 },
);
ratio('First checkpoint, 10,000 files', first.ours, 'a shadow repository', first.peer, {
  atMost: 1,
});
ratio('  ten times the files', first.ours, '1,000', first.tenth, { atMost: 10 });

await withChats([FILES, FILES / 10, 1], async (large, tenth, tiny) => {
  const { scratch } = large;
  const copy = scratch.folder('copy');
  writeProject(copy, FILES);
  const pass = shadowOf(scratch, copy);
  pass();
  // This comes first, while both chats are of one length.
  const reply = await interleave({ ours: large.read, peer: tiny.read }, { rounds: 100 });
  ratio('A reply with no command', reply.ours, 'one file', reply.peer, { atMost: 1.1 });

  const ms = await interleave({
    large: large.command,
    tenth: tenth.command,
    // A round with no command: what a command adds to it counts its shell too.
    read: large.read,
    peer() {
      const before = pass();
      fs.appendFileSync(copy.path(EDITED), 'more\n');
      assert.notEqual(pass(), before);
    },
  });
  ratio('Added to one command', ms.large - ms.read, 'two passes', ms.peer, { atMost: 1 });
  ratio('  ten times the files', ms.large - ms.read, '1,000', ms.tenth - ms.read, { atMost: 10 });

  const cmd = 'echo hi';
  const echo = (server) => () => server.time('exec_command', { cmd }, (text) => /^hi$/m.test(text));
  const echoes = { ours: echo(await tabhand(scratch)), peer: echo(await tabhand(tiny.scratch)) };
  // Masks need a look at each folder for new hidden files, which is no cost of checkpoints.
  for (const [label, mask_secrets, atMost] of [
    ['A command on stdio, without masks', false, 1.1],
    ['  with masks, as by default', true],
  ]) {
    for (const side of [large, tiny]) await side.scratch.configure({ mask_secrets });
    const pair = await interleave(echoes, { rounds: 100 });
    ratio(label, pair.ours, 'one file', pair.peer, { atMost });
  }

  const kept = scratch.project.read(EDITED);
  await large.command();
  await scratch.tabhand('undo');
  assert.equal(scratch.project.read(EDITED), kept);
});
