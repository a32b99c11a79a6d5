// The stand-in as ChatGPT's connector client: the extension's evidence proves each call's chat.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parts, steps } from '../standin/turn.js';
import { rpc, textOf, turnOn } from '../support/connector.js';
import { isAlive } from '../support/processes.js';
import { gate, waitFor, within } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();
const PLAN = { plan: [{ step: 'Look around', status: 'in_progress' }] };
const adding = (file, line) => ({
  patch: `*** Begin Patch\n*** Add File: ${file}\n+${line}\n*** End Patch`,
});

/** Turns the connector on, and returns how a model calls a Core tool and reads its text. */
async function connector(world) {
  const { core } = await turnOn(world);
  return async (turn, ...call) => textOf(await turn.callConnector(core, ...call));
}

const chatFor = (world, task, { mode, flags = [] } = {}) =>
  world.chat(task, { mode, flags: ['--connector', ...flags] });

it(
  'two chats call at once, and each gets its own folder and jobs',
  { spoils: true },
  async (world) => {
    const call = await connector(world);
    const other = world.folder('other');
    await world.tabhand('allow', other.dir);
    const [ready, started] = [[gate(), gate()], gate()];
    const together = (index, then) =>
      steps(async (turn) => {
        ready[index].open();
        await Promise.all(ready.map(({ opened }) => opened));
        // The very same call: twins are joined within one chat only.
        await call(turn, 'exec_command', { cmd: 'echo ran >> runs' });
        await then(turn);
      });
    world.chatgpt.model = parts({
      'Task one': together(0, async (turn) => {
        const said = await call(turn, 'exec_command', { cmd: 'sleep 600', yield_time_ms: 250 });
        started.open(Number(/session ID (\d+)/i.exec(said)[1]));
      }),
      'Task two': together(1, async (turn) => {
        const poll = { session_id: await started.opened };
        assert.match(await call(turn, 'write_stdin', poll), /^[A-Z_]+:/);
        const anonymous = { requestId: null, session: null };
        assert.match(await call(turn, 'write_stdin', poll, anonymous), /^CALLER_IDENTITY_REQUIRED/);
      }),
    });
    const one = await chatFor(world, 'Task one');
    const two = await chatFor(world, 'Task two', { flags: ['--folder', other.dir] });
    await Promise.all([world.replied(one), world.replied(two)]);
    assert.deepEqual([world.project.lines('runs'), other.lines('runs')], [['ran'], ['ran']]);
    assert.doesNotMatch(one.sent[0].text, /apply_patch/, 'there is no primer');
  },
);

it(
  'a call that comes before its evidence waits for it',
  { chatgpt: { lateEvidence: true } },
  async (world) => {
    const call = await connector(world);
    world.chatgpt.model = steps(async (turn) => {
      const early = call(turn, 'update_plan', PLAN);
      assert.equal(await Promise.race([early, sleep(1500, 'no answer yet')]), 'no answer yet');
      await turn.sendEvidence();
      assert.equal(await early, 'Plan updated');
    });
    await world.replied(await chatFor(world, 'Plan early'));
  },
);

it('a call with no request id is proven only by a session that was proven before', async (world) => {
  const call = await connector(world);
  const headerless = { requestId: null };
  world.chatgpt.model = steps(async (turn) => {
    assert.match(await call(turn, 'update_plan', PLAN, headerless), /^UNIDENTIFIED_CALLER/);
    assert.match(
      await call(turn, 'agents', { action: 'status' }, headerless),
      /^UNIDENTIFIED_CALLER/,
    );
    assert.equal(await call(turn, 'update_plan', PLAN), 'Plan updated');
    assert.equal(await call(turn, 'update_plan', PLAN, headerless), 'Plan updated');
  });
  const chat = await chatFor(world, 'Plan without headers');
  await world.replied(chat);

  await world.killDaemon();
  const { core } = await turnOn(world);
  const params = {
    name: 'update_plan',
    arguments: PLAN,
    _meta: { 'openai/session': chat.session },
  };
  assert.equal(textOf((await rpc(core, 'tools/call', params)).result), 'Plan updated');
});

it('an unproven call is held to the mode of a chat that is answering, and only then', async (world) => {
  const call = await connector(world);
  const patch = adding('phone.txt', 'from a phone');
  const params = { name: 'apply_patch', arguments: patch };
  world.chatgpt.model = steps(async (turn) => {
    assert.match(await call(turn, 'apply_patch', patch), /^TOOL_DISABLED.*read-only/);
    const phone = { requestId: 'wfr_never_seen', session: 'v1/phone' };
    assert.match(await call(turn, 'apply_patch', patch, phone), /^TOOL_DISABLED.*read-only/);
  });
  const chat = await chatFor(world, 'Only look', { mode: 'read-only' });
  await world.replied(chat);
  assert.ok(!world.project.has('phone.txt'));
  const { core } = await turnOn(world);
  await waitFor(
    'the call to be let through',
    async () => !(await rpc(core, 'tools/call', params)).result.isError,
  );
  assert.equal(world.project.read('phone.txt'), 'from a phone\n');
});

it('a doubled call asks once and runs once', async (world) => {
  const call = await connector(world);
  const [asked, resent] = [gate(), gate()];
  world.chatgpt.model = steps(async (turn) => {
    const args = { cmd: 'echo ran >> runs; echo $$' };
    const first = call(turn, 'exec_command', args);
    await asked.opened;
    // With another call between them, the twin's arrival shows as the last call.
    await call(turn, 'read', { paths: ['.'] });
    resent.open();
    assert.equal(await call(turn, 'exec_command', args), await first);
  });
  const chat = await chatFor(world, 'Run it', { mode: 'ask' });
  const { control } = await world.browser.tabShowing(chat);
  await control.says(/echo ran/);
  asked.open();
  await within('the call between', resent.opened);
  await world.until('the twin to arrive', async () =>
    (await world.tabhand('connector')).includes('`exec_command` from a proven chat'),
  );
  await control.click('approve-once');
  await world.replied(chat);
  assert.deepEqual(world.project.lines('runs'), ['ran']);
});

it("after Stop or Disarm a chat's calls are refused, and Disarm ends the one that runs", async (world) => {
  const call = await connector(world);
  const [stopped, answered, refused] = [gate(), gate(), gate()];
  world.chatgpt.model = steps(async (turn) => {
    const running = call(turn, 'exec_command', {
      cmd: 'echo $$ > pid; exec sleep 600',
      yield_time_ms: 30_000,
    });
    await stopped.opened;
    const later = await call(turn, 'exec_command', { cmd: 'touch later' });
    answered.open(later);
    await running;
    refused.open(await call(turn, 'exec_command', { cmd: 'touch later' }));
  });
  const chat = await chatFor(world, 'Run for long');
  const pid = await world.until('the command to start', () => world.project.lines('pid')[0]);
  const tab = await world.browser.tabShowing(chat);
  await tab.press('stop');
  await world.activity(chat, 'paused');
  stopped.open();
  assert.match(await within('the later call', answered.opened), /^SKIPPED: this chat is paused/);
  assert.ok(!world.project.has('later') && isAlive(pid));
  await tab.control.click('disarm');
  await world.until('the command to end', () => !isAlive(pid));
  assert.match(await within('a call after Disarm', refused.opened), /^CANCELLED: .*disarmed/);
  assert.ok(!world.project.has('later'));
});

it("a prime leads a worker, whose report rides on the prime's result", async (world) => {
  const call = await connector(world);
  world.chatgpt.model = parts({
    'Lead the work': steps(async (turn) => {
      await call(turn, 'agents', { action: 'spawn', workers: [{ task: 'Write the notes' }] });
      const read = () => call(turn, 'read', { paths: ['notes.txt'] });
      let heard = '';
      await waitFor('the report', async () =>
        (heard = await read()).includes('The notes are written'),
      );
      assert.match(heard, /by the worker/);
      assert.doesNotMatch(await read(), /The notes are written/);
    }),
    'Write the notes': steps(async (turn) => {
      await call(turn, 'apply_patch', adding('notes.txt', 'by the worker'));
      await call(turn, 'agents', { action: 'finish', result: 'The notes are written' });
    }),
  });
  const prime = await chatFor(world, 'Lead the work');
  await world.replied(prime);
  assert.equal(prime.sent.length, 1);
});

/** Runs in a blank page: a host as the MCP Apps specification describes it, with its default CSP. */
function hostWidget(page, result) {
  const frame = document.createElement('iframe');
  const post = (message) => frame.contentWindow.postMessage({ jsonrpc: '2.0', ...message }, '*');
  window.heard = [];
  addEventListener('message', ({ data: { id, method, params } }) => {
    window.heard.push(method);
    if (method === 'ui/initialize') {
      const { protocolVersion } = params;
      const hostInfo = { name: 'test', version: '1' };
      post({
        id,
        result: { protocolVersion, hostInfo, hostCapabilities: {}, hostContext: { theme: 'dark' } },
      });
    } else if (method === 'ui/notifications/initialized') {
      post({ method: 'ui/notifications/tool-input', params: { arguments: {} } });
      post({ method: 'ui/notifications/tool-result', params: result });
    } else if (method === 'ui/notifications/size-changed') {
      frame.style.height = `${params.height}px`;
    }
  });
  const policy =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
  frame.sandbox = 'allow-scripts';
  frame.style = 'width: 600px; height: 1px; border: 0';
  frame.srcdoc = page.replace(
    '<head>',
    `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`,
  );
  document.body.append(frame);
}

it(
  'the widget shows a real diff as text, folded or open',
  { files: { 'a.txt': 'old\n' } },
  async (world) => {
    const { core } = await turnOn(world);
    const { tools } = (await rpc(core, 'tools/list')).result;
    const uri = tools.find(({ name }) => name === 'apply_patch')._meta.ui.resourceUri;
    const [resource] = (await rpc(core, 'resources/read', { uri })).result.contents;
    assert.equal(resource.mimeType, 'text/html;profile=mcp-app');

    const show = async (args) => {
      const { result } = await rpc(core, 'tools/call', { name: 'apply_patch', arguments: args });
      const page = await world.browser.driver.newPage();
      await page.evaluate(hostWidget, resource.text, result);
      const frame = await (await page.$('iframe')).contentFrame();
      await frame.waitForSelector('details');
      return { page, frame, isOpen: () => frame.$eval('details', ({ open }) => open) };
    };
    const patch = '*** Begin Patch\n*** Update File: a.txt\n-old\n+<img src=x>\n*** End Patch';
    const { page, frame, isOpen } = await show({ patch });
    const text = (selector) => frame.$eval(selector, ({ textContent }) => textContent.trim());
    assert.equal(await isOpen(), false);
    assert.deepEqual(
      [await text('.diff .removed'), await text('.diff .added')],
      ['-old', '+<img src=x>'],
    );
    assert.match(await text('.usage'), /estimate/);
    assert.ok(await frame.$('svg.mascot path'));
    assert.equal(await frame.evaluate(() => document.documentElement.style.colorScheme), 'dark');
    await frame.$eval('summary', (summary) => summary.click());
    await waitFor('the frame to grow', () =>
      page.$eval('iframe', ({ offsetHeight }) => offsetHeight > 100),
    );
    await page.close();

    await world.configure({ 'connector.widget': 'open' });
    assert.equal(await (await show(adding('b.txt', 'new'))).isOpen(), true);
  },
);
