// What the undo history and the record keep, taken through the real binary to each stated limit.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { addPlugin, call, turnOn } from '../support/connector.js';
import { KiB, MiB, patch } from '../support/files.js';
import { Mcp, connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';
import { sql } from '../support/store.js';

const hasChange = async (s, id) => (await s.run(['diff', '--stat', `${id}`])).code === 0;

/** An armed chat, and a way to make its calls on the connector. */
async function recorded(t) {
  const s = scratch(t);
  await addPlugin(s, 'unruly');
  const [chat, { plugins }] = [await PlayedChat.arm(s), await turnOn(s)];
  const headers = await chat.prove();
  return { s, chat, use: (tool, args) => call(plugins, tool, args, { headers }) };
}

describe('the store', () => {
  test('keeps the newest 10,000 changes', async (t) => {
    const s = scratch(t);
    await s.configure({ toolset: 'catdesk' });
    const mcp = await connect(t, s);
    const write = async (first, last) => {
      for (let id = first; id <= last; id++) await mcp.ok('write', { path: 'a', content: `${id}` });
    };
    await write(1, 49);
    sql(
      s,
      `INSERT INTO changes (id, tool, time, folder, bytes, pending, home, home_identity)
       WITH RECURSIVE ids (n) AS (SELECT 50 UNION ALL SELECT n + 1 FROM ids WHERE n < 10000)
       SELECT n, tool, time, folder, bytes, pending, home, home_identity FROM ids, changes WHERE id = 49`,
    );
    // It prunes at every 64th.
    await write(10_001, 10_048);
    assert.deepEqual([await hasChange(s, 48), await hasChange(s, 49)], [false, true]);
  });

  test("keeps 512 MiB of a folder's changes, spares other folders, and says what it pruned", async (t) => {
    const s = scratch(t, { files: { a: '1\n' } });
    const other = s.folder('other');
    await s.tabhand('allow', other.dir);
    const elsewhere = await Mcp.stdio(s, { cwd: other.dir });
    t.after(() => elsewhere.close());
    await elsewhere.ok('apply_patch', patch('*** Add File: made'));
    const chat = await PlayedChat.arm(s);
    await chat.round(['apply_patch', patch('*** Update File: a', '-1', '+2')]);
    const remove = async (name, size) => {
      s.project.write(name, randomBytes(size * MiB));
      return (await chat.round(['apply_patch', patch(`*** Delete File: ${name}`)]))[0].text;
    };
    for (const [name, size] of [...Array(8).fill(63), 4].entries())
      assert.doesNotMatch(await remove(`${name}`, size), /pruned/);
    assert.match(await remove('last', 5), /oldest changes \(2\) were pruned/);
    assert.match(await s.tabhand('diff', '--stat'), /Older changes \(2\) were pruned/);
    assert.ok(await hasChange(s, 1));

    const { code, stderr } = await s.run(['undo', '--chat', chat.conversation], {
      timeout: 120_000,
    });
    assert.match(stderr, /not all\. Older changes \(2\) were pruned/);
    assert.deepEqual([code, s.project.has('0'), s.project.has('1')], [1, false, true]);
  });

  test('keeps small edits of a large file in little room', async (t) => {
    const lines = randomBytes(2 * MiB)
      .toString('base64')
      .replace(/.{76}/g, '$&\n');
    const s = scratch(t, { files: { large: `0\n${lines}` } });
    const mcp = await connect(t, s);
    for (let n = 0; n < 8; n++)
      await mcp.ok('apply_patch', patch('*** Update File: large', `-${n}`, `+${n + 1}`));
    const room = ['', '-wal'].map((end) => fs.statSync(s.home.path(`store/tabhand.db${end}`)).size);
    // The file is 2.7 MiB, and its first copy is in the log too.
    assert.ok(room[0] + room[1] < 10 * MiB, `${room}`);
    await s.tabhand('undo', '--to', '1');
    assert.ok(s.project.read('large') === `0\n${lines}`);
  });

  test('records a text of 256 KiB whole, and a picture of 6 MiB', async (t) => {
    const { s, chat, use } = await recorded(t);
    for (const over of [0, 1]) {
      await chat.send(`${over}`.repeat(256 * KiB + over));
      await use('poster', { bytes: 6 * MiB + over });
    }
    const text = await s.tabhand('log', chat.conversation, '--json');
    assert.ok(text.includes('0'.repeat(256 * KiB)));
    assert.match(text, /11\\n\[1 bytes were not recorded\]\\n11/);
    assert.equal(text.split('image/png').length - 1, 1);
    assert.ok(text.length > 8 * MiB);
  });

  test('gives 40 entries at a time, and searches for 1,000 characters', async (t) => {
    const { s, chat } = await recorded(t);
    const page = async () => {
      await s.tabhand('log');
      const { entries, more } = await chat.call('record.timeline', { chat: chat.id });
      return [entries.length, more];
    };
    for (let count = 1; count < 40; count++) await chat.send('字'.repeat(1001));
    assert.deepEqual(await page(), [40, false]);
    await chat.send('one more');
    assert.deepEqual(await page(), [40, true]);
    const search = (chars) => s.run(['log', '--json', '--search', '字'.repeat(chars)]);
    assert.ok((await search(1000)).stdout.includes(chat.conversation));
    assert.match((await search(1001)).stderr, /at most 1000 characters/);
  });

  test('records 1 GiB, and then drops the oldest entries', async (t) => {
    const { s, use } = await recorded(t);
    const hasFirst = async () => !JSON.parse(await s.tabhand('log', '--json'))[0].partly_expired;
    await use('poster', { bytes: 6 * MiB });
    assert.ok(await hasFirst());
    // One row counts as 125 more such calls.
    sql(
      s,
      `INSERT INTO record_entries (chat, at, summary, bytes, body)
       SELECT chat, at, summary, 125 * bytes, body FROM record_entries ORDER BY bytes DESC LIMIT 1`,
    );
    await use('poster', { bytes: 6 * MiB });
    assert.ok(await hasFirst());
    await use('poster', { bytes: 6 * MiB });
    assert.ok(!(await hasFirst()));
  });
});
