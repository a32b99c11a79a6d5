// A relayed chat on a desktop that also shows its browser.
import assert from 'node:assert/strict';
import { after, before } from 'node:test';
import { ALL_CAPABILITIES, colourAt, GREEN, Screen, view } from '../desktop/screen.js';
import { steps } from '../standin/turn.js';
import { tryClick } from '../support/click.js';
import { Mcp } from '../support/mcp.js';
import { openPanel } from '../support/panel.js';
import { waitFor } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const env = {};
let screen;
before(async () => {
  screen = await Screen.start({ size: '1280x960' });
  Object.assign(env, screen.env);
});
const it = worldTests({ env, config: ALL_CAPABILITIES, browser: { headless: false } });
after(() => screen?.close());

const key = (name) => ({ type: 'keypress', keys: [name] });
const seenIn = ({ results, attachments }) => {
  assert.equal(results[0].outcome, 'ok', results[0].text);
  return view(results[0].text, attachments[0]?.bytes);
};

async function openForm(t) {
  const form = await screen.form();
  t.after(() => form.close());
  return form;
}

it('a chat sees a form behind the browser, and fills it in by ref and by coordinates', async (world, t) => {
  const form = await openForm(t);
  let seen;
  world.chatgpt.model = steps(
    (turn) => turn.call('observe', { wait_for: 'Sign-up' }),
    (turn) => {
      seen = seenIn(turn);
      return turn.call('computer', {
        frameId: seen.frameId,
        actions: [
          { type: 'set_value', ref: seen.control('textbox', 'Name').ref, text: 'Zwölf 漢 😀' },
          { type: 'click_ref', ref: seen.control('checkbox', 'Agree').ref },
          { type: 'click', ...seen.control('textbox', 'City').at },
          { type: 'type', text: 'Łódź' },
          { type: 'click', ...seen.control('button', 'Submit').at },
        ],
        verify: { until: 'ui_disappears', match: 'Unsaved', timeout_ms: 10_000, capture: 'always' },
      });
    },
  );
  const chat = await world.chat('Sign me up');
  await world.replied(chat);

  const { Name, City, Agree } = await form.printed('submit');
  assert.deepEqual([Name, City, Agree], ['Zwölf 漢 😀', 'Łódź', true]);
  const done = seenIn(chat.sent[2]);
  assert.match(done.text, /^Done 5\/5 via accessibility, pointer, keyboard\n.*\nverified/);
  for (const { png } of [seen, done]) {
    assert.equal(colourAt(png, seen.control('panel', 'Pad').at), GREEN);
  }

  const panel = await openPanel(world.browser);
  const shown = () =>
    panel.page.$$eval('.picture', (all) => all.filter((image) => image.naturalWidth > 0).length);
  await waitFor('both screenshots in the timeline', async () => (await shown()) === 2);
  await panel.page.close();
});

it('a batch cannot click Approve, and keys that the user approves go to their window', async (world, t) => {
  const form = await openForm(t);
  world.chatgpt.model = steps(
    (turn) => turn.call('observe', { window: form.id }),
    (turn) => {
      const seen = seenIn(turn);
      const submit = { type: 'click_ref', ref: seen.control('button', 'Submit').ref };
      const actions = [{ type: 'type', text: 'Ada' }, submit];
      return turn.call('computer', { frameId: seen.frameId, actions });
    },
  );
  const { tab, chat } = await world.chatByHand('Sign me up', { mode: 'ask' });
  await tab.control.shows('ask_screen');
  await tab.control.click('approve-once');
  assert.match(await tab.control.says(/click_ref on button "Submit"/), /"Ada"/);

  const other = await Mcp.stdio(world);
  t.after(() => other.close());
  const { frame } = tab.control;
  // The click is the batch's last step, so it reaches Tabhand after the batch has ended.
  await waitFor('a real click on Approve', async () => {
    const button = await frame.$(
      '[data-action="approve-once"]:not([disabled], [aria-disabled="true"])',
    );
    await button.evaluate((element) =>
      element.addEventListener('click', () => (window.hit = true)),
    );
    const box = await button.boundingBox();
    const page = await tab.page.evaluate(() => {
      const border = (outerWidth - innerWidth) / 2;
      return { x: screenX + border, y: screenY + outerHeight - innerHeight - border };
    });
    const at = { x: page.x + box.x + box.width / 2, y: page.y + box.y + box.height / 2 };
    const look = { actions: [{ type: 'wait', ms: 0 }], captureFull: true };
    const { frameId } = view((await other.ok('computer', look)).text);
    await other.ok('computer', { frameId, actions: [{ type: 'click', ...at }] });
    return frame.evaluate(() => window.hit);
  });
  await tab.control.says(/mouse and keyboard/);
  assert.deepEqual(form.all('key-press'), []);

  await waitFor('the user’s own click to count', async () => {
    if (form.all('key-press').length > 0) return true;
    await tryClick(frame, '[data-action=approve-once]');
  });
  assert.equal((await form.printed('submit')).Name, 'Ada');
  await world.replied(chat);
});

it('Pause ends a batch between two steps, with no key left down', async (world, t) => {
  const form = await openForm(t);
  const slow = Array(9).fill([key('shift+a'), { type: 'wait', ms: 5000 }]);
  const actions = [{ type: 'focus', window: form.id }, ...slow.flat()];
  world.chatgpt.model = steps((turn) => turn.call('computer', { actions }));
  const { tab, chat } = await world.chatByHand('Type slowly');
  await form.printed('key-press');
  await tab.control.click('pause');
  await waitFor('the results', async () => {
    await tryClick(tab.control.frame, '[data-action=continue]');
    return chat.sent[1];
  });
  assert.match(chat.sent[1].results[0].text, /^PARTIAL_BATCH: .*CANCELLED/);
  assert.equal(form.all('key-press').length, form.all('key-release').length);
});
