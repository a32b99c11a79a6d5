import { html } from './html.js';

/** @import { Mascot as Drawing, Mood } from '../../wire.js' */

/**
 * One SVG path for all the pixels of a colour.
 * @param {string[]} rows
 * @param {string} paint
 */
function pathOf(rows, paint) {
  const pixels = rows.flatMap((row, y) =>
    [...row].map((pixel, x) => (pixel === paint ? `M${x} ${y}h1v1h-1z` : '')),
  );
  return pixels.join('');
}

/** @param {{mascot: Drawing, mood: Mood}} props */
export function Mascot({ mascot, mood }) {
  const rows = mascot.frames[mood] ?? [];
  return html`<svg
    class="mascot ${mood}"
    viewBox="0 0 ${rows[0]?.length} ${rows.length}"
    shape-rendering="crispEdges"
    role="img"
    data-mood=${mood}
  >
    <title>${mascot.name}</title>
    ${Object.entries(mascot.palette).map(
      ([paint, colour]) => html`<path fill=${colour} d=${pathOf(rows, paint)} />`,
    )}
  </svg>`;
}
