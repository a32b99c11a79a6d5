// One installation's whole life, in a user's usual folders. `tests/packages` runs it from each package.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ChatGPT } from '../standin/chatgpt.js';
import { BROKEN_PROJECT, VERDICT, fixer } from '../standin/fixer.js';
import { Browser } from '../support/browser.js';
import { anotherBuild, filesUnder, verdicts, withUsualFolders } from '../support/installation.js';
import { processesIn } from '../support/processes.js';
import { waitFor } from '../support/wait.js';
import { World } from '../support/world.js';

const SOURCE = 'src/median.js';

test('an installation, from setup to uninstall', async (t) => {
  const world = withUsualFolders(new World({ files: BROKEN_PROJECT }));
  let failed = false;
  t.after(async () => {
    if (failed) console.error(await world.report());
    await world.close();
  });
  // Each step needs those before it.
  const step = (name, body) =>
    t.test(name, { skip: failed }, async () => {
      failed = true;
      await body();
      failed = false;
    });
  const fix = async (task) => {
    const chat = await world.chat(task);
    await world.replied(chat, VERDICT);
    assert.notEqual(world.project.read(SOURCE), BROKEN_PROJECT[SOURCE]);
    return chat;
  };
  let chat;

  await step('after setup, the browser pairs with no click', async () => {
    const chatgpt = (world.chatgpt = await ChatGPT.start());
    chatgpt.model = fixer;
    const profile = world.folder('王 小明/.config/chromium').dir;
    await world.tabhand('setup', world.project.dir, '--no-open');
    world.binary = world.home.path('bin/tabhand');
    // As after a reboot: the browser starts the daemon, with a desktop's short PATH.
    await world.tabhand('stop');
    const env = { ...world.env, PATH: '/usr/bin:/bin', TMPDIR: world.folder('tmp').dir };
    const extension = world.home.path('extension');
    world.browser = await Browser.launch({ chatgpt, profile, extension, env });
    const daemons = () => processesIn(world.root).filter(({ args }) => args[1] === 'daemon');
    await waitFor('the browser to start the daemon', () => daemons().length > 0);
    await world.paired();
    await (await world.browser.welcomePage()).close();
  });

  await step('a chat fixes the failing test', async () => {
    chat = await fix('fix the failing test');
  });

  await step('doctor finds every link sound, and its report holds nothing private', async () => {
    await (await world.browser.tabShowing(chat)).idle();
    const sent = world.chatgpt.sends.length;
    const report = world.folder('report');
    const output = await world.tabhand('doctor', '--report', report.path('report.txt'));
    const found = verdicts(output);
    assert.deepEqual(
      [found.Pairing, found['Can read'], found['Can send']],
      ['ok', 'ok', 'ok'],
      output,
    );
    assert.ok(!Object.values(found).includes('warn'), output);
    assert.equal(world.chatgpt.sends.length, sent);

    const text = report.read('report.txt');
    assert.match(text, /Chromium \d+, extension \d[^]*Selector hits\n +\d[^]*stream events\n +\d/);
    for (const secret of [chat.id, world.root, '小明', 'median', 'failing test']) {
      assert.ok(!text.includes(secret), `${secret} is in:\n${text}`);
    }
    assert.doesNotMatch(text, /[0-9a-f]{8}-[0-9a-f]{4}/);
  });

  await step('an upgrade in place keeps chats, settings and undo history', async () => {
    await world.configure({ sandbox: 'workspace' });
    const before = await world.status();
    world.binary = anotherBuild(world);
    assert.match(await world.tabhand('setup'), /^Updated[^]*Paired with Chromium/);
    world.binary = world.home.path('bin/tabhand');

    const after = await world.paired();
    assert.notEqual(after.pid, before.pid);
    const kept = ({ chats, folders }) => [
      folders,
      chats.map((one) => [one.conversation, one.mode]),
    ];
    assert.deepEqual(kept(after), kept(before));
    assert.equal(after.chats.length, 1);
    assert.equal(await world.tabhand('config', 'get', 'sandbox'), 'workspace\n');
    await world.tabhand('undo');
    assert.equal(world.project.read(SOURCE), BROKEN_PROJECT[SOURCE]);
  });

  await step('a chat fixes it again, with the sandbox on', async () => {
    await fix('fix it once more');
  });

  await step('uninstall, with the browser open, leaves no manifest or process', async () => {
    await world.tabhand('uninstall', '--purge');
    const ours = () => processesIn(world.root).filter(({ args }) => /\/tabhand$/.test(args[0]));
    await waitFor("Tabhand's processes to end", () => ours().length === 0);
    assert.deepEqual(
      filesUnder(world.user).filter((file) => /tabhand/.test(file)),
      [],
    );
  });
});
