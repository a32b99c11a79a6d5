// Conversations' titles. A stream announces one, and a rename changes it. The older form of a
// history load repeats it, but with the newer form only the sidebar's list of chats does.

import { idOf, listOf, trim } from './json.js';

/** @import { PageEvent } from '../../wire.js' */

/** More than the host keeps. */
const MAX_TITLE_CHARS = 200;
/** Many pages of the sidebar's list. */
const MAX_TITLES = 1000;

export class Titles {
  #emit;
  /** Each with the `moment` of its news. @type {Map<string, {title: string, moment: number}>} */
  #known = new Map();
  /** Counts the news, so that an answer which a rename has overtaken does not bring the old title back. */
  moment = 0;

  /** @param {(event: PageEvent) => void} emit */
  constructor(emit) {
    this.#emit = emit;
  }

  /** @param {string | null} conversation @param {unknown} title @param {number} [askedAt] */
  learn(conversation, title, askedAt = ++this.moment) {
    if (this.#keep(conversation, title, askedAt)) this.report(conversation);
  }

  /**
   * The host hears only of the chat on display, and of titles that have changed.
   * @param {any} list @param {number} askedAt @param {string | null} shown
   */
  learnList(list, askedAt, shown) {
    for (const item of listOf(list?.items)) {
      const conversation = idOf(item?.id);
      if (conversation === null) continue;
      const before = this.#known.get(conversation)?.title;
      const isNews = before === undefined ? conversation === shown : before !== kept(item.title);
      if (this.#keep(conversation, item.title, askedAt) && isNews) this.report(conversation);
    }
  }

  /** Tells the host the title, if it is known. @param {string | null} conversation */
  report(conversation) {
    const title = this.#known.get(conversation ?? '')?.title;
    if (conversation && title) this.#emit({ type: 'title', conversation, title });
  }

  /** @param {string | null} conversation @param {unknown} given @param {number} moment */
  #keep(conversation, given, moment) {
    const title = kept(given);
    if (conversation === null || title === null) return false;
    if ((this.#known.get(conversation)?.moment ?? 0) > moment) return false;
    this.#known.delete(conversation);
    this.#known.set(conversation, { title, moment });
    trim(this.#known, MAX_TITLES);
    return true;
  }
}

/** @param {unknown} title */
function kept(title) {
  return typeof title === 'string' ? title.slice(0, MAX_TITLE_CHARS).toWellFormed() : null;
}
