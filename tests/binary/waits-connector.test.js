// Each wait and rate that the manual states for the connector and for plugins, on both its sides.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { describe, test } from 'node:test';
import { Clock, MINUTE, SECOND } from '../support/clock.js';
import { addPlugin, call, diary, exchange, rpc, textOf, turnOn } from '../support/connector.js';
import { MiB } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { isAlive } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

async function start(t) {
  const s = scratch(t);
  const clock = await Clock.daemon(s);
  await s.tabhand('allow', s.project.dir);
  return { s, clock, urls: await turnOn(s) };
}

const noted = (s, entry) => waitFor(`the plugin to note "${entry}"`, () => diary(s, entry).length);

describe('the connector', { concurrency: 3 }, () => {
  test('headers, and then a body, may each take 10 s', async (t) => {
    const { clock, urls } = await start(t);
    const silent = net.connect(new URL(urls.core).port, '127.0.0.1').resume();
    await once(silent, 'connect');
    await clock.expectEnd('the hang-up', 10 * SECOND, once(silent, 'close'));

    let begun;
    const body = (request) => request.write('{', () => (begun = true));
    const slow = exchange(urls.core, { body });
    await waitFor('the start of the body to leave', () => begun);
    assert.equal((await clock.expectEnd('the refusal', 10 * SECOND, slow)).status, 408);
  });

  test('a caller has a burst of 200 requests, and 100 more each second', async (t) => {
    const { clock, urls } = await start(t);
    const admitted = async () => {
      let count = 0;
      while (count < 1000 && (await rpc(urls.core, 'ping')).status === 200) count++;
      return count;
    };
    assert.equal(await admitted(), 200);
    await clock.pass(SECOND + 1);
    assert.equal(await admitted(), 100);
  });

  test('a tool has 45 s, so that its answer leaves within 50', async (t) => {
    const { s, clock, urls } = await start(t);
    await addPlugin(s, 'unruly');
    const answer = call(urls.plugins, 'hang', {});
    await noted(s, 'call hang');
    assert.match(
      await clock.expectEnd('the answer', 45 * SECOND, answer),
      /`unruly` did not answer within 45 s.*may have happened/,
    );
  });

  test('an approval that is not given in 45 s is a refusal, and its card goes', async (t) => {
    const { s, clock, urls } = await start(t);
    const chat = await PlayedChat.arm(s, { mode: 'ask' });
    const headers = await chat.prove();
    const answer = call(urls.core, 'exec_command', { cmd: 'touch ran' }, { headers });
    await waitFor('the card', async () => (await chat.call('approvals.pending')).length);
    assert.match(await clock.expectEnd('the refusal', 45 * SECOND, answer), /^APPROVAL_DENIED/);
    assert.deepEqual([await chat.call('approvals.pending'), s.project.has('ran')], [[], false]);
  });

  test('64 approvals may wait', async (t) => {
    const { s, urls } = await start(t);
    const chat = await PlayedChat.arm(s, { mode: 'ask' });
    const headers = await chat.prove();
    for (let number = 0; number < 64; number++)
      call(urls.core, 'exec_command', { cmd: `echo ${number}` }, { headers }).catch(() => {});
    await waitFor('the cards', async () => (await chat.call('approvals.pending')).length === 64);
    const [{ text }] = await chat.round(['exec_command', 'touch ran']);
    assert.match(text, /^BUSY: 64 approvals/);
  });

  test('a call that is stuck is answered at 48 s, and runs once when it is sent again', async (t) => {
    const s = scratch(t);
    // The first command waits for the login shell, whatever its deadline.
    s.user.write('.profile', 'unset LD_PRELOAD; until [ -e ~/go ]; do sleep 0.05; done\n');
    const clock = await Clock.daemon(s);
    await s.tabhand('allow', s.project.dir);
    const { core } = await turnOn(s);
    const send = () => call(core, 'exec_command', { cmd: 'echo ran >> runs' });
    const first = send();
    await waitFor('the call', async () => /`exec_command`/.test(await s.tabhand('connector')));
    assert.match(
      await clock.expectEnd('the answer', 48 * SECOND, first),
      /^TIMEOUT: .*still running/,
    );
    s.user.write('go', '');
    await waitFor('the command', () => s.project.has('runs'));
    assert.match(await send(), /^Chunk ID/);
    assert.deepEqual(s.project.lines('runs'), ['ran']);
  });

  test('the last 64 undelivered answers are kept', async (t) => {
    const { s, clock, urls } = await start(t);
    await addPlugin(s, 'unruly');
    const wait = (number, options) =>
      call(urls.plugins, 'wait', { file: s.project.path(`go${number >> 6}`), number }, options);
    for (const numbers of [[...Array(64).keys()], [64]]) {
      const [abort, count] = [new AbortController(), numbers.at(-1) + 1];
      const lost = [];
      for (const number of numbers) {
        lost.push(assert.rejects(wait(number, { signal: abort.signal })));
        await waitFor('the call to start', () => diary(s, 'call wait')[number]);
      }
      abort.abort();
      await Promise.all(lost);
      await clock.pass(0);
      s.project.write(`go${numbers[0] >> 6}`, '');
      await waitFor('the answers', () => diary(s, 'waited').length === count);
      await clock.pass(0);
    }
    const runsAfter = async (number) => (await wait(number), diary(s, 'call wait').length);
    assert.deepEqual([await runsAfter(1), await runsAfter(0)], [65, 66]);
  });

  test('a tunnel has 30 s to give its URL', async (t) => {
    const s = scratch(t);
    const bin = s.folder('bin', { ngrok: '#!/bin/sh\necho $$ >> ~/starts; exec sleep 999\n' });
    fs.chmodSync(bin.path('ngrok'), 0o755);
    s.user.write('.profile', `export PATH='${bin.dir}':/bin\n`);
    const clock = await Clock.daemon(s);
    const ended = s.run(['connector', '--tunnel', 'ngrok']);
    const pid = await waitFor('the program to start', () => s.user.lines('starts')[0]);
    await clock.expect('its end', 30 * SECOND, () => !isAlive(pid));
    const { stdout, stderr } = await clock.runUntil('the command to end', ended);
    assert.match(stdout + stderr, /did not connect within 30/);
  });

  test('an answer that could not be delivered is kept for 2 minutes', async (t) => {
    const { s, clock, urls } = await start(t);
    await addPlugin(s, 'unruly');
    const abort = new AbortController();
    const wait = (number, options) =>
      call(urls.plugins, 'wait', { file: s.project.path('go'), number }, options);
    const lost = [1, 2].map((number) => assert.rejects(wait(number, { signal: abort.signal })));
    await waitFor('both calls to start', () => diary(s, 'call wait').length === 2);
    abort.abort();
    await Promise.all(lost);
    await clock.pass(0);
    s.project.write('go', '');
    await waitFor('both answers', () => diary(s, 'waited').length === 2);
    for (const [number, ms, runs] of [
      [1, 2 * MINUTE - 1, 2],
      [2, 2, 3],
    ]) {
      await clock.pass(ms);
      await wait(number);
      assert.equal(diary(s, 'call wait').length, runs);
    }
  });
});

test('answers that were not delivered are kept within 128 MiB, and none runs twice', async (t) => {
  const { s, clock, urls } = await start(t);
  await addPlugin(s, 'unruly');
  // Each is held twice, as base64: once for MCP clients and once for the record.
  const poster = (number, options) => {
    const args = { bytes: 6 * MiB - 100, file: s.project.path(`go${number}`) };
    return rpc(urls.plugins, 'tools/call', { name: 'poster', arguments: args }, options);
  };
  for (let number = 0; number < 9; number++) {
    const abort = new AbortController();
    const lost = assert.rejects(poster(number, { signal: abort.signal }));
    await waitFor('the call to start', () => diary(s, 'call poster')[number]);
    abort.abort();
    await lost;
    await clock.pass(1);
    s.project.write(`go${number}`, '');
    await waitFor('the answer', () => diary(s, 'waited')[number]);
  }
  await clock.pass(1);
  assert.match(textOf((await poster(0)).result), /^TOO_LARGE: this call ran/);
  assert.equal((await poster(1)).result.content[0].type, 'image');
  assert.equal(diary(s, 'call poster').length, 9);
});

describe('a plugin', { concurrency: 3 }, () => {
  for (const [name, tool, sign, limit, cause] of [
    ['has 120 s for a call', 'hang', 'call hang', 2 * MINUTE, /did not answer within 120 s/],
    ['has 15 s to answer after stray output', 'rubbish', 'strayed', 15 * SECOND, /not MCP/],
  ]) {
    test(name, async (t) => {
      const { s, clock } = await start(t);
      await addPlugin(s, 'unruly');
      const answer = (await connect(t, s)).call(tool);
      await noted(s, sign);
      await clock.pass(0);
      assert.match((await clock.expectEnd('the failure', limit, answer)).text, cause);
    });
  }

  test('holds up a list of tools for 10 s, and has 60 s to start', async (t) => {
    const { s, clock } = await start(t);
    await s.tabhand('plugin', 'add', 'mute', 'sh', '-c', 'read line; touch ~/up; exec sleep 999');
    const names = (await connect(t, s)).names();
    await waitFor('the plugin to be greeted', () => s.user.has('up'));
    const listed = s.tabhand('plugin', 'list');
    assert.ok((await clock.expectEnd('the list', 10 * SECOND, names)).includes('read'));
    assert.match(await clock.expectEnd('the failure', 50 * SECOND - 5, listed), /within 60 s/);
  });
});
