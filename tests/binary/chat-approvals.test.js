// What `ask` mode asks about, and what its card shows.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { EDITORS, patch } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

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

for (const [toolset, { write, replace }] of Object.entries(EDITORS)) {
  test(`a yes covers the diff that was shown, in the ${toolset} set`, async (t) => {
    const far = '.\n'.repeat(10);
    const s = scratch(t, { files: { '.rc': 'old\n' } });
    await s.configure({ toolset });
    const chat = await PlayedChat.arm(s, { mode: 'ask' });
    const allow = ({ id }) => chat.call('approvals.answer', { id, answer: 'once' });
    const nextCard = () => waitFor('a card', async () => (await chat.call('approvals.pending'))[0]);

    let card = await chat.asks(write('.rc', `a\nb\n${far}`));
    for (const edit of ['mine', 'mine too']) {
      s.project.write('.rc', `${edit}\n`);
      await allow(card);
      card = await nextCard();
      assert.match(card.asks[0].detail, new RegExp(`^-${edit}$`, 'm'));
      assert.equal(s.project.read('.rc'), `${edit}\n`);
    }
    await allow(card);
    await chat.next();

    // Also when the change is out of the diff's sight.
    card = await chat.asks(replace('.rc', 'a', 'c'));
    s.project.write('.rc', `a\nb\n${far}mine\n`);
    await allow(card);
    await allow(await nextCard());
    await chat.next();

    // The reply's own earlier calls are no reason to ask again.
    await allow(await chat.asks(replace('.rc', 'c', 'x\ny'), replace('.rc', 'b', 'z')));
    await chat.next();
    assert.equal(s.project.read('.rc'), `x\ny\nz\n${far}mine\n`);

    // Unless they make a later call remove lines that its diff did not show.
    await allow(await chat.asks(replace('.rc', 'x', 'unseen'), write('.rc', 'new\n')));
    assert.match((await nextCard()).asks[0].detail, /^-unseen$/m);
  });
}
