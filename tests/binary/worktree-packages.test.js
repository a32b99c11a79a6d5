// A worktree has the prime's installed packages, and can't damage them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { tree } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const COMMIT =
  'git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -qm Start';
const shell = (s, script) =>
  execFileSync('bash', ['-ec', script], { cwd: s.project.dir, env: s.env, encoding: 'utf8' });

async function hire(s) {
  const prime = await PlayedChat.arm(s);
  await prime.round(['agents', { action: 'spawn', workers: [{ task: 't', worktree: true }] }]);
  return { prime, worker: await prime.opened() };
}

test("copies of node_modules and .venv lead to the worktree's source", async (t) => {
  const s = scratch(t, {
    files: {
      'package.json': '{}',
      'packages/ui/package.json': '{}',
      'packages/ui/index.js': 'module.exports = "committed"',
      'pyproject.toml': '',
      'src/shop.py': 'WHERE = "committed"',
      '.gitignore': '__pycache__\n',
    },
  });
  // The data folder of macOS has a space in its name.
  s.home = s.folder('my home');
  s.env.TABHAND_HOME = s.home.dir;
  shell(s, COMMIT);
  s.project.write('node_modules/left/index.js', 'module.exports = "left"');
  s.project.write('packages/ui/node_modules/own/index.js', '');
  s.project.write('packages/ui/index.js', 'module.exports = "prime"');
  s.project.write('src/shop.py', 'WHERE = "prime"');
  // This is what `npm install` and `pip install -e .` leave.
  shell(
    s,
    `ln -s ../packages/ui node_modules/ui; ln -s "$PWD/packages/ui" node_modules/linked
    python3 -m venv --without-pip .venv
    echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/__editable__.shop.pth"
    printf '#!%s\\nimport shop, sys; print(shop.WHERE, sys.prefix)\\n' "$PWD/.venv/bin/python" > .venv/bin/shop
    chmod +x .venv/bin/shop`,
  );
  assert.match(shell(s, '.venv/bin/shop'), /^prime /);
  const installed = () => ['node_modules', '.venv'].map((name) => tree(s.project.path(name)));
  const before = installed();

  const { prime, worker } = await hire(s);
  assert.match(worker.primer, /own copy of node_modules, packages\/ui\/node_modules, \.venv/);
  const results = await worker.round(
    ['exec_command', `node -p '["left", "ui", "linked"].map(require).join()'`],
    ['exec_command', '.venv/bin/shop; . .venv/bin/activate; command -v python'],
    ['exec_command', 'git status --porcelain'],
    [
      'exec_command',
      'echo >> node_modules/left/index.js; echo >> .venv/pyvenv.cfg; rm -r .venv/lib',
    ],
  );
  const [node, python, status, damage] = results.map(({ text }) => text.split('Output:\n')[1]);
  assert.equal(node, 'left,committed,committed\n');
  assert.match(
    python,
    /^committed \S+ home\/worktrees\/\w+\/\.venv\n.*worktrees\/\w+\/\.venv\/bin\/python\n$/,
  );
  assert.deepEqual([status, damage, results[3].outcome], ['', '', 'ok']);
  assert.deepEqual(installed(), before);
  await prime.call('chat.disarm', { chat: prime.id });
  await waitFor('the worktree to be removed', () => !shell(s, 'git branch').includes('tabhand/'));
});

test('where there is nothing to copy, the worker is told how to install', async (t) => {
  const files = { 'package.json': '{}', 'pnpm-lock.yaml': '', 'pyproject.toml': '', 'uv.lock': '' };
  const s = scratch(t, { files });
  shell(s, COMMIT);
  fs.symlinkSync(s.folder('elsewhere', { a: '' }).dir, s.project.path('node_modules'));
  const { worker } = await hire(s);
  assert.match(
    worker.primer,
    /node_modules could not be copied \(it is a link.*`pnpm install.*`uv sync`/,
  );
});
