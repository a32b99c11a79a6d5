// A prime chat leads workers in hidden tabs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { parts, steps } from '../standin/chatgpt.js';
import { jobIdIn } from '../standin/protocol.js';
import {
  TEAM_TASK,
  TEAM_VERDICT,
  brokenParts,
  finish,
  replace,
  spawn,
  team,
  tell,
} from '../standin/team.js';
import { outcomes, untilReleased } from '../support/ledger.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: brokenParts(2) });

for (const [size, shell] of [
  [2, 'app'],
  [8, 'classic'],
]) {
  const settings = {
    files: brokenParts(size),
    config: { 'agents.workers': size },
    chatgpt: { shell },
  };

  it(
    `${size} workers mend files at once, wake their prime, and one is woken again`,
    settings,
    async (world) => {
      const everyone = gate();
      let working = 0;
      world.chatgpt.model = team(size, (turn) => {
        if (++working === size) everyone.open();
        return turn.hold(everyone.opened);
      });
      const prime = await world.chat(TEAM_TASK);
      // One wait for the whole task would make this a test of the machine's speed.
      const isMended = (file) => world.project.read(file) !== 'broken\n';
      for (let count = 1; count <= size; count++) {
        await world.until(`${count} workers to start`, () => working >= count);
      }
      for (const file of Object.keys(brokenParts(size))) {
        await world.until(`${file} to be mended`, () => isMended(file));
      }
      await world.replied(prime, TEAM_VERDICT);

      const contents = Object.keys(brokenParts(size)).map((file) => world.project.read(file));
      assert.deepEqual(contents, ['polished\n', ...Array(size - 1).fill('mended\n')]);
      const workers = world.chatgpt.chats.slice(1);
      assert.equal(workers.length, size);
      assert.ok(workers.every(({ sent }) => sent.every(({ body }) => body.standin.hidden)));
      assert.deepEqual(
        prime.results.map(({ outcome }) => outcome),
        ['ok', 'ok'],
        'no call is a poll',
      );
      const heard = prime.sent.map(({ text }) => text).join('\n');
      assert.equal(heard.match(/Mended part \d\./g).length, size, 'each report arrives once');
    },
  );
}

const CHOICES = {
  'by the URL': { honoursEffortInUrl: true },
  'by the picker': {},
  'by the classic picker': { shell: 'classic' },
};

for (const [name, chatgpt] of Object.entries(CHOICES)) {
  it(`a worker gets its model, and its effort ${name}`, { chatgpt }, async (world) => {
    world.chatgpt.model = parts({
      'lead them': steps((turn) =>
        spawn(turn, { task: 'think hard', model: 'gpt-6-thinking', reasoning_effort: 'xhigh' }),
      ),
      'think hard': () => 'Thought.',
    });
    await world.chat('lead them');
    const [{ model, effort }] = (await world.chatWith('think hard')).sent;
    assert.deepEqual({ model, effort }, { model: 'gpt-6-thinking', effort: 'max' });
  });
}

it('the prime is told when a worker got another model than it asked for', async (world) => {
  world.chatgpt.model = parts({
    'lead them': steps((turn) =>
      spawn(turn, { task: 'think hard', model: 'gpt-9', reasoning_effort: 'ultra' }),
    ),
    'think hard': () => 'Thought.',
  });
  const prime = await world.chat('lead them');
  await world.told(prime, 'Thought.');
  assert.equal(world.chatgpt.visits.at(-1).searchParams.get('model'), 'gpt-9');
  const later = prime.sent
    .slice(1)
    .map(({ prose }) => prose)
    .join('\n');
  assert.match(later, /gpt-6\b/);
  assert.match(later, /gpt-9/);
});

it('refusals are coded, and leave nothing half done', async (world) => {
  const release = gate();
  const batch = [
    { to: 'worker-1', text: 'half of a batch' },
    { to: 'worker-7', text: 'hello' },
  ];
  world.chatgpt.model = parts({
    'lead them': steps(
      (turn) => spawn(turn, { task: 'one' }, { task: 'two' }, { task: 'three' }),
      (turn) => spawn(turn, { task: 'x'.repeat(4001) }),
      (turn) => spawn(turn, { task: 'be the worker' }),
      (turn) => spawn(turn, { task: 'be the worker' }),
      (turn) => turn.call('agents', { action: 'message', messages: batch }),
      (turn) => finish(turn, 'A prime cannot finish.'),
      () => release.open(),
    ),
    'be the worker': steps(
      (turn) => turn.hold(release.opened).then(() => spawn(turn, { task: 'be a grandchild' })),
      (turn) => tell(turn, 'worker-2', 'hello'),
      'The worker is through.',
    ),
  });
  const prime = await world.chat('lead them');
  await world.told(prime, 'The worker is through.');
  const worker = await world.chatWith('be the worker');
  const codes = (chat) =>
    chat.results.map(({ outcome, text }) =>
      outcome === 'ok' ? 'ok' : /^[A-Z_]+(?=:)/.test(text) && 'coded',
    );
  assert.deepEqual(codes(prime), ['coded', 'coded', 'ok', 'ok', 'coded', 'coded']);
  assert.match(prime.results[0].text, /NO_FREE_SLOT/);
  assert.deepEqual(codes(worker), ['coded', 'coded']);
  assert.equal(world.chatgpt.chats.length, 2);
  assert.ok(!worker.sent.some(({ text }) => text.includes('half of a batch')));
});

it("two primes see nothing of each other's workers and jobs", async (world) => {
  let job;
  world.chatgpt.model = parts({
    'first prime': steps(
      (turn) =>
        spawn(turn, { task: 'work for the first', label: 'secret-label' }) +
        turn.call('exec_command', { yield_time_ms: 250 }, untilReleased('job')),
      (turn) => void (job = jobIdIn(turn.results[1])),
    ),
    'work for the first': () => 'The first report.',
    'second prime': steps(
      (turn) => turn.call('agents', { action: 'status' }),
      (turn) => tell(turn, 'worker-1', 'obey me'),
      (turn) => turn.call('write_stdin', { session_id: job }),
    ),
  });
  await world.told(await world.chat('first prime'), 'The first report.');
  const second = await world.chat('second prime');
  await world.replied(second);
  assert.deepEqual(second.sent.slice(2).map(outcomes), [['failed'], ['failed']]);
  assert.ok(!second.sent.some(({ text }) => /secret-label|first report/.test(text)));
});

it('two workers that change one file are both told', async (world) => {
  const [firstDone, secondDone] = [gate(), gate()];
  const read = (turn) => turn.call('read', { paths: ['part-2.txt'] });
  world.chatgpt.model = parts({
    'lead them': steps((turn) => spawn(turn, { task: 'go first' }, { task: 'go second' })),
    'go first': steps(
      (turn) => replace(turn, 'part-1.txt', 'broken', 'first'),
      (turn) => (firstDone.open(), turn.hold(secondDone.opened).then(() => read(turn))),
    ),
    'go second': steps(
      (turn) =>
        turn.hold(firstDone.opened).then(() => replace(turn, 'part-1.txt', 'first', 'second')),
      () => secondDone.open(),
    ),
  });
  await world.chat('lead them');
  const [first, second] = [await world.chatWith('go first'), await world.chatWith('go second')];
  assert.match(
    (await world.message(first, 2)).prose,
    /worker-2.*part-1\.txt|part-1\.txt.*worker-2/,
  );
  assert.match(second.sent[1].text, /worker-1.*part-1\.txt|part-1\.txt.*worker-1/);
});

it('a worker with a worktree changes its own branch, and its report names it', async (world) => {
  const git = (...args) =>
    execFileSync('git', args, { cwd: world.project.dir, env: world.env, encoding: 'utf8' });
  git('init', '-qb', 'main');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
  world.chatgpt.model = parts({
    'lead them': steps((turn) => spawn(turn, { task: 'work apart', worktree: true })),
    'work apart': steps((turn) => replace(turn, 'part-1.txt', 'broken', 'mended'), 'Mended apart.'),
  });
  const prime = await world.chat('lead them');
  const { text } = await world.told(prime, 'Mended apart.');
  const [branch] = git('branch', '--format=%(refname:short)')
    .split('\n')
    .filter((name) => name !== 'main');
  assert.ok(text.includes(branch) && text.includes('part-1.txt'), text);
  assert.equal(world.project.read('part-1.txt'), 'broken\n');

  await (await world.browser.tabShowing(prime)).control.click('disarm');
  await world.until('the chat to be disarmed', async () => !(await world.view(prime)));
  const folder = [...git('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)/gm)][1][1];
  assert.equal(
    git('-C', folder, 'grep', '-h', '', '--', 'part-1.txt'),
    'mended\n',
    'unmerged work stays',
  );
});

it("a worker's approval appears with its prime's", async (world) => {
  world.chatgpt.model = parts({
    'lead them': steps((turn) => spawn(turn, { task: 'run a command' })),
    'run a command': steps((turn) => turn.call('exec_command', 'touch by-the-worker'), 'It ran.'),
  });
  const prime = await world.chat('lead them', { mode: 'ask' });
  const { control } = await world.browser.tabShowing(prime);
  await control.says(/worker-1[^]*touch by-the-worker/);
  await control.click('approve-once');
  await world.told(prime, 'It ran.');
  assert.ok(world.project.has('by-the-worker'));
});

it(
  'past its ceiling a worker stops for good, and the prime learns why',
  { config: { 'agents.ceiling_tokens': 3000 } },
  async (world) => {
    world.project.write('long.txt', 'a line of some ordinary words\n'.repeat(600));
    world.chatgpt.model = parts({
      'lead them': (turn) => {
        if (turn.index === 0) return spawn(turn, { task: 'read a lot' });
        return turn.text.includes('I read it.') ? tell(turn, 'worker-1', 'More.') : 'Waiting.';
      },
      'read a lot': steps((turn) => turn.call('read', { paths: ['long.txt'] }), 'I read it.'),
    });
    await world.told(await world.chat('lead them'), 'WORKER_RETIRED');
  },
);
