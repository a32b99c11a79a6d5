// Each way in which a turn can end, or go on outside its stream.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  COMPLETE,
  DONE,
  NOTHING,
  PART,
  Page,
  message,
  sse,
  whole,
} from '../support/played-page.js';

const QUESTION = message('U', 'user', 'ask');
const INPUT = { type: 'input_message', input_message: { id: 'U' } };
const TOKEN = { type: 'resume_conversation_token', conversation_id: 'C' };
const LIMIT = "You've hit your limit. Please try again later.";
const LATE = { ...NOTHING, overdue: true };

const answer = (id, text, metadata, more) =>
  message(id, 'assistant', text, { ...DONE, channel: 'final', metadata: { ...metadata }, ...more });
const update = (update_content, conversation_id = 'C') => ({
  type: 'conversation-update',
  payload: { conversation_id, update_type: 'add-messages', update_content },
});

function streamed(...events) {
  const page = new Page();
  page
    .send()
    .write(sse(TOKEN, ...events, COMPLETE, '[DONE]'))
    .end();
  return page;
}

/** How a turn of these messages ends, which a stream and a history must agree on. */
function endingOf(...messages) {
  const loaded = new Page();
  loaded.load([QUESTION, ...messages]);
  const [{ reply }] = streamed(...messages.map(whole)).of('reply');
  assert.deepEqual(loaded.of('history')[0].reply, reply);
  return reply.ending;
}

test('an answer at its greatest length is cut off, whatever else marks it', () => {
  const cut = { finish_details: { type: 'max_tokens' } };
  for (const end_turn of [true, false, null]) {
    assert.equal(endingOf(answer('A', 'half', cut, { end_turn })), 'cut_off');
  }
  assert.equal(endingOf(answer('T', 'hm', cut, { channel: 'analysis' })), 'cut_off');
});

test('a turn that calls nothing and offers Work says so', () => {
  const offer = answer('W', '{}', {}, { recipient: 'local.continue_in_work', end_turn: false });
  assert.equal(endingOf(offer), 'offers_work');
  assert.equal(endingOf(answer('A', 'Work can do that.'), offer), 'offers_work');
  assert.equal(endingOf(offer, answer('A', 'tabhand k7f2qa read {}\nend k7f2qa')), 'finished');
});

test('an empty answer has failed, unless a tool has shown something', () => {
  assert.equal(endingOf(answer('A', '')), 'failed');
  assert.equal(endingOf(message('T', 'tool', '', DONE), answer('A', '')), 'finished');
});

test('an answer that starts out hidden counts once it is revealed', () => {
  const hidden = {
    v: whole(answer('A', 'words', { other: 1, is_visually_hidden_from_conversation: true })),
  };
  const reveal = [
    { p: '/message/metadata/other', o: 'remove' },
    { p: '/message/metadata/is_visually_hidden_from_conversation' },
  ];
  assert.deepEqual(streamed(hidden).replies, []);
  assert.deepEqual(streamed(hidden, ...reveal).replies, ['finished U words']);
});

test("a spent allowance is named with or without its code, and ChatGPT's words are passed on", () => {
  for (const [error, error_code, trouble] of [
    ['Dosáhli jste limitu.', 'usage_limit', 'allowance'],
    [LIMIT, null, 'allowance'],
    ["You've reached our limit of messages per hour.", null, 'allowance'],
    ['Dosáhli jste limitu.', null, null],
  ]) {
    const event = { message: null, error, error_code };
    assert.deepEqual(streamed(event).events.slice(1), [
      { type: 'rejected', message: 'U', status: 200, trouble, notice: error },
    ]);
    const taken = streamed(INPUT, event);
    const named = trouble ? [{ type: 'trouble', conversation: 'C', trouble, notice: error }] : [];
    assert.deepEqual(taken.of('trouble'), named);
    assert.deepEqual(taken.replies, ['failed U ']);
    assert.equal(taken.of('reply')[0].reply.notice, error);
  }
  const [{ notice }] = streamed({ error: '😀'.repeat(301) }).of('rejected');
  assert.equal(notice, '😀'.repeat(300));
});

test("a turn that only the page shows to have failed has the page's words", () => {
  const page = new Page();
  page.send().write(sse(INPUT, TOKEN)).end('broken');
  page.traffic.settle({ ...NOTHING, failure: true, notice: ' Něco se pokazilo\n' });
  const [{ reply }] = page.of('reply');
  assert.deepEqual([reply.ending, reply.notice], ['failed', 'Něco se pokazilo']);
});

test('the model that really answered is reported, and so is Work mode', () => {
  const server = (metadata) => ({ type: 'server_ste_metadata', metadata });
  const modelOf = (...events) => streamed(...events).of('reply')[0].reply.model;
  const asked = { model_slug: 'large' };
  assert.equal(modelOf(whole(answer('A', 'a', asked))), 'large');
  assert.equal(modelOf(whole(answer('A', 'a', { ...asked, resolved_model_slug: 'mid' }))), 'mid');
  assert.equal(modelOf(whole(answer('A', 'a', asked)), server({ model_slug: 'mini' })), 'mini');

  const troubles = (product_experience) =>
    streamed(INPUT, server({ product_experience }))
      .of('trouble')
      .map(({ trouble }) => trouble);
  assert.deepEqual([troubles('chat'), troubles('work')], [[], ['work_mode']]);
});

test('the models that state a window are reported', () => {
  const page = new Page();
  const models = [
    { slug: 'a', max_tokens: 52_815, title: 'A' },
    { slug: 'b' },
    { slug: 'c', max_tokens: 0.5 },
  ];
  page.request('GET', '/models?iim=false').write(JSON.stringify({ models })).end();
  page.request('GET', '/models', undefined, 429).write('{}').end();
  assert.deepEqual(page.events, [{ type: 'models', models: [{ slug: 'a', max_tokens: 52_815 }] }]);
  assert.deepEqual(page.traffic.models, page.events[0]);
});

const TOOL = message('T', 'tool', '', { metadata: { turn_exchange_id: 'X' } });
const RUNNING = { type: 'conversation_async_status', conversation_id: 'C', async_status: 3 };

for (const [name, events] of Object.entries({ announced: [RUNNING], unannounced: [] })) {
  test(`an ${name} background answer keeps its turn open until it comes`, () => {
    const waiting = () => {
      const page = streamed(whole(TOOL), ...events);
      page.load([QUESTION, TOOL], { async_status: 3 });
      page.socket(
        update({
          messages: [answer('I', 'on it', { parent_id: 'T' }, { end_turn: null, channel: null })],
        }),
      );
      page.traffic.settle(LATE);
      assert.deepEqual([page.replies, page.of('history')[0].reply], [[], null]);
      assert.ok(page.traffic.openTurn.flowing && page.traffic.understood);
      return page;
    };
    const late = answer('A', 'late', { turn_exchange_id: 'X' });

    const loaded = waiting();
    loaded.load([QUESTION, TOOL, late], { async_status: 4 });
    assert.equal(loaded.of('history')[1].reply.text, 'late');
    assert.equal(loaded.traffic.openTurn, null);

    const pushed = waiting();
    pushed.socket(update({ messages: [late] }), {
      type: 'message',
      payload: update({ messages: [late] }),
    });
    assert.deepEqual(pushed.replies, ['finished U late']);

    const lost = waiting();
    lost.socket(update({ conversation_async_status: 4 }));
    lost.traffic.settle(LATE);
    assert.deepEqual(lost.replies, ['failed U on it']);

    const endless = waiting();
    endless.traffic.settle({ ...LATE, hopeless: true });
    assert.deepEqual(endless.replies, ['failed U on it']);
  });
}

test('a background answer is awaited after a reload too', () => {
  const page = new Page();
  page.load([QUESTION, TOOL], { async_status: 3 });
  page.traffic.settle(LATE);
  page.socket(update({ messages: [answer('A', 'late', { parent_id: 'T' })] }));
  assert.deepEqual(page.replies, ['finished U late']);
});

test("the socket's messages of another chat or turn are no background answer", () => {
  const page = streamed(whole(TOOL), RUNNING);
  page.socket(update({ messages: [answer('A', 'other chat', { parent_id: 'T' })] }, 'other'));
  page.socket(update({ messages: [answer('B', 'other turn', { turn_exchange_id: 'Y' })] }));
  page.socket(update({ messages: [message('P', 'user', 'from a phone')] }));
  page.socket(update({ messages: [answer('D', 'its answer')] }));
  assert.deepEqual(page.replies, []);
});

test('an ordinary turn that is announced as running ends with its stream', () => {
  const page = streamed(RUNNING, whole(answer('A', 'a', {}, { end_turn: null, channel: null })));
  assert.deepEqual(page.replies, ['finished U a']);
});

test('after a reload, a resume at an offset never finishes the part that the history showed', () => {
  for (const rest of [[{ p: PART, o: 'append', v: '/b' }], []]) {
    const page = new Page();
    page.load([QUESTION, message('A', 'assistant', 'rm -r a')]);
    page
      .resume(17)
      .write(sse(...rest, COMPLETE, '[DONE]'))
      .end();
    page.traffic.settle({ ...NOTHING, doneRow: true });
    assert.deepEqual(page.replies, ['failed U rm -r a']);
    page.load([QUESTION, answer('A', 'rm -r a/b')]);
    assert.equal(page.of('history')[1].reply.text, 'rm -r a/b');
  }
});

const INFO = { type: 'num_variants_in_stream', num_variants_in_stream: 2 };
const MARKED = { ...QUESTION, metadata: { paragen_variants_info: INFO } };
const FIRST = answer('A', 'first', { parent_id: 'U' });
const THOUGHT = answer('T', 'hm', { parent_id: 'U' }, { channel: 'analysis', end_turn: false });
const SECOND = answer('B', 'second', { parent_id: 'T' });
const TWO = { type: 'two_answers', conversation: 'C', answers: 'U' };
const twoAnswers = () => streamed(INFO, ...[FIRST, THOUGHT, SECOND].map(whole));

test('two answers are recognised by each of their signs, and neither is reported', () => {
  for (const page of [
    twoAnswers(),
    streamed({ ...INPUT, input_message: MARKED }, ...[FIRST, THOUGHT, SECOND].map(whole)),
    streamed(whole(FIRST), whole(answer('B', 'second', { parent_id: 'U' }))),
  ]) {
    page.traffic.settle({ doneRow: true, failure: false, overdue: true });
    page.load([QUESTION, FIRST]);
    assert.deepEqual([page.of('two_answers'), page.replies], [[TWO], []]);
    assert.equal(page.of('history')[0].reply, null);
    assert.equal(page.traffic.openTurn, null);
  }
});

test('the chosen answer is reported once, and a request that proves no choice reports none', () => {
  for (const [method, path, body, replies] of [
    ['POST', '/paragen_submission', { ids: ['A', 'B'], selected_message_id: 'A' }, ['first']],
    ['POST', '/paragen_submission', { choice: { selected_message_id: 'T' } }, ['second']],
    ['PATCH', '/conversation/C', { current_node_id: 'B' }, ['second']],
    ['POST', '/paragen_submission', { message_id: 'A', unselected_id: 'A' }, []],
    ['POST', '/paragen_submission', { selected_id: 'U' }, []],
    ['POST', '/paragen_submission', { selected_id: 'A', preferred_id: 'B' }, []],
    ['POST', '/paragen_submission', { conversation_id: 'other', selected_id: 'A' }, []],
  ]) {
    const page = twoAnswers();
    for (let times = 0; times < 2; times++) page.request(method, path, body).end();
    assert.deepEqual(
      page.replies,
      replies.map((text) => `finished U ${text}`),
    );
  }
});

test('a history that lags behind the choice does not bring the other answer', () => {
  const page = twoAnswers();
  page.request('POST', '/paragen_submission', { selected_message_id: 'A' }).end();
  page.load([MARKED, THOUGHT, SECOND]);
  assert.equal(page.of('history')[0].reply.text, 'first');
});

test('after a reload, two answers wait until a history or a request shows the choice', () => {
  const node = (one, parent, children = []) => [one.id, { message: one, parent, children }];
  const reloaded = (question) => {
    const mapping = Object.fromEntries([
      node(question, null, ['A', 'T']),
      node(FIRST, 'U'),
      node(THOUGHT, 'U', ['B']),
      node(SECOND, 'T'),
    ]);
    const page = new Page();
    page
      .request('GET', '/conversation/C')
      .write(JSON.stringify({ mapping, current_node: 'B' }))
      .end();
    return page;
  };
  const page = reloaded(MARKED);
  assert.deepEqual([page.events[0].reply, page.events[1]], [null, TWO]);
  page.request('POST', '/paragen_submission', { selected_message_id: 'A' }).end();
  assert.deepEqual(page.replies, ['finished U first']);

  const chosen = reloaded({
    ...MARKED,
    metadata: { ...MARKED.metadata, paragen_variant_choice: 'T' },
  });
  assert.deepEqual([chosen.events.length, chosen.events[0].reply.text], [1, 'second']);
});

test('a question that once had two answers can be answered anew', () => {
  const page = twoAnswers();
  const again = sse({ ...INPUT, input_message: MARKED }, whole(answer('N', 'anew')), COMPLETE);
  page.send({ action: 'variant' }).write(again).end();
  assert.deepEqual(page.replies, ['finished U anew']);
});
