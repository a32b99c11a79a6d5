import { html } from './html.js';

/** @param {number} count */
export const compact = (count) =>
  new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format(count);

/** @param {number} dollars */
const price = (dollars) => `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`;

const ENGLISH = {
  input: 'Tokens of the calls',
  output: 'Tokens of the results',
  total: 'Tokens in all',
  estimate: 'estimate',
};

/**
 * Tokens and their price, labelled as the estimate that they are.
 * @param {{usage: import('../../wire.js').Usage, labels?: typeof ENGLISH}} props
 */
export function Usage({ usage, labels = ENGLISH }) {
  /** @type {(sign: string, label: string, count: number) => unknown} */
  const tokens = (sign, label, count) =>
    html`<span role="img" title="${label}: ${count}" aria-label="${label}: ${count}">
      ${sign} ${compact(count)}
    </span>`;
  return html`<p class="usage">
    ${tokens('↓', labels.input, usage.inputTokens)}
    ${tokens('↑', labels.output, usage.outputTokens)}
    ${tokens('Σ', labels.total, usage.totalTokens)}
    <span>${price(usage.estimatedUsd)} (${labels.estimate})</span>
  </p>`;
}
