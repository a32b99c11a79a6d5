// The SSE parser and the delta decoder.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { DeltaDecoder } from '../../extension/page/traffic/deltas.js';
import { SseParser } from '../../extension/page/traffic/sse.js';
import { cut, forAll } from '../support/property.js';

const PART = '/message/content/parts/0';
const points = fc.array(fc.nat(), { maxLength: 30 });
const anyText = fc.string({ unit: 'binary', maxLength: 12 });

test('events are the same wherever the stream is cut, with any line ending', () => {
  const event = fc.record({
    name: fc.constantFrom('', 'delta'),
    data: fc.dictionary(anyText, fc.jsonValue({ maxDepth: 2 })).map((it) => JSON.stringify(it)),
  });
  const style = fc.record({
    eol: fc.constantFrom('\n', '\r\n', '\r'),
    gap: fc.constantFrom('', ' '),
    flushes: fc.boolean(),
  });
  forAll(fc.array(event), style, points, (events, { eol, gap, flushes }, at) => {
    const lines = events.flatMap(({ name, data }) => [
      ': ping',
      ...(name ? [`event:${gap}${name}`] : []),
      `data:${gap}${data}`,
      '',
    ]);
    const parser = new SseParser();
    const read = cut(lines.map((line) => line + eol).join(''), at).flatMap((piece) => [
      ...parser.push(piece),
      ...(flushes ? parser.flush() : []),
    ]);
    assert.deepEqual(
      read,
      events.map((one) => ({ ...one })),
    );
  });
});

test('an event may span data lines, and the last may lack its blank line', () => {
  const parser = new SseParser();
  assert.deepEqual(parser.push('data: {"a":\ndata: 1}\n\ndata: {"b":"}'), [
    { name: '', data: '{"a":\n1}' },
  ]);
  assert.deepEqual(parser.flush(), []);
  parser.push('"}');
  assert.deepEqual(parser.flush(), [{ name: '', data: '{"b":"}"}' }]);
});

test('interleaved slots each end with their own text, whatever is left out', () => {
  const step = fc.record({
    slot: fc.nat(3),
    op: fc.constantFrom('append', 'append', 'append', 'replace', 'truncate'),
    text: anyText,
    length: fc.nat(10),
    patched: fc.boolean(),
    omits: fc.subarray(['p', 'o', 'c']),
  });
  forAll(fc.array(step, { maxLength: 60 }), (steps) => {
    const decoder = new DeltaDecoder();
    const [texts, trees] = [new Map(), new Map()];
    let last = { p: '', o: 'add', c: 0 };
    const apply = (delta, omits) => {
      const short = { ...delta };
      for (const key of omits) if (delta[key] === last[key]) delete short[key];
      last = delta;
      trees.set(delta.c, decoder.apply(short));
    };
    for (const { slot: c, op: o, text, length, patched, omits } of steps) {
      if (!texts.has(c)) {
        apply(
          { p: '', o: 'add', c, v: { message: { id: `m${c}`, content: { parts: [''] } } } },
          omits,
        );
      }
      const edit = { p: PART, o, v: o === 'truncate' ? length : text };
      apply(patched ? { p: '', o: 'patch', c, v: [edit] } : { ...edit, c }, omits);
      const old = texts.get(c) ?? '';
      texts.set(c, { append: old + text, replace: text, truncate: old.slice(0, length) }[o]);
    }
    for (const [slot, text] of texts) {
      assert.deepEqual(trees.get(slot), {
        message: { id: `m${slot}`, content: { parts: [text] } },
      });
    }
  });
});

test('lists and objects can be added to, appended to and removed from', () => {
  const decoder = new DeltaDecoder();
  decoder.apply({ v: { message: { id: 'm', list: ['b'], metadata: { old: 1 } } } });
  const tree = decoder.apply({
    o: 'patch',
    v: [
      { p: '/message/list/0', o: 'add', v: 'a' },
      { p: '/message/list', o: 'append', v: ['c', 'd'] },
      { p: '/message/list/1', o: 'remove' },
      { p: '/message/metadata', o: 'append', v: { fresh: 2 } },
      { p: '/message/metadata/old', o: 'remove' },
      { p: '/message/metadata/a~1b/c', o: 'add', v: 3 },
    ],
  });
  assert.deepEqual(tree.message, {
    id: 'm',
    list: ['a', 'c', 'd'],
    metadata: { fresh: 2, 'a/b': { c: 3 } },
  });
});

test('no delta throws, or reaches a prototype', () => {
  const key = fc.constantFrom('message', 'content', 'parts', '0', '9e9', '-', 'length', 'x');
  const hostile = fc.constantFrom('__proto__', 'constructor', 'prototype');
  const path = fc
    .array(fc.oneof(key, hostile), { maxLength: 4 })
    .map((keys) => ['', ...keys].join('/'));
  const op = fc.constantFrom('add', 'replace', 'append', 'patch', 'remove', 'truncate', 'other');
  const edit = fc.record(
    { p: path, o: op, v: fc.jsonValue({ maxDepth: 2 }) },
    { requiredKeys: [] },
  );
  const patch = fc.record({ p: path, o: fc.constant('patch'), v: fc.array(edit) });
  forAll(fc.array(fc.oneof(edit, patch, fc.object())), (deltas) => {
    const decoder = new DeltaDecoder();
    decoder.apply({ v: { message: { id: 'm', content: { parts: [''] } } } });
    for (const delta of deltas) decoder.apply(structuredClone(delta));
    assert.deepEqual([Object.keys(Object.prototype), Object.keys(Array.prototype)], [[], []]);
  });
});
