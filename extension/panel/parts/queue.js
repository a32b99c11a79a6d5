import { useState } from '../../vendor/hooks.js';
import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button, Form } from './actions.js';

/** @param {{initial?: string}} props */
function MessageBox({ initial }) {
  return html`<textarea
    name="text"
    rows="2"
    required
    aria-label=${t('queue_text')}
    placeholder=${t('queue_placeholder')}
    defaultValue=${initial}
  />`;
}

/** @param {{chat: string, message: import('../../wire.js').QueuedMessage}} props */
function Queued({ chat, message }) {
  const [editing, setEditing] = useState(false);
  /** @param {string | null} text */
  async function change(text) {
    await call('chat.edit_queued', { chat, id: message.id, text });
    setEditing(false);
  }
  if (editing) {
    return html`<li>
      <${Form}
        action="save-queued"
        label=${t('save')}
        submit=${(/** @type {Record<string, string>} */ { text }) => change(text)}
        beside=${html`<${Button} action="cancel" run=${() => setEditing(false)}>${t('cancel')}<//>`}
      >
        <${MessageBox} initial=${message.text} />
      <//>
    </li>`;
  }
  return html`<li class="note">
    <p class="prose">${visible(message.text)}</p>
    <div class="buttons">
      <${Button} action="edit-queued" run=${() => setEditing(true)}>${t('edit')}<//>
      <${Button} action="withdraw" run=${() => change(null)}>${t('queue_withdraw')}<//>
    </div>
  </li>`;
}

/** @param {{chat: import('../../wire.js').ChatView}} props */
export function Queue({ chat: { id, queued } }) {
  /** @param {Record<string, string>} fields */
  const add = ({ text }) => call('chat.queue', { chat: id, text });
  return html`<details class="fold" data-fold="queue">
    <summary>
      ${t('queue_title')}${queued.length > 0 && html`<span class="count">${queued.length}</span>`}
    </summary>
    <ul class="stack queued">
      ${queued.map((each) => html`<${Queued} key=${each.id} chat=${id} message=${each} />`)}
    </ul>
    <${Form} action="queue" label=${t('queue_add')} submit=${add}><${MessageBox} /><//>
  </details>`;
}
