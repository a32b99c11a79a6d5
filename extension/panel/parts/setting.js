// One key of config.toml as a row of the settings view. A row shows what the host has saved: after
// a refusal it goes back to that.

import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { useAction } from './actions.js';

/** @typedef {{name: string, label: string, help?: string}} Labelled */

/**
 * @param {string} key
 * @param {(input: HTMLInputElement) => import('../../wire.js').Methods['settings.set']['params']['value']} read
 */
function useSave(key, read) {
  const { attempt } = useAction();
  return (/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget: input }) => {
    const value = read(input);
    return attempt(() => call('settings.set', { key, value }));
  };
}

/** @param {Omit<Labelled, 'name'> & {children: import('../pieces/html.js').Children}} props */
export function Row({ label, help, children }) {
  return html`<label class="setting">
    <span class="grow">${label}${help && html`<small>${help}</small>`}</span>${children}
  </label>`;
}

/** @param {Labelled & {value: boolean}} props */
export function Toggle({ name, value, ...text }) {
  const save = useSave(name, (input) => input.checked);
  return html`<${Row} ...${text}>
    <input type="checkbox" name=${name} checked=${value} onChange=${save} />
  <//>`;
}

/** @param {Labelled & {value: string, choices: Record<string, string>}} props */
export function Choice({ name, value, choices, ...text }) {
  const save = useSave(name, (input) => input.value);
  return html`<${Row} ...${text}>
    <select name=${name} value=${value} onChange=${save}>
      ${Object.entries(choices).map(([each, label]) => html`<option value=${each}>${label}</option>`)}
    </select>
  <//>`;
}
