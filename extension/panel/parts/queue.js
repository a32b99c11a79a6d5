import { useEffect, useRef } from '../../vendor/hooks.js';
import { call } from '../host.js';
import { takeDrafts } from '../keeping/drafts.js';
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

/**
 * The box for editing opens only once the host holds the message, so the old text cannot leave.
 * @param {{chat: string, message: import('../../wire.js').QueuedMessage}} props
 */
function Queued({ chat, message: { id, text, editing } }) {
  const item = useRef(/** @type {HTMLElement | null} */ (null));
  const wantsFocus = useRef(false);
  useEffect(() => {
    const box = wantsFocus.current ? item.current?.querySelector('textarea') : null;
    box?.focus();
    box?.setSelectionRange(box.value.length, box.value.length);
    wantsFocus.current = false;
  }, [editing]);
  /** @param {string | null} next */
  const change = (next) => call('chat.edit_queued', { chat, id, text: next });
  function edit() {
    wantsFocus.current = true;
    return call('chat.hold_queued', { chat, id, editing: true });
  }
  async function cancel() {
    const endDrafts = item.current && takeDrafts(item.current);
    await call('chat.hold_queued', { chat, id, editing: false });
    endDrafts?.();
  }
  if (editing) {
    return html`<li ref=${item} data-scope="queued ${chat} ${id}">
      <${Form}
        action="save-queued"
        label=${t('save')}
        submit=${(/** @type {Record<string, string>} */ fields) => change(fields.text)}
        keep
        beside=${html`<${Button} action="cancel" grants run=${cancel}>${t('cancel')}<//>`}
      >
        <${MessageBox} initial=${text} />
        <small>${t('queue_held')}</small>
      <//>
    </li>`;
  }
  return html`<li class="note">
    <p class="prose">${visible(text)}</p>
    <div class="buttons">
      <${Button} action="edit-queued" run=${edit}>${t('edit')}<//>
      <${Button} action="withdraw" run=${() => change(null)}>${t('queue_withdraw')}<//>
    </div>
  </li>`;
}

/** @param {{chat: import('../../wire.js').ChatView}} props */
export function Queue({ chat: { id, queued, activity } }) {
  /** @param {Record<string, string>} fields */
  const add = ({ text }) => call('chat.queue', { chat: id, text });
  const paused = activity.type === 'paused' && html`<small>${t('queue_paused')}</small>`;
  return html`<details class="fold" data-fold="queue">
    <summary>
      ${t('queue_title')}${queued.length > 0 && html`<span class="count">${queued.length}</span>`}
    </summary>
    <ul class="stack queued">
      ${queued.map((each) => html`<${Queued} key=${each.id} chat=${id} message=${each} />`)}
    </ul>
    <${Form} action="queue" label=${t('queue_add')} beside=${paused} submit=${add}>
      <${MessageBox} />
    <//>
  </details>`;
}
