// The small parts of the content script that need no browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { sourceOf } from '../../extension/background/documents.js';
import { RpcError } from '../../extension/background/rpc.js';
import { pasteChunks } from '../../extension/page/composer/editor.js';
import { Reports } from '../../extension/page/reports.js';
import { SELECTORS } from '../../extension/page/selectors.js';
import { forAll } from '../support/property.js';
import { waitFor } from '../support/wait.js';

test('no selector depends on a label', () => {
  for (const [name, css] of Object.entries(SELECTORS)) {
    assert.doesNotMatch(
      css,
      /\[[\w-]*(label|title|alt|placeholder|tooltip|description)|\[value/,
      name,
    );
  }
});

test('the manual names every selector', () => {
  const manual = fs.readFileSync(new URL('../../docs/page-adapter.md', import.meta.url), 'utf8');
  assert.deepEqual(
    Object.keys(SELECTORS).filter((name) => !manual.includes(`\`${name}\``)),
    [],
  );
});

test('paste chunks are small, whole characters, and add up to the text', () => {
  const run = fc.tuple(fc.constantFrom('a', '\n', '😀', 'b\n'), fc.nat(4000));
  forAll(fc.array(run, { maxLength: 6 }), (runs) => {
    const text = runs.map(([unit, count]) => unit.repeat(count)).join('');
    const chunks = pasteChunks(text);
    assert.equal(chunks.join(''), text);
    for (const chunk of chunks) {
      assert.ok(chunk.length <= 6000 && chunk.split('\n').length <= 60 && chunk.isWellFormed());
    }
  });
});

test('only the top frame of chatgpt.com is a source', () => {
  const top = { origin: 'https://chatgpt.com', frameId: 0, documentId: 'D', tab: { id: 7 } };
  assert.deepEqual(sourceOf(top), { origin: top.origin, tab: 7, frame: 0, document: 'D' });
  for (const other of [
    { frameId: 3 },
    { origin: 'https://chatgpt.com.example' },
    { origin: 'null' },
    { tab: undefined },
  ]) {
    assert.equal(sourceOf({ ...top, ...other }), null);
  }
});

test('an event is repeated until it is answered or found invalid', async (t) => {
  t.mock.method(console, 'error', () => {});
  const refusals = ['DISCONNECTED', null, 'INVALID_ARGUMENTS', null];
  const [sent, reported] = [[], []];
  const reports = new Reports(
    async ({ type }) => {
      sent.push(type);
      const code = refusals.shift();
      if (code) throw new RpcError(code, 'refused');
    },
    (serial) => reported.push(serial),
  );
  reports.push({ type: 'a' }, 1);
  reports.push({ type: 'b' }, 1);
  reports.push({ type: 'c' }, 5);
  reports.setPaired(true);
  await waitFor('the queue to empty', () => reports.empty);
  assert.deepEqual(sent, ['a', 'a', 'b', 'c']);
  assert.deepEqual(reported, [0, 1, 5]);
});
