// A click, a number or a form does what the user meant, and no more.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { steps } from '../standin/chatgpt.js';
import { pageOf } from '../support/click.js';
import { Command } from '../support/command.js';
import { FILES, PATCH } from '../support/panel-scene.js';
import { ExtensionPage, openPanel } from '../support/panel.js';
import { REPOSITORY } from '../support/scratch.js';
import { sql } from '../support/store.js';
import { waitFor } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: FILES });

/**
 * A double click whose second half comes once `next` has taken the first one's place, and lands on
 * it. The button must get that press, and no click.
 */
async function doubleClick(surface, first, next, changed = () => {}) {
  await surface.press(first);
  await changed();
  const selector = `[data-action=${next}]`;
  await surface.has(`${selector}:enabled`);
  const button = await surface.page.$(selector);
  await button.evaluate((button) => {
    window.heard = [];
    for (const type of ['mouseup', 'click']) {
      button.addEventListener(type, () => window.heard.push(type));
    }
  });
  const { mouse } = pageOf(surface.page);
  await waitFor(`the pointer to reach ${next}`, async () => {
    await button.hover();
    return button.evaluate((button) => button.matches(':hover'));
  });
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
  assert.deepEqual(await surface.page.evaluate(() => window.heard), ['mouseup'], next);
}

it('a double click on Arm, Undo, Pause or Withdraw acts once', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps((turn) => turn.call('apply_patch', PATCH));
  const tab = await world.browser.open();
  await tab.control.offers('arm');
  await doubleClick(new ExtensionPage(tab.control.frame), 'arm', 'disarm');
  await tab.send('Fix the total');
  const chat = await world.chatWith('Fix the total');
  await world.replied(chat);

  await panel.view('changes');
  await doubleClick(panel, 'undo-turn', 'redo-turn');
  assert.equal(world.project.read('cart.js'), FILES['cart.js']);

  await panel.view('chat');
  await doubleClick(panel, 'pause', 'continue');
  await panel.unfold('[data-fold=queue]');
  for (const [index, text] of ['first', 'second', 'third'].entries()) {
    await panel.fill('[data-form=queue] textarea', text);
    await panel.press('queue');
    await panel.has('.queued li', index + 1);
  }
  await doubleClick(panel, 'withdraw', 'withdraw', () => panel.has('.queued li', 2));
  const { queued, activity } = await world.view(chat);
  assert.deepEqual(
    [queued.map(({ text }) => text), activity.type],
    [['second', 'third'], 'paused'],
  );
});

it(
  'a shorter "Days to keep" asks first, and a wrong number gets plain words',
  { config: { 'recording.days': 0 } },
  async (world) => {
    const panel = await openPanel(world.browser);
    const chat = await world.chat('An old chat');
    await world.until('its record', async () => /Done\./.test(await world.tabhand('log', chat.id)));
    sql(
      world,
      'UPDATE record_entries SET at = at - 3 * 86400000 WHERE chat = ?',
      (await world.view(chat)).id,
    );
    const days = async () => (await world.tabhand('config', 'get', 'recording.days')).trim();
    const DAYS = '[name="recording.days"]';
    await panel.view('settings');
    await panel.shows('0 sets no limit');
    await panel.page.focus(DAYS);
    await panel.keyboard.press('ArrowUp');
    await panel.shows(/1-day.*Entries to delete: 2\. Chats that they belong to: 1\./, '.confirm');
    await panel.press('cancel');
    await panel.has('.confirm', 0);
    assert.deepEqual(
      [await days(), await panel.page.$eval(DAYS, (input) => input.value)],
      ['0', '0'],
    );

    const command = Command.inTerminal(world, '$T config set recording.days 2');
    await command.shows(/deletes 2 entries of 1 chat.*\[y\/N\]/);
    command.type('\n');
    await command.exits(1);
    assert.match(await world.tabhand('log', '--json'), new RegExp(chat.id));

    for (const [name, wrong, words] of [
      ['recording.days', '-1', '“Days to keep” takes a whole number from 0 up'],
      ['agents.workers', '1.5', '“Workers at a time” takes a whole number from 1 to 8'],
    ]) {
      await panel.fill(`[name="${name}"]`, wrong);
      await panel.keyboard.press('Enter');
      await panel.shows(words, '.failure');
      const { stderr } = await world.run(['config', 'set', name, wrong]);
      assert.match(stderr, /: \S+ is not a whole number from \d to \d+\./);
    }

    // A change from elsewhere redraws the view in the middle of a number.
    await panel.fill('[name="relay.max_auto_messages"]', '1');
    await world.configure({ read_only: true });
    await panel.has('[name=read_only]:checked');
    await panel.keyboard.type('20\n');
    await world.until('the number', async () =>
      /^120/.test(await world.tabhand('config', 'get', 'relay.max_auto_messages')),
    );

    await panel.fill(DAYS, '2');
    await panel.keyboard.press('Enter');
    await panel.press('confirm-days');
    await panel.has('.confirm', 0);
    assert.equal(await days(), '2');
    assert.doesNotMatch(await world.tabhand('log', '--json'), new RegExp(chat.id));
  },
);

it('a button that comes under the resting pointer does not take a click aimed before it came', async (world) => {
  const panel = await openPanel(world.browser);
  const chat = await world.chat('Think');
  await world.replied(chat);
  await panel.shows('Ready for your next message', 'h1');
  // The chat is paused once beforehand, to learn where Continue will appear.
  await world.tabhand('pause', '--chat', chat.id);
  await panel.has('[data-action=continue]');
  const at = await (await panel.page.$('[data-action=continue]')).clickablePoint();
  await world.tabhand('chat', '--continue', '--chat', chat.id);
  await panel.has('[data-action=pause]');
  await panel.page.mouse.move(at.x, at.y);
  const timestamp = Date.now() / 1000;
  await world.tabhand('pause', '--chat', chat.id);
  await panel.has('[data-action=continue]');
  const under = ({ x, y }) => document.elementFromPoint(x, y).dataset.action;
  assert.equal(await panel.page.evaluate(under, at), 'continue');
  const session = await panel.page.createCDPSession();
  const click = { ...at, button: 'left', clickCount: 1, timestamp };
  for (const type of ['mousePressed', 'mouseReleased']) {
    await session.send('Input.dispatchMouseEvent', { type, ...click });
  }
  await panel.has('[data-action=continue][aria-busy=false]');
  assert.equal((await world.view(chat)).activity.type, 'paused');
});

it('Pause and Stop work while config.toml is broken', async (world) => {
  const panel = await openPanel(world.browser);
  world.chatgpt.model = steps((turn) => turn.call('exec_command', 'sleep 600'));
  const chat = await world.chat('Serve');
  await world.until('the job', async () => (await world.status()).jobs.length === 1);
  world.home.write('config.toml', '\nread_only = maybe\n');
  await panel.shows(/line 2/i, '[role=alert]');
  await (await world.browser.tabShowing(chat)).control.says(/line 2/i);
  await panel.press('pause');
  await world.activity(chat, 'paused');
  await panel.press('stop');
  await world.until('the job to end', async () => (await world.status()).jobs.length === 0);
});

it('the plugin form takes variables, headers and ~/', async (world, t) => {
  const panel = await openPanel(world.browser);
  world.user.write(
    'my tools/serve.sh',
    `echo "$KEY|$DATA|$1" > ~/started; exec node '${REPOSITORY}/tests/plugins/variables.js'`,
  );
  await panel.settingsPage('plugins');
  await panel.fill('[name=name]', 'local');
  await panel.fill('[name=line]', `sh "~/my tools/serve.sh" --root=~/notes`);
  await panel.fill('[name=env]', 'KEY=1\nno value');
  await panel.press('add-plugin');
  await panel.shows('Line 2 of the environment variables', '.failure');
  await panel.fill('[name=env]', 'export KEY="a=b c"\n\nDATA=~/data');
  await panel.view('team');
  await panel.view('settings');
  await world.until('the draft', () => panel.page.$eval('[name=env]', (field) => field.value));
  await panel.press('add-plugin');
  await panel.shows('1 of 1 tools published');
  const home = world.user.dir;
  assert.equal(world.user.read('started'), `a=b c|${home}/data|--root=${home}/notes\n`);

  const heard = [];
  const server = http.createServer((request, response) => {
    heard.push(request.headers.authorization);
    response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  await panel.fill('[name=name]', 'remote');
  await panel.fill('[name=line]', `http://127.0.0.1:${server.address().port}/mcp`);
  await panel.fill('[name=headers]', 'Authorization: Bearer a:b');
  await panel.press('add-plugin');
  assert.equal(await world.until('its first request', () => heard[0]), 'Bearer a:b');
});
