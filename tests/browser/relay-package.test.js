// From Work mode to a mended test in a published package, with every byte verbatim both ways.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { steps } from '../standin/chatgpt.js';
import { worldTests } from '../support/world.js';

const published = (name) =>
  fs.readFileSync(new URL(`../../node_modules/proxy-from-env/${name}`, import.meta.url), 'utf8');
const [RIGHT, WRONG] = ['  https: 443,', '  https: 433,'];
/** The package's tests expect Mocha's globals, which Node's own runner has too. */
const TEST = `node -e "Object.assign(globalThis, require('node:test')); require('./test.js')"`;
const AGENTS = `# Rules
- Run the tests with \`${TEST} > tests.log\`.
- Ports are listed at <https://www.iana.org/assignments/port_numbers>; see [the *docs*](https://nodejs.org/api/url.html#url_port).
    Keep __dunder__, a\\_b, &amp; and  two spaces.
`;
const TASK = 'Fix the failing test_case, as in https://github.com/Rob--W/proxy-from-env#no_proxy';
const NOTE = 'See https://example.com/a_(b)?c=1&d=[2] for `no_proxy` *and* \\d+\t漢😀\n';
const FILES = {
  'AGENTS.md': AGENTS,
  'README.md': published('README.md'),
  'package.json': published('package.json'),
  'test.js': published('test.js'),
  'index.js': published('index.js').replace(RIGHT, WRONG),
};

const it = worldTests({ files: FILES, chatgpt: { startsInWorkMode: true } });

/** It takes the command and the line to change from what it was sent. */
const runTests = (turn) =>
  turn.call('exec_command', `${/Run the tests with `(.+)`/.exec(turn.heard[0])[1]}; echo exit $?`);
const model = steps(
  (turn) =>
    runTests(turn) +
    turn.call('exec_command', 'cat README.md') +
    turn.call('exec_command', 'cat index.js'),
  (turn) => {
    const [line] = /^ +https: \d+,$/m.exec(turn.results[2].text);
    const patch = [
      '*** Begin Patch',
      `*** Update File: index.js\n@@\n-${line}\n+${RIGHT}`,
      `*** Add File: NOTES.md\n+${NOTE}*** End Patch`,
    ];
    return turn.call('apply_patch', patch.join('\n')) + runTests(turn);
  },
);

for (const redesigned of [false, true]) {
  for (const shell of ['app', 'classic']) {
    for (const controller of [true, false]) {
      const chatgpt = { shell, controller, redesigned };
      it(
        `a published package is mended with ${JSON.stringify(chatgpt)}`,
        { chatgpt },
        async (world) => {
          world.chatgpt.model = model;
          const chat = await world.chat(TASK);
          await world.replied(chat);
          await world.activity(chat, 'idle');

          const [failed, readme, source, , passed] = chat.results.map(({ text }) => text);
          assert.match(failed, /exit 1/);
          assert.match(passed, /exit 0/);
          assert.ok(chat.sent[0].text.includes(TASK) && chat.sent[0].text.includes(AGENTS.trim()));
          assert.ok(readme.includes(FILES['README.md']) && source.includes(FILES['index.js']));
          assert.equal(world.project.read('index.js'), published('index.js'));
          assert.equal(world.project.read('NOTES.md'), NOTE);
          const { dir: cwd } = world.project;
          assert.equal(spawnSync(TEST, { shell: true, cwd, env: world.env }).status, 0);

          assert.deepEqual(
            world.chatgpt.sends.map(({ model, attachments }) => [model, attachments]),
            Array(3).fill(['gpt-6', []]),
          );
          const { warning, fallbacks } = await world.view(chat);
          assert.deepEqual({ warning, fallbacks }, { warning: null, fallbacks: redesigned });
        },
      );
    }
  }
}
