// What `ask` mode asks about, and what its card shows.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { patch } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';

test('a prefix answers for one command, and not for commands that share a shell', async (t) => {
  const chat = await PlayedChat.arm(scratch(t), { mode: 'ask' });
  const first = await chat.asks(['exec_command', 'git status']);
  assert.deepEqual(first.prefixes, ['git status']);
  await chat.call('approvals.answer', { id: first.id, answer: 'prefix' });
  await chat.next();
  assert.match((await chat.round(['exec_command', 'git status -s']))[0].text, /not a git repo/);
  const batch = await chat.asks(['exec_command', { cmds: ['git status', 'git status -s'] }]);
  assert.deepEqual(batch.prefixes, []);
});

test('a file that is moved to a guarded place is shown whole', async (t) => {
  const chat = await PlayedChat.arm(scratch(t, { files: { a: 'run me\n' } }), { mode: 'ask' });
  const move = patch('*** Update File: a', '*** Move to: .hooks/pre-commit');
  const [{ detail }] = (await chat.asks(['apply_patch', move])).asks;
  assert.match(detail, /\+\+\+ b\/\.hooks\/pre-commit\n.*\n\+run me/);
});

test('the file behind a linked AGENTS.md is guarded as it is', async (t) => {
  const s = scratch(t, { files: { 'RULES.md': 'rule\n' } });
  fs.symlinkSync('RULES.md', s.project.path('AGENTS.md'));
  const chat = await PlayedChat.arm(s, { mode: 'ask' });
  const { asks } = await chat.asks(['apply_patch', patch('*** Update File: RULES.md', '+obey')]);
  assert.deepEqual([asks[0].target, s.project.read('RULES.md')], ['RULES.md', 'rule\n']);
});
