// The welcome page, and the side panel's settings and repair.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tagIn } from '../standin/protocol.js';
import { call } from '../support/connector.js';
import { ExtensionPage, catchDownloads, openPanel, openReported } from '../support/panel.js';
import { REPOSITORY } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const PLUGIN = `${REPOSITORY}/tests/plugins/listing.js`;

const it = worldTests();

it('the welcome page ticks off each step and starts a first task', async (world) => {
  await world.tabhand('revoke', world.project.dir);
  const welcome = await ExtensionPage.open(world.browser, 'panel/welcome.html');
  await welcome.has('[data-step=host][data-done=true]');
  await welcome.has('[data-done=false]', 2);

  await welcome.fill('[name=path]', world.project.path('missing'));
  await welcome.press('allow-folder');
  await welcome.shows('missing', '.failure');
  await welcome.fill('[name=path]', ` "${world.project.dir}" `);
  await welcome.press('allow-folder');
  await welcome.has('[data-step=folder][data-done=true]');
  await welcome.press('open-chatgpt');
  await welcome.has('[data-step=chatgpt][data-done=true]');

  await welcome.page.bringToFront();
  await welcome.press('start');
  await world.replied(await world.chatWith('Look through this folder'));
});

it('settings are saved, follow the file, and come back after a refusal', async (world) => {
  const panel = await openPanel(world.browser);
  const saved = (key, value) =>
    world.until(`${key} to be ${value}`, async () =>
      (await world.tabhand('config', 'get', key)).includes(value),
    );
  await panel.view('settings');
  await panel.has('[name^="capabilities."]', 11);
  await panel.click('[name="capabilities.delete"]');
  await saved('capabilities.delete', 'false');
  await panel.page.select('[name=toolset]', 'catdesk');
  await saved('toolset', 'catdesk');
  await world.configure({ read_only: true });
  await panel.has('[name=read_only]:checked');

  await panel.fill('[name="agents.workers"]', '99');
  await panel.keyboard.press('Enter');
  await panel.shows('from 1 to 8', '.failure');
  await world.until('the saved value to come back', () =>
    panel.page.$eval('[name="agents.workers"]', (input) => input.value === '2'),
  );

  const other = world.folder('漢 <b>');
  await panel.unfold('[data-fold=folder]');
  await panel.fill('[name=path]', other.dir);
  await panel.click('[data-fold=folder] [name=read_only]');
  await panel.press('allow-folder');
  await panel.shows(/漢 <b>\s+Read only/, '[data-card=folders] li');
  await panel.press('revoke-folder', 'li:has(.tag)');
  await panel.has('[data-card=folders] li', 1);

  world.home.write('config.toml', '\nread_only = maybe\n');
  await panel.shows('line 2', '[role=alert]');
});

it('says when the host is gone, recovers by itself, and a kept mascot comes back', async (world) => {
  const panel = await openPanel(world.browser);
  const picture = async () => {
    await panel.has('.mascot');
    return panel.page.$eval('.mascot', (svg) => svg.innerHTML);
  };
  const first = await picture();
  await panel.view('settings');
  await panel.click('[name=mascot-kept]');
  await panel.shows('Keep', '[data-card=mascot]:has([name=mascot-kept]:checked)');
  await panel.click('[name=mascot-shown]');
  await panel.has('.mascot', 0);
  await panel.click('[name=mascot-shown]');
  await panel.has('.mascot');

  const { pid } = await world.status();
  fs.renameSync(world.binary, `${world.binary}.away`);
  process.kill(pid, 'SIGKILL');
  await panel.shows('Not connected', 'h1');
  await panel.shows('tabhand setup', 'main');
  fs.renameSync(`${world.binary}.away`, world.binary);
  await panel.has('main[data-shows=settings]');
  assert.equal(await picture(), first);
});

it(
  'doctor runs, and Check this page names what an override then mends',
  { chatgpt: { redesigned: true, secondEditor: true } },
  async (world) => {
    const panel = await openPanel(world.browser);
    await openReported(world);
    await panel.settingsPage('repair');
    await panel.press('check-page');
    await panel.shows('“editor” matches nothing', '[data-card=page-check] [data-verdict=bad]');

    await panel.press('doctor');
    await panel.shows('The shell runs', '[data-card=doctor] [data-verdict=good]');
    await panel.has('[data-card=doctor] [data-verdict=bad] .note');
    const downloaded = await catchDownloads(world.browser, world.folder('downloads'));
    await panel.press('save-report');
    const report = await downloaded('.txt');
    assert.ok(report.includes('editor') && !report.includes(world.root));

    await panel.click('[name=debug-log]');
    await waitFor('the debug log', () =>
      world.home.read('logs/daemon.log').includes('the debug log is on'),
    );
    await panel.has('[name=debug-log]:checked');

    await panel.fill('[name=css]', 'div[contenteditable');
    await panel.press('save-selector');
    await panel.shows('not a valid CSS selector', '.failure');
    await panel.fill('[name=css]', '.ProseMirror');
    await panel.press('save-selector');
    await panel.has('[data-action=reset-selector]');
    assert.deepEqual(JSON.parse(world.home.read('selectors.json')), { editor: '.ProseMirror' });
    await panel.press('check-page');
    await panel.shows(/^(?!.*“editor”).*layout is known/s, '[data-card=page-check]');
    assert.deepEqual(world.chatgpt.sends, []);
    await panel.press('reset-selector');
    await panel.has('[data-action=reset-selector]', 0);
  },
);

it('turns the connector on, shows its last call, rotates it, and offers to arm for it alone', async (world) => {
  const panel = await openPanel(world.browser);
  const tab = await openReported(world);
  await panel.settingsPage('connector');
  await panel.press('connector-on');
  await panel.shows('cannot reach these yet');
  const url = await panel.shows('http://', '[data-url=core]');
  assert.equal(JSON.parse(await world.tabhand('connector', '--json')).core, url);

  const control = new ExtensionPage(tab.control.frame);
  await control.click('[name=connector]');
  await tab.control.arm();
  world.chatgpt.model = (turn) =>
    turn.callConnector(url, 'read', { paths: ['.'] }).then(() => 'Done.');
  await tab.send('List the folder');
  assert.equal(tagIn((await world.chatWith('List the folder')).sent[0].text), undefined);
  await panel.settingsPage('connector');
  await panel.shows(/read.*Its chat was proven/s, '[data-card=last-call]');

  // A call from no armed chat asks here, and raises a notification.
  const stray = call(url, 'exec_command', { cmd: 'touch stray' });
  await panel.view('chat');
  await panel.shows(/from no armed chat[^]*touch stray/, '.approval');
  await waitFor('a notification', () =>
    world.browser.worker.evaluate(
      async () => 'null:approval' in (await chrome.notifications.getAll()),
    ),
  );
  await panel.press('deny');
  assert.match(await stray, /^APPROVAL_DENIED/);

  await panel.settingsPage('connector');
  await panel.press('rotate');
  await panel.press('confirm-rotate');
  await world.until(
    'a new address',
    async () => (await panel.shows('http://', '[data-url=core]')) !== url,
  );
  await panel.fill('[name=public_url]', 'mine.example');
  await panel.press('connector-on');
  await panel.shows('https://mine.example/', '[data-url=core]');
  await panel.press('connector-off');
  await panel.has('[data-url]', 0);
});

it('adds, imports, disables and removes plugins, and says why one publishes nothing', async (world) => {
  const panel = await openPanel(world.browser);
  world.project.write('tools.json', JSON.stringify({ greet: {}, read: {} }));
  await panel.settingsPage('plugins');
  await panel.fill('[name=name]', 'fixture');
  await panel.fill('[name=line]', `node '${PLUGIN}' '${world.project.path('tools.json')}'`);
  await panel.press('add-plugin');
  await panel.shows('1 of 2 tools published');
  await panel.unfold('[data-line=tools]');
  await panel.shows(/^read\s+\S/, '[data-line=tools] [data-verdict=warn]');
  await panel.click('[name=enabled]');
  await panel.has('[data-card=plugin] [data-state]', 0);
  assert.match(await world.tabhand('config', 'get', 'plugins.fixture.enabled'), /false/);
  await panel.press('remove-plugin');
  await panel.press('confirm-remove-plugin');
  await panel.has('[data-card=plugin]', 0);

  await panel.unfold('[data-fold=import]');
  await panel.fill('[name=json]', '{"mcpServers": {"lost": {"command": "no-such-program"}}}');
  await panel.press('import-plugins');
  await panel.shows('no-such-program', '[data-card=plugin] .note');
  await panel.has('[data-state=failed]');
});
