// All that is added to a first message, in a repository of 10,000 files, beside `git status`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { PlayedChat } from '../support/played-chat.js';
import { writeTree } from './inputs.js';
import { figure, interleave, ratio } from './measure.js';
import { inScratch } from './servers.js';

const FILES = 10_000;

await inScratch(async (scratch) => {
  const { project, env } = scratch;
  const identity = ['-c', 'user.name=B', '-c', 'user.email=b@example.com', '-c', 'gc.auto=0'];
  const git = (...args) => execFileSync('git', [...identity, ...args], { cwd: project.dir, env });
  writeTree(project, 'src', FILES);
  git('init', '--quiet');
  git('add', '.');
  git('commit', '--quiet', '--message=Start');
  project.write('src/part1/file100.js', 'changed\n');
  await scratch.tabhand('allow', project.dir);
  const chat = await PlayedChat.show(scratch);
  const { source } = chat;
  const arming = { tab: source.tab, folder: project.dir, mode: 'ask', relay: true };

  const addition =
    (text, ...parts) =>
    async () => {
      // The host gives up on an addition that is never sent, so each sample has its own arming.
      const { id } = await chat.call('chat.arm', arming);
      const start = performance.now();
      const added = await chat.call('page.addition', { source, text });
      const ms = performance.now() - start;
      await chat.call('chat.disarm', { chat: id });
      for (const part of [`${FILES} files`, 'M src/part1/file100.js', ...parts])
        assert.ok(added.includes(part), part);
      return ms;
    };
  const ms = await interleave({
    plain: addition('Mend the bug'),
    named: addition('Mend file4321.js', 'export const value1 '),
    git: () => void git('status', '--porcelain'),
  });
  figure('The brief, 10,000 files', ms.plain, { atMost: 200 });
  figure('The same, with a file that the task names', ms.named, { atMost: 200 });
  ratio('The brief, 10,000 files', ms.plain, 'git status', ms.git);
});
