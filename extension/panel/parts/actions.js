// Buttons and forms that ask the host for something, and the place where their failures show.

import { useContext, useState } from '../../vendor/hooks.js';
import { createContext } from '../../vendor/preact.js';
import { messageOf } from '../host.js';
import { takeDrafts } from '../keeping/drafts.js';
import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';
import { Icon } from './icon.js';

/** @typedef {import('../pieces/html.js').Children} Children */

/**
 * Whether the user can see what they press. Only a page that another site frames can doubt it.
 * @typedef {{locked: boolean, confirm: () => Promise<boolean>}} Sight
 */
export const SightContext = createContext(
  /** @type {Sight} */ ({ locked: false, confirm: async () => true }),
);

const FailureContext = createContext(/** @type {(message: string) => void} */ (() => {}));

/** A failure or a question may be drawn past the end of the screen. @param {Element | null} note */
export function bringIntoView(note) {
  note?.scrollIntoView({ block: 'nearest' });
}

/**
 * Shows why the latest action within it failed.
 * @param {{children: Children}} props
 */
export function Failures({ children }) {
  const [message, setMessage] = useState('');
  return html`<${FailureContext.Provider} value=${setMessage}>
    ${children}
    ${
      message &&
      html`<div class="note bad failure" role="alert" ref=${bringIntoView}>
        <p class="prose">${visible(message)}</p>
        <${IconButton} icon="cross" label=${t('dismiss')} onClick=${() => setMessage('')} />
      </div>`
    }
  <//>`;
}

/**
 * Runs one action at a time and reports its failure. An action that `grants` something runs only
 * in plain sight of the user.
 * @param {boolean} [grants]
 */
export function useAction(grants = false) {
  const sight = useContext(SightContext);
  const report = useContext(FailureContext);
  const [busy, setBusy] = useState(false);
  /** @param {() => unknown} action */
  async function attempt(action) {
    if (busy) return;
    setBusy(true);
    report('');
    try {
      if (!grants || (await sight.confirm())) await action();
    } catch (error) {
      report(messageOf(error));
    } finally {
      setBusy(false);
    }
  }
  return { attempt, busy, locked: grants && sight.locked };
}

/**
 * @param {{action: string, run: () => unknown, grants?: boolean, look?: string, title?: string,
 *   disabled?: boolean, children: Children}} props
 */
export function Button({ action, run, grants, look, title, disabled, children }) {
  const { attempt, busy, locked } = useAction(grants);
  // With another action it is another button, which inherits neither the pointer nor the focus.
  return html`<button
    key=${action}
    type="button"
    class=${look}
    title=${title}
    data-action=${action}
    aria-busy=${busy}
    disabled=${disabled || locked}
    onClick=${() => attempt(run)}
  >
    ${children}
  </button>`;
}

/**
 * @param {{icon: import('./icon.js').IconName, label: string, onClick: () => void, action?: string,
 *   expanded?: boolean}} props
 */
export function IconButton({ icon, label, onClick, action, expanded }) {
  return html`<button
    type="button"
    class="plain"
    title=${label}
    aria-label=${label}
    aria-expanded=${expanded}
    data-action=${action}
    onClick=${onClick}
  >
    <${Icon} name=${icon} />
  </button>`;
}

/**
 * A form with its submit button. What was typed stays a draft until `submit` succeeds.
 * @param {{action: string, label: string, submit: (fields: Record<string, string>) => unknown,
 *   look?: string, keep?: boolean, beside?: Children, children: Children}} props
 */
export function Form({ action, label, submit, look, keep, beside, children }) {
  const { attempt, busy, locked } = useAction(true);
  /** @param {SubmitEvent & {currentTarget: HTMLFormElement}} event */
  function onSubmit(event) {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    const endDrafts = takeDrafts(form);
    attempt(async () => {
      await submit(Object.fromEntries(fields));
      endDrafts(!keep);
    });
  }
  return html`<form class=${look ?? 'stack'} data-form=${action} onSubmit=${onSubmit}>
    ${children}
    <div class="buttons">
      <button class="primary" data-action=${action} aria-busy=${busy} disabled=${locked}>
        ${label}
      </button>
      ${beside}
    </div>
  </form>`;
}

/** @param {{label: string, help?: string, children: Children}} props */
export function Field({ label, help, children }) {
  return html`<label class="field">
    <span class="label">${label}</span>${children}${help && html`<small>${help}</small>`}
  </label>`;
}
