import { html } from './html.js';
import { visible } from './visible.js';

/** @param {string} line */
function kindOf(line) {
  if (/^(@@|\*\*\* |diff --git |--- (a\/|\/dev\/null)|\+\+\+ (b\/|\/dev\/null))/.test(line)) {
    return 'meta';
  }
  if (line.startsWith('+')) return 'added';
  return line.startsWith('-') ? 'removed' : 'same';
}

/**
 * A unified diff or a patch, coloured. Neighbouring lines of one kind share an element, so that a
 * new file of 50,000 lines costs one.
 * @param {{text: string}} props
 */
export function Diff({ text }) {
  /** @type {{kind: string, lines: string[]}[]} */
  const runs = [];
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const kind = kindOf(line);
    const last = runs.at(-1);
    if (last?.kind === kind) last.lines.push(line);
    else runs.push({ kind, lines: [line] });
  }
  const spans = runs.map(
    ({ kind, lines }) => html`<span class=${kind}>${`${visible(lines.join('\n'))}\n`}</span>`,
  );
  return html`<pre class="diff">${spans}</pre>`;
}

/** @param {{added: number, removed: number}} props */
export function DiffStat({ added, removed }) {
  return html`<span class="diffstat">
    <span class="added">+${added}</span> <span class="removed">−${removed}</span>
  </span>`;
}
