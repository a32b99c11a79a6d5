// The extension's stated limits, each on both its sides, with a mocked clock and no browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import vm from 'node:vm';
import { Mentions } from '../../extension/page/composer/mentions.js';
import { Reports } from '../../extension/page/reports.js';
import { watchSilence } from '../../extension/page/signs.js';
import { Changes, nextTask } from '../../extension/page/waiting.js';
import { useSettled } from '../../extension/panel/parts/settled.js';
import { h, options, render } from '../../extension/vendor/preact.js';
import { waitFor } from '../support/wait.js';

const HOOK = fs.readFileSync(new URL('../../extension/page/hook.js', import.meta.url), 'utf8');

/** Stops the clock, and gives a function that moves it. */
function stillClock(t) {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  t.mock.method(performance, 'now', () => Date.now());
  return async (ms) => {
    t.mock.timers.tick(ms);
    await nextTask();
    await nextTask();
  };
}

/** How many of these events a host that comes late is sent. */
async function kept(events) {
  const sent = [];
  const reports = new Reports(
    async (event) => sent.push(event),
    () => {},
  );
  events.forEach((event, serial) => reports.push(event, serial));
  reports.setPaired(true);
  await waitFor('the queue to empty', () => reports.empty);
  const newest = events.slice(-sent.length);
  assert.ok(sent.every((event, index) => event === newest[index]));
  return sent.length;
}

test('with no host, the newest 1,000 events are kept, within 32 million characters', async () => {
  const many = (count) => Array.from({ length: count }, () => ({ type: 'a' }));
  assert.deepEqual([await kept(many(1000)), await kept(many(1001))], [1000, 1000]);
  const sized = (chars) => ({ type: 'a'.repeat(chars - '{"type":""}'.length) });
  assert.equal(await kept([sized(16e6), sized(16e6)]), 2);
  assert.equal(await kept([sized(16e6), sized(16e6 + 1)]), 1);
});

test('the page is believed after 1.5 s of silence, and a turn is overdue after 30 s', async (t) => {
  const pass = stillClock(t);
  const [changes, verdicts] = [new Changes(), []];
  const traffic = { openTurn: { activity: 0 }, settle: ({ overdue }) => verdicts.push(overdue) };
  const dom = { busy: () => false, visible: () => [] };
  watchSilence({ changes, dom, traffic, signal: new AbortController().signal });
  changes.announce();
  await pass(1499);
  assert.deepEqual(verdicts, []);
  await pass(1);
  for (let look = 1; look < 21; look++) await pass(1500);
  assert.deepEqual(verdicts, [...Array(20).fill(false), true]);
});

/** Runs the hook in a page of nothing but a socket, and gives the records that it would replay. */
function backlogAfter(messages) {
  const page = new EventTarget();
  const window = {
    addEventListener: page.addEventListener.bind(page),
    dispatchEvent: page.dispatchEvent.bind(page),
    CustomEvent,
    WebSocket: class extends EventTarget {
      send() {}
    },
    document: {},
    fetch() {},
    location: { pathname: '/', search: '' },
    navigation: new EventTarget(),
  };
  vm.runInNewContext(HOOK, Object.assign(window, { window }));
  const socket = new window.WebSocket();
  for (const data of messages) socket.dispatchEvent(new MessageEvent('message', { data }));
  const replayed = [];
  page.addEventListener('tabhand:from-hook', ({ detail }) => replayed.push(detail));
  page.dispatchEvent(new CustomEvent('tabhand:to-hook', { detail: '{"type":"replay"}' }));
  return replayed.slice(1);
}

test('the hook holds the last 8 million characters of traffic', () => {
  const message = 'conversation-turn-stream';
  const room = 8e6 - backlogAfter([message]).join('').length;
  const kinds = (more) =>
    backlogAfter([message + 'x'.repeat(more)]).map((text) => JSON.parse(text).record.kind);
  assert.deepEqual([kinds(room), kinds(room + 1)], [['route', 'socket'], ['socket']]);
});

test('the mentions of the last three apps are kept', async (t) => {
  const [changes, stored, chips] = [new Changes(), {}, []];
  const local = {
    get: async () => stored,
    set: (values) => Object.assign(stored, values),
    onChanged: { addListener() {} },
  };
  globalThis.chrome = { runtime: { id: 'ours' }, storage: { local } };
  t.after(() => delete globalThis.chrome);
  const dom = { editor: () => ({}), all: () => chips.slice(-1) };
  await new Mentions({ changes, dom, signal: new AbortController().signal }).loaded;
  const mention = (number) => {
    const attributes = [{ name: 'app-mention-path', value: `app://${number}` }];
    chips.push({ textContent: `Tabhand ${number}`, attributes });
    changes.announce();
    return stored.appMentions.map(({ label }) => label.at(-1)).join('');
  };
  assert.deepEqual([1, 2, 3, 4].map(mention), ['1', '12', '123', '234']);
});

test('a button that has moved is locked for 0.6 s', async (t) => {
  const pass = stillClock(t);
  options.requestAnimationFrame = queueMicrotask;
  const root = { childNodes: [] };
  let isSettled;
  const Button = ({ place }) => void (isSettled = useSettled(place));
  for (const place of ['here', 'there']) {
    render(h(Button, { place }), root);
    await pass(0);
    await pass(599);
    assert.equal(isSettled, false);
    await pass(1);
    assert.equal(isSettled, true);
  }
});
