// What Tabhand adds to the ChatGPT page, the control and the cards, and what the page can do to it.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { tryClick } from '../support/click.js';
import { FILES, PATCH } from '../support/panel-scene.js';
import { ExtensionPage, cardsIn, openPanel } from '../support/panel.js';
import { PATIENCE_MS, within } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ files: FILES });

const shown = (tab) => tab.page.evaluate(() => document.body.innerText);
const card = (world, tab, pattern) =>
  world.until(`a card with ${pattern}`, async () =>
    (await cardsIn(tab)).some((text) => pattern.test(text)),
  );

for (const shell of ['app', 'classic']) {
  it(
    `folds calls, primer and results into cards in the ${shell} shell`,
    { chatgpt: { shell } },
    async (world) => {
      world.chatgpt.model = steps(
        (turn) =>
          `Patching.${turn.call('apply_patch', PATCH)}${turn.call('exec_command', 'exit 3')}` +
          `${turn.call('exec_command', 'touch late')}\n\`\`\`js\nplain(code);\n\`\`\`\n`,
      );
      const { tab, chat } = await world.chatByHand('Fix the total');
      await world.replied(chat);
      await world.until(
        'the last drawing of the page',
        async () => (await shown(tab)).includes('Done.') && tab.page.$('[data-standin=regenerate]'),
      );
      await card(world, tab, /^Fix the total Tabhand Instructions for ChatGPT$/);
      await card(
        world,
        tab,
        /apply_patch cart.js \+1 −1 ✓ Done exec_command exit 3 ✕ Failed .*touch late – Did not run \S/,
      );
      await card(world, tab, /Results for ChatGPT/);
      assert.match(await shown(tab), /Patching\.[^]*plain\(code\)/);
      assert.doesNotMatch(await shown(tab), /Begin Patch|\[tabhand /);

      await tab.click(':is(.markdown, [data-dil-source-message-id]) > tabhand-card');
      assert.match(await shown(tab), /Begin Patch/);
      await tab.control.click('disarm');
      await world.until(
        'the page to be as ChatGPT drew it',
        async () => (await cardsIn(tab)).length === 0,
      );
      assert.match(await shown(tab), /\[tabhand /);
    },
  );
}

it('a regenerated reply says why it waits, and its card runs it', async (world) => {
  world.chatgpt.model = steps((turn) =>
    turn.regenerated ? turn.call('exec_command', 'touch ran') : 'Hello.',
  );
  const { tab, chat } = await world.chatByHand('Greet');
  await world.replied(chat, 'Hello.');
  await tab.press('regenerate');
  await card(world, tab, /exec_command.*was regenerated/);
  assert.equal(world.project.has('ran'), false);
  await world.until('the call to run', async () => {
    // The click takes away the frame that it lands in, so only its effect can tell that it did.
    if (world.project.has('ran')) return true;
    const frame = tab.page.frames().findLast((each) => each.url().includes('?run'));
    await tryClick(frame, '[data-action=run]');
  });
});

it('the control leaves the composer its room and its focus, and queues and loops', async (world) => {
  const { tab, chat } = await world.chatByHand('Hello');
  await world.replied(chat);
  // The page rebuilds its editor when a new chat gets its address.
  await world.browser.tabShowing(chat);
  await tab.idle();
  // Only a click that missed the frame is made again. The first that lands is the one judged.
  await world.until('a click on More', async () => {
    await tab.clearDraft();
    await tab.type('A draft');
    return tryClick(tab.control.frame, '[data-action=more]');
  });
  await tab.control.offers('open-panel');
  await tab.page.keyboard.type(' goes on');
  assert.equal(await tab.draft(), 'A draft goes on');
  const control = new ExtensionPage(tab.control.frame);
  await control.unfold('[data-fold=goal]');
  await control.unfold('[data-fold=queue]');
  await tab.page.setViewport({ width: 700, height: 420 });
  await world.until('the control to fit above the composer', async () => {
    const box = await (await tab.control.frame.frameElement()).boundingBox();
    const top = await tab.page.evaluate(
      () => window.standin.page.composer.view.dom.closest('form').getBoundingClientRect().top,
    );
    return box.y >= 0 && box.y + box.height <= top;
  });
  await tab.page.setViewport(null);

  await tab.clearDraft();
  await control.fill('textarea', 'And then this');
  await control.press('queue');
  assert.match((await world.message(chat, 1)).text, /And then this/);
  await control.page.select('[name=kind]', 'loop');
  await control.fill('[data-fold=goal] [name=text]', 'Again');
  await control.press('set-goal');
  await control.shows('Again', '.goal');
  await control.press('clear-goal');
  await control.has('.goal', 0);
  await tab.control.click('open-panel');
  await world.browser.driver.waitForTarget((target) => target.url().endsWith('/panel.html'), {
    timeout: PATIENCE_MS,
  });
});

it('the page cannot read the control, and a hidden, covered or moving one grants nothing', async (world) => {
  const tab = await world.browser.open();
  await tab.control.offers('arm');
  const control = new ExtensionPage(tab.control.frame);
  const reach = () => {
    const host = document.querySelector('tabhand-control');
    const addresses = performance.getEntries().filter(({ name }) => name.includes('control.html'));
    return [
      host.shadowRoot,
      host.innerText,
      window.length,
      addresses.length,
      typeof chrome.runtime,
    ];
  };
  assert.deepEqual(await tab.page.evaluate(reach), [null, '', 0, 0, 'undefined']);

  const tricks = [
    'html { opacity: 0.02 }',
    'html { scale: 0.9 }',
    'html::after { content: ""; position: fixed; inset: 0; z-index: 2147483647; background: #fff; pointer-events: none }',
    'html { height: 100%; animation: slide 1s linear infinite alternate } @keyframes slide { to { translate: -200px } }',
  ];
  for (const content of tricks) {
    await control.has('[data-action=arm]:enabled');
    const style = await tab.page.addStyleTag({ content });
    await control.has('[data-action=arm]:disabled');
    await control.page.$eval('form', (form) => form.requestSubmit());
    await style.evaluate((element) => element.remove());
  }
  await control.has('[data-action=arm]:enabled');
  assert.equal(
    (await world.status()).chats.filter((chat) => !chat.conversation && chat.tab).length,
    0,
  );
});

it('a copy of the control that the page frames itself stays empty, and the panel is out of its reach', async (world) => {
  const tab = await world.browser.open();
  const copy = await world.browser.extensionUrl('panel/control.html?composer#guess');
  await tab.page.evaluate((src) => {
    document.body.append(Object.assign(document.createElement('iframe'), { src }));
  }, copy);
  const frame = await world.until('the copy', () =>
    tab.page.frames().find((each) => each.url() === copy),
  );
  // Importing the entry module again waits until it has run to its end.
  const drawn = () => import('./control.js').then(() => document.body.childElementCount);
  assert.equal(await within('the copy to give up', frame.evaluate(drawn)), 0);
  const panel = await world.browser.extensionUrl('panel/panel.html');
  await assert.rejects(
    tab.page.evaluate((url) => fetch(url), panel),
    /Failed to fetch/,
  );
});

it(
  'markup, escapes and direction marks stay visible text everywhere',
  { chatgpt: { shell: 'classic' } },
  async (world) => {
    const panel = await openPanel(world.browser);
    const name = '<img src=x>\u202egnp.txt';
    const spelt = '<img src=x>⟨U+202E⟩gnp.txt';
    const patch = `*** Begin Patch\n*** Add File: ${name}\n+<b>\x1b[2J\u2066\n*** End Patch`;
    world.chatgpt.model = steps(
      (turn) => {
        turn.chat.title = `Make ${name}`;
        return turn.call('apply_patch', patch);
      },
      (turn) =>
        turn.call('exec_command', `cat '${name}' # \x1b[1A\n${'\n'.repeat(80)}echo the end`),
    );
    const { tab, chat } = await world.chatByHand(`Make ${name}`, { mode: 'ask' });
    const clean = async (page) => {
      const html = await page.evaluate(() => document.body.innerHTML);
      assert.ok(!html.includes('\x1b') && !/[\u202e\u2066]/.test(html));
      assert.equal(await page.$('img[src=x], b'), null);
    };
    await tab.control.says(/echo the end/);
    for (const surface of [panel, new ExtensionPage(tab.control.frame)]) {
      await surface.shows(`cat '${spelt}' # ␛[1A`, '.ask pre');
      await clean(surface.page);
      const [end, answer] = await surface.page.$$eval(
        '.ask pre, [data-action=approve-once]',
        ([pre, button]) => [
          pre.getBoundingClientRect().top + pre.scrollHeight,
          button.getBoundingClientRect().top,
        ],
      );
      assert.ok(end <= answer, 'the answers lie past the whole command');
    }
    await card(world, tab, /apply_patch <img src=x>⟨U\+202E⟩gnp\.txt/);
    await tab.control.click('approve-once');
    await world.replied(chat);

    await panel.has('[data-entry=call][data-outcome=done]', 2);
    for (const [view, line] of [
      ['chat', '[data-entry=call] details'],
      ['changes', '[data-line=file]'],
      ['jobs', '[data-line=job]'],
    ]) {
      await panel.view(view);
      await panel.unfold(line);
      // A command's output is drawn as a terminal would, which leaves no trace of this escape.
      await panel.shows(view === 'changes' ? '<b>␛[2J⟨U+2066⟩' : '<b>⟨U+2066⟩');
      await panel.shows(spelt);
      await clean(panel.page);
    }
    await panel.view('history');
    await panel.shows(`Make ${spelt}`);
    await clean(panel.page);
  },
);
