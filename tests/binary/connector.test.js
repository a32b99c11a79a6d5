// The connector as a server: its URLs, what it refuses, its budget and its twins.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';
import { getEncoding } from 'js-tiktoken';
import { addPlugin, call, diary, exchange, rpc, textOf, turnOn } from '../support/connector.js';
import { patch } from '../support/files.js';
import { Mcp } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';
import { waitFor, within } from '../support/wait.js';

async function start(t, options) {
  const s = scratch(t, options);
  await s.tabhand('allow', s.project.dir);
  return { s, urls: await turnOn(s) };
}

const status = async (url, headers) => (await rpc(url, 'ping', {}, { headers })).status;
const names = async (url) => (await rpc(url, 'tools/list')).result.tools.map(({ name }) => name);
const as = (session) => ({ headers: { 'x-openai-session': session } });

/** A command that notes each start in `runs`, then waits for the file `go`. */
const HELD = {
  cmd: 'echo run >> runs; until [ -e go ]; do sleep 0.05; done; echo "ended $$"',
  yield_time_ms: 30_000,
};

// The slowest tests mostly wait, so they overlap with the rest.
describe('the connector', { concurrency: 3 }, () => {
  test('slow and silent senders are dropped while good calls go on', async (t) => {
    const { urls } = await start(t);
    const silent = Array.from({ length: 300 }, () =>
      net
        .connect(new URL(urls.core).port, '127.0.0.1')
        .on('error', () => {})
        .resume(),
    );
    const closed = silent.map((socket) => new Promise((resolve) => socket.on('close', resolve)));
    const slow = exchange(urls.core, { body: (request) => request.write('{"jsonrpc":') });
    assert.equal(await status(urls.core), 200);
    assert.equal((await slow).status, 408);
    await within('the silent connections to close', Promise.all(closed));
  });

  test('each secret opens its own surface and no other', async (t) => {
    const { s, urls } = await start(t, { files: { 'a.txt': 'alpha' } });
    await s.configure({ 'capabilities.screen': true });
    await addPlugin(s, 'unruly');
    assert.deepEqual(Object.keys(urls), ['core', 'desktop', 'plugins']);
    assert.equal(new Set(Object.values(urls)).size, 3);
    assert.match(urls.core, /^http:\/\/127\.0\.0\.1:\d+\/[a-z0-9]{32}\/mcp$/);
    assert.deepEqual(await names(urls.desktop), ['observe']);
    assert.ok((await names(urls.plugins)).includes('echo'));
    assert.ok(!(await names(urls.core)).some((name) => ['echo', 'observe'].includes(name)));

    const read = { paths: ['a.txt'] };
    assert.match(await call(urls.core, 'read', read), /alpha/);
    assert.match(await call(urls.desktop, 'read', read), /^UNKNOWN_TOOL/);
    assert.match(await call(urls.plugins, 'read', read), /^UNKNOWN_TOOL/);
    assert.match(await call(urls.core, 'echo', { say: 'hi' }), /^UNKNOWN_TOOL/);
    assert.match(await s.tabhand('connector'), /Last call: `echo` from an unproven caller/);
    for (const wrong of ['x/mcp', '/mcp', '/.well-known/oauth-protected-resource']) {
      const url = wrong.startsWith('/')
        ? new URL(wrong, urls.core)
        : urls.core.replace('/mcp', wrong);
      assert.equal(await status(url), 404);
    }
    for (const url of Object.values(urls)) assert.ok(!s.logs().includes(url.split('/')[3]));
  });

  test('URLs survive a crash and being off, and end with --rotate', async (t) => {
    const { s, urls } = await start(t);
    await s.killDaemon();
    await s.tabhand('allow', s.project.dir);
    assert.equal(await status(urls.core), 200);

    await s.tabhand('connector', '--off');
    await assert.rejects(status(urls.core), { code: 'ECONNREFUSED' });
    await s.tabhand('stop');
    await s.tabhand('allow', s.project.dir);
    await assert.rejects(status(urls.core), { code: 'ECONNREFUSED' });
    assert.deepEqual(await turnOn(s), urls);

    const running = call(urls.core, 'exec_command', HELD);
    await waitFor('the command to start', () => s.project.has('runs'));
    const fresh = await turnOn(s, '--rotate');
    assert.doesNotMatch(await running, /session ID/i);
    for (const surface of Object.keys(urls)) {
      assert.deepEqual([await status(urls[surface]), await status(fresh[surface])], [404, 200]);
    }
  });

  test('a port that is taken is named, with the way out', async (t) => {
    const { s, urls } = await start(t);
    const holder = net.createServer().listen(0, '127.0.0.1');
    await once(holder, 'listening');
    t.after(() => holder.close());
    const { port } = holder.address();
    const { code, stderr } = await s.run(['connector', '--port', `${port}`]);
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`port ${port}.*--port`));
    assert.equal(await status(urls.core), 200);
  });

  test('only its own hosts and origins are served', async (t) => {
    const { s, urls } = await start(t);
    const { port, pathname } = new URL(urls.core);
    const cases = (...all) => Promise.all(all.map((headers) => status(urls.core, headers)));
    assert.deepEqual(
      await cases({ host: `LOCALHOST:${port}` }, { origin: `http://localhost:${port}` }),
      [200, 200],
    );
    const tunnelled = [{ host: 'tabhand.example' }, { origin: 'https://tabhand.example' }];
    const foreign = [
      { origin: 'null' },
      { origin: 'http://localhost:1' },
      { host: 'localhost.example' },
    ];
    assert.deepEqual(await cases(...tunnelled, ...foreign), [403, 403, 403, 403, 403]);

    await s.configure({ 'connector.public_url': 'Tabhand.example/' });
    assert.deepEqual(await cases(...tunnelled, ...foreign), [200, 200, 403, 403, 403]);
    const { core, local } = await turnOn(s);
    assert.deepEqual([core, local], [`https://tabhand.example${pathname}`, urls]);

    await s.configure({ 'connector.public_url': 'ftp://tabhand.example' });
    assert.match((await s.run(['connector'])).stderr, /connector\.public_url/);
    s.home.write('config.toml', '\n[connector');
    assert.match(
      (await rpc(urls.core, 'ping', {}, { headers: tunnelled[0] })).error.message,
      /line 2/,
    );
  });

  test('a body that is too large, too deep or not JSON is refused by name', async (t) => {
    const { urls } = await start(t);
    const ping = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
    assert.equal((await exchange(urls.core, { body: ping.padEnd(8 << 20) })).status, 200);
    const large = ping.padEnd((8 << 20) + 1);
    const chunked = (request) => (request.write(large), request.end());
    for (const [body, expected, cause] of [
      [large, 413, /8 MiB/],
      [chunked, 413, /8 MiB/],
      ['['.repeat(100_000), 400, /nested too deeply/],
      ['hello', 400, /not JSON/],
    ]) {
      const answer = await exchange(urls.core, { body, headers: { connection: 'keep-alive' } });
      assert.equal(answer.status, expected);
      assert.match(answer.body, cause);
    }
    // The request, its `params` and their `arguments` are the first three levels.
    const nested = (levels) => {
      const paths = JSON.parse('['.repeat(levels - 3) + ']'.repeat(levels - 3));
      return rpc(urls.core, 'tools/call', { name: 'read', arguments: { paths } });
    };
    assert.match(textOf((await nested(127)).result), /^INVALID_ARGUMENTS/);
    assert.match((await nested(128)).error.message, /nested too deeply/);
  });

  test('headers may have 64 KiB, and no multiple of that', async (t) => {
    const { urls } = await start(t);
    const padded = async (bytes) => {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
      return (await exchange(urls.core, { body, headers: { pad: 'x'.repeat(bytes) } })).status;
    };
    assert.equal(await padded(63 << 10), 200);
    // The buffer is checked between reads, so one that has grown lets somewhat more through.
    assert.equal(await padded(256 << 10), 431);
    // The refusal also reaches a sender that is still writing.
    const socket = net.connect(new URL(urls.core).port, '127.0.0.1');
    t.after(() => socket.destroy());
    socket.end(`POST / HTTP/1.1\r\npad: ${'x'.repeat(8 << 20)}`);
    await once(socket, 'finish');
    assert.match(String((await once(socket, 'data'))[0]), /^HTTP\/1.1 431/);
  });

  test('64 calls run at once, and one more is refused until they end', async (t) => {
    const { s, urls } = await start(t);
    await addPlugin(s, 'unruly');
    const wait = (number) => call(urls.plugins, 'wait', { file: s.project.path('go'), number });
    const running = Array.from({ length: 64 }, (_, number) => wait(number));
    await waitFor('all to start', () => diary(s, 'call wait').length === 64);
    assert.match(await wait(64), /^BUSY: 64 calls/);
    s.project.write('go', '');
    assert.deepEqual(new Set(await Promise.all(running)), new Set([await wait(64)]));
  });

  test('a flood is refused, and another surface is still served', async (t) => {
    const { urls } = await start(t);
    const { port, pathname } = new URL(urls.core);
    // The daemon ends with requests still unread, which resets the connection.
    const socket = net.connect(port, '127.0.0.1').on('error', () => {});
    t.after(() => socket.destroy());
    let heard = '';
    socket.on('data', (chunk) => (heard += chunk));
    socket.write(`GET ${pathname} HTTP/1.1\r\nHost: localhost\r\n\r\n`.repeat(5000));
    await waitFor('a refusal', () => /429[^]*retry-after: 1[^]*100 requests a second/.test(heard));
    assert.equal(await status(urls.desktop), 200);
    await waitFor('the flood to pass', async () => (await status(urls.core)) === 200);
  });

  test('it speaks each revision, with a session or none', async (t) => {
    const { urls } = await start(t, { files: { 'a.txt': 'alpha' } });
    const params = { name: 'read', arguments: { paths: ['a.txt'] } };
    for (const revision of ['2025-06-18', '2025-11-25']) {
      const hello = {
        protocolVersion: revision,
        capabilities: {},
        clientInfo: { name: 'c', version: '1' },
      };
      const opened = await rpc(urls.core, 'initialize', hello);
      assert.equal(opened.result.protocolVersion, revision);
      assert.match(opened.result.instructions, /attach this connector/);
      for (const session of [{}, { 'mcp-session-id': opened.headers['mcp-session-id'] }]) {
        const headers = { 'mcp-protocol-version': revision, ...session };
        assert.match(await call(urls.core, params.name, params.arguments, { headers }), /alpha/);
      }
    }
    const headers = {
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'read',
    };
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const { result } = await rpc(urls.core, 'tools/call', { ...params, _meta }, { headers });
    assert.match(result.content[0].text, /alpha/);
  });

  test('a revoked tool stays listed, and a new one asks for a refresh', async (t) => {
    const { s, urls } = await start(t);
    const before = await names(urls.core);
    await s.configure({ 'capabilities.command': false });
    assert.match(await s.tabhand('connector'), /refresh the app/);
    assert.deepEqual(await names(urls.core), [...before, 'find']);
    assert.doesNotMatch(await s.tabhand('connector'), /refresh the app/);
    assert.match(
      await call(urls.core, 'exec_command', { cmd: 'true' }),
      /^TOOL_DISABLED.*capabilities\.command/,
    );
  });

  test('a long result is cut to the budget, and says how to get the rest', async (t) => {
    const { s, urls } = await start(t, { files: { 'long.txt': 'a line of words\n'.repeat(3000) } });
    await s.configure({ 'connector.result_tokens': 500 });
    await addPlugin(s, 'unruly');
    const read = await call(urls.core, 'read', { paths: ['long.txt'] });
    assert.ok(read.length < 2500);
    assert.match(read, /cut to fit/);

    const mcp = await Mcp.http(urls.plugins);
    t.after(() => mcp.close());
    await mcp.tools();
    assert.deepEqual((await mcp.ok('rows', { count: 1 })).structured, { rows: ['row 0'] });
    const rows = await mcp.call('rows', { count: 5000 });
    assert.deepEqual([rows.code, rows.structured], ['PLUGIN_RESULT_TOO_LARGE', undefined]);
    assert.match(rows.text, /row 0[^]*cut to fit/);
  });

  test('a re-sent call joins its twin; another owner, or a later call, runs anew', async (t) => {
    const { s, urls } = await start(t);
    const send = (session, args = HELD) => call(urls.core, 'exec_command', args, as(session));
    const first = send('one');
    await waitFor('the first run', () => s.project.has('runs'));
    await call(urls.core, 'read', { paths: ['runs'] });
    const twin = send('one', { yield_time_ms: HELD.yield_time_ms, cmd: HELD.cmd });
    await waitFor('the twin', async () => /`exec_command`/.test(await s.tabhand('connector')));
    const other = send('two');
    await waitFor('the other run', () => s.project.lines('runs').length === 2);
    s.project.write('go', '');
    assert.equal(await twin, await first);
    assert.notEqual(await other, await first);
    await send('one');
    assert.equal(s.project.lines('runs').length, 3);
  });

  test('an answer that could not be delivered goes to the re-sent call', async (t) => {
    const { s, urls } = await start(t);
    await addPlugin(s, 'unruly');
    const [abort, args] = [new AbortController(), { file: s.project.path('go') }];
    const lost = call(urls.plugins, 'wait', args, { signal: abort.signal });
    await waitFor('the call to start', () => diary(s, 'call').length === 1);
    abort.abort();
    await assert.rejects(lost);
    await call(urls.plugins, 'echo', { say: 'The daemon has seen the hang-up by now.' });
    s.project.write('go', '');
    await call(urls.plugins, 'wait', { ...args, again: true });
    assert.equal(await call(urls.plugins, 'wait', args), 'The file is there.');
    assert.equal(diary(s, 'call wait').length, 2);
  });

  test('a job outlives its request, and belongs to its session', async (t) => {
    const { s, urls } = await start(t);
    const started = await call(
      urls.core,
      'exec_command',
      { ...HELD, yield_time_ms: 250 },
      as('one'),
    );
    const poll = {
      session_id: Number(/session ID (\d+)/i.exec(started)[1]),
      yield_time_ms: 20_000,
    };
    assert.match(await call(urls.core, 'write_stdin', poll, as('two')), /^[A-Z_]+:/);
    s.project.write('go', '');
    assert.match(await call(urls.core, 'write_stdin', poll, as('one')), /ended/);
  });

  test('the widget gets 16 files, and 12,000 characters of each', async (t) => {
    const { urls } = await start(t);
    const shown = async (...lines) => {
      const params = { name: 'apply_patch', arguments: patch(...lines) };
      return (await rpc(urls.core, 'tools/call', params)).result._meta['tabhand/widget'];
    };
    for (const count of [16, 17]) {
      const added = Array.from({ length: count }, (_, n) => `*** Add File: ${count}/${n}\n+x`);
      const { files, file_count } = await shown(...added);
      assert.deepEqual([files.length, file_count], [16, count]);
    }
    const diffOf = async (name, chars) =>
      (await shown(`*** Add File: ${name}`, `+${'漢'.repeat(chars)}`)).files[0].diff;
    const room = 12_000 - (await diffOf('a', 0)).length;
    const [whole, cut] = [await diffOf('b', room), await diffOf('c', room + 1)];
    assert.deepEqual([whole.length, whole.at(-1)], [12_000, '\n']);
    assert.deepEqual([cut.length, cut.at(-1)], [12_001, '…']);
  });

  test('the widget can be turned off', async (t) => {
    const { s, urls } = await start(t);
    const views = async () =>
      (await rpc(urls.core, 'tools/list')).result.tools.filter((tool) => tool._meta?.ui);
    assert.ok((await views()).some(({ name }) => name === 'apply_patch'));
    await s.configure({ 'connector.widget': 'off' });
    assert.deepEqual(await views(), []);
    const { result } = await rpc(urls.core, 'tools/call', {
      name: 'exec_command',
      arguments: { cmd: 'true' },
    });
    assert.equal(result._meta, undefined);
  });
});

// Counting blocks this process for seconds, in which the connector drops other tests' idle connections.
test('a result keeps just within 10,000 tokens', async (t) => {
  const { urls } = await start(t, { files: { dense: '漢字 a1 b2;\n'.repeat(5000) } });
  const text = await call(urls.core, 'read', { paths: ['dense'] });
  const tokens = getEncoding('o200k_base').encode(text).length;
  assert.ok(tokens <= 10_000 && tokens > 9700, `${tokens} tokens`);
});
