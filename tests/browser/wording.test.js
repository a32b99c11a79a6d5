// Errors and doctor's checks reach people in their own language, with their paths and names.
// tests/unit/locales.test.js holds both languages to every code.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { cardsIn, openPanel } from '../support/panel.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ env: { LANGUAGE: 'zh_TW' } });

const PATCH = `*** Begin Patch
*** Add File: new.txt
+new
*** Update File: old.txt
@@
-absent
+present
*** End Patch`;

it(
  'a card says why a call failed in words for people, and the model still gets its own',
  { files: { 'old.txt': 'old\n' }, config: { 'capabilities.search': false } },
  async (world) => {
    const panel = await openPanel(world.browser);
    world.chatgpt.model = steps(
      (turn) => turn.call('exec_command', 'touch refused'),
      (turn) => turn.call('find', { query: 'old' }) + turn.call('apply_patch', PATCH),
    );
    const { tab, chat } = await world.chatByHand('Try', { mode: 'ask' });
    await tab.control.click('deny');
    await world.told(chat, 'Do not try another way round');
    await world.replied(chat);
    const wanted = [
      /你已拒絕/,
      /你的設定「capabilities\.search」/,
      /「old\.txt」：檔案中沒有要修改的文字/,
    ];
    const shown = await world.until('the cards to say why', async () => {
      const text = (await cardsIn(tab)).join('\n');
      return wanted.every((words) => words.test(text)) && text;
    });
    assert.doesNotMatch(shown, /another way|Nothing changed|[A-Z]+_[A-Z]+/);
    await panel.unfold('[data-outcome=failed] details');
    await panel.shows(wanted[2], '[data-outcome=failed] .note');
  },
);

it("the panel words the host's refusals, a plugin's fault and doctor's checks", async (world) => {
  const panel = await openPanel(world.browser);
  const missing = world.project.path('missing $1');
  await panel.view('settings');
  await panel.unfold('[data-fold=folder]');
  await panel.fill('[name=path]', missing);
  await panel.press('allow-folder');
  assert.equal(await panel.shows(missing, '.failure p'), `${missing} 不是可以開啟的資料夾。`);

  await world.configure({ 'plugins.notes.command': 'no-such-program' });
  await panel.settingsPage('plugins');
  await panel.press('restart-plugin');
  await panel.shows(/無法啟動外掛「notes」.*no-such-program/, '[data-card=plugin] .note');

  await panel.settingsPage('repair');
  world.home.write('config.toml', '\nread_only = maybe\n');
  await panel.press('doctor');
  await panel.shows(/設定無法使用.*config\.toml 的第 2 行有誤.*請修正/s, '[data-verdict=bad]');
  await panel.shows(world.home.path('bin/tabhand'), '[data-verdict=good]');
  const summaries = await panel.texts('[data-card=doctor] .finding p');
  assert.deepEqual(
    summaries.filter((text) => !/\p{Script=Han}/u.test(text)),
    [],
  );
});

it('a page has its words in a process whose catalogue Chromium has lost', async (world) => {
  const origin = await world.browser.worker.origin();
  const page = await world.browser.driver.newPage();
  await page.evaluateOnNewDocument(() => {
    chrome.i18n.getMessage = () => '';
  });
  await page.goto(`${origin}/panel/welcome.html`);
  const [lost, words] = await page.evaluate(async () => {
    const { t } = await import('./text.js');
    return [chrome.i18n.getMessage('language'), t('cause_value_refused', 'a $2', 7)];
  });
  assert.deepEqual([lost, words], ['', '「a $2」不能設為這個值（7），未做任何變更。']);
  await page.close();
});
