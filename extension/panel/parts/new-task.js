import { useState } from '../../vendor/hooks.js';
import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { t } from '../text.js';
import { Field, Form } from './actions.js';
import { FolderField, ModeField } from './arm.js';

/**
 * Opens a new armed chat and sends its first message.
 * @param {{folders: string[], suggestion?: string}} props
 */
export function NewTask({ folders, suggestion }) {
  const [mode, setMode] = useState(/** @type {import('../../wire.js').Mode} */ ('ask'));
  /** @param {Record<string, string>} fields */
  const start = ({ task, folder }) =>
    call('chat.start', { task, folder, mode, model: null, relay: true, goal: null });
  return html`<${Form} action="start" label=${t('task_start')} keep submit=${start}>
    <${Field} label=${t('task')}>
      <textarea name="task" rows="3" required defaultValue=${suggestion} />
    <//>
    <${FolderField} folders=${folders} />
    <${ModeField} mode=${mode} onChange=${setMode} />
  <//>`;
}
