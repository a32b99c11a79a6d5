// From the page's requests, streams and socket frames to the events that the host hears.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import {
  COMPLETE,
  DONE,
  HANDOFF,
  INTERRUPTED,
  NOTHING,
  PART,
  Page,
  chain,
  item,
  message,
  sse,
  whole,
} from '../support/played-page.js';
import { cut, forAll } from '../support/property.js';

const turns = fc.record({
  pieces: fc.array(fc.string({ unit: 'binary', minLength: 1 }), { minLength: 1, maxLength: 8 }),
  isNew: fc.boolean(),
  encoded: fc.boolean(),
  namedBy: fc.constantFrom('token', 'message', 'completion'),
  hasInput: fc.boolean(),
  hasEndTurn: fc.boolean(),
  stopped: fc.boolean(),
  channel: fc.constantFrom('final', null),
  asides: fc.subarray([
    { channel: 'analysis' },
    { channel: 'commentary' },
    { recipient: 'python' },
    { author: { role: 'tool' } },
    { author: { role: 'system' }, end_turn: true },
    { content: { content_type: 'reasoning_recap', parts: ['aside'] } },
    { metadata: { is_visually_hidden_from_conversation: true } },
  ]),
  asidesFirst: fc.boolean(),
});

/** The events of one turn, in the variety that has been seen or is not ruled out. */
function eventsOf({ pieces, encoded, namedBy, hasInput, hasEndTurn, stopped, ...turn }) {
  const tree = (one) => structuredClone(namedBy === 'message' ? whole(one) : { message: one });
  const add = (c, one) => (encoded ? { p: '', o: 'add', c, v: tree(one) } : tree(one));
  const final = message('A', 'assistant', '', {
    channel: turn.channel,
    metadata: { request_id: 'R' },
  });
  const change = (p, o, v, apply) => (apply(), encoded ? { p, o, c: 0, v } : tree(final));
  const asides = turn.asides.map((more, index) =>
    add(index + 1, message(`a${index}`, 'assistant', 'aside', { status: DONE.status, ...more })),
  );
  return [
    ...(namedBy === 'token' ? [{ type: 'resume_conversation_token', conversation_id: 'C' }] : []),
    ...(hasInput ? [{ type: 'input_message', input_message: { id: 'U' } }] : []),
    ...(turn.asidesFirst ? [...asides, add(0, final)] : [add(0, final), ...asides]),
    ...pieces.map((piece) =>
      change(PART, 'append', piece, () => (final.content.parts[0] += piece)),
    ),
    change('/message/status', 'replace', DONE.status, () => (final.status = DONE.status)),
    ...(hasEndTurn
      ? [change('/message/end_turn', 'replace', true, () => (final.end_turn = true))]
      : []),
    ...(stopped
      ? [
          change('/message/metadata', 'append', INTERRUPTED, () =>
            Object.assign(final.metadata, INTERRUPTED),
          ),
        ]
      : []),
    COMPLETE,
    '[DONE]',
  ];
}

function assertHeardOnce(page, turn) {
  const ending = turn.stopped ? 'stopped' : 'finished';
  assert.deepEqual(
    page.events.map(({ type }) => type),
    ['sent', 'accepted', 'evidence', 'reply'],
  );
  assert.deepEqual(page.replies, [`${ending} U ${turn.pieces.join('')}`]);
  assert.deepEqual(page.traffic.view.place, { type: 'chat', conversation: 'C' });
  assert.equal(page.traffic.openTurn, null);
}

function begin({ isNew }) {
  const page = new Page(isNew ? '/' : '/c/C');
  return [page, page.send(isNew ? { conversation_id: undefined } : {})];
}

const points = fc.array(fc.nat(), { maxLength: 12 });

test('a streamed turn is reported once, with its final text alone', () => {
  forAll(turns, points, (turn, at) => {
    const [page, stream] = begin(turn);
    for (const piece of cut(sse(...eventsOf(turn)), at)) stream.write(piece);
    stream.end();
    assertHeardOnce(page, turn);
  });
});

test('a handed-off turn is too, though its items come early, twice or out of order', () => {
  forAll(
    turns,
    fc.nat(),
    points,
    fc.nat(),
    fc.infiniteStream(fc.nat()),
    (turn, split, at, early, dice) => {
      const events = eventsOf(turn);
      const kept = split % (events.length - 1);
      const items = chain(cut(sse(...events.slice(kept)), at));
      const frames = [...items, ...items, item({ type: 'heartbeat' })]
        .map((one) => [dice.next().value, one])
        .sort(([a], [b]) => a - b)
        .map(([roll, one]) => (roll % 3 ? one : { type: 'reply', reply: { catchups: [one] } }));
      const [page, stream] = begin(turn);
      page.socket(item({ type: 'done', conversation_id: 'other' }, 'other'));
      for (const frame of frames.splice(0, early % (frames.length + 1))) page.socket(frame);
      stream.write(sse(...events.slice(0, kept), HANDOFF, '[DONE]')).end();
      for (const frame of [...frames, item({ type: 'done' })]) page.socket(frame);
      assertHeardOnce(page, turn);
    },
  );
});

test('a turn that is cut off is not finished until it is resumed', () => {
  forAll(turns, fc.nat(), fc.boolean(), (turn, split, fromStart) => {
    const events = eventsOf({ ...turn, namedBy: 'token' });
    const kept = 1 + (split % (events.length - 5));
    const [page, stream] = begin(turn);
    stream.write(sse(...events.slice(0, kept)) + 'data: {"v":"ha').end('broken');
    page.traffic.settle({ ...NOTHING, doneRow: true });
    assert.deepEqual(page.replies, []);
    const resumed = page.request('POST', '/f/conversation/resume', { conversation_id: 'C' });
    resumed.write(sse(...events.slice(fromStart ? 0 : kept))).end();
    assertHeardOnce(page, turn);
  });
});

test('a resume at any offset neither repeats nor loses a piece of the text', () => {
  forAll(turns, fc.nat(), fc.nat(), fc.boolean(), (turn, split, asked, countsEncoding) => {
    const events = eventsOf({ ...turn, namedBy: 'token', stopped: false });
    const read = 1 + (split % (events.length - 5));
    // One event more than the page's count would be the same offset in the other numbering.
    const offset = 1 + (asked % (countsEncoding ? events.length - 5 : read));
    const [page, stream] = begin(turn);
    stream.write(`event: delta_encoding\ndata: "v1"\n\n${sse(...events.slice(0, read))}`);
    stream.end('broken');
    page
      .resume(offset + Number(countsEncoding))
      .write(sse(...events.slice(offset)))
      .end();
    page.traffic.settle({ ...NOTHING, doneRow: true, overdue: true });
    const [{ reply }, ...more] = page.of('reply');
    assert.deepEqual(more, []);
    if (offset <= read) assert.equal(reply.ending, 'finished');
    if (reply.ending === 'finished') assert.equal(reply.text, turn.pieces.join(''));
  });
});

test('a turn with a lost item never finishes with a hole in its text', () => {
  forAll(turns, fc.nat(), (turn, lost) => {
    const items = chain(eventsOf({ ...turn, encoded: true }).map((one) => sse(one)));
    items.splice(lost % items.length, 1);
    const [page, stream] = begin(turn);
    stream.write(sse(HANDOFF)).end();
    page.socket(...items, item({ type: 'done' }));
    page.traffic.settle({ ...NOTHING, doneRow: true, overdue: true });
    const [{ reply }, ...more] = page.of('reply');
    assert.deepEqual(more, []);
    if (reply.ending === 'finished') assert.equal(reply.text, turn.pieces.join(''));
  });
});

test('no traffic makes it throw', () => {
  const key = fc.constantFrom(
    ...'id p o v c type message messages mapping current_node parent metadata author'.split(' '),
    ...'content parts conversation_id input_message options error payload reply catchups'.split(
      ' ',
    ),
    ...'children update_content paragen_variants_info selected_id models offset'.split(' '),
    'toString',
  );
  const values = [fc.constantFrom('C', 'U', 'patch', 'stream_handoff', '', 0, null, true)];
  const junk = fc.anything({ key, values, maxDepth: 3 });
  const step = fc.tuple(fc.nat(8), junk, junk);
  forAll(fc.array(step), (steps) => {
    const page = new Page();
    for (const [kind, a, b] of steps) {
      if (kind === 0) page.send().write(sse(a, b)).end();
      if (kind === 1) page.request('POST', '/conversation', a).write(sse(b));
      if (kind === 2) page.request('GET', '/conversation/C').write(JSON.stringify(a)).end();
      if (kind === 3) page.socket(a, item(b));
      if (kind === 4) page.request('POST', '/stop_conversation', a);
      if (kind === 5) page.request('POST', '/f/conversation/resume', a).write(sse(b)).end();
      if (kind === 6)
        page.socket({
          type: 'conversation-update',
          payload: { conversation_id: 'C', update_content: a },
        });
      if (kind === 7) page.request('POST', '/paragen_submission', a);
      if (kind === 8) page.request('GET', '/models').write(JSON.stringify(a)).end();
      page.traffic.settle(NOTHING);
    }
  });
});

test('Stop wins over the marks of Done, in the stream and in a later history', () => {
  const page = new Page();
  const answer = message('A', 'assistant', 'half', DONE);
  page
    .send()
    .write(sse(whole(answer)))
    .end('aborted');
  page.request('POST', '/stop_conversation', { conversation_id: 'C' });
  page.load([message('U', 'user', 'ask'), answer]);
  assert.deepEqual(page.replies, ['stopped U half']);
  assert.deepEqual(page.of('stopped'), [{ type: 'stopped', conversation: 'C' }]);
  assert.equal(page.of('history')[0].reply.ending, 'stopped');
});

test('without end_turn, [DONE] proves nothing and the done row does', () => {
  const page = new Page();
  const answer = message('A', 'assistant', 'all', { status: DONE.status });
  page
    .send()
    .write(sse(whole(answer), '[DONE]'))
    .end();
  page.traffic.settle(NOTHING);
  assert.deepEqual(page.replies, []);
  page.traffic.settle({ ...NOTHING, doneRow: true });
  assert.deepEqual(page.replies, ['finished U all']);
});

test('silence does not end a turn that was handed off', () => {
  const page = new Page();
  page
    .send()
    .write(sse(HANDOFF, COMPLETE, '[DONE]'))
    .end();
  page.traffic.settle({ ...NOTHING, overdue: true });
  assert.deepEqual(page.replies, []);
  assert.ok(page.traffic.openTurn.flowing);
});

test('an answer is read from its parts, and never from the rendition', () => {
  const page = new Page();
  const metadata = { model_dil_v2: { fallbackMarkdown: 'my\\_list\\[0\\]' } };
  const answer = message('A', 'assistant', 'my_list[0]', { ...DONE, metadata });
  page
    .send()
    .write(sse(whole(answer)))
    .end();
  page.load([message('U', 'user', 'ask'), answer]);
  assert.deepEqual(page.replies, ['finished U my_list[0]']);
  assert.equal(page.of('history')[0].reply.text, 'my_list[0]');
});

test('an edit of the text that is not understood fails the turn, and says so', () => {
  const page = new Page();
  const add = { v: whole(message('A', 'assistant', 'rm -rf a/b', DONE)) };
  page
    .send()
    .write(sse(add, { p: PART, o: 'splice', v: [1] }, COMPLETE))
    .end();
  page.traffic.settle({ ...NOTHING, doneRow: true });
  assert.deepEqual(page.replies, ['failed U rm -rf a/b']);
  assert.equal(page.traffic.understood, false);
});

test('after a reload, a resumed turn answers the last question of the history', () => {
  const page = new Page();
  page.load([message('U', 'user', 'ask'), message('A', 'assistant', 'ha')]);
  assert.equal(page.of('history')[0].reply, null);
  const resumed = page.request('POST', '/f/conversation/resume', {});
  resumed.write(sse(whole(message('A', 'assistant', 'half and half', DONE)))).end();
  assert.deepEqual(page.replies, ['finished U half and half']);
});

test("a resumed stream of another chat never becomes this chat's reply", () => {
  const page = new Page();
  page.load([message('U', 'user', 'ask')]);
  const theirs = { conversation_id: 'other', message: message('A', 'assistant', 'theirs', DONE) };
  page.request('POST', '/f/conversation/resume', {}).write(sse(theirs)).end();
  assert.ok(page.of('reply').every(({ reply }) => reply.ending === 'failed'));
});

test("the socket's other chats are not read, and a phone's turn names its own question", () => {
  const page = new Page();
  page
    .send()
    .write(sse(whole(message('A', 'assistant', 'ours', DONE))))
    .end();
  const answer = message('B', 'assistant', 'theirs', { ...DONE, metadata: { parent_id: 'P' } });
  for (const conversation_id of ['other', 'C']) {
    const encoded_item = sse({ conversation_id, message: answer });
    page.socket(
      item({ type: 'stream-item', conversation_id, encoded_item }, conversation_id),
      item({ type: 'done', conversation_id }, conversation_id),
    );
  }
  page.go('/c/other');
  assert.deepEqual(page.replies, ['finished U ours', 'finished P theirs']);
});

test('a history gives the last ten questions of the current branch, and no evidence', () => {
  const mapping = { root: { id: 'root', message: null, parent: null } };
  let parent = 'root';
  for (let index = 0; index < 12; index++) {
    const answer = message(`A${index}`, 'assistant', 'a', {
      ...DONE,
      metadata: { request_id: 'R' },
    });
    for (const one of [message(`U${index}`, 'user', 'q'), answer]) {
      mapping[one.id] = { id: one.id, message: one, parent };
      parent = one.id;
    }
  }
  mapping.edited = { id: 'edited', message: message('edited', 'user', 'q'), parent: 'A10' };
  const page = new Page();
  const body = JSON.stringify({ mapping, current_node: parent });
  page.request('GET', '/conversation/C').write(body).end();
  page.request('GET', '/conversations/C?before=x').write(body).end();
  const [{ user_messages, reply }, ...more] = page.events;
  assert.deepEqual(more, []);
  assert.equal(user_messages.map(({ id }) => id).join(' '), 'U2 U3 U4 U5 U6 U7 U8 U9 U10 U11');
  assert.deepEqual([reply.message, reply.answers, reply.ending], ['A11', 'U11', 'finished']);
});

test('a history that a send has overtaken is not reported', () => {
  const page = new Page();
  const load = page.request('GET', '/conversations/C');
  page.send({}, null).end('broken');
  load.write(JSON.stringify({ messages: [message('older', 'user', 'q')] })).end();
  assert.deepEqual(page.of('history'), []);
  page.load([message('older', 'user', 'q')]);
  assert.equal(page.of('history').length, 1);
});

test('a stream that only names its chat and fails has not taken the message', () => {
  const token = { type: 'resume_conversation_token', conversation_id: 'C' };
  const error = { conversation_id: 'C', message: null, error_code: 'conversation_too_large' };
  const refused = new Page();
  refused
    .send()
    .write(sse(token, error, '[DONE]'))
    .end();
  assert.deepEqual(refused.events.slice(1), [
    { type: 'rejected', message: 'U', status: 200, trouble: 'chat_full', notice: null },
  ]);
  const taken = new Page();
  const input = { type: 'input_message', input_message: { id: 'U' } };
  taken
    .send()
    .write(sse(token, input, error, '[DONE]'))
    .end();
  assert.deepEqual(
    taken.events.map(({ type }) => type),
    ['sent', 'accepted', 'trouble', 'reply'],
  );
});

test('refusals are named', () => {
  for (const [status, code, trouble] of [
    [413, 'message_length_exceeds_limit', 'too_long'],
    [400, 'input_too_large', 'too_long'],
    [429, 'other', 'rate_limit'],
    [429, 'model_cap_exceeded', 'allowance'],
    [404, 'conversation_deleted', 'deleted'],
    [401, 'other', 'logged_out'],
    [500, 'other', null],
  ]) {
    const page = new Page();
    page
      .send({}, status)
      .write(JSON.stringify({ detail: { code } }))
      .end();
    assert.deepEqual(page.events.slice(1), [
      { type: 'rejected', message: 'U', status, trouble, notice: null },
    ]);
    assert.equal(page.traffic.openTurn, null);
  }
  const page = new Page();
  page.request('POST', '/f/conversation/prepare', { messages: [message('U', 'user', 'q')] }).end();
  page.request('GET', '/conversation/C', undefined, 429).end();
  assert.deepEqual(page.events, [
    { type: 'trouble', conversation: 'C', trouble: 'rate_limit', notice: null },
  ]);
});

test('routes name a chat, a new chat or neither', () => {
  const chat = { type: 'chat', conversation: 'C' };
  for (const path of ['/c/C', '/c/C/?model=x', '/g/g-abc-name/c/C']) {
    assert.deepEqual(new Page().go(path), chat);
  }
  for (const path of ['/', '/?temporary-chat=true', '/g/g-abc', '/g/g-p-abc-name/project']) {
    assert.deepEqual(new Page().go(path), { type: 'new' });
  }
  for (const path of ['/share/C', '/share/c/C', '/gpts', '/c/WEB:1']) {
    assert.deepEqual(new Page().go(path), { type: 'other' });
  }
  for (const provisional of ['/c/WEB:1', '/c/local-chatgpt%3A1']) {
    const [page, stream] = begin({ isNew: true });
    assert.deepEqual(page.go(provisional), { type: 'new' });
    stream.write(sse({ type: 'resume_conversation_token', conversation_id: 'C' }));
    assert.deepEqual(page.traffic.view.place, chat);
    assert.deepEqual(page.go('/'), { type: 'new' });
  }
});

test('a new chat is not named by a request from the view before', () => {
  const [page, stream] = begin({ isNew: true });
  page.go('/');
  stream.write(sse({ type: 'resume_conversation_token', conversation_id: 'C' }));
  page.send();
  assert.deepEqual(page.traffic.view.place, { type: 'new' });
});
