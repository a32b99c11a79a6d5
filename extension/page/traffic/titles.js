// A conversation's title, which a stream announces and a history load repeats.

/** @import { PageEvent } from '../../wire.js' */

/** More than the host keeps. */
const MAX_TITLE_CHARS = 200;

/** @param {(event: PageEvent) => void} emit @param {string | null} conversation @param {unknown} title */
export function reportTitle(emit, conversation, title) {
  if (conversation === null || typeof title !== 'string') return;
  emit({ type: 'title', conversation, title: title.slice(0, MAX_TITLE_CHARS).toWellFormed() });
}
