import { call, useHost } from '../host.js';
import { useKept } from '../keeping/memory.js';
import { Button, IconButton } from '../parts/actions.js';
import { Card, Confirm, Empty, download, loaded } from '../parts/layout.js';
import { Estimate, Timeline } from '../parts/timeline.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { showChat } from '../tabs.js';
import { lastName, t, when } from '../text.js';

/** @import { RecordedChat } from '../../wire.js' */

/** @param {RecordedChat} chat */
const titleOf = (chat) =>
  visibleLine(chat.title) || t(chat.id === 'unproven' ? 'history_unproven' : 'history_untitled');

/** @param {RecordedChat} chat */
const factsOf = (chat) =>
  [visibleLine(lastName(chat.folder)), when(chat.updated), t('history_calls', chat.calls)].join(
    ' · ',
  );

/** @param {{chat: RecordedChat, close: () => void}} props */
function Reader({ chat, close }) {
  /** @param {import('../../wire.js').ExportFormat} format */
  async function save(format) {
    let piece = await call('record.export', { chat: chat.id, format, after: null });
    const texts = [piece.text];
    while (piece.next !== null) {
      piece = await call('record.export', { chat: chat.id, format, after: piece.next });
      texts.push(piece.text);
    }
    const name = (chat.conversation ?? chat.id).slice(0, 8);
    download(`tabhand-${name}.${format === 'json' ? 'json' : 'md'}`, ...texts);
  }
  const remove = () => call('record.delete', { chat: chat.id }).then(close);
  return html`<${Card} name="recorded">
      <div class="row" data-subview=${chat.id}>
        <${IconButton} action="back" icon="back" label=${t('back')} onClick=${close} />
        <h2 class="grow">${titleOf(chat)}</h2>
      </div>
      <small>${factsOf(chat)}</small>
      <${Estimate} usage=${chat.usage} />
      ${chat.partly_expired && html`<p class="note">${t('history_expired')}</p>`}
      <div class="buttons">
        <${Button} action="export-markdown" run=${() => save('markdown')}
          >${t('export_markdown')}<//
        >
        <${Button} action="export-json" run=${() => save('json')}>${t('export_json')}<//>
        ${
          chat.conversation &&
          html`<${Button} action="show-tab" run=${() => showChat(chat)}>${t('open_in_chatgpt')}<//>`
        }
        <${Confirm}
          action="delete"
          label=${t('delete')}
          question=${t('history_delete')}
          run=${remove}
        />
      </div>
    <//>
    <${Card}><${Timeline} chat=${chat.id} /><//>`;
}

/** @param {{query: string, open: (chat: RecordedChat) => void}} props */
function Matches({ query, open }) {
  const [offset, setOffset] = useKept(`history offset ${query}`, 0);
  // A search reads the whole record, so it is not repeated for each new call.
  const found = useHost('record.chats', { query, offset }, query ? [] : ['timeline']);
  return loaded(found, ({ chats, more }) => {
    const items = chats.map(
      (chat) =>
        html`<li key=${chat.id}>
          <button class="choice" data-action="read" onClick=${() => open(chat)}>
            <strong class="clip">${titleOf(chat)}</strong>
            <small class="clip">${factsOf(chat)}</small>
            ${chat.excerpt && html`<small class="excerpt">${visible(chat.excerpt)}</small>`}
          </button>
        </li>`,
    );
    return html`<ul class="stack">
        ${items}
      </ul>
      ${
        items.length === 0 &&
        html`<${Empty} icon="history">${t(query ? 'history_no_match' : 'history_empty')}<//>`
      }
      <div class="buttons">
        ${offset > 0 && html`<${Button} action="later" run=${() => setOffset(0)}>${t('newest')}<//>`}
        ${
          more &&
          html`<${Button} action="earlier" run=${() => setOffset(offset + chats.length)}>
            ${t('earlier')}
          <//>`
        }
      </div>`;
  });
}

export function HistoryView() {
  const [query, setQuery] = useKept('history query', '');
  const [chat, setChat] = useKept('history chat', /** @type {RecordedChat | null} */ (null));
  if (chat) return html`<${Reader} chat=${chat} close=${() => setChat(null)} />`;
  /** @param {{currentTarget: HTMLInputElement}} event */
  const search = (event) => setQuery(event.currentTarget.value.trim());
  // Chrome's `search` event waits for a pause in the typing. A restored draft brings none.
  return html`<input
      type="search"
      name="query"
      incremental
      aria-label=${t('history_search')}
      placeholder=${t('history_search')}
      onInput=${(/** @type {Event & {currentTarget: HTMLInputElement}} */ event) => event.isTrusted || search(event)}
      onsearch=${search}
    />
    <${Matches} key=${query} query=${query} open=${setChat} />`;
}
