// The side panel's views of a chat at work, and the record behind them.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { FILES, PATCH, PLAN } from '../support/panel-scene.js';
import { catchDownloads, openPanel, openReported } from '../support/panel.js';
import { sql } from '../support/store.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: FILES });

it('follows a chat: plan, timeline, real results, picture, usage, then undo and redo', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps(
    (turn) =>
      `Let me look.${turn.call('update_plan', { plan: PLAN })}` +
      turn.call('view_image', { path: 'logo.png' }) +
      turn.call('exec_command', 'node test.js'),
    (turn) => turn.call('apply_patch', PATCH),
  );
  await world.replied(await world.chat('Fix the total'));

  await panel.shows('Ready for your next message', 'h1');
  await panel.shows('project · Automatic', 'header');
  await panel.shows(PLAN[1].step, '[data-card=plan] .in_progress');
  await panel.shows('Done.', '[data-entry=message]');
  assert.deepEqual(
    (await panel.texts('.timeline summary')).map((line) => line.replace(/\s+/g, ' ')).reverse(),
    [
      'You Fix the total',
      'ChatGPT Let me look.',
      'Plan 1/3 Fix the total',
      'view_image logo.png',
      'exec_command node test.js',
      'apply_patch cart.js +1 −1',
      'ChatGPT Done.',
    ],
  );
  await panel.unfold('[data-outcome=failed] details');
  await panel.shows('expected 30, got 15', '[data-outcome=failed] .output');
  await panel.shows(
    /↓ [1-9].*↑ [1-9].*Σ [1-9].*\$0\.\d+ \(estimate\)/s,
    '[data-card=meters] .usage',
  );
  await world.until('the picture', () =>
    panel.page.$eval('.picture', (image) => image.naturalWidth > 0),
  );
  await panel.shows(/^3$/, '[data-spent]');
  await panel.has('[data-card=meters] progress[max="39860"]');

  await panel.view('changes');
  await panel.unfold('[data-line=file]');
  await panel.shows('item.price * item.count', '.diff .added');
  await panel.press('undo-turn');
  await panel.shows('Undone');
  assert.equal(world.project.read('cart.js'), FILES['cart.js']);
  await panel.press('by-file');
  await panel.unfold('[data-line=file]');
  await panel.press('redo-file');
  await panel.has('[data-action=undo-file]');
  assert.match(world.project.read('cart.js'), /item\.count/);

  world.project.write('cart.js', 'rewritten by the user\n');
  await panel.press('undo-file');
  await panel.shows('cart.js', '.failure');
  assert.equal(world.project.read('cart.js'), 'rewritten by the user\n');
});

it('arms a chat, and takes each of the four answers from the keyboard', async (world) => {
  const panel = await openPanel(world.browser);
  const commands = ['touch no', 'touch once', 'mkdir a', 'mkdir a', 'touch kind', 'echo > last'];
  world.chatgpt.model = steps(
    ...commands.map((command) => (turn) => turn.call('exec_command', command)),
  );
  const tab = await openReported(world);
  await panel.press('arm');
  await panel.shows('Armed', 'h1');
  await tab.send('Make files');
  await panel.view('approvals');
  const answers = {
    'touch no': 'deny',
    'touch once': 'approve-once',
    'mkdir a': 'approve-prefix',
    'touch kind': 'approve-kind',
  };
  for (const [command, action] of Object.entries(answers)) {
    await panel.shows(command, '.ask pre');
    await panel.has(`[data-action=${action}]:enabled`);
    await panel.page.focus('[data-view=settings]');
    await world.until(`the Tab key to reach ${action}`, async () => {
      await panel.keyboard.press('Tab');
      return (await panel.page.evaluate(() => document.activeElement.dataset.action)) === action;
    });
    await panel.keyboard.press('Enter');
  }
  await world.replied(await world.chatWith('Make files'));
  const made = ['no', 'once', 'a', 'kind', 'last'].filter((name) => world.project.has(name));
  assert.deepEqual(made, ['once', 'a', 'kind', 'last']);

  await panel.view('settings');
  await panel.shows('mkdir', '[data-card=remembered]');
  for (const left of [1, 0]) {
    await panel.press('forget');
    await panel.has('[data-action=forget]', left);
  }
  assert.match(await world.tabhand('approvals'), /No approval/);
});

it('shows a job live and stops it; Stop, Continue and Disarm act on the chat', async (world) => {
  const panel = await openPanel(world.browser);
  const job = 'echo first; until [ -e go ]; do sleep 0.1; done; echo second; sleep 600';
  world.chatgpt.model = steps(
    (turn) => turn.call('exec_command', { wait_for: 'first' }, job),
    'Started.',
    (turn) => turn.call('exec_command', 'sleep 601'),
  );
  await world.replied(await world.chat('Serve'), 'Started.');
  await panel.view('jobs');
  await panel.shows('first', '[data-card=job] .output');
  world.project.write('go', '');
  await panel.shows('second', '[data-card=job] .output');
  await panel.press('stop-job');
  await panel.has('[data-line=job] [data-state=cancelled]');

  await panel.shows('sleep 601', '[data-card=job]');
  await panel.view('chat');
  await panel.has('[data-outcome=running]');
  await panel.press('stop');
  await panel.shows('Paused', 'h1');
  await panel.has('.mascot[data-mood=resting]');
  await world.until('the job to end', async () => (await world.status()).jobs.length === 0);
  await panel.press('continue');
  await panel.shows('Done.', '.timeline');
  await panel.press('disarm');
  await panel.has('[data-action=arm]');
});

it('queues, edits and withdraws messages, and runs a goal until its check passes', async (world) => {
  const panel = await openPanel(world.browser);
  const busy = gate();
  world.chatgpt.model = steps(
    (turn) => turn.hold(busy.opened).then(() => 'First.'),
    'Second.',
    (turn) => turn.call('apply_patch', PATCH),
  );
  const chat = await world.chat('Think');
  await panel.unfold('[data-fold=queue]');
  for (const [index, text] of ['withdrawn', 'draft'].entries()) {
    await panel.fill('[data-fold=queue] > form textarea', text);
    await panel.press('queue');
    await panel.has('.queued li', index + 1);
  }
  await panel.press('withdraw');
  await panel.has('.queued li', 1);
  await panel.press('edit-queued');
  await panel.fill('.queued textarea', 'edited 漢');
  await panel.press('save-queued');
  await panel.shows('edited 漢', '.queued .prose');
  await panel.unfold('[data-fold=goal]');
  await panel.fill('[data-fold=goal] [name=text]', 'The test passes');
  await panel.fill('[name=until]', 'node test.js');
  await panel.press('set-goal');
  await panel.shows('node test.js', '.goal');
  busy.open();

  await world.replied(chat);
  assert.match(chat.sent[1].text, /edited 漢/);
  assert.match(chat.sent[2].text, /expected 30, got 15/);
  assert.ok(chat.sent.every(({ text }) => !/withdrawn/.test(text)));
  await panel.has('.goal', 0);
  await panel.shows('You edited 漢', '.timeline');
});

it('shows the team, goes to a worker, and compacts', async (world) => {
  const panel = await openPanel(world.browser);
  const spawn = {
    action: 'spawn',
    workers: [{ task: 'Count the items', label: 'Counter', model: 'gpt-6-thinking' }],
  };
  const counted = gate();
  world.chatgpt.model = (turn) => {
    if (turn.index > 0 || world.chatgpt.chats.length > 2) return 'Done.';
    return turn.chat === world.chatgpt.chats[0]
      ? turn.call('agents', spawn)
      : turn.hold(counted.opened).then(() => 'There are two items.');
  };
  const prime = await world.chat('Lead');
  await panel.shows('Waiting for its workers', 'h1');
  counted.open();
  await panel.view('team');
  await panel.shows(/Counter.*Asleep.*gpt-6-thinking.*There are two items/s, '[data-card=worker]');
  await panel.press('show-tab');
  await panel.shows('is a worker');
  const worker = await world.browser.tabShowing(world.chatgpt.chats[1]);
  await world.until('its tab to come to the front', async () => !(await worker.state()).hidden);

  await (await world.browser.tabShowing(prime)).page.bringToFront();
  await panel.has('[data-card=worker]');
  await panel.view('chat');
  await panel.press('compact');
  await world.until('the new chat', () => world.chatgpt.chats[2]?.replies.length);
});

it(
  'carries a turn by hand when the page cannot be typed into',
  { chatgpt: { redesigned: true, secondEditor: true } },
  async (world) => {
    const panel = await openPanel(world.browser);
    await openReported(world);
    await panel.has('[data-action=arm]');
    await panel.page.select('[name=mode]', 'auto');
    await panel.press('arm');
    await panel.shows("Can't send", '.links');
    await panel.unfold('[data-fold=by-hand]');
    await panel.press('copy-message');
    const primer = await panel.shows(/tabhand \w{6} read/, '[data-fold=by-hand] .output');
    const [, tag] = /^tabhand (\w{6}) read/m.exec(primer);
    await panel.fill('[name=reply]', `tabhand ${tag} read {"paths": ["cart.js"]}\nend ${tag}`);
    await panel.press('paste-reply');
    await panel.shows('pasted call', '.approval');
    await panel.press('approve-once');
    await panel.has('[data-outcome=done]');
    await world.until('the result', async () => {
      await panel.press('copy-message');
      return (await panel.texts('[data-fold=by-hand] .output')).some((text) =>
        text.includes('item.price'),
      );
    });
  },
);

it('History and `tabhand log` search, read, export and delete', async (world) => {
  const panel = await openPanel(world.browser);
  world.project.write('note.txt', 'Zwölf \x1b[31mBoxkämpfer\u202e\n');
  const reads = (turn) => turn.call('read', { paths: ['note.txt'] });
  world.chatgpt.model = steps(
    (turn) => reads(turn) + turn.call('find', 'absent').repeat(14),
    ...Array(2).fill((turn) => turn.call('find', 'absent').repeat(15)),
  );
  const chat = await world.chat('Read my note');
  await world.replied(chat);
  const id = chat.id.slice(0, 8);

  assert.match(await world.tabhand('log'), new RegExp(`^${id} .* 45 .* ${chat.title}$`, 'm'));
  assert.match(
    await world.tabhand('log', '--search', 'BOXKÄMPFER'),
    new RegExp(`${chat.title}\n.*Boxkämpfer`),
  );
  const [markdown, json] = [
    await world.tabhand('log', id),
    await world.tabhand('log', id, '--json'),
  ];
  assert.ok(markdown.includes('Zwölf \\u{1b}[31mBoxkämpfer\\u{202e}'));
  for (const output of [markdown, json])
    assert.ok(!output.includes('\x1b') && !output.includes('\u202e'));
  const recorded = JSON.parse(json);
  const calls = recorded.entries.filter((entry) => entry.type === 'call');
  assert.ok(calls[0].result.includes('\x1b[31mBoxkämpfer\u202e'));
  const total = calls.reduce((sum, call) => sum + call.usage.totalTokens, 0);
  assert.equal(recorded.chat.usage.totalTokens, total);
  assert.match(
    (await world.run(['log', 'zzzz'])).stderr,
    /no recorded chat.*`tabhand log` lists them/,
  );

  await panel.view('history');
  await panel.fill('[name=query]', 'nowhere to be found');
  await panel.shows('No recorded chat holds');
  await panel.fill('[name=query]', 'zwölf');
  await panel.has('.excerpt', 1);
  await panel.press('read');
  await panel.has('.timeline li', 40);
  await panel.press('earlier');
  await panel.shows('You Read my note', '.timeline');
  const downloaded = await catchDownloads(world.browser, world.folder('downloads'));
  await panel.press('export-json');
  assert.equal(JSON.parse(await downloaded('.json')).chat.conversation, chat.id);
  await panel.press('export-markdown');
  assert.match(await downloaded('.md'), new RegExp(`^# ${chat.title}\n`));
  await panel.press('delete');
  await panel.press('confirm-delete');
  await panel.shows('No recorded chat holds');
  assert.doesNotMatch(await world.tabhand('log'), new RegExp(id));
});

it('records neither an unarmed chat nor any while recording is off', async (world) => {
  world.chatgpt.model = steps((turn) =>
    turn.tag ? turn.call('read', { paths: ['cart.js'] }) : 'Done.',
  );
  const kept = await world.chat('Recorded, then deleted');
  await world.replied(kept);
  await world.until('the reply to be recorded', async () =>
    /Done\./.test(await world.tabhand('log', kept.id)),
  );
  await world.tabhand('log', kept.id, '--delete');
  const before = await world.tabhand('log', '--json');
  assert.ok(!before.includes(kept.id));

  await (await world.browser.open()).send('Private');
  await world.replied(await world.chatWith('Private'));
  await world.configure({ 'recording.enabled': false });
  await world.replied(await world.chat('Off the record'));
  assert.equal(await world.tabhand('log', '--json'), before);
});

it('a call cut off by a crash is recorded once, and the record expires', async (world) => {
  world.chatgpt.model = steps(
    (turn) => turn.call('exec_command', 'sleep 600') + turn.call('exec_command', 'true'),
  );
  const chat = await world.chat('Crash');
  const outcomes = async () =>
    JSON.parse(await world.tabhand('log', chat.id, '--json')).entries.flatMap(
      (entry) => entry.outcome ?? [],
    );
  await world.until(
    'the job',
    async () => (await world.status()).jobs.length > 0 && (await outcomes()).length > 0,
  );
  await world.killDaemon();
  await world.replied(chat);
  assert.deepEqual(await outcomes(), ['unknown', 'skipped']);

  await world.until('the last reply', async () =>
    /Done\./.test(await world.tabhand('log', chat.id)),
  );
  sql(world, 'UPDATE record_entries SET at = at - 3 * 86400000');
  assert.match(await world.tabhand('log'), new RegExp(chat.title));
  await world.configure({ 'recording.days': 2 });
  assert.match(await world.tabhand('log'), /^No chat is recorded/);
});
