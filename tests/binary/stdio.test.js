// `tabhand mcp` as a transport: lines, endings and the tool list.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';
import { within } from '../support/wait.js';

const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
const INITIALIZE = request(0, 'initialize', {
  protocolVersion: '2025-06-18',
  capabilities: {},
  clientInfo: { name: 'script', version: '1' },
});

/** Feeds `input` to `tabhand mcp`, closes its stdin, and returns its messages. */
async function exchange(s, input) {
  const { code, stdout, stderr } = await s.run(['mcp'], { input });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  return stdout.split('\n').filter(Boolean).map(JSON.parse);
}

test('an unknown tool is a coded error', async (t) => {
  const mcp = await connect(t, scratch(t));
  assert.equal(mcp.client.getServerVersion().name, 'tabhand');
  assert.equal((await mcp.call('no_such_tool')).code, 'UNKNOWN_TOOL');
});

test('a BOM, CRLF, blank lines and a last line with no ending are all read', async (t) => {
  const input = `\ufeff${INITIALIZE}\r\n\r\n${request(1, 'ping')}`;
  const answers = await exchange(scratch(t), input);
  assert.equal(answers[0].result.protocolVersion, '2025-06-18');
  assert.deepEqual(answers[1], { jsonrpc: '2.0', id: 1, result: {} });
});

test('each bad line is refused with its cause, and the connection goes on', async (t) => {
  const deep = `{"jsonrpc":"2.0","id":1,"method":"ping","params":${'['.repeat(9999)}${']'.repeat(9999)}}`;
  const lines = [INITIALIZE, 'hello', deep, '{"id":2}', 'x'.repeat(65 << 20), request(3, 'ping')];
  const [, rubbish, nested, shapeless, long, ping] = await exchange(scratch(t), lines.join('\n'));
  assert.match(rubbish.error.message, /not JSON/);
  assert.deepEqual([nested.id, nested.error.code], [1, -32700]);
  assert.deepEqual([shapeless.id, shapeless.error.code], [2, -32600]);
  assert.match(long.error.message, /longer than 64 MiB/);
  assert.deepEqual(ping.result, {});
});

test('more requests than may be in flight are all answered', async (t) => {
  const pings = Array.from({ length: 1000 }, (_, index) => request(index + 1, 'ping'));
  const answers = await exchange(scratch(t), [INITIALIZE, ...pings].join('\n'));
  assert.equal(new Set(answers.map((answer) => answer.id)).size, 1001);
});

test('revision 2026-07-28 needs no handshake', async (t) => {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': { name: 'script', version: '1' },
  };
  const lines = [request(1, 'server/discover', { _meta }), request(2, 'tools/list', { _meta })];
  const [discovered, listed] = await exchange(scratch(t), lines.join('\n'));
  assert.ok(discovered.result.supportedVersions.includes('2026-07-28'));
  assert.equal(listed.result.resultType, 'complete');
});

test('with no input it prints nothing and succeeds', async (t) => {
  assert.deepEqual(await exchange(scratch(t), ''), []);
});

test('when the daemon goes away, it says so and fails', async (t) => {
  const s = scratch(t);
  const child = s.spawn(['mcp']);
  child.stdin.write(`${INITIALIZE}\n`);
  await within('the first answer', once(child.stdout, 'data'));
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  await s.killDaemon();
  const [[code], stderr] = await within('the exit', ended);
  assert.equal(code, 1);
  assert.match(stderr, /the daemon went away/);
});
