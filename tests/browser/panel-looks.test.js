// Every view at 320 px, light and dark, in both languages: axe-core finds no serious fault and
// nothing is too wide. TABHAND_SCREENSHOTS=FOLDER also saves a picture of each.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { steps } from '../standin/chatgpt.js';
import { pageOf } from '../support/click.js';
import { FILES, PATCH, PLAN } from '../support/panel-scene.js';
import { ExtensionPage, openPanel } from '../support/panel.js';
import { World } from '../support/world.js';

const NARROW = { width: 320, height: 820 };
const SPAWN = {
  action: 'spawn',
  workers: [{ task: 'Review the cart', label: 'Reviewer', model: 'gpt-6-thinking' }],
};

/** Leaves a chat with a plan, a change, a job, a worker's report and a waiting approval. */
async function busyChat(world, panel) {
  const prime = steps(
    (turn) =>
      `I will fix the total first.${turn.call('update_plan', { plan: PLAN })}` +
      turn.call('view_image', { path: 'logo.png' }) +
      turn.call('apply_patch', PATCH) +
      turn.call('exec_command', { wait_for: 'passed' }, 'node test.js; sleep 600') +
      turn.call('agents', SPAWN),
    (turn) => turn.call('exec_command', 'git commit -am "Count each item"'),
  );
  world.chatgpt.model = (turn) =>
    turn.chat === world.chatgpt.chats[0]
      ? prime(turn)
      : 'The total now counts each item. I found no other fault.';
  const { tab } = await world.chatByHand('Fix the failing test', { mode: 'ask' });
  await panel.press('approve-once');
  await panel.shows('git commit', '.approval');
  return tab;
}

for (const [language, lang] of Object.entries({ en: 'en', zh_TW: 'zh-Hant' })) {
  test(`every view is sound in ${language}`, async (t) => {
    const world = await World.start({ files: FILES, env: { LANGUAGE: language } });
    t.after(() => world.close());
    const faults = [];
    async function inspect(name, surface) {
      const page = pageOf(surface.page);
      for (const scheme of ['light', 'dark']) {
        await page.emulateMediaFeatures([
          { name: 'prefers-color-scheme', value: scheme },
          { name: 'prefers-reduced-motion', value: 'reduce' },
        ]);
        faults.push(...(await surface.faults()).map((fault) => `${name}, ${scheme}: ${fault}`));
        const folder = process.env.TABHAND_SCREENSHOTS;
        if (folder)
          await page.screenshot({ path: path.join(folder, `${language}-${scheme}-${name}.png`) });
      }
    }

    const panel = await openPanel(world.browser);
    await panel.page.setViewport(NARROW);
    assert.equal(
      await panel.page.evaluate(() => document.documentElement.lang),
      lang,
      'is chromium-l10n installed?',
    );
    await panel.has('[data-action=start]');
    await inspect('start', panel);

    const tab = await busyChat(world, panel);
    const look = async (name, ready, ...folds) => {
      for (const fold of folds) await panel.unfold(fold);
      await panel.has(ready);
      await inspect(name, panel);
    };
    await look('chat', '.picture');
    await look(
      'chat-folds',
      '[name=reply]',
      ...['mode', 'goal', 'queue', 'by-hand'].map((name) => `[data-fold=${name}]`),
    );
    await look('timeline', '.timeline .diff', '.timeline li:has(.diffstat) details');
    const views = [
      ['changes', '.diff', '[data-line=file]'],
      ['approvals', '[data-action=approve-once]:enabled'],
      ['jobs', '.output'],
      ['team', '[data-state=sleeping]'],
      ['history', '[data-action=read]'],
    ];
    for (const [name, ...rest] of views) {
      await panel.view(name);
      await look(name, ...rest);
    }
    await panel.press('read', 'li:last-child');
    await look('recorded', '.timeline');
    await panel.view('settings');
    await look('settings', '[name=mascot-kept]');
    await panel.page.focus('[name=mascot-kept]');
    await look('settings-end', '[name=mascot-kept]');
    await panel.settingsPage('repair');
    await panel.press('check-page');
    await look('repair', '.finding');
    await panel.settingsPage('connector');
    await panel.press('connector-on');
    await look('connector', '[data-url]');
    await world.configure({ 'plugins.notes.command': 'no-such-program' });
    await panel.settingsPage('plugins');
    await panel.press('restart-plugin');
    await look('plugins', '[data-state=failed]');

    await tab.control.click('more');
    await inspect('control', new ExtensionPage(tab.control.frame));
    const welcome = await ExtensionPage.open(world.browser, 'panel/welcome.html');
    await welcome.page.setViewport(NARROW);
    await welcome.has('[data-card=first-task]');
    await inspect('welcome', welcome);
    assert.deepEqual(faults, []);
    assert.deepEqual(await world.browser.worker.complaints(), []);
    assert.deepEqual(
      world.browser.console.filter((line) => /^(panel|chrome-extension):/.test(line)),
      [],
    );
  });
}
