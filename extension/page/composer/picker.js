// The controls beside the composer: Chat or Work, and the reasoning effort.

/** @import { Parts } from '../main.js' */

/** How long the page gets to show that it has taken one press. */
const STEP_LIMIT_MS = 700;
/** More steps than the picker has. */
const MAX_STEPS = 8;
/** Names seen on the page and in requests, from least to most. It only says which way to try first. */
const EFFORTS = 'none minimal min low light medium standard high extended xhigh heavy max'.split(
  ' ',
);
const EFFORT_ATTRIBUTE = 'data-selected-reasoning-effort';

/** A new chat may start in Work mode, whose answers are not a chat's. @param {Parts} parts */
export async function leaveWorkMode({ changes, dom }) {
  const inWorkMode = () =>
    dom
      .visible('workMode')
      .some((radio) => radio.matches('[aria-checked=true], [data-state=on], [data-state=checked]'));
  if (!inWorkMode()) return;
  dom.visible('chatMode')[0]?.click();
  await changes.until(() => !inWorkMode(), STEP_LIMIT_MS);
}

/**
 * Steps the picker to `effort`. If it is not on offer, the picker is left as it was.
 * @param {Parts} parts @param {string} effort @param {() => unknown} interrupted
 */
export async function chooseEffort({ changes, dom }, effort, interrupted) {
  const trigger = () => dom.visible('effortTrigger').at(0);
  const panel = () => dom.visible('effortPanel').at(0);
  const current = () => trigger()?.getAttribute(EFFORT_ATTRIBUTE) ?? '';

  /** @param {string} key */
  function press(key) {
    const open = panel();
    const focused = open?.contains(document.activeElement) && document.activeElement !== open;
    const target = focused
      ? document.activeElement
      : (open?.querySelector('[role=slider]') ?? open);
    for (const type of ['keydown', 'keyup']) {
      target?.dispatchEvent(
        new KeyboardEvent(type, { key, code: key, bubbles: true, cancelable: true }),
      );
    }
  }

  /** @param {string} wanted */
  async function stepTo(wanted) {
    const keys = ['ArrowRight', 'ArrowLeft'];
    if (EFFORTS.indexOf(wanted) < EFFORTS.indexOf(current())) keys.reverse();
    for (const key of keys) {
      for (let step = 0; step < MAX_STEPS && current() !== wanted && !interrupted(); step++) {
        const before = current();
        press(key);
        if (!(await changes.until(() => current() !== before, STEP_LIMIT_MS))) break;
      }
    }
    return current() === wanted;
  }

  await changes.until(trigger, STEP_LIMIT_MS);
  const original = current();
  if (!trigger() || original === effort) return;
  // A menu opens on the press or on the click, and both together would close it again.
  const pointer = { bubbles: true, cancelable: true, pointerType: 'mouse', isPrimary: true };
  for (const type of panel() ? [] : ['pointerdown', 'pointerup']) {
    trigger()?.dispatchEvent(new PointerEvent(type, pointer));
  }
  if (!(await changes.until(panel, STEP_LIMIT_MS))) trigger()?.click();
  const opened = await changes.until(panel, STEP_LIMIT_MS);
  if (!opened) return;

  if (!(await stepTo(effort))) await stepTo(original);
  // In a hidden tab the closing animation never ends, and the open menu blocks the editor.
  for (const menu of [panel(), panel()?.closest('[role=menu], [role=dialog], [data-state]')]) {
    if (menu instanceof HTMLElement) menu.style.setProperty('animation', 'none', 'important');
  }
  press('Escape');
  if (!(await changes.until(() => !panel(), STEP_LIMIT_MS))) trigger()?.click();
}
