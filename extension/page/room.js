// Makes room above the composer, so that the control covers none of the chat.

/** A chat whose end is no further than this out of sight was being read at its end. */
const NEAR_END = 80;

/**
 * The room is a margin on the composer. However the page is laid out, it already copes with a
 * composer that grows, as one does with a long draft.
 */
export class Room {
  #dom;
  /** @type {{composer: Element, height: number, margin: Animation} | null} */
  #held = null;

  /** @param {import('./dom.js').Dom} dom */
  constructor(dom) {
    this.#dom = dom;
  }

  /** @param {Element} composer @param {number} height */
  hold(composer, height) {
    const before = this.#held?.composer === composer ? this.#held.height : 0;
    if (height === before) return;
    const last = this.#dom.all('turn').findLast((turn) => turn.checkVisibility());
    /** How far the chat's end reaches past the top of a room. @param {number} room */
    const overhang = (room) =>
      (last?.getBoundingClientRect().bottom ?? 0) - (composer.getBoundingClientRect().top - room);
    const wasAtEnd = overhang(before) <= NEAR_END;
    this.release();
    // Unlike a style, this adds to the page's own margin and outlasts its redrawing of attributes.
    const margin = composer.animate(
      { marginTop: [`${height}px`, `${height}px`] },
      { fill: 'both', composite: 'add' },
    );
    this.#held = { composer, height, margin };
    const hidden = Math.ceil(overhang(height));
    if (last && wasAtEnd && hidden > 0) {
      scrollerOf(last)?.scrollBy({ top: hidden, behavior: 'instant' });
    }
  }

  release() {
    this.#held?.margin.cancel();
    this.#held = null;
  }
}

/** @param {Element} element */
function scrollerOf(element) {
  for (let box = element.parentElement; box; box = box.parentElement) {
    const scrolls = /auto|scroll/.test(getComputedStyle(box).overflowY);
    if (scrolls && box.scrollHeight > box.clientHeight) return box;
  }
  return document.scrollingElement;
}
