// Keeps a click from landing on a control that it was not meant for. It watches the whole page, so
// no button has to ask for it.

/** The usual limit of a double click, and about what a person needs to see that a button changed. */
const GUARD_MS = 500;
/** A hand drifts this far between the two presses of a double click. */
const DRIFT_PX = 6;
const CONTROLS = 'button, summary, a, select, label, [type=checkbox], [type=radio]';

/** @param {Event} event */
const controlOf = ({ target }) => (target instanceof Element ? target.closest(CONTROLS) : null);

/** @param {MouseEvent} one @param {MouseEvent} other */
const distance = (one, other) =>
  Math.hypot(one.screenX - other.screenX, one.screenY - other.screenY);

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * A double click counts as one click, and a control that comes to a resting pointer takes none for
 * a moment. Call it once, before the page is drawn.
 */
export function guardClicks() {
  /** The click that last reached a control. @type {MouseEvent | null} */
  let acted = null;
  /** Where the user last put the pointer. @type {MouseEvent | null} */
  let moved = null;
  /** @type {Element | null} */
  let hovered = null;
  let arrivedAt = -Infinity;
  let redrawnAt = -Infinity;
  let isStray = false;

  /** @type {<K extends keyof WindowEventMap>(type: K, hear: (event: WindowEventMap[K]) => void) => void} */
  const on = (type, hear) => addEventListener(type, hear, { capture: true });

  // In a page without the focus, Chrome tells of a control under the pointer only at the next press.
  new MutationObserver(() => (redrawnAt = performance.now())).observe(document.body, {
    childList: true,
    subtree: true,
  });
  on('mousemove', (event) => (moved = event));
  // What the user scrolls under the pointer is no surprise to them.
  addEventListener('wheel', () => (moved = null), { passive: true });
  on('mouseover', (event) => {
    const control = controlOf(event);
    if (control === hovered) return;
    hovered = control;
    arrivedAt = moved && distance(event, moved) === 0 ? redrawnAt : -Infinity;
  });
  on('mousedown', (event) => {
    const isSoon = acted && event.timeStamp - acted.timeStamp < GUARD_MS;
    // The system's own count allows for a user who has chosen a slower double click.
    const isRepeat = acted && (event.detail > 1 || (isSoon && distance(event, acted) <= DRIFT_PX));
    if (!isRepeat) acted = null;
    isStray = Boolean(isRepeat) || event.timeStamp - arrivedAt < GUARD_MS;
    // A list opens on the press, with no click.
    if (isStray && controlOf(event) instanceof HTMLSelectElement) ignore(event);
  });
  on('click', (event) => {
    const isByPointer = event.detail > 0;
    if (!isByPointer || !controlOf(event)) return;
    if (isStray) ignore(event);
    else acted = event;
  });
  on('keydown', (event) => {
    if (event.repeat && event.key === 'Enter' && event.target instanceof HTMLButtonElement) {
      ignore(event);
    }
  });
}
