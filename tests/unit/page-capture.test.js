// A capture keeps the shape of the traffic, and nothing of what was said.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { captureTraffic } from '../../extension/page/capture/traffic.js';
import { Traffic } from '../../extension/page/traffic/traffic.js';
import {
  COMPLETE,
  DONE,
  HANDOFF,
  PART,
  Page,
  chain,
  item,
  message,
  sse,
  whole,
} from '../support/played-page.js';
import { cut, forAll } from '../support/property.js';

/** Each is made up. Those of letters alone could pass for the name of a field. */
const SECRETS = [
  'hunter',
  'correct_horse_battery',
  'ZebraQuokka',
  'sk-proj-Qz7Lk29Xw81Hv',
  '6f1c2a9e-77b3-4d0e-9a55-0c3e8d41b7f2',
  'ada@lovelace.example',
  'https://intranet.example/wiki?pw=swordfish',
  '/home/ada/payroll.csv',
  'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2ln',
  '4111-1111-1111-1111',
  '密碼是芝麻開門',
];

const captureOf = (page) => captureTraffic(page.traffic.recording.records);

function replayed(page) {
  const events = [];
  const traffic = new Traffic((event) => events.push(event));
  for (const line of captureOf(page)) traffic.take(JSON.parse(line));
  return events;
}

const kinds = (events) =>
  events.map(({ type, reply, trouble, models }) => [
    type,
    reply?.ending,
    reply?.model,
    trouble,
    models,
  ]);

test('no secret survives, wherever it stands and however the stream is cut', () => {
  const secret = fc.constantFrom(...SECRETS);
  const key = fc.oneof(
    secret,
    fc.constantFrom(
      ...'id type p o v c error code model status parts offset encoded_item user_id'.split(' '),
    ),
  );
  const values = [
    secret,
    secret.map((one) => `/${one}`),
    secret.map((one) => sse(one)),
    fc.constant(4111111111111111),
  ];
  const junk = fc.anything({ key, values, maxDepth: 3 });
  forAll(secret, junk, junk, fc.array(fc.nat()), (one, a, b, points) => {
    const page = new Page(`/g/${one}/c/${encodeURIComponent(one)}?${one}=${one}`);
    const stream = page.request(one, `/f/conversation?${one}`, a);
    const text = `event: ${one}\n${sse(a, b)}: ${one}\ndata: ${one}\n\ndata: {"v":"${one}`;
    for (const piece of cut(text, points)) stream.write(piece);
    stream.end('broken');
    page
      .send({ [one]: a, messages: [message(one, one, one)] })
      .write(sse(whole(message(one, one, one)), b));
    page
      .request('GET', `/conversation/${one}`)
      .write(JSON.stringify({ mapping: { [one]: b } }))
      .end();
    page.request('GET', '/models', undefined, 403).write(`<html>${one}</html>`).end();
    page.socket(a, item({ encoded_item: sse(b), [one]: one }, one));

    const capture = `${captureOf(page).join('\n')} ${JSON.stringify(page.traffic.shapes)}`;
    assert.match(capture, /^[ -~\n]+$/);
    const pieces =
      /hunter|correct|horse|battery|zebra|quokka|sk-|Qz7|6f1c|\bada|lovelace|example|intranet|swordfish|payroll|eyJ|4111|%E5/i;
    assert.doesNotMatch(capture, pieces);
  });
});

test('prose in words that names are made of does not survive either', () => {
  const page = new Page();
  const prose = ['stop the model', 'stop'];
  page
    .send({ messages: [message('U', 'user', prose[0])] })
    .write(sse({ p: PART, o: 'append', v: prose[1] }, { v: prose[1] }));
  assert.doesNotMatch(captureOf(page).join(), /stop/);
});

test('a capture decodes to the same kinds of event', () => {
  const metadata = { model_slug: 'gpt-5-6-thinking', request_id: 'wfr_01' };
  const turn = [
    { p: '', o: 'add', c: 1, v: whole(message('A', 'assistant', '', { metadata })) },
    { p: PART, o: 'append', v: 'He' },
    { v: 'llo' },
    { p: '/message/status', o: 'replace', v: DONE.status },
    { p: '', o: 'patch', v: [{ p: '/message/end_turn', o: 'replace', v: true }] },
    COMPLETE,
    '[DONE]',
  ];
  const two = [
    { num_variants_in_stream: 2 },
    ...['A', 'B'].map((id) => whole(message(id, 'assistant', id, DONE))),
  ];
  const models = [{ slug: 'gpt-6-pro', max_tokens: 410_000 }];
  for (const play of [
    (page) =>
      page
        .send()
        .write(sse(...turn))
        .end(),
    (page) =>
      page.send().write(sse(HANDOFF)).end() &&
      page.socket(...chain(turn.map((one) => sse(one))), item({ type: 'done' })),
    (page) =>
      page
        .send()
        .write(sse(...turn.slice(0, 3)))
        .end('broken') &&
      page
        .resume(2)
        .write(sse(...turn.slice(2)))
        .end(),
    (page) =>
      page
        .send()
        .write(sse(...two, COMPLETE))
        .end() && page.request('POST', '/paragen_submission', { selected_message_id: 'B' }),
    (page) =>
      page
        .send()
        .write(sse({ error: "You've hit your limit, Ada.", error_code: null }))
        .end(),
    (page) => page.send({}, 404).write('{"detail":{"code":"conversation_deleted"}}').end(),
    (page) => page.load([message('U', 'user', 'ask'), message('A', 'assistant', 'all', DONE)]),
    (page) => page.request('GET', '/models').write(JSON.stringify({ models })).end(),
  ]) {
    const page = new Page();
    play(page);
    assert.ok(page.events.length > 0);
    assert.deepEqual(kinds(replayed(page)), kinds(page.events), String(play));
  }
});

test('a name that is new keeps the words that are known', () => {
  const page = new Page();
  page.send().write(sse({ type: 'stream_frobnicated', turn_quux_id: 'T' }));
  assert.match(captureOf(page).at(-1), /stream_x\d+.*turn_x\d+_id/);
});

test('the last three turns are kept, with the route that they began on', () => {
  const page = new Page();
  for (let turn = 0; turn < 5; turn++) {
    page
      .send()
      .write(sse(whole(message(`A${turn}`, 'assistant', 'a', DONE))))
      .end();
  }
  assert.equal(replayed(page).filter(({ type }) => type === 'reply').length, 3);
  assert.match(captureOf(page)[0], /"route","path":"\/c\/\w+"/);
});

test('a tab keeps 8 million characters of traffic, and a capture has 2 million', () => {
  const page = new Page();
  const stream = page.send();
  const events = sse(...Array(100).fill({ p: PART, o: 'append', v: 'x'.repeat(60) }));
  for (let chars = 0; chars < 7_500_000; chars += events.length) stream.write(events);
  const sum = () =>
    page.traffic.recording.records.reduce((all, { text = '' }) => all + text.length, 0);
  assert.ok(sum() >= 7_500_000);
  const { length } = captureOf(page).join('');
  assert.ok(length > 1_900_000 && length <= 2_000_000, `${length}`);
  page.socket('x'.repeat(1_000_000));
  assert.ok(sum() <= 8_000_000 && sum() > 7_500_000);
});
