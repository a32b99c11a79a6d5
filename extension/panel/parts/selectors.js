// Edits selectors.json, which replaces the adapter's selectors by name when ChatGPT's markup changes.

import { SELECTORS } from '../../page/selectors.js';
import { useState } from '../../vendor/hooks.js';
import { call, useHost } from '../host.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button, Field, Form } from './actions.js';
import { Card, loaded } from './layout.js';

/** @type {Record<string, string>} */
const BUILT_IN = SELECTORS;

/** @param {{overrides: Record<string, string>}} props */
function Overrides({ overrides }) {
  const [name, setName] = useState('editor');
  /** @param {Record<string, string>} fields */
  function save({ css }) {
    // The appended selector exposes an unclosed bracket, which the parser would forgive at the end.
    if (!CSS.supports(`selector(:not(${css}, a))`)) throw new Error(t('selector_invalid'));
    return call('selectors.set', { overrides: { ...overrides, [name]: css.trim() } });
  }
  /** @param {string} dropped */
  function reset(dropped) {
    const kept = Object.entries(overrides).filter(([each]) => each !== dropped);
    return call('selectors.set', { overrides: Object.fromEntries(kept) });
  }
  /** @param {{currentTarget: HTMLSelectElement}} event */
  const choose = (event) => setName(event.currentTarget.value);
  const current = overrides[name] ?? BUILT_IN[name];
  return html`<ul class="stack">
      ${Object.entries(overrides).map(
        ([each, css]) =>
          html`<li class="note" key=${each}>
            <p><strong>${visibleLine(each)}</strong> <code>${visibleLine(css)}</code></p>
            <${Button} action="reset-selector" run=${() => reset(each)}>${t('selector_reset')}<//>
          </li>`,
      )}
    </ul>
    <${Form} action="save-selector" label=${t('save')} keep submit=${save}>
      <${Field} label=${t('selector_name')}>
        <select name="selector" value=${name} onChange=${choose}>
          ${Object.keys(BUILT_IN).map((each) => html`<option value=${each}>${each}</option>`)}
        </select>
      <//>
      <${Field} label=${t('selector_css')}>
        <textarea
          key="${name} ${current}"
          name="css"
          class="code"
          rows="4"
          required
          spellcheck=${false}
          defaultValue=${current}
        />
      <//>
    <//>`;
}

export function SelectorsCard() {
  const answer = useHost('selectors.get', {}, ['settings']);
  return html`<${Card} name="selectors" title=${t('selectors_title')}>
    <small>${t('selectors_help')}</small>
    ${loaded(answer, (overrides) => html`<${Overrides} overrides=${overrides} />`)}
  <//>`;
}
