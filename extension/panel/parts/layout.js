// Small building blocks of the side panel's views.

import { useState } from '../../vendor/hooks.js';
import { useKept } from '../keeping/memory.js';
import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button } from './actions.js';
import { Icon } from './icon.js';

/** @import { Children } from '../pieces/html.js' */

/** @param {{title?: string, name?: string, children: Children}} props */
export function Card({ title, name, children }) {
  return html`<section class="card" data-card=${name}>
    ${title && html`<h2>${title}</h2>`}${children}
  </section>`;
}

/** @param {{icon: import('./icon.js').IconName, children: Children}} props */
export function Empty({ icon, children }) {
  return html`<div class="empty">
    <${Icon} name=${icon} />
    <p>${children}</p>
  </div>`;
}

/**
 * Draws the host's answer once it has come, or says why there is none.
 * @template T
 * @param {{value?: T, error?: string}} answer
 * @param {(value: T) => Children} draw
 */
export function loaded({ value, error }, draw) {
  if (error !== undefined)
    return html`<p class="note bad prose" role="alert">${visible(error)}</p>`;
  return value === undefined ? null : draw(value);
}

/**
 * A line that opens. What it holds is drawn, and so fetched, only while it is open.
 * @param {{summary: Children, name?: string, id?: string, children: Children}} props With an `id`
 *   it is still open when the user comes back to its view.
 */
export function Disclosure({ summary, name, id, children }) {
  const [open, setOpen] = useKept(id && `line ${id}`, false);
  /** @param {{currentTarget: HTMLDetailsElement}} event */
  const toggle = (event) => setOpen(event.currentTarget.open);
  return html`<details class="line" data-line=${name} open=${open} onToggle=${toggle}>
    <summary>${summary}</summary>
    ${open && html`<div class="stack">${children}</div>`}
  </details>`;
}

/**
 * What a program printed. The scrolling box takes the focus, for those who use the keyboard.
 * @param {{text: string, spans?: import('../../wire.js').Span[], label: string, tail?: boolean}} props
 *   `spans` hold the text in its colours, and `tail` keeps the end in view.
 */
export function Output({ text, spans = [], label, tail }) {
  const coloured = spans.map(
    (span) =>
      html`<span class="${span.colour ?? ''} ${span.bold ? 'bold' : ''}"
        >${visible(span.text)}</span
      >`,
  );
  return html`<div
    class="output ${tail ? 'tail' : ''}"
    tabindex="0"
    role="group"
    aria-label=${label}
  >
    <pre>${spans.length > 0 ? coloured : visible(text.replaceAll('\r\n', '\n'))}</pre>
  </div>`;
}

/**
 * A button for what cannot be taken back: the first press only asks.
 * @param {{action: string, label: string, question: string, run: () => unknown}} props
 */
export function Confirm({ action, label, question, run }) {
  const [asking, setAsking] = useState(false);
  if (!asking) {
    return html`<${Button} action=${action} look="danger" run=${() => setAsking(true)}
      >${label}<//
    >`;
  }
  async function confirmed() {
    await run();
    setAsking(false);
  }
  return html`<div class="note bad confirm" role="alert">
    <p>${question}</p>
    <${Button} action="cancel" run=${() => setAsking(false)}>${t('cancel')}<//>
    <${Button} action="confirm-${action}" look="danger" run=${confirmed}>${label}<//>
  </div>`;
}

/** @param {{text: string, label: string, action: string}} props */
export function CopyButton({ text, label, action }) {
  const [copied, setCopied] = useState('');
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return html`<${Button} action=${action} run=${copy}>${copied === text ? t('copied') : label}<//>`;
}

/**
 * Hands a file to the browser's downloads.
 * @param {string} name
 * @param {...string} texts
 */
export function download(name, ...texts) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(texts, { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
