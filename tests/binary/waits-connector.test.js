// Each wait and rate that the manual states for the connector and for plugins, on both its sides.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';
import { Clock, MINUTE, SECOND } from '../support/clock.js';
import { addPlugin, call, diary, exchange, rpc, turnOn } from '../support/connector.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

async function start(t) {
  const s = scratch(t);
  const clock = await Clock.daemon(s);
  await s.tabhand('allow', s.project.dir);
  return { s, clock, urls: await turnOn(s) };
}

const called = (s, tool) => waitFor(`the call of ${tool}`, () => diary(s, `call ${tool}`).length);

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
    await clock.pass(SECOND);
    assert.equal(await admitted(), 100);
  });

  test('a tool has 45 s, so that its answer leaves within 50', async (t) => {
    const { s, clock, urls } = await start(t);
    await addPlugin(s, 'unruly');
    const answer = call(urls.plugins, 'hang', {});
    await called(s, 'hang');
    assert.match(
      await clock.expectEnd('the answer', 45 * SECOND, answer),
      /`unruly` did not answer within 45 s.*may have happened/,
    );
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

describe('a plugin', { concurrency: 3 }, () => {
  for (const [name, tool, limit, cause] of [
    ['has 120 s for a call', 'hang', 2 * MINUTE, /did not answer within 120 s/],
    ['has 15 s to answer after stray output', 'rubbish', 15 * SECOND, /not MCP/],
  ]) {
    test(name, async (t) => {
      const { s, clock } = await start(t);
      await addPlugin(s, 'unruly');
      const answer = (await connect(t, s)).call(tool);
      await called(s, tool);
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
