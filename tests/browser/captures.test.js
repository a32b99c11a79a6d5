// A bug report's capture tells nothing private, and replays as the page behaved.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { Replayer } from '../replaying/replayer.js';
import { steps } from '../standin/chatgpt.js';
import { mark } from '../support/ledger.js';
import { REPOSITORY } from '../support/scratch.js';
import { worldTests } from '../support/world.js';

const CAPTURES = path.join(REPOSITORY, 'tests/captures');
const it = worldTests();
const replayer = new Replayer();
after(() => replayer.close());

const kept = fs.readdirSync(CAPTURES).filter((name) => name.endsWith('.txt'));
assert.ok(kept.length > 0);
for (const name of kept) {
  test(`the capture ${name} replays as expected`, async () => {
    const read = (file) => fs.readFileSync(path.join(CAPTURES, file), 'utf8');
    const expected = { text: read(name.replace(/txt$/, 'expected')), faults: 0 };
    assert.deepEqual(await replayer.replay(read(name)), expected);
    assert.deepEqual(await replayer.replay(read(name).replaceAll('\n', '\r\n')), expected);
  });
}

test('a file that is no whole report is refused with the reason', async () => {
  await assert.rejects(replayer.replay('Tabhand 0.1.0'), /holds no capture/);
  await assert.rejects(replayer.replay('Capture, for tests/replay\n{"kind":'), /cut or wrapped/);
});

async function reportOf(world) {
  const file = world.folder('report').path('report.txt');
  await world.run(['doctor', '--report', file]);
  return { file, text: fs.readFileSync(file, 'utf8') };
}

it('a report holds no secret of the traffic or the composer, and replays', async (world) => {
  world.chatgpt.model = steps((turn) => mark(turn, 'swordfish'), 'The key is sk-Qz7Lk29Xw81Hv.');
  const address = '/g/g-p-zebra/project?quokka=hunter';
  const { tab, chat } = await world.chatByHand('My password is hunter', { address });
  await world.replied(chat, 'The key');
  await world.activity(chat, 'idle');
  await tab.idle();
  await tab.page.evaluate(() => {
    const tile = `<zebra-tile data-quokka="payroll.csv" class="hunter" title="ada@lovelace.example">
      <a href="https://intranet.example/?pw=swordfish">payroll.csv</a><input hidden value="4111 1111"></zebra-tile>`;
    window.standin.page.composer.view.dom.closest('form').insertAdjacentHTML('beforeend', tile);
  });

  const { file, text } = await reportOf(world);
  const ids = [chat.id, ...chat.thread().map(({ id }) => id), chat.sent[0].deliveryId];
  for (const id of [...ids, world.root]) assert.ok(!text.includes(id), id);
  assert.doesNotMatch(
    text,
    /hunter|swordfish|zebra|quokka|payroll|lovelace|intranet|Qz7|4111|wfr_/i,
  );
  assert.match(text, /"tag":"x\d+-tile"/);

  const replayed = spawnSync(path.join(REPOSITORY, 'tests/replay'), [file], { encoding: 'utf8' });
  assert.equal(replayed.status, 0, replayed.stdout + replayed.stderr);
  assert.equal(replayed.stdout.match(/^ {2}reply finished gpt-6$/gm).length, 2);
  assert.match(replayed.stdout, /app shell: appShell 1, editor 1, send 1/);
});

it(
  'the replay of a page that has changed names what fails',
  { chatgpt: { encoding: 'v2', redesigned: true } },
  async (world) => {
    const tab = await world.browser.open();
    await tab.send('hello');
    await world.replied(await world.chatWith('hello'));
    await tab.idle();
    const { text } = await replayer.replay((await reportOf(world)).text);
    assert.match(text, /^FAULT the traffic is not understood/m);
    assert.match(text, /^FAULT the selector editor/m);
  },
);
