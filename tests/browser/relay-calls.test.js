// What a message of calls leads to: corrections, skipping, the budget, and the user's brakes.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { tagIn } from '../standin/protocol.js';
import {
  addFile,
  grace,
  ledger,
  mark,
  markAndWait,
  marked,
  outcomes,
  release,
  settledLedger,
} from '../support/ledger.js';
import { isAlive } from '../support/processes.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: { 'a.txt': 'the text of a\n' } });
const readA = (turn) => turn.call('read', { paths: ['a.txt'] });

it('each malformed call is answered with how to mend it, and does not run', async (world) => {
  const malformed = [
    [({ tag }) => `tabhand ${tag} exec_command\necho no >> ledger`, /end/],
    [({ tag }) => `tabhand ${tag} read {"paths": ["a.txt"}\nend ${tag}`, /JSON/],
    [(turn) => turn.call('run_shell', 'echo no >> ledger'), /UNKNOWN_TOOL.*Use one/],
    [({ tag }) => `I will call tabhand ${tag} read {"paths": ["a.txt"]} now.`, /line/],
    [({ tag }) => `tabhand ${tag} read {"paths": ["src\\new.txt"]}\nend ${tag}`, /slash/],
    [(turn) => turn.call('exec_command', '```sh\necho no >> ledger\n```\nls'), /fence/],
    [
      (turn) => turn.call('exec_command', { cmd: 'echo no >> ledger' }, 'echo no >> ledger'),
      /twice|both/,
    ],
  ];
  world.chatgpt.model = steps(...malformed.flatMap(([write]) => [write, readA]));
  const chat = await world.chat('go');
  await world.replied(chat);
  for (const [index, [, advice]] of malformed.entries()) {
    const correction = chat.sent[index * 2 + 1];
    assert.ok(!outcomes(correction).includes('ok'), correction.text);
    assert.match(correction.results[0]?.text ?? correction.text, advice);
    assert.deepEqual(outcomes(chat.sent[index * 2 + 2]), ['ok']);
  }
  assert.deepEqual(ledger(world), []);
});

it('corrections stop after two in a row, and the user is told', async (world) => {
  world.chatgpt.model = (turn) => turn.call('no_such_tool', {});
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await tab.control.shows('pause_corrections');
  assert.equal(chat.sent.length, 3);
  assert.deepEqual(await settledLedger(world, tab), []);
});

it('after a failure later changes are skipped, and reads still run', async (world) => {
  const after = (turn) => mark(turn, 'skipped') + addFile(turn, 'skipped.txt') + readA(turn);
  world.chatgpt.model = steps(
    (turn) => mark(turn, 'first') + turn.call('exec_command', 'exit 3') + after(turn),
    (turn) => addFile(turn, '../outside.txt') + after(turn),
    (turn) => turn.call('exec_command', { no_such_key: 1 }, 'true') + after(turn),
    (turn) =>
      turn.call('read', { paths: ['missing.txt'] }) +
      turn.call('exec_command', 'grep absent a.txt') +
      mark(turn, 'second'),
  );
  const chat = await world.chat('go');
  await world.replied(chat);
  for (const message of chat.sent.slice(1, 4)) {
    assert.notEqual(outcomes(message).at(-4), 'ok');
    assert.deepEqual(outcomes(message).slice(-3), ['not-run', 'not-run', 'ok']);
  }
  assert.match(chat.sent[2].results[0].text, /^[A-Z_]+: .*outside/m);
  assert.deepEqual(outcomes(chat.sent[4]), ['failed', 'ok', 'ok']);
  assert.deepEqual(ledger(world), ['first', 'second']);
  assert.ok(!world.project.has('skipped.txt') && !world.project.has('../outside.txt'));
});

it(
  'results share the budget in tokens, and a cut says where to go on',
  { config: { 'relay.result_tokens': 3000 } },
  async (world) => {
    const lines = (text) =>
      Array.from({ length: 2000 }, (_, line) => `${text} ${line + 1}\n`).join('');
    world.project.write('english.txt', lines('the quick brown fox jumps over the lazy dog'));
    world.project.write('chinese.txt', lines('敏捷的棕色狐狸跳過了那隻懶惰的狗'));
    const read = (turn, path) => turn.call('read', { paths: [path] });
    world.chatgpt.model = steps(
      (turn) => read(turn, 'english.txt') + read(turn, 'chinese.txt') + readA(turn),
      (turn) => read(turn, /english\.txt:\d+/.exec(turn.results[0].text)[0]),
    );
    const chat = await world.chat('go');
    await world.replied(chat);
    const [english, chinese, small, rest] = chat.results.map(({ text }) => text);
    assert.match(small, /the text of a/);
    // English has about 4 characters a token and Chinese about 1, and each gets about half.
    assert.ok(english.length > 3000 && english.length < 8000, `${english.length} characters`);
    assert.ok(chinese.length > 900 && chinese.length < 2600, `${chinese.length} characters`);
    const numbers = (text) =>
      [...text.matchAll(/lazy dog (\d+)$/gm)].map((match) => Number(match[1]));
    assert.equal(numbers(rest)[0], numbers(english).at(-1) + 1);
  },
);

it('the primer is repeated before it can leave a small context', async (world) => {
  await world.configure({ 'compact.at_tokens': 0 });
  world.project.write('long.txt', '一二三四五六七八九十、甲乙丙丁戊己庚辛\n'.repeat(1000));
  world.chatgpt.model = steps(
    ...Array(6).fill((turn) => turn.call('read', { paths: ['long.txt'] })),
  );
  const chat = await world.chat('go');
  await world.replied(chat);
  const tags = chat.sent.map(({ text }) => tagIn(text)).filter(Boolean);
  assert.deepEqual(tags, [tags[0], tags[0]]);
});

it(
  'automatic messages stop at the cap, and Continue starts the count again',
  { config: { 'relay.max_auto_messages': 2 } },
  async (world) => {
    world.chatgpt.model = (turn) => mark(turn, `round-${turn.index}`);
    const { tab, chat } = await world.chatByHand('go');
    await tab.control.shows('pause_message_cap');
    assert.equal(chat.sent.length, 3);
    await tab.control.click('continue');
    await world.message(chat, 4);
    await tab.control.shows('pause_message_cap');
    await world.killDaemon();
    await world.paired();
    await grace();
    assert.equal(chat.sent.length, 5);
    assert.equal(new Set(ledger(world)).size, ledger(world).length);
  },
);

it('Pause skips the calls not yet started and holds the results until Continue', async (world) => {
  world.chatgpt.model = steps((turn) => markAndWait(turn, 'running') + mark(turn, 'skipped'));
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await marked(world, 'running');
  await tab.control.click('pause');
  await tab.control.offers('continue');
  release(world, 'running');
  await grace();
  assert.equal(chat.sent.length, 1);
  await tab.control.click('continue');
  assert.deepEqual(outcomes(await world.message(chat, 1)), ['ok', 'not-run']);
  assert.deepEqual(ledger(world), ['running']);
});

it('a reply that ends during a pause does not run, and writing ends the pause', async (world) => {
  const paused = gate();
  world.chatgpt.model = steps((turn) => turn.hold(paused.opened).then(() => mark(turn, 'skipped')));
  const chat = await world.chat('go');
  const tab = await world.browser.tabShowing(chat);
  await tab.control.click('pause');
  await tab.control.offers('continue');
  paused.open();
  assert.deepEqual(await settledLedger(world, tab), []);
});

async function chatWithJob(world) {
  world.chatgpt.model = steps((turn) =>
    turn.call('exec_command', { wait_for: 'up' }, 'echo $$ > pid; echo up; sleep 600'),
  );
  const chat = await world.chat('serve');
  await world.replied(chat);
  const pid = Number(world.project.read('pid'));
  assert.ok(isAlive(pid));
  return { chat, pid, tab: await world.browser.tabShowing(chat) };
}

it("Disarm ends the chat's jobs", async (world) => {
  const { chat, pid, tab } = await chatWithJob(world);
  await tab.control.click('disarm');
  await world.until('the job to end', () => !isAlive(pid));
  await tab.control.offers('arm');
  assert.equal(chat.sent.length, 2);
});

it('a broken config refuses calls by its line, and mending it is enough', async (world) => {
  const chat = await world.chat('go');
  await world.replied(chat);
  const tab = await world.browser.tabShowing(chat);
  world.home.write('config.toml', '# mine\nread_only = maybe\n');
  world.chatgpt.model = steps('', (turn) => mark(turn, 'refused'));
  await tab.send('work');
  assert.match((await world.message(chat, 2)).results[0].text, /config\.toml[^]*line 2/);
  world.home.write('config.toml', '');
  assert.deepEqual(await settledLedger(world, tab), []);
});

it('tabhand stop ends the jobs and pauses the chat', { spoils: true }, async (world) => {
  const { chat, pid, tab } = await chatWithJob(world);
  await world.tabhand('stop');
  await world.until('the job to end', () => !isAlive(pid));
  await tab.control.offers('continue');
  assert.equal(chat.sent.length, 2);
});
