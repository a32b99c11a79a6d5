// A ChatGPT tab fixes a failing test on this computer, from setup to undo.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { steps } from '../standin/chatgpt.js';
import { BROKEN_PROJECT, VERDICT, fixer } from '../standin/fixer.js';
import { mark, outcomes } from '../support/ledger.js';
import { worldTests } from '../support/world.js';

const TASK = 'fix the failing test';
const it = worldTests({ files: BROKEN_PROJECT });

function testsPass({ project, env }) {
  return spawnSync(process.execPath, ['--test'], { cwd: project.dir, env }).status === 0;
}

async function assertFixed(world, chat, tools) {
  await world.replied(chat, VERDICT);
  assert.ok(testsPass(world));
  assert.deepEqual(
    chat.results.map(({ tool }) => tool),
    tools,
  );
  assert.equal(world.chatgpt.sends.length, 4, 'the task, and one message for each round of calls');
  assert.deepEqual(world.chatgpt.stops, []);
  assert.deepEqual(
    world.chatgpt.requests.filter(({ byPage }) => !byPage),
    [],
  );
}

const CODEX_TOOLS = ['exec_command', 'read', 'apply_patch', 'exec_command'];
const PAGES = {
  'the app shell': {},
  'the app shell with a submit button, in Work mode': {
    sendButton: 'submit',
    startsInWorkMode: true,
    fetchWrapper: 'pristine',
    language: 'en',
    handOff: true,
  },
  'the classic shell': { shell: 'classic', sendPath: '/conversation' },
  'an editor that takes only pasted text': { acceptsInsertion: false },
};

for (const [name, chatgpt] of Object.entries(PAGES)) {
  it(`tabhand chat fixes the test with no human step in ${name}`, { chatgpt }, async (world) => {
    world.chatgpt.model = fixer;
    const chat = await world.chat(TASK);
    await assertFixed(world, chat, CODEX_TOOLS);
    assert.ok(chat.sent.every(({ body }) => body.standin.mode === 'chatgpt'));
    await world.tabhand('undo');
    assert.equal(world.project.read('src/median.js'), BROKEN_PROJECT['src/median.js']);
  });
}

it('a sandboxed chat fixes it with no card, and gets one for a write outside', async (world) => {
  world.chatgpt.model = fixer;
  const { tab, chat } = await world.chatByHand(TASK, { mode: 'sandboxed' });
  await assertFixed(world, chat, CODEX_TOOLS);

  const cmd = 'echo noted >> ~/notes';
  world.chatgpt.model = (turn) => {
    const [result] = turn.results;
    if (!result) return turn.call('exec_command', cmd);
    if (result.outcome === 'ok') return 'It is noted.';
    const [, sandbox_permissions] = /sandbox_permissions: "(\w+)"/.exec(result.text);
    return turn.call('exec_command', { sandbox_permissions, justification: 'For your notes' }, cmd);
  };
  await tab.send('Note it in my home folder');
  await tab.control.says(/outside the sandbox[^]*For your notes[^]*echo noted/);
  assert.ok(!world.user.has('notes'));
  await tab.control.click('approve-once');
  await world.replied(chat, 'It is noted.');
  assert.deepEqual(world.user.lines('notes'), ['noted']);
});

it('the catdesk toolset fixes it too', { config: { toolset: 'catdesk' } }, async (world) => {
  world.chatgpt.model = fixer;
  await assertFixed(world, await world.chat(TASK), ['run_command', 'read', 'edit', 'run_command']);
  await world.tabhand('undo');
  assert.equal(world.project.read('src/median.js'), BROKEN_PROJECT['src/median.js']);
});

for (const shell of ['app', 'classic']) {
  const chatgpt = { shell };

  it(`${shell}: a chat armed by hand asks before each command`, { chatgpt }, async (world) => {
    world.chatgpt.model = fixer;
    const { tab, chat } = await world.chatByHand(TASK, { mode: 'ask' });
    await tab.control.says(/node --test/);
    assert.equal(chat.sent.length, 1);
    await tab.control.click('approve-once');
    await world.message(chat, 2);
    await tab.control.click('approve-once');
    await assertFixed(world, chat, CODEX_TOOLS);
  });

  it(
    `${shell}: an image arrives as an attachment, and the plan is kept`,
    { chatgpt },
    async (world) => {
      execFileSync('convert', [
        '-size',
        '64x48',
        'gradient:red-blue',
        world.project.path('chart.png'),
      ]);
      const plan = [{ step: 'Look at the chart', status: 'in_progress' }];
      world.chatgpt.model = steps(
        (turn) =>
          turn.call('update_plan', { plan }) + turn.call('view_image', { path: 'chart.png' }),
        (turn) => turn.call('read', { paths: ['chart.png'] }),
      );
      const chat = await world.chat('describe the chart');
      await world.replied(chat);
      assert.deepEqual(chat.sent.map(outcomes), [[], ['ok', 'ok'], ['ok']]);
      const image = fs.readFileSync(world.project.path('chart.png'));
      for (const { attachments } of chat.sent.slice(1)) {
        assert.deepEqual(
          attachments.map(({ type, bytes }) => [type, bytes]),
          [['image/png', image]],
        );
      }
      assert.deepEqual((await world.view(chat)).plan, plan);
    },
  );

  it(`${shell}: text goes both ways verbatim`, { chatgpt }, async (world) => {
    const awkward = [
      '  two  spaces, a\ttab and a trailing one ',
      '',
      '*stars* _bars_ <b>&amp;</b> \\d+ $$1 [x](https://example.com/a_b) 漢字 😀',
      '```js',
      '# not a heading',
      '```',
      ...Array.from({ length: 200 }, (_, line) => `    line ${line} of more than the page shows`),
    ].join('\n');
    world.chatgpt.model = steps((turn) =>
      turn.call('exec_command', `cat > copy.txt <<'END'\n${awkward}\nEND\ncat copy.txt`),
    );
    const { results, attachments } = await world.message(await world.chat('copy this'), 1);
    assert.equal(world.project.read('copy.txt'), `${awkward}\n`);
    assert.ok(results[0].text.includes(awkward));
    assert.deepEqual(attachments, []);
  });
}

it('the model is told of an undo in its next message', async (world) => {
  world.chatgpt.model = fixer;
  const chat = await world.chat(TASK);
  await world.replied(chat, VERDICT);
  await world.tabhand('undo');
  assert.ok(!testsPass(world));
  world.chatgpt.model = () => 'Done.';
  await (await world.browser.tabShowing(chat)).send('what now');
  const next = await world.message(chat, 4);
  assert.match(next.text, /what now/);
  assert.match(next.text, /src\/median\.js/);
});

const PLACES = {
  'a temporary chat': '/?temporary-chat=true',
  'a project': `/g/g-p-${'0123456789abcdef'.repeat(2)}-stats/project`,
};

for (const [name, address] of Object.entries(PLACES)) {
  it(`calls run in ${name}`, async (world) => {
    world.chatgpt.model = steps(
      (turn) => mark(turn, 'one'),
      (turn) => mark(turn, 'two'),
    );
    const { chat } = await world.chatByHand('go', { address });
    await world.replied(chat);
    assert.deepEqual(chat.sent.map(outcomes), [[], ['ok'], ['ok']]);
  });
}

it('a chat that is under way can be armed', async (world) => {
  world.chatgpt.model = steps('Hello.', (turn) => mark(turn, 'one'));
  const tab = await world.browser.open();
  await tab.send('hello');
  const chat = await world.chatWith('hello');
  assert.equal(chat.sent[0].text, 'hello');
  await world.browser.tabShowing(chat);
  await tab.control.arm({ mode: 'auto' });
  await tab.send('now work');
  assert.deepEqual(outcomes(await world.message(chat, 2)), ['ok']);
});

it('tabhand chat --model opens that model', async (world) => {
  const chat = await world.chat('go', { flags: ['--model', 'gpt-6-pro'] });
  assert.equal(chat.sent[0].model, 'gpt-6-pro');
});
