// What the undo history and the record keep, filled through the real binary to each stated limit.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { addPlugin, call, turnOn } from '../support/connector.js';
import { KiB, MiB, patch, sparse } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';

/** What the store counts for a step besides its content. */
const STEP_BYTES = 512;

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
    // It prunes at every 64th.
    for (let id = 1; id <= 10_048; id++) await mcp.ok('write', { path: 'a', content: `${id}` });
    assert.deepEqual([await hasChange(s, 48), await hasChange(s, 49)], [false, true]);
  });

  test('keeps 512 MiB of changes', async (t) => {
    const s = scratch(t);
    const mcp = await connect(t, s);
    const remove = (bytes) => {
      sparse(s.project, 'large', bytes - STEP_BYTES);
      return mcp.ok('apply_patch', patch('*** Delete File: large'));
    };
    await remove(MiB);
    for (const size of [...Array(7).fill(64), 63]) await remove(size * MiB);
    assert.ok(await hasChange(s, 1));
    await remove(MiB);
    assert.deepEqual([await hasChange(s, 1), await hasChange(s, 2)], [false, true]);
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
    const hasFirst = async () =>
      (await s.tabhand('log', '--json', '--search', 'a task')).includes('a task');
    for (let count = 0; count < 127; count++) await use('poster', { bytes: 6 * MiB });
    assert.ok(await hasFirst());
    await use('poster', { bytes: 6 * MiB });
    assert.ok(!(await hasFirst()));
  });
});
