// `apply_patch` as a program on a job's PATH.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { EDITORS, MiB, fileTests, patch } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const heredoc = (...lines) => `apply_patch <<'EOF'\n${patch(...lines).patch}\nEOF\n`;
const bump = (name) => [`*** Update File: ${name}`, '-1', '+2'];
const FILES = { 'app/n.txt': '1\n' };

for (const [toolset, sandbox] of [
  ['codex', 'off'],
  ['catdesk', 'off'],
  ['codex', 'workspace'],
  ['catdesk', 'workspace'],
]) {
  describe(`in the ${toolset} set, with the sandbox ${sandbox}`, () => {
    const it = fileTests({ toolset, sandbox });
    const shell = async (mcp, script) => (await mcp.call(...EDITORS[toolset].command(script))).text;

    it('it applies a patch where it stands, undoably', FILES, async ({ mcp, project, run }) => {
      const text = await shell(mcp, `cd app; cat n.txt\n${heredoc(...bump('n.txt'))}cat n.txt`);
      assert.match(text, /^1\nSuccess. Updated the following files:\nM n.txt\n2$/m);
      assert.match((await run('diff')).stdout, /apply_patch[^]*app\/n.txt[^]*-1\n\+2/);
      assert.equal((await run('undo')).code, 0);
      assert.equal(project.read('app/n.txt'), '1\n');
    });

    it('it has the permissions of the tool', { ...FILES, '.env': '1\n' }, async (s) => {
      for (const [name, code] of [
        ['.env', 'PATH_HIDDEN'],
        ['../outside', 'PATH_OUTSIDE_WORKSPACE'],
        ['missing', 'NOT_FOUND'],
      ]) {
        const script = `${heredoc(...bump('app/n.txt'), ...bump(name))}echo "code $?"`;
        const text = await shell(s.mcp, script);
        assert.ok(text.includes(`${code}: `) && text.includes('code 1'), text);
      }
      assert.deepEqual([s.project.read('.env'), s.project.read('app/n.txt')], ['1\n', '1\n']);
    });

    it('many at once each get their own answer', { log: 'start\n' }, async ({ mcp, project }) => {
      const one = patch('*** Update File: log', '+$n', '*** Add File: $n', '+x').patch;
      await shell(mcp, `for n in $(seq 12); do apply_patch "${one}" > $n.out & done; wait`);
      assert.equal(new Set(project.lines('log')).size, 13);
      for (let n = 1; n <= 12; n++) assert.equal(project.lines(`${n}.out`).at(-1), `A ${n}`);
    });
  });
}

describe('the program', () => {
  const it = fileTests();
  const { command } = EDITORS.codex;

  it('works in a terminal, a login shell, a batch and a child', {}, async ({ mcp, project }) => {
    const add = (name) => `${heredoc(`*** Add File: ${name}`, '+x')}true`;
    project.write('p', patch('*** Add File: child', '+x').patch);
    const child = `child_process.execFileSync('applypatch', [fs.readFileSync('p', 'utf8')])`;
    for (const args of [
      { cmd: add('tty'), tty: true },
      { cmd: add('login'), login: true },
      { cmds: ['true', add('batch')] },
      { cmd: `node -e "${child}"` },
    ]) {
      await mcp.ok('exec_command', { ...args, yield_time_ms: 30_000 });
    }
    assert.deepEqual(fs.readdirSync(project.dir).sort(), ['batch', 'child', 'login', 'p', 'tty']);
  });

  it('says why it applied nothing', {}, async ({ mcp, project }) => {
    const sized = (bytes) => {
      const frame = patch('*** Add File: big', '+').patch;
      return frame.replace('+', `+${'x'.repeat(bytes - frame.length)}`);
    };
    project.write('fits', sized(16 * MiB));
    project.write('over', sized(16 * MiB + 1));
    for (const [script, says] of [
      ['apply_patch', /standard input.*not applied/],
      ['apply_patch one two', /the one argument.*not applied/],
      ['echo nonsense | apply_patch', /INVALID_PATCH/],
      [String.raw`printf '\351' | apply_patch`, /not UTF-8.*not applied/],
      ['cat over | apply_patch', /over 16 MiB.*not applied/],
      ['cat fits | apply_patch', /Success/],
    ]) {
      assert.match((await mcp.call(...command(script))).text, says);
    }
  });

  it('loses its channel when the job ends', FILES, async ({ mcp, project }) => {
    await mcp.ok(...command('(command -v apply_patch; echo $TABHAND_PATCH_CHANNEL) > where'));
    const [program, channel] = project.lines('where');
    await waitFor('the channel to go', () => !fs.existsSync(channel));
    await mcp.ok('exec_command', { cmd: 'echo up; sleep 999', wait_for: 'up' });
    const late = spawnSync(program, [patch(...bump('app/n.txt')).patch], {
      cwd: project.dir,
      env: { TABHAND_PATCH_CHANNEL: channel },
    });
    assert.match(`${late.status} ${late.stderr}`, /^1 .*running job.*not applied/);
  });
});

test('it obeys a capability that is turned off while its job runs', async (t) => {
  const s = scratch(t, { files: FILES });
  const mcp = await connect(t, s);
  const off = `'${s.binary}' config set capabilities.edit false`;
  const { text } = await mcp.call(
    ...EDITORS.codex.command(`${off}\n${heredoc(...bump('app/n.txt'))}`),
  );
  assert.match(text, /TOOL_DISABLED.*capabilities.edit/);
  assert.equal(s.project.read('app/n.txt'), '1\n');
});

test('a confined job of an installed Tabhand sees its own channel and no other', async (t) => {
  const s = scratch(t, { files: FILES });
  await s.setup(s.folder('profile').dir);
  await s.configure({ sandbox: 'workspace' });
  const mcp = await connect(t, s);
  await mcp.ok('exec_command', { cmd: 'echo up; sleep 999', wait_for: 'up' });
  const look = `find /dev /tmp '${s.home.dir}' -type p -name requests > shown || :`;
  await mcp.ok(...EDITORS.codex.command(`${heredoc(...bump('app/n.txt'))}${look}`));
  assert.equal(s.project.read('app/n.txt'), '2\n');
  assert.deepEqual(s.project.lines('shown'), ['/dev/tabhand/requests']);
});

test('in ask mode it asks for a guarded file, for as long as it waits', async (t) => {
  const s = scratch(t, { files: { '.rc': '1\n' } });
  const chat = await PlayedChat.arm(s, { mode: 'ask' });
  const pending = () => chat.call('approvals.pending');
  const script = `${heredoc(...bump('.rc'))}echo "code $?"`;
  const cardOf = async (cmd) => {
    const { id } = await chat.asks(['exec_command', { cmd }]);
    await chat.call('approvals.answer', { id, answer: 'once' });
    const card = await waitFor('the patch’s card', async () => (await pending())[0]);
    assert.match(card.asks[0].detail, /-1\n\+2/);
    return card.id;
  };

  await chat.call('approvals.answer', { id: await cardOf(script), answer: 'no' });
  assert.match(await chat.next(), /APPROVAL_DENIED[^]*code 1/);

  s.project.write('p', patch(...bump('.rc')).patch);
  await cardOf('apply_patch < p & echo $! > pid; wait; until [ -e go ]; do sleep 0.05; done');
  process.kill(Number(await waitFor('its process id', () => s.project.lines('pid')[0])));
  await waitFor('the card to be withdrawn', async () => (await pending()).length === 0);
  s.project.write('go', '');
  await chat.next();
  assert.equal(s.project.read('.rc'), '1\n');

  await chat.call('approvals.answer', { id: await cardOf(script), answer: 'once' });
  assert.match(await chat.next(), /code 0/);
  assert.equal(s.project.read('.rc'), '2\n');

  s.project.write('.rc', '1\n');
  await cardOf('apply_patch < p 2> said');
  await s.killDaemon();
  await waitFor('the program to end', () => /may or may not/.test(s.project.read('said')));
});
