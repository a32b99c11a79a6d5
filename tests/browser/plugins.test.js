// Plugins on the relay, and browser mode with the real chrome-devtools-mcp.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { steps } from '../standin/turn.js';
import { addPlugin, diary } from '../support/connector.js';
import { processesIn } from '../support/processes.js';
import { REPOSITORY } from '../support/scratch.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

it('the primer gives each plugin tool a line, the schema on request, and `ask` asks', async (world) => {
  await addPlugin(world, 'unruly');
  world.chatgpt.model = steps(
    (turn) => turn.call('plugin_schema', { tool: 'echo' }),
    (turn) => turn.call('echo', { say: 'through the relay' }),
  );
  const chat = await world.chat('Use the plugin', { mode: 'ask' });
  assert.match(chat.sent[0].text, /^echo \{say, loudly\?\} Says it back\.$/m);
  assert.match((await world.message(chat, 1)).text, /second sentence[^]*"minLength":1/);

  const { control } = await world.browser.tabShowing(chat);
  await control.says(/through the relay/);
  assert.deepEqual(diary(world, 'call'), []);
  await control.click('approve-once');
  assert.match((await world.message(chat, 2)).results[0].text, /through the relay/);
  await world.replied(chat);
});

it('in browser mode a chat opens a local page, clicks and takes a screenshot', async (world, t) => {
  const server = http.createServer((_, response) => {
    response.setHeader('content-type', 'text/html');
    response.end(`<button onclick="this.textContent = 'Was pressed'">Press me</button>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/`;

  // From the repository, npx finds the pinned version installed, and needs no registry.
  const offline = ['--cwd', REPOSITORY, '--env', 'npm_config_offline=true'];
  const flags = ['--headless', ...(process.getuid() === 0 ? ['--chromeArg=--no-sandbox'] : [])];
  const added = await world.tabhand('plugin', 'add', 'browser', ...offline, '--', ...flags);
  assert.match(added, /chrome-devtools-mcp@\d[\d.]+ --no-usage-statistics/);
  assert.match(await world.tabhand('plugin', 'list'), /Published: .*take_screenshot/);

  let pageId;
  world.chatgpt.model = steps(
    (turn) => turn.call('new_page', { url }),
    (turn) => {
      assert.doesNotMatch(turn.results[0].text, /chatgpt\.com|chrome-extension:/);
      pageId = Number(/^(\d+):.*127\.0\.0\.1/m.exec(turn.results[0].text)[1]);
      return turn.call('take_snapshot', { pageId });
    },
    (turn) => {
      const [, uid] = /uid=(\S+) button "Press me"/.exec(turn.results[0].text);
      const calls = [['click', { uid }], ['take_snapshot'], ['take_screenshot']];
      return calls.map(([tool, args]) => turn.call(tool, { pageId, ...args })).join('\n');
    },
  );
  const chat = await world.chat('Try the page');
  const { results, attachments } = await world.message(chat, 3);
  assert.match(results[1].text, /button "Was pressed"/);
  assert.equal(attachments.length, 1);
  await world.replied(chat);

  const itsBrowser = () =>
    processesIn(world.root).filter(({ args }) => args.join(' ').includes('browser-profile'));
  assert.notDeepEqual(itsBrowser(), []);
  await world.tabhand('plugin', 'remove', 'browser');
  await world.until('its browser to end', () => itsBrowser().length === 0);
});
