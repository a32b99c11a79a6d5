// How the results of a reply share one message, and what commands show of their output.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, before, test } from 'node:test';
import { resultsIn } from '../standin/protocol.js';
import { many } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { NOTEBOOK, pythonModule } from '../support/results.js';
import { Scratch } from '../support/scratch.js';

const MESSAGE_CHARS = 45_000;
const TWENTY = many(20, (index) => `lib/m${index}.py`, pythonModule(20));
const PROGRESS = `for n in $(seq 4000); do printf '\\rcopying row %d of 4000' $n
  [ $n = 2000 ] && printf '\\n\\033[33mwarning: 3 rows dropped\\033[0m\\n'; done; printf '\\na\\r\\nall done\\n'`;
const EDITOR = 'sleep 999 #';

let s;
let chat;
before(async () => {
  const files = { ...TWENTY, 'big.py': pythonModule(380), 'fit.ipynb': NOTEBOOK };
  s = new Scratch({ files });
  const chosen = ['GIT_EDITOR', 'GIT_SEQUENCE_EDITOR', 'VISUAL', 'EDITOR'];
  const exports = chosen.map((name) => `export ${name}='${EDITOR}'\n`);
  s.user.write('.profile', s.user.read('.profile') + exports.join(''));
  chat = await PlayedChat.arm(s);
  await s.configure({ 'compact.at_tokens': 0, 'relay.max_auto_messages': 500 });
});
after(() => s.close());

async function message(...calls) {
  await chat.report(chat.callsOf(...calls));
  return chat.next();
}
const read = (...paths) => ['read', { paths }];
const codeIn = (text) => text.match(/# line \d+$/gm) ?? [];

/** Runs `body` under other settings. */
async function under(settings, body) {
  await s.configure(settings);
  try {
    await body();
  } finally {
    for (const key of Object.keys(settings)) await s.tabhand('config', 'unset', key);
  }
}

for (const toolset of ['codex', 'catdesk']) {
  test(`a cut file gives its outline and a true header, and a notebook its code (${toolset})`, () =>
    under({ toolset }, async () => {
      const [big, small, notebook] = await chat.round(
        read('big.py'),
        read('lib/m0.py#step_3'),
        read('fit.ipynb'),
      );
      assert.match(
        big.text,
        new RegExp(`^--- big.py — lines 1-${codeIn(big.text).length} of 3800`),
      );
      assert.match(big.text, /\n1-10 def step_0\n[^]*\n3791-3800 def step_379\n$/);
      assert.equal(codeIn(small.text).length, 10);
      assert.match(notebook.text, /plot\(x\)[^]*fit\(x\)/);
      assert.doesNotMatch((await chat.round(read('lib/m0.py')))[0].text, /outline/);
    }));
}

test("a named file comes before a glob's matches", async () => {
  const [[alone], [{ text }]] = [
    await chat.round(read('big.py')),
    await chat.round(read('lib/*', 'big.py')),
  ];
  assert.match(text, /^--- big\.py/);
  assert.ok(codeIn(text).length > 0.9 * codeIn(alone.text).length);
  assert.match(text, /No room for 20 more.*"lib\/m0\.py"/);
  const [shared] = await chat.round(read('lib/*', 'lib/m9.py'));
  assert.match(
    shared.text,
    /^--- lib\/m9\.py — lines 1-200 of 200[^]*lib\/m0\.py — lines 1-\d+ of/,
  );
  assert.equal(shared.text.match(/m9\.py/g).length, 1);
});

test('many reads give code, within the cap', async () => {
  for (const count of [10, 64]) {
    const text = await message(...Array(count).fill(read(...Object.keys(TWENTY))));
    assert.ok(text.length <= MESSAGE_CHARS, `${text.length} characters`);
    const results = resultsIn(text);
    assert.equal(results.length, count);
    const shown = results.filter(({ text }) => !text.startsWith('[No room'));
    assert.ok(shown.length >= 10);
    for (const file of shown.flatMap(({ text }) => text.split(/^(?=--- )/m))) {
      assert.equal(Number(/lines 1-(\d+)/.exec(file)?.[1]), codeIn(file).length, file);
    }
  }
});

test('under a low cap, results that have no room are listed, and a failure stays', () =>
  under({ 'relay.message_chars': 3000 }, async () => {
    // A repeated primer is never cut, so it must not be due.
    await message(read('lib/m0.py:1-1'));
    const text = await message(...Array(63).fill(read('lib/m0.py')), read('missing'));
    assert.ok(text.length <= 3000, `${text.length} characters`);
    assert.ok(codeIn(text).length > 0);
    assert.match(resultsIn(text).at(-1).text, /^NOT_FOUND/);
    assert.match(text, /No room for the text of result [\d,]+,63 \(read ok\)/);
  }));

test('raising relay.result_tokens alone gives more, and a lower cap is named', () =>
  under({ 'relay.result_tokens': 30_000 }, async () => {
    for (const call of [read('big.py'), ['exec_command', 'cat big.py; false']]) {
      assert.ok((await message(call)).length > 1.3 * MESSAGE_CHARS);
    }
    const said = await s.tabhand('config', 'set', 'relay.message_chars', '45000');
    await s.tabhand('config', 'unset', 'relay.message_chars');
    assert.match(said, /holds results to about 11250 tokens/);
  }));

for (const [toolset, tool, args] of [
  ['codex', 'exec_command', {}],
  ['codex', 'exec_command', { tty: true }],
  ['catdesk', 'run_command', {}],
]) {
  test(`a progress bar shows its last state, without colours (${tool} ${JSON.stringify(args)})`, () =>
    under({ toolset }, async () => {
      const [{ text }] = await chat.round([tool, args, PROGRESS]);
      assert.equal(
        text.slice(text.indexOf('copying')),
        'copying row 2000 of 4000\nwarning: 3 rows dropped\ncopying row 4000 of 4000\na\nall done\n',
      );
    }));

  if (args.tty) continue;
  test(`a success that is over the budget is trimmed harder than a failure (${tool})`, () =>
    under({ toolset }, async () => {
      const size = async (command) => (await chat.round([tool, command]))[0].text.length;
      const [passed, failed] = [await size('cat big.py'), await size('cat big.py; false')];
      assert.ok(passed < failed / 3 && passed > failed / 6, `${passed} and ${failed}`);
      const fits = 'head -500 big.py';
      assert.equal(codeIn((await chat.round([tool, fits]))[0].text).length, 500);
      const [first, second] = await chat.round([tool, fits], [tool, `${fits}; false`]);
      assert.ok(first.text.length < second.text.length / 2);
    }));
}

test('git never waits for the editor, however that was chosen', async () => {
  const git = (...args) =>
    execFileSync('git', args, { cwd: s.project.dir, env: s.env, encoding: 'utf8' });
  git('init', '-q');
  const settings = {
    'core.editor': EDITOR,
    'sequence.editor': EDITOR,
    'user.name': 'T',
    'user.email': 't@example.com',
  };
  for (const setting of Object.entries(settings)) git('config', ...setting);
  git('add', 'big.py');
  git('commit', '-qm', 'One');
  git('add', 'lib');
  git('commit', '-qm', 'Two');
  for (const login of [false, true]) {
    const commands = [
      'git commit --amend',
      'git rebase -i HEAD~',
      'git config --edit',
      'git tag -a v1',
    ];
    const results = await chat.round(...commands.map((cmd) => ['exec_command', { login }, cmd]));
    assert.deepEqual(
      results.map(({ outcome }) => outcome),
      ['ok', 'ok', 'ok', 'failed'],
    );
    assert.match(results[3].text, /no tag message/);
  }
  await chat.round([
    'exec_command',
    'git -c sequence.editor="sed -i 2s/pick/fixup/" rebase -i --root',
  ]);
  assert.equal(git('log', '--format=%s'), 'One\n');
});
