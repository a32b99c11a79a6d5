// Calls with a slip, the reminder, and the count of the messages that a chat has spent.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proseOf, resultsIn } from '../standin/protocol.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const FENCE = '````';
const patch = (...lines) =>
  ['*** Begin Patch', '*** Update File: a.txt', ...lines, '*** End Patch'].join('\n');

async function answerTo(chat, text, fields) {
  await chat.report(chat.replyOf(text.replaceAll('TAG', chat.tag), fields));
  const message = await chat.next();
  return { results: resultsIn(message), prose: proseOf(message) };
}

test('a call whose meaning is clear runs, with a note of the right form', async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'one\ntwo\nthree\nsame\nsame\n' } });
  const chat = await PlayedChat.arm(s);
  const { results, prose } = await answerTo(
    chat,
    `**tabhand TAG read {"path": "a.txt"}**\n\`end TAG\`
${FENCE}\ntabhand TAG apply_patch\n${patch('@@', '-three', '+3', '@@ -1,1 +1,1 @@', '-one', '+1')}\n${FENCE}
tabhand TAG run_command {"command": "head -n 1 a.txt", "timeout_ms": 9000}\nend TAG`,
  );
  assert.deepEqual(
    results.map(({ tool, outcome }) => `${tool} ${outcome}`),
    ['read ok', 'apply_patch ok', 'exec_command ok'],
  );
  assert.equal(s.project.read('a.txt'), '1\ntwo\n3\nsame\nsame\n');
  assert.match(results[1].text, /chunks in the order of its lines[^]*no line numbers/);
  for (const right of ['plain', '`paths` for `path`', `\`end ${chat.tag}\``, '`cmd` for `command`'])
    assert.ok(prose.includes(right), `${right} in ${prose}`);

  const unended = `${FENCE}\ntabhand TAG apply_patch\n${patch('-two', '+2')}\n${FENCE}`;
  const cutOff = await answerTo(chat, unended, { ending: 'cut_off' });
  assert.equal(cutOff.results[0].outcome, 'not-run');
  assert.doesNotMatch(cutOff.prose, /Next time/);
  const [twoPlaces] = await chat.round(['apply_patch', patch('-same', '+a', '@@', '-two', '+2')]);
  assert.equal(twoPlaces.outcome, 'failed');
  assert.equal(s.project.read('a.txt'), '1\ntwo\n3\nsame\nsame\n');

  await s.configure({ toolset: 'catdesk' });
  const edit = {
    file_path: 'a.txt',
    edits: { type: 'replace', old_string: 'two', new_string: '2' },
  };
  const other = await chat.round(['edit', edit], ['exec_command', { cmd: 'cat a.txt' }]);
  assert.equal(other[1].tool, 'run_command');
  assert.match(other[1].text, /1\n2\n3/);

  const listed = await waitFor('the last message to be recorded', async () => {
    const [found] = JSON.parse(await s.tabhand('log', '--json'));
    return found.messages >= 5 && found;
  });
  assert.equal(listed.messages, 5);
  assert.match(await s.tabhand('log'), /MESSAGES +CALLS.*\n.{28} +5 +7 /);
  assert.match(await s.tabhand('log', chat.conversation), /^- Messages: 5$/m);
});

test('a reminder is offered where the model seems to have overlooked its tools', async (t) => {
  const chat = await PlayedChat.arm(scratch(t));
  const offerAfter = async (fields) => {
    await chat.report(chat.replyOf('I cannot reach your files.', fields));
    return (await chat.view()).reminder;
  };
  const remind = () => chat.call('chat.remind', { chat: chat.id });

  assert.equal(await offerAfter(), 'no_call');
  await remind();
  await assert.rejects(remind(), /NOT_FOUND/);
  assert.match(await chat.next(), new RegExp(`made no call.*tabhand ${chat.tag} TOOL`));
  const call = 'tabhand TAG read {"paths": ["."]}\nend TAG';
  assert.match((await answerTo(chat, call, { used_sandbox: true })).prose, /own sandbox/);
  assert.equal(await offerAfter(), null);

  await chat.send('go on');
  assert.equal(await offerAfter({ used_sandbox: true }), 'own_sandbox');
  await chat.send('never mind');
  assert.equal(await offerAfter(), null);
});

test("a call runs when its tag is the id of Tabhand's last message, and under no other", async (t) => {
  const s = scratch(t, { files: { 'a.txt': 'one\n' } });
  const chat = await PlayedChat.arm(s);
  const [, id] = chat.primer.match(/\[tabhand (\w+)\]/);
  const read = (tag) => `tabhand ${tag} read {"paths": ["a.txt"]}\nend ${tag}`;
  const { results, prose } = await answerTo(chat, `You wrote [tabhand ${id}].\n${read(id)}`);
  assert.deepEqual(
    results.map(({ tool, outcome }) => `${tool} ${outcome}`),
    ['read ok'],
  );
  assert.ok(prose.includes(`use the tag ${chat.tag}`), prose);

  const pasted = 'abcdef123456';
  await chat.send(`My log says:\n[tabhand ${pasted}]`);
  await chat.report(chat.replyOf(`It holds this.\n${read(pasted)}`));
  assert.equal((await chat.view()).activity.type, 'idle');
});
