import { html } from '../pieces/html.js';

/** Strokes on a 24 by 24 grid. */
const PATHS = {
  chat: 'M4 5h16v11h-9l-4 4v-4H4z',
  overview: 'M4 4h7v7H4zM14 4h6v7h-6zM4 14h7v6H4zM14 14h6v6h-6z',
  changes: 'M6 3h8l5 5v13H6zM12.5 8.5v5M10 11h5M10 17h5',
  approvals: 'M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM8.5 12l2.5 2.5 4.5-5',
  jobs: 'M3 5h18v14H3zM7 10l3 2.5L7 15M13 15h4',
  team: 'M9 11a3 3 0 100-6 3 3 0 000 6zM3 20c0-4 2.5-6 6-6s6 2 6 6M16 5a3 3 0 010 6M18 14c2 1 3 3 3 6',
  history: 'M12 21a9 9 0 100-18 9 9 0 000 18zM12 7v5l3.5 2',
  settings: 'M4 7h9M17 7h3M15 4.5v5M4 17h3M11 17h9M9 14.5v5',
  panel: 'M3 5h18v14H3zM15 5v14',
  up: 'M6 15l6-6 6 6',
  down: 'M6 9l6 6 6-6',
  back: 'M15 6l-6 6 6 6',
  next: 'M9 6l6 6-6 6',
  check: 'M5 12.5l4.5 4.5L19 7',
  cross: 'M6 6l12 12M18 6L6 18',
  dash: 'M7 12h10',
  alert: 'M12 5v9M12 18.5v.5',
  circle: 'M12 19a7 7 0 100-14 7 7 0 000 14z',
  busy: 'M12 5a7 7 0 107 7',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {{name: IconName, label?: string}} props */
export function Icon({ name, label }) {
  const meaning = label ? { role: 'img', 'aria-label': label } : { 'aria-hidden': 'true' };
  return html`<svg class="icon icon-${name}" viewBox="0 0 24 24" ...${meaning}>
    <path d=${PATHS[name]} />
  </svg>`;
}
