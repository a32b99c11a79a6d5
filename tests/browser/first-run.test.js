// What a new user sees first: the welcome page, and the control in a chat of any width.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { ExtensionPage } from '../support/panel.js';
import { worldTests } from '../support/world.js';

const it = worldTests({ browser: { keepsWelcome: true } });

it('after setup with a folder the welcome page opens, and ticks the login only once it is true', async (world) => {
  const welcome = new ExtensionPage(await world.browser.welcomePage());
  await welcome.shows(world.project.dir, '[data-step=folder][data-done=true]');

  world.chatgpt.options.loggedOut = true;
  await welcome.press('open-chatgpt');
  await welcome.shows('you are logged out', '[data-step=chatgpt][data-done=false]');
  await welcome.has('[data-card=first-task]', 0);

  world.chatgpt.options.loggedOut = false;
  await welcome.press('open-chatgpt');
  const [tab, ...others] = await world.browser.tabs();
  assert.deepEqual(others, []);
  await tab.reload();
  await welcome.page.bringToFront();
  await welcome.has('[data-step=chatgpt][data-done=true]');

  await welcome.page.setViewport({ width: 600, height: 420 });
  world.chatgpt.failNextSend('rate-limit');
  await welcome.page.$eval('[data-action=start]', (start) => start.scrollIntoView(false));
  await welcome.page.focus('[data-action=start]');
  await welcome.keyboard.press('Enter');
  await welcome.shows('task was not sent', '.failure');
  const { top, bottom } = await welcome.page.$eval('.failure', (failure) =>
    failure.getBoundingClientRect().toJSON(),
  );
  assert.ok(top >= 0 && bottom < 421, `the failure lies from ${top} to ${bottom}`);
});

const LONG_REPLY = Array.from({ length: 40 }, (_, line) => `Reason ${line}.`).join('\n\n');
/** As chatgpt.com has it: the composer sticks to the end of the box that scrolls. */
const STICKY_COMPOSER = `.page { overflow: auto } .turns { flex: none; overflow: visible }
  form { position: sticky; bottom: 0; background: white }`;

/** Waits until the last turn ends on the screen, above a control that is whole within the window. */
function endIsInSight(world, tab) {
  return world.until("the chat's end to show above the control", async () => {
    const control = await (await tab.control.frame.frameElement()).boundingBox();
    const { end, width } = await tab.page.evaluate(() => ({
      end: window.standin.page.element.querySelector('.turns').lastChild.getBoundingClientRect()
        .bottom,
      width: innerWidth,
    }));
    return (
      end > 100 && end <= control.y + 1 && control.x >= 0 && control.x + control.width <= width
    );
  });
}

const scrollToEnd = (tab, selector) =>
  tab.page.$$eval(selector, (boxes) => boxes.forEach((box) => box.scrollBy(0, box.scrollHeight)));

for (const shell of ['app', 'classic']) {
  it(
    `the control hides none of the chat in the ${shell} shell, and keeps its folder and mode`,
    { chatgpt: { shell } },
    async (world) => {
      world.chatgpt.model = steps(
        (turn) => LONG_REPLY + turn.call('exec_command', 'touch first'),
        (turn) => LONG_REPLY + turn.call('exec_command', `true${'\ntrue'.repeat(80)}`),
      );
      const { tab } = await world.chatByHand('Explain, then ask', { mode: 'ask' });
      await tab.control.offers('approve-once');
      await endIsInSight(world, tab);
      await tab.control.click('approve-once');
      await tab.control.says(/true\ntrue/);
      await endIsInSight(world, tab);

      // A window of 900 px leaves the page 540 beside the side panel.
      for (const width of [900, 540, 320]) {
        await tab.page.setViewport({ width, height: 700 });
        await scrollToEnd(tab, '.turns');
        await endIsInSight(world, tab);
        await tab.control.says(/project · Ask first/);
        const cut = await tab.control.frame.$$eval('.state *, [data-action=pause]', (all) =>
          all
            .filter((one) => {
              const { right, bottom } = one.getBoundingClientRect();
              return (
                one.scrollWidth > one.clientWidth + 1 || right > innerWidth || bottom > innerHeight
              );
            })
            .map((one) => one.outerHTML),
        );
        assert.deepEqual(cut, [], `at ${width} px`);
      }

      await tab.page.setViewport({ width: 900, height: 700 });
      await tab.page.addStyleTag({ content: STICKY_COMPOSER });
      await scrollToEnd(tab, '.page');
      await endIsInSight(world, tab);
      await tab.control.click('disarm');
    },
  );
}
