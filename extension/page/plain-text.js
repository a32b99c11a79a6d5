// Runs in the page's own world, where the composer's controller can be reached, and switches that
// one composer to plain text and back. The account's own setting is never touched.

/**
 * @typedef {object} Controller
 * @property {boolean} plainTextMode
 * @property {(on: boolean) => void} setPlainTextMode
 * @property {() => string} getText What Send would carry.
 * @property {{dom?: Node}} [view]
 */

(() => {
  /** Dispatched on an editor to switch it, or on the window to switch back. */
  const PLAIN_TEXT = 'tabhand:plain-text';
  const ROLL_CALL = 'tabhand:plain-text-roll-call';
  /** These bound the search, in a tree that may be large or have circles. */
  const MAX_FIBERS = 200;
  const MAX_HOOKS = 100;
  const MAX_KEYS = 100;
  const MAX_DEPTH = 2;

  if (!dispatchEvent(new Event(ROLL_CALL, { cancelable: true }))) return;
  addEventListener(ROLL_CALL, (call) => call.preventDefault());

  /** The controller that is in plain-text mode only because of us. @type {Controller | null} */
  let switched = null;

  addEventListener(PLAIN_TEXT, obey, { capture: true });

  /** @param {Event} event Its detail lists the apps whose chips the draft must go on naming. */
  function obey(event) {
    const controller = event.target instanceof Element ? controllerOf(event.target) : null;
    if (controller !== switched) switchBack();
    if (!controller) return;
    if (!controller.plainTextMode) {
      switched = controller;
      controller.setPlainTextMode(true);
    }
    /** @type {string[]} */
    const apps = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    if (!apps.every((app) => controller.getText().includes(app))) switchBack();
  }

  function switchBack() {
    const controller = switched;
    switched = null;
    controller?.setPlainTextMode(false);
  }

  /** @param {Element} editor @returns {Controller | null} */
  function controllerOf(editor) {
    const seen = new Map();
    let fiber = fiberAbove(editor);
    for (let height = 0; fiber && height < MAX_FIBERS; height++, fiber = fiber.return) {
      const holders = [fiber.memoizedProps, fiber.stateNode];
      for (let hook = fiber.memoizedState; hook && holders.length < MAX_HOOKS; hook = hook.next) {
        holders.push(hook.memoizedState);
      }
      for (const holder of holders) {
        for (const value of objectsIn(holder, MAX_DEPTH, seen)) {
          if (controls(value, editor)) return value;
        }
      }
    }
    return null;
  }

  /** @param {any} value @param {Element} editor */
  function controls(value, editor) {
    try {
      const fits = [value.setPlainTextMode, value.getText].every((it) => typeof it === 'function');
      return fits && value.view?.dom === editor;
    } catch {
      // A frame of another origin refuses every question.
      return false;
    }
  }

  /** @param {Element} editor @returns {any} */
  function fiberAbove(editor) {
    /** @type {Element | null} */
    let element = editor;
    for (; element; element = element.parentElement) {
      const key = Object.keys(element).find((name) => name.startsWith('__reactFiber$'));
      if (key) return Reflect.get(element, key);
    }
    return null;
  }

  /**
   * The value and what it holds. No getter of the page's is run.
   * @param {unknown} value @param {number} depth
   * @param {Map<unknown, number>} seen How deep each object has been searched.
   * @returns {Generator<any>}
   */
  function* objectsIn(value, depth, seen) {
    if (typeof value !== 'object' || value === null || (seen.get(value) ?? -1) >= depth) return;
    seen.set(value, depth);
    yield value;
    if (depth === 0) return;
    for (const key of Object.keys(value).slice(0, MAX_KEYS)) {
      yield* objectsIn(Object.getOwnPropertyDescriptor(value, key)?.value, depth - 1, seen);
    }
  }
})();
