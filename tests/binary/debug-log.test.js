// The debug log names each step of a call on every route, and nothing of what the call holds.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, turnOn } from '../support/connector.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';

/** It is in each path, command, file, message and unknown name of these tests. */
const PRIVATE = 'zebra';
const files = { [`${PRIVATE}.txt`]: `a ${PRIVATE}\n` };
const READ = { paths: [`${PRIVATE}.txt`] };

const logOf = (s) => s.home.read('logs/daemon.log');

function assertInOrder(log, steps) {
  assert.match(log, new RegExp(steps.map((step) => step.source).join('[^]*')));
}

test('TABHAND_LOG=debug logs the steps of a call on each route, without its content', async (t) => {
  const s = scratch(t, { files, env: { TABHAND_LOG: 'debug' } });
  const chat = await PlayedChat.arm(s, { mode: 'ask' });
  const card = await chat.asks(['exec_command', `echo ${PRIVATE}`], [PRIVATE, {}]);
  await chat.call('approvals.answer', { id: card.id, answer: 'once' });
  assert.match(await chat.next(), new RegExp(PRIVATE));

  const urls = await turnOn(s);
  assert.match(await call(urls.core, 'read', READ, { headers: await chat.prove() }), /a zebra/);

  const mcp = await connect(t, s);
  assert.equal((await mcp.call('read', { paths: [`no-${PRIVATE}`] })).code, 'NOT_FOUND');
  assert.equal((await mcp.call(PRIVATE)).code, 'UNKNOWN_TOOL');

  assertInOrder(logOf(s), [
    /a message was seen .*author=Assistant/,
    /the user is asked/,
    /call\{number=1\}.* received proven=true/,
    new RegExp(`identified chat=${chat.id} mode=Ask`),
    /permitted tool=exec_command/,
    /call\{number=1\}.* ended verdict=Ok bytes=\d+/,
    /a relayed call did not run .*code=UNKNOWN_TOOL/,
    /given an order order=page\.send/,
    /the connector took a call surface=Core/,
    /call\{number=2\}.* permitted tool=read/,
    /call\{number=3\}.* received proven=false/,
    /call\{number=3\}.* ended verdict=Error code=NOT_FOUND/,
    /an MCP call was refused code=UNKNOWN_TOOL/,
  ]);
  for (const secret of [PRIVATE, 'a task', chat.tag, s.root, new URL(urls.core).pathname]) {
    assert.ok(!logOf(s).includes(secret), `the log holds ${secret}`);
  }
});

test('it is off at first, and can be switched on and off in a running daemon', async (t) => {
  const s = scratch(t, { files });
  const [mcp, page] = [await connect(t, s), await PlayedChat.show(s)];
  async function isLogged() {
    const before = logOf(s).length;
    await mcp.ok('read', READ);
    const logged = logOf(s).slice(before).includes('permitted tool=read');
    assert.equal((await page.call('log.get')).debug, logged);
    return logged;
  }
  assert.equal(await isLogged(), false);
  await page.call('log.set', { debug: true });
  assert.equal(await isLogged(), true);
  await page.call('log.set', { debug: false });
  assert.equal(await isLogged(), false);

  const { stderr } = await s.run(['status'], { env: { TABHAND_LOG: 'loud' } });
  assert.match(stderr, /TABHAND_LOG is "loud"\. Set it to `debug` or `info`/);
  assert.equal(await isLogged(), false);
  await s.run(['status'], { env: { TABHAND_LOG: 'DEBUG' } });
  assert.equal(await isLogged(), true);
});
