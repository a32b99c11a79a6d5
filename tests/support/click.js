// Real mouse clicks on pages that move and redraw under the pointer.
import { waitFor } from './wait.js';

const USABLE = ':not(:disabled, [aria-disabled=true], [aria-busy=true])';

/** Puppeteer's page, for a page or one of its frames. */
export const pageOf = (frame) => frame.page?.() ?? frame;

/**
 * Clicks the first usable match in the page or frame that `find` gives, once there is one. Exactly
 * one click reaches a match, and none reaches anything else in that frame.
 */
export function click(find, selector) {
  return waitFor(`a click on ${selector}`, () => tryClick(find(), selector));
}

/** Aims and clicks once, and says whether the click landed. One that missed has done nothing. */
export async function tryClick(frame, selector) {
  const [page, usable] = [pageOf(frame), `:is(${selector})${USABLE}`];
  const element = (await frame.evaluateHandle(bringIntoView, usable)).asElement();
  if (!element) return false;
  // A hidden tab takes no input, and the extension may have opened a page in front at any time.
  if (await frame.evaluate(() => document.hidden)) await page.bringToFront();
  const { x, y } = await element.clickablePoint();
  // Chromium routes input by the last picture that it drew, which can be behind the layout.
  await page.mouse.move(x, y);
  if (!(await frame.evaluate(guardIfHovered, usable))) return false;
  await Promise.all([page.mouse.down(), page.mouse.up()]);
  return frame.evaluate(() => window.endGuard());
}

function bringIntoView(selector) {
  const element = [...document.querySelectorAll(selector)].find((one) => one.checkVisibility());
  element?.scrollIntoView({ block: 'center' });
  return element;
}

/** Send turns into Stop, and Pause into Continue, between the aim and the click. */
function guardIfHovered(selector) {
  if (!document.querySelector(`${selector}:hover`)) return false;
  let landed = false;
  function guard(event) {
    if (!event.isTrusted || landed) return;
    landed = event.target.closest(selector) !== null;
    if (landed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  addEventListener('click', guard, { capture: true });
  window.endGuard = () => (removeEventListener('click', guard, { capture: true }), landed);
  return true;
}
