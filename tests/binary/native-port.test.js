// Bad input on the native port gets a message with the cause and the next step, and harms nothing.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { Port, frame, header } from '../support/port.js';
import { Scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const LARGEST_FRAME = 512 * 1024;
const scratch = new Scratch();
let daemon;

before(async () => {
  await scratch.tabhand('allow', scratch.project.dir);
  daemon = await scratch.status();
});
after(() => scratch.close());

async function paired() {
  const port = new Port(scratch);
  assert.deepEqual((await port.hello(daemon.version)).result, { version: daemon.version });
  return port;
}

/** Ends the port, and checks that it wrote only frames and that the same daemon still serves. */
async function finish(port, exitCode) {
  port.stdin.end();
  assert.equal(await port.exitCode(), exitCode);
  assert.equal(port.rest.length, 0);
  assert.equal((await scratch.status()).pid, daemon.pid);
}

test('the extension pairs, and the pipe exits when the browser closes it', async () => {
  const port = await paired();
  assert.deepEqual(
    (await scratch.status()).browsers.map(({ name }) => name),
    ['Test'],
  );
  await finish(port, 0);
});

test('another extension is refused', async () => {
  const origin = `chrome-extension://${'a'.repeat(32)}/`;
  const port = new Port(scratch, origin);
  port.stdin.write(frame('{"jsonrpc":"2.0","id":1,"method":"stop"}'));
  assert.match(await port.fault(), new RegExp(`${origin}.*tabhand setup`));
  await finish(port, 1);
  assert.equal(port.frames.length, 1);
});

const BAD_FRAMES = {
  'half a header': [header(10).subarray(0, 2), /ended before/],
  'a short frame': [Buffer.concat([header(100), Buffer.from('{"method":"stop"}')]), /ended before/],
  'an oversize frame': [header(64 * 1024 * 1024 + 1), /over the limit/],
  'text where a length should be': [Buffer.from('hello, host\n'), /over the limit/],
};

for (const [name, [bytes, cause]] of Object.entries(BAD_FRAMES)) {
  test(`${name} ends the port`, async () => {
    const port = await paired();
    port.stdin.end(bytes);
    assert.match(await port.fault(), cause);
    assert.match(await port.fault(), /reload the extension/i);
    await finish(port, 1);
  });
}

test('a frame of exactly 64 MiB is served', async () => {
  const port = await paired();
  port.stdin.write(frame('{"jsonrpc":"2.0","id":"large","method":"status"}'.padEnd(64 << 20)));
  const answer = await waitFor('the answer', () =>
    port.messages().find(({ id }) => id === 'large'),
  );
  assert.equal(answer.result.pid, daemon.pid);
  await finish(port, 0);
});

const NOT_MESSAGES = {
  'a frame that is not JSON': 'not json',
  'an empty frame': '',
  'a frame that is not UTF-8': Buffer.from([0x22, 0xff, 0x22]),
  'JSON that is no message': '42',
  'JSON nested without end': `{"params":${'['.repeat(100_000)}`,
};

for (const [name, body] of Object.entries(NOT_MESSAGES)) {
  test(`${name} is reported, and the port serves on`, async () => {
    const port = await paired();
    port.stdin.write(frame(body));
    assert.match(await port.fault(), /not a JSON-RPC message.*Reload the extension/);
    assert.equal((await port.call('status')).result.pid, daemon.pid);
    await finish(port, 0);
  });
}

test('an extension of another version is told what to reload, and is served nothing', async () => {
  const port = new Port(scratch);
  const { error } = await port.hello('0.0.1');
  assert.equal(error.data.code, 'VERSION_MISMATCH');
  assert.match(error.message, /0\.0\.1.*reload the extension/);
  assert.ok((await port.call('stop')).error);
  await finish(port, 0);
});

test('only the top frame of chatgpt.com speaks for a chat', async () => {
  const port = await paired();
  const source = { origin: 'https://chatgpt.com', tab: 1, frame: 0, document: 'D' };
  const report = (change) =>
    port.call('page.event', { source: { ...source, ...change }, event: { type: 'touched' } });
  assert.equal((await report()).error, undefined);
  for (const change of [{ frame: 1 }, { origin: 'https://chatgpt.com.example' }]) {
    assert.equal((await report(change)).error.data.code, 'UNIDENTIFIED_CALLER');
  }
  await finish(port, 0);
});

test('a large answer comes in parts that the browser accepts', async () => {
  const port = await paired();
  const config = scratch.home.has('config.toml') ? scratch.home.read('config.toml') : '#';
  const globs = Array.from({ length: 600 }, (_, index) => `${'漢"'.repeat(200)}${index}`);
  scratch.home.write(
    'config.toml',
    `sandbox_writable = ${JSON.stringify(globs.map((name) => `/${name}`))}\n`,
  );
  const { result } = await port.call('settings.get');
  scratch.home.write('config.toml', config);
  assert.ok(JSON.stringify(result).includes(JSON.stringify(`/${globs.at(-1)}`)));
  assert.ok(port.frames.some(({ message }) => message.method === 'part'));
  assert.ok(port.frames.every(({ size }) => size <= LARGEST_FRAME));
  await finish(port, 0);
});

test('a broken config is named by its line, and the browser still pairs', async () => {
  scratch.home.write('config.toml', '# mine\n\nread_only = maybe\n');
  const port = await paired();
  assert.match((await port.call('status')).result.problem, /config\.toml[^]*line 3/);
  scratch.home.write('config.toml', '');
  assert.equal((await port.call('status')).result.problem, null);
  await finish(port, 0);
});
