// How often the daemon opens config.toml, as the kernel counts it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { call, turnOn } from '../support/connector.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { REPOSITORY, scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

/** The daemon reads a file again while it is younger than 50 ms, as a write could still hide. */
const SETTLED_MS = 100;
/** Both are as long, so that the file's size does not tell them apart. */
const [READABLE, UNREADABLE] = ['true ', 'false'].map((on) => `[capabilities]\nread = ${on}\n`);

/** Gives a function that tells how often `file` has been opened since it was last asked. */
function countOpens(t, file) {
  const script = path.join(REPOSITORY, 'tests/support/count-opens.py');
  const counter = spawn('python3', [script, file], { stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => counter.stdin.end());
  const counts = createInterface(counter.stdout)[Symbol.asyncIterator]();
  return async () => {
    counter.stdin.write('\n');
    return Number((await counts.next()).value);
  };
}

test('a call on any route opens config.toml at most once, and still obeys each edit', async (t) => {
  const s = scratch(t, { files: { a: 'the text\n' } });
  s.home.write('config.toml', READABLE);
  const file = s.home.path('config.toml');
  const chat = await PlayedChat.arm(s);
  const [mcp, urls, headers] = [await connect(t, s), await turnOn(s), await chat.prove()];
  const read = { paths: ['a'] };
  const routes = {
    relay: async () => (await chat.round(['read', read]))[0].text,
    connector: () => call(urls.core, 'read', read, { headers }),
    stdio: async () => (await mcp.call('read', read)).text,
  };
  const opens = countOpens(t, file);
  await opens();
  fs.readFileSync(file);
  fs.readFileSync(file);
  assert.ok((await opens()) >= 2, 'the counter sees each open');

  function editInDisguise(text) {
    fs.writeFileSync(file, text);
    fs.utimesSync(file, 1000, 1000);
  }
  for (const [route, readBy] of Object.entries(routes)) {
    editInDisguise(UNREADABLE);
    assert.match(await readBy(), /TOOL_DISABLED/, route);
    editInDisguise(READABLE);
    await waitFor('the edit to age', () => Date.now() - fs.statSync(file).ctimeMs > SETTLED_MS);
    await opens();
    assert.match(await readBy(), /the text/, route);
    assert.ok((await opens()) <= 1, `the first ${route} call after an edit`);
    assert.match(await readBy(), /the text/, route);
    assert.equal(await opens(), 0, `a later ${route} call`);
  }
});
