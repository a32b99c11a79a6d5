// Other MCP servers behind `tabhand mcp`.
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { addPlugin, diary, installed } from '../support/connector.js';
import { MiB } from '../support/files.js';
import { serveHttp } from '../support/http.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { gate, waitFor, within } from '../support/wait.js';

async function unruly(t, options) {
  const s = scratch(t);
  await addPlugin(s, 'unruly', options);
  return { s, mcp: await connect(t, s) };
}

function addListing(s, name, tools) {
  s.user.write(`${name}.json`, JSON.stringify(tools));
  return addPlugin(s, 'listing', { name, args: [s.user.path(`${name}.json`)] });
}

async function listed(s) {
  const views = JSON.parse(await s.tabhand('plugin', 'list', '--json'));
  return Object.fromEntries(views.map((view) => [view.name, view]));
}

/** The reason for each tool of a plugin that is left out. */
const leftOut = ({ tools }) =>
  Object.fromEntries(
    tools.filter((tool) => !tool.published).map((tool) => [tool.name, tool.reason]),
  );

describe('plugins', { concurrency: 2 }, () => {
  test('stray output is forgiven, but not in place of the answer', async (t) => {
    const { mcp } = await unruly(t);
    assert.equal((await mcp.ok('chatter')).text, 'Answered.');
    assert.match(
      (await mcp.call('rubbish')).text,
      /`unruly` printed `<html>.*not MCP.*may have happened/,
    );
    await mcp.ok('echo', { say: 'still here' });
  });

  test('definitions, images and structured content pass through', async (t) => {
    const { mcp } = await unruly(t);
    const tools = await mcp.tools();
    const echo = tools.find(({ name }) => name === 'echo');
    assert.deepEqual(
      [echo.title, echo.annotations],
      [
        'Echo',
        { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true },
      ],
    );
    assert.deepEqual(echo.inputSchema.properties.say, { type: 'string', minLength: 1 });
    assert.ok(!tools.some(({ name }) => name === 'plugin_schema'));
    assert.deepEqual(
      (await mcp.ok('picture')).content.map(({ type }) => type),
      ['image', 'text'],
    );
    assert.deepEqual((await mcp.ok('rows', { count: 2 })).structured, { rows: ['row 0', 'row 1'] });
  });

  test('it starts when first needed, once for all clients, and ends with its children', async (t) => {
    const s = scratch(t);
    await addPlugin(s, 'unruly');
    const clients = await Promise.all([1, 2, 3].map(() => connect(t, s)));
    assert.deepEqual(diary(s, 'start'), []);
    await Promise.all(clients.map((mcp) => mcp.ok('echo', { say: 'hi' })));
    assert.equal(diary(s, 'start').length, 1);
    const family = JSON.parse((await clients[0].ok('family')).text);
    await s.tabhand('stop');
    await waitFor('the plugin and its child to end', () => !family.some(isAlive));

    const mcp = await connect(t, s);
    assert.ok((await mcp.names()).includes('echo'));
    assert.equal(diary(s, 'start').length, 1);
    const next = JSON.parse((await mcp.ok('family')).text);
    await s.tabhand('plugin', 'remove', 'unruly');
    await waitFor('the removed plugin to end', () => !next.some(isAlive));
    assert.match((await mcp.call('echo')).text, /^TOOL_DISABLED: the plugin `unruly` was removed/);
  });

  test('one that fails in a call fails alone, by name, and is not retried', async (t) => {
    const { s, mcp } = await unruly(t);
    const [, child] = JSON.parse((await mcp.ok('family')).text);
    for (const [tool, cause] of [
      ['die', /ended \(exit status: 3; Out of memory\)/],
      ['huge', /sent more than 16 MiB/],
      ['refuse', /answered with an error: No such row/],
    ]) {
      const { code, text } = await mcp.call(tool);
      assert.equal(code, 'PLUGIN_FAILED');
      assert.match(text, cause);
      assert.match(text, /`unruly`.*may have happened/);
      assert.equal((await mcp.ok('echo', { say: tool })).text, tool);
      assert.equal(diary(s, `call ${tool}`).length, 1);
    }
    await waitFor("the dead plugin's child to end", () => !isAlive(child));
  });

  test('a call that its client cancels is cancelled in the plugin', async (t) => {
    const { s, mcp } = await unruly(t);
    const abort = new AbortController();
    const hanging = mcp.call('hang', {}, { signal: abort.signal });
    await waitFor('the call to start', () => diary(s, 'call hang').length === 1);
    await mcp.ok('echo', { say: 'meanwhile' });
    abort.abort();
    await assert.rejects(hanging);
    await waitFor('the plugin to hear of it', () => diary(s, 'cancelled').length === 1);
  });

  test('one that cannot start says why, and the others are published', async (t) => {
    const { s, mcp } = await unruly(t);
    await s.tabhand('plugin', 'add', 'missing', 'no-such-program');
    await s.tabhand('plugin', 'add', 'mute', '--timeout', '1', 'sleep', '600');
    await s.tabhand('plugin', 'add', 'broken', 'sh', '-c', 'echo No API key >&2; exit 2');
    await s.tabhand('plugin', 'add', 'mirror', s.binary, 'mcp');
    const views = await listed(s);
    assert.match(views.missing.problem, /`no-such-program` was not found/);
    assert.match(views.mute.problem, /did not answer within 1 s/);
    assert.match(views.broken.problem, /exit status: 2; No API key/);
    assert.match(views.mirror.problem, /Tabhand itself/);
    assert.ok((await mcp.names()).includes('echo'));
    assert.equal((await s.run(['plugin', 'restart', 'broken'])).code, 1);
  });

  test('read-only and `enabled` refuse a listed tool, naming the setting', async (t) => {
    const { s, mcp } = await unruly(t);
    const names = await mcp.names();
    await s.configure({ read_only: true });
    assert.match((await mcp.call('echo', { say: 'hi' })).text, /^TOOL_DISABLED: `read_only`/);
    assert.equal(leftOut((await listed(s)).unruly).echo, '`read_only` is on');
    await s.configure({ read_only: false, 'plugins.unruly.enabled': false });
    assert.match(
      (await mcp.call('echo', { say: 'hi' })).text,
      /^TOOL_DISABLED: `plugins.unruly.enabled`/,
    );
    assert.deepEqual((await mcp.names()).slice(0, names.length), names);
    assert.deepEqual(diary(s, 'call'), []);
  });

  test('it has caches that no confined command can write', async (t) => {
    const s = scratch(t);
    await s.tabhand('plugin', 'add', 'cached', 'sh', '-c', 'echo "$npm_config_cache" >&2');
    assert.ok((await listed(s)).cached.problem.includes(s.home.path('store/plugin-cache/npm')));
  });

  test('a timeout is taken from 1 to 1800 s', async (t) => {
    const s = scratch(t);
    const add = (seconds) => s.run(['plugin', 'add', `p${seconds}`, '--timeout', seconds, 'true']);
    for (const seconds of ['1', '1800']) assert.equal((await add(seconds)).code, 0);
    for (const seconds of ['0', '1801']) assert.match((await add(seconds)).stderr, /1800/);
  });

  test('a tool that is out of shape, or clashes, is left out by itself', async (t) => {
    const s = scratch(t);
    await addListing(s, 'one', {
      fine: { inputSchema: { type: 'object', properties: { anything: true } } },
      read: {},
      shared: {},
      'two words': {},
      schemaless: { inputSchema: null },
      odd: { annotations: { readOnlyHint: 'yes' } },
    });
    await addListing(s, 'two', { shared: {}, also: {} });
    const reasons = leftOut((await listed(s)).one);
    assert.deepEqual(Object.keys(reasons), ['read', 'shared', 'two words', 'schemaless', 'odd']);
    assert.match(reasons.shared, /`one` and `two`/);
    assert.match(reasons.odd, /annotations\.readOnlyHint/);
    assert.match(
      await s.tabhand('plugin', 'list'),
      /Left out: read, since a tool of Tabhand has that name/,
    );
    assert.deepEqual((await (await connect(t, s)).names()).slice(-2), ['fine', 'also']);
  });

  test('paged lists are followed, up to 64 tools and 250 KB', async (t) => {
    const s = scratch(t);
    const many = Array.from({ length: 66 }, (_, index) => [`tool${index}`, {}]);
    const wordy = { description: 'word '.repeat(30_000) };
    await addListing(s, 'many', { wordy, wordier: wordy, ...Object.fromEntries(many) });
    const reasons = leftOut((await listed(s)).many);
    assert.deepEqual(Object.keys(reasons), ['wordier', 'tool63', 'tool64', 'tool65']);
    assert.match(`${reasons.wordier} ${reasons.tool63}`, /250 KB 64 tools/);
    assert.equal((await (await connect(t, s)).ok('tool62')).text, 'tool62');
  });

  test('definitions are published up to their 250,000th byte', async (t) => {
    const s = scratch(t);
    const frame = JSON.stringify({ name: 'a', description: '', inputSchema: { type: 'object' } });
    for (const [over, names] of [
      [0, []],
      [1, ['a']],
    ]) {
      const description = 'x'.repeat(250_000 + over - frame.length);
      await addListing(s, `wordy${over}`, { a: { description } });
      assert.deepEqual(Object.keys(leftOut((await listed(s))[`wordy${over}`])), names);
      await s.tabhand('plugin', 'remove', `wordy${over}`);
    }
  });

  test('a name may have 128 characters, and a list 2,000 tools', async (t) => {
    const s = scratch(t);
    const many = (count) =>
      Object.fromEntries(Array.from({ length: count }, (_, n) => [`t${n}`, {}]));
    await addListing(s, 'a', { ['n'.repeat(128)]: {}, ['m'.repeat(129)]: {} });
    await addListing(s, 'long', many(2000));
    await addListing(s, 'longer', many(2001));
    const { a, long, longer } = await listed(s);
    assert.deepEqual(
      a.tools.map(({ published }) => published),
      [true, false],
    );
    assert.deepEqual([long.tools.length, long.problem], [2000, null]);
    assert.match(longer.problem, /lists tools without end/);
  });

  test('a message may have 16 MiB, and not a byte more', async (t) => {
    const { mcp } = await unruly(t);
    const echo = (answer_bytes) => mcp.call('echo', { say: 'hi', answer_bytes });
    assert.equal((await echo(16 * MiB)).text, 'hi');
    assert.match((await echo(16 * MiB + 1)).text, /^PLUGIN_FAILED.*more than 16 MiB/);
  });

  test('a relayed chat keeps 1 MiB of a text, and is told of the rest', async (t) => {
    const s = scratch(t);
    await addPlugin(s, 'unruly');
    const chat = await PlayedChat.arm(s);
    const results = async (...sizes) => {
      await chat.report(chat.callsOf(...sizes.map((bytes) => ['huge', { bytes }])));
      return chat.next();
    };
    assert.doesNotMatch(await results(MiB), /not kept/);
    const text = await results(MiB + 1, 15 * MiB);
    const accounts = text.matchAll(
      /^(x+)\n\[(\d+) bytes cut.*\n\[(\d+) more bytes were not kept/gm,
    );
    assert.deepEqual(
      [...accounts].map(([, shown, cut, dropped]) => [shown.length + Number(cut), Number(dropped)]),
      [
        [MiB, 1],
        [MiB, 14 * MiB],
      ],
    );
  });

  test('one line tells a relayed chat of all the images that it does not get', async (t) => {
    const s = scratch(t);
    await addPlugin(s, 'unruly');
    const [{ text }] = await (await PlayedChat.arm(s)).round(['picture', { count: 5000 }]);
    assert.deepEqual(text.match(/^.* left out/gm), ['[4990 images are left out']);
  });

  test("a change in a plugin's tools reaches the client", async (t) => {
    const { mcp } = await unruly(t);
    await mcp.tools();
    const announced = gate();
    mcp.client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      if ((await mcp.names()).includes('grown')) announced.open();
    });
    await mcp.ok('grow');
    await within('the announcement', announced.opened);
    assert.equal((await mcp.ok('grown')).text, 'New.');
  });

  test('one that speaks only revision 2026-07-28 works', async (t) => {
    const { mcp } = await unruly(t, { args: ['--modern'] });
    assert.equal((await mcp.ok('echo', { say: 'new' })).text, 'new');
  });

  test('one over Streamable HTTP gets its headers, and fails by name when it is gone', async (t) => {
    const server = await serveHttp(t, async (request, response) => {
      const mcp = new McpServer({ name: 'remote', version: '1' });
      const content = [{ type: 'text', text: request.headers.authorization }];
      mcp.registerTool('whoami', {}, () => ({ content }));
      const transport = new StreamableHTTPServerTransport({});
      await mcp.connect(transport);
      await transport.handleRequest(request, response);
    });
    const s = scratch(t);
    const url = `${server.origin}/mcp`;
    await s.tabhand('plugin', 'add', 'remote', '--header', 'Authorization: Bearer a:b', url);
    await listed(s);
    const mcp = await connect(t, s);
    assert.equal((await mcp.ok('whoami')).text, 'Bearer a:b');
    server.close();
    assert.match((await mcp.call('whoami')).text, /`remote` cannot be reached: Connection refused/);
  });

  test('one over Streamable HTTP may send 16 MiB too, as JSON or as an event', async (t) => {
    const results = {
      initialize: ({ protocolVersion }) => ({
        protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'remote', version: '1' },
      }),
      'tools/list': () => ({ tools: [{ name: 'pad', inputSchema: { type: 'object' } }] }),
      'tools/call': () => ({ content: [{ type: 'text', text: 'whole' }] }),
    };
    const server = await serveHttp(t, async (request, response) => {
      if (request.method !== 'POST') return response.writeHead(405).end();
      const { id, method, params } = await json(request);
      if (id === undefined) return response.writeHead(202).end();
      const { bytes = 0, asEvent } = params?.arguments ?? {};
      const message = JSON.stringify({ jsonrpc: '2.0', id, result: results[method](params) });
      response.writeHead(200, {
        'content-type': asEvent ? 'text/event-stream' : 'application/json',
      });
      response.end(asEvent ? `${`data: ${message}`.padEnd(bytes - 2)}\n\n` : message.padEnd(bytes));
    });
    const s = scratch(t);
    await s.tabhand('plugin', 'add', 'remote', `${server.origin}/mcp`);
    const mcp = await connect(t, s);
    await mcp.tools();
    // An event's own framing is not counted.
    for (const [asEvent, over] of [
      [false, 1],
      [true, 16],
    ]) {
      assert.equal((await mcp.call('pad', { asEvent, bytes: 16 * MiB })).text, 'whole');
      const { text } = await mcp.call('pad', { asEvent, bytes: 16 * MiB + over });
      assert.match(text, /^PLUGIN_FAILED.*more than 16 MiB/);
    }
  });

  test('the real server-everything works', async (t) => {
    const s = scratch(t);
    await s.tabhand(
      'plugin',
      'add',
      'everything',
      '--',
      installed('mcp-server-everything'),
      'stdio',
    );
    assert.deepEqual(leftOut((await listed(s)).everything), {});
    const mcp = await connect(t, s);
    await mcp.tools();
    assert.match((await mcp.ok('get-sum', { a: 2, b: 3 })).text, /is 5/);
    assert.equal((await mcp.ok('get-tiny-image')).images[0].mimeType, 'image/png');
    assert.ok((await mcp.ok('get-structured-content', { location: 'Chicago' })).structured);
    assert.equal((await mcp.call('get-sum', { a: 'two' })).isError, true);
  });

  test('import takes a file as people save it, and keeps the settings that are there', async (t) => {
    const s = scratch(t);
    s.home.write('config.toml', '# Mine.\n[plugins.kept]\ncommand = "kept"\n');
    const mcpServers = {
      'My Server': {
        command: 'node',
        args: ['a b', 8080],
        env: { PORT: 1 },
        disabled: true,
        autoApprove: [],
      },
      remote: {
        type: 'http',
        url: 'http://127.0.0.1:1/mcp',
        headers: { 'X-Key': 'k' },
        disabled: true,
      },
      old: { type: 'sse', url: 'http://127.0.0.1:1/sse' },
      kept: { command: 'other' },
      empty: {},
    };
    const json = JSON.stringify({ mcpServers }, null, 2).replaceAll('\n', '\r\n');
    s.project.write('mcp.json', Buffer.from(`\ufeff${json}`, 'utf16le'));
    const said = await s.tabhand('plugin', 'import', 'mcp.json');
    assert.match(
      said,
      /Skipped old: .*SSE.*\nSkipped kept: .*\nSkipped empty: .*\nAdded My-Server, remote\./,
    );
    assert.match(s.home.read('config.toml'), /^# Mine\.\n\[plugins\.kept\]\ncommand = "kept"\n/);
    assert.equal((await listed(s))['My-Server'].source, 'node "a b" 8080');
    const broken = await s.run(['plugin', 'import', '-'], { input: '{\n"mcpServers": {x}' });
    assert.match(broken.stderr, /nothing was imported.*line 2/);
  });

  test('add finds a script from where it was run, and refuses what could not work', async (t) => {
    const s = scratch(t, { files: { 'server.sh': 'echo found >&2' } });
    await s.tabhand('plugin', 'add', 'near', 'sh', 'server.sh');
    assert.match((await listed(s)).near.problem, /; found/);
    await s.tabhand('plugin', 'add', 'n'.repeat(64), 'true');
    for (const [args, cause] of [
      [['add', 'n'.repeat(65), 'true'], /a name is 1 to 64/],
      [['add', 'near', 'true'], /has that name already/],
      [['add', 'a.b', 'true'], /a name is 1 to 64/],
      [['add', 'nothing'], /either a command or a URL/],
      [['add', 'ftp', '--url', 'ftp://127.0.0.1'], /http:\/\//],
      [['remove', 'far'], /no plugin `far`/],
    ]) {
      const { code, stderr } = await s.run(['plugin', ...args]);
      assert.equal(code, 1);
      assert.match(stderr, cause);
    }
  });
});
