// A file is not replaced whole if it has changed since the caller read it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { addPlugin } from '../support/connector.js';
import { EDITORS, fileTests, many, patch } from '../support/files.js';
import { Mcp } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';

const TODO = { 'todo.md': '- milk\n' };
const read = (...paths) => ['read', { paths }];
const addEggs = (project) => fs.appendFileSync(project.path('todo.md'), '- eggs\n');

for (const [toolset, { write, replace, command }] of Object.entries(EDITORS)) {
  describe(`in the ${toolset} set`, () => {
    const it = fileTests({ toolset });
    const overwrite = write('todo.md', '- oat milk\n');

    it('the user’s edit stays until it is read', TODO, async ({ mcp, project, refused }) => {
      await mcp.ok(...read('todo.md'));
      addEggs(project);
      assert.match(await refused('FILE_CHANGED', ...overwrite), /since you read it.*`read`/);
      // Neither an edit of another line nor a command shows the caller what it has missed.
      await mcp.ok(...replace('todo.md', '- milk', '- soy milk'));
      await mcp.ok(...command('echo - tea >> todo.md'));
      await refused('FILE_CHANGED', ...overwrite);
      assert.equal(project.read('todo.md'), '- soy milk\n- eggs\n- tea\n');
      await mcp.ok(...read('todo.md'));
      await mcp.ok(...overwrite);
    });

    it('content decides, not size or time', TODO, async ({ mcp, project, refused }) => {
      const file = project.path('todo.md');
      await mcp.ok(...read('todo.md'));
      project.write('todo.md', TODO['todo.md']);
      await mcp.ok(...overwrite);
      fs.utimesSync(file, 1000, 1000);
      await mcp.ok(...read('./todo.md'));
      project.write('todo.md', '- soy milk\n');
      fs.utimesSync(file, 1000, 1000);
      await refused('FILE_CHANGED', ...overwrite);
    });

    it('the caller’s own changes do not count', TODO, async ({ mcp, project }) => {
      await mcp.ok(...read('todo.md'));
      await mcp.ok(...replace('todo.md', '- milk', '- tea'));
      await mcp.ok(...write('todo.md', '- rice\n'));
      await mcp.ok(...command('sed -i s/rice/oats/ todo.md'));
      await mcp.ok(...overwrite);
      assert.equal(project.read('todo.md'), '- oat milk\n');
    });

    it('another caller’s do, and it need not read', TODO, async ({ t, mcp, refused, ...s }) => {
      const other = await Mcp.stdio(s.scratch, { cwd: s.project.dir });
      t.after(() => other.close());
      await mcp.ok(...read('todo.md'));
      await other.ok(...write('todo.md', '- tea\n'));
      await refused('FILE_CHANGED', ...overwrite);
      addEggs(s.project);
      await other.ok(...write('todo.md', '- rice\n'));
    });

    it('a server that runs on claims no edit', TODO, async ({ mcp, project, refused }) => {
      await mcp.ok(...read('todo.md'));
      const server = 'echo up; sleep 999';
      await (toolset === 'codex'
        ? mcp.ok('exec_command', { cmd: server, wait_for: 'up' })
        : mcp.ok('start_command', { command: server, wait_for: 'up' }));
      addEggs(project);
      await refused('FILE_CHANGED', ...overwrite);
    });

    it(
      'characters that the read could not show are not guessed',
      { old: Buffer.from('caf\xe9 1\n', 'latin1') },
      async ({ mcp, refused }) => {
        await mcp.ok(...read('old'));
        assert.match(await refused('UNSUPPORTED_ENCODING', ...write('old', 'café 2\n')), /UTF-8/);
      },
    );
  });
}

describe('a patch', () => {
  const it = fileTests();

  it('cannot replace it another way', { ...TODO, b: 'b\n' }, async ({ mcp, project, refused }) => {
    await mcp.ok(...read('todo.md'));
    addEggs(project);
    for (const lines of [
      ['*** Delete File: todo.md', '*** Add File: todo.md', '+x'],
      ['*** Update File: b', '*** Move to: todo.md'],
    ]) {
      await refused('FILE_CHANGED', 'apply_patch', patch(...lines));
    }
    await mcp.ok('apply_patch', patch('*** Update File: todo.md', '*** Move to: c'));
    await refused('FILE_CHANGED', 'apply_patch', patch('*** Add File: c', '+x'));
  });

  it('may replace what its own command has just changed', TODO, async ({ mcp, project }) => {
    await mcp.ok(...read('todo.md'));
    const whole = patch('*** Add File: todo.md', '+- rice').patch;
    await mcp.ok(...EDITORS.codex.command(`echo - tea >> todo.md; apply_patch '${whole}'`));
    assert.equal(project.read('todo.md'), '- rice\n');
    await mcp.ok(...EDITORS.codex.write('todo.md', '- oats\n'));
  });

  it('may replace what a terminal changed for it, and no more', TODO, async ({ mcp, ...s }) => {
    const overwrite = EDITORS.codex.write('todo.md', '- oats\n');
    await mcp.ok(...read('todo.md'));
    const cmd = 'while echo - tea >> todo.md; echo added; read; do :; done';
    const { text } = await mcp.ok('exec_command', { cmd, tty: true, wait_for: 'added' });
    const session_id = Number(/session ID (\d+)/.exec(text)[1]);
    const enter = () => mcp.ok('write_stdin', { session_id, chars: '\n', wait_for: 'added' });
    await mcp.ok(...overwrite);
    await enter();
    await mcp.ok(...overwrite);
    addEggs(s.project);
    await enter();
    await s.refused('FILE_CHANGED', ...overwrite);
  });

  const files = many(1001, (index) => `${index}`);
  it('is checked against the last 1,000 files read', files, async ({ mcp, project, refused }) => {
    const names = Object.keys(files);
    while (names.length) await mcp.ok(...read(...names.splice(0, 20)));
    for (const name of ['0', '1']) project.write(name, 'changed\n');
    await refused('FILE_CHANGED', ...EDITORS.codex.write('1', 'y\n'));
    await mcp.ok(...EDITORS.codex.write('0', 'y\n'));
  });
});

test('two chats that write one file lose nothing', async (t) => {
  const s = scratch(t, { files: TODO });
  const one = await PlayedChat.arm(s);
  const other = await one.armAnother(2);
  await one.round(read('todo.md'));
  await other.round(EDITORS.codex.replace('todo.md', '- milk', '- tea'));
  const [{ text }] = await one.round(EDITORS.codex.write('todo.md', '- oat milk\n'));
  assert.match(text, /FILE_CHANGED/);
  assert.equal(s.project.read('todo.md'), '- tea\n');
});

test('what a plugin call changes is the caller’s own', async (t) => {
  const s = scratch(t, { files: TODO });
  await addPlugin(s, 'remover');
  const chat = await PlayedChat.arm(s);
  await chat.round(read('todo.md'));
  await chat.round(['empty', { path: s.project.path('todo.md') }]);
  assert.equal(s.project.read('todo.md'), '');
  await chat.round(EDITORS.codex.write('todo.md', '- oat milk\n'));
  assert.equal(s.project.read('todo.md'), '- oat milk\n');
});
