// Commands of an armed chat: whose they are, how they are cut, and where they may write.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { parts, steps } from '../standin/chatgpt.js';
import { jobIdIn } from '../standin/protocol.js';
import { spawn } from '../standin/team.js';
import { inMidCall, outcomes, release, untilReleased } from '../support/ledger.js';
import { connect } from '../support/mcp.js';
import { openPanel } from '../support/panel.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

it("a caller with no proof can't touch a chat's job", async (world, t) => {
  world.chatgpt.model = steps((turn) =>
    turn.call('exec_command', { yield_time_ms: 250 }, 'sleep 999'),
  );
  const chat = await world.chat('start a job');
  const session_id = jobIdIn((await world.message(chat, 1)).results[0]);
  const stranger = await connect(t, world, { allow: false });
  assert.equal(
    (await stranger.call('write_stdin', { session_id, chars: '\u0003' })).code,
    'CALLER_IDENTITY_REQUIRED',
  );
  assert.ok((await world.status()).jobs.some((job) => job.id === session_id));
});

it('outputs that share a message are each read to the end by the calls that their cuts give', async (world) => {
  const cut = /\n?\[[^\n]*To read them: write_stdin (\{.*\})[^\n]*\]\n?/;
  const numbers = ({ text }) => text.slice(text.indexOf('Output:\n') + 8).split(cut);
  let read = '';
  world.chatgpt.model = (turn) => {
    if (turn.index === 0)
      return ['seq -s, 9000', 'seq 50000'].map((cmd) => turn.call('exec_command', cmd)).join('');
    const [head, next] = numbers(turn.results[0]);
    read += head;
    return next ? turn.call('write_stdin', JSON.parse(next)) : 'Done.';
  };
  await world.replied(await world.chat('print a lot'));
  assert.equal(read, `${Array.from({ length: 9000 }, (_, index) => index + 1)}\n`);
});

it('the control and the panel offer to send the results of a long command now', async (world) => {
  const panel = await openPanel(world.browser);
  const { chat, tab } = await inMidCall(world);
  await panel.has('[data-action=send-now]');
  await tab.control.click('send-now');
  const [result] = (await world.message(chat, 1)).results;
  assert.ok(jobIdIn(result));
  assert.ok(Number(/Wall time: (\d+)/.exec(result.text)[1]) < 60);
  release(world, 'work');
  await world.told(chat, 'exited with code 0');
});

it('an empty search and a Ctrl-C skip nothing after them, and a failure does', async (world) => {
  const exec = (turn, ...commands) =>
    commands.map((cmd) => turn.call('exec_command', cmd)).join('');
  world.chatgpt.model = steps(
    (turn) => turn.call('exec_command', { wait_for: 'up' }, 'echo up; sleep 999'),
    (turn) =>
      turn.call('write_stdin', { session_id: jobIdIn(turn.results[0]), chars: '\u0003' }) +
      exec(turn, 'grep -r nowhere .', 'false', 'true'),
  );
  const chat = await world.chat('restart the server');
  assert.deepEqual(outcomes(await world.message(chat, 2)), ['ok', 'ok', 'failed', 'not-run']);
});

it(
  'the end of start_command wakes the chat with its output',
  { config: { toolset: 'catdesk' } },
  async (world) => {
    world.chatgpt.model = steps((turn) =>
      turn.call('start_command', `${untilReleased('job')}; echo built $((6 * 7))`),
    );
    const chat = await world.chat('build it');
    await world.replied(chat);
    release(world, 'job');
    assert.match((await world.told(chat, 'built 42')).text, /ended with exit code 0/);
  },
);

it(
  'a confined worker commits in its worktree, and nowhere else',
  { config: { sandbox: 'workspace' }, files: { 'a.txt': 'a' } },
  async (world) => {
    const commit = 'git add . && git -c user.name=Test -c user.email=test@example.com commit -qm';
    const sh = (command) =>
      execFileSync('sh', ['-c', command], {
        cwd: world.project.dir,
        env: world.env,
        encoding: 'utf8',
      });
    sh(`git init -q && ${commit} first`);
    world.chatgpt.model = parts({
      'lead them': steps((turn) => spawn(turn, { task: 'work apart', worktree: true })),
      'work apart': steps(
        (turn) =>
          [`echo b > a.txt && ${commit} second`, `echo b > ${world.project.path('a.txt')}`]
            .map((cmd) => turn.call('exec_command', cmd))
            .join(''),
        (turn) => `Outcomes: ${outcomes(turn)}.`,
      ),
    });
    assert.match(
      (await world.told(await world.chat('lead them'), 'Outcomes: ')).text,
      /Outcomes: ok,failed\./,
    );
    assert.deepEqual(
      [sh('git log --all --format=%s --topo-order'), world.project.read('a.txt')],
      ['second\nfirst\n', 'a'],
    );
  },
);
