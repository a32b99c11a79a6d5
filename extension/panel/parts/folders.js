import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button, Field, Form } from './actions.js';

export function AddFolder() {
  /** @param {Record<string, string>} fields */
  function allow({ path, read_only }) {
    // Windows' "Copy as path" adds the quotes.
    const bare = path.trim().replace(/^"(.*)"$/, '$1');
    return call('folders.allow', { path: bare, read_only: Boolean(read_only), force: false });
  }
  return html`<${Form} action="allow-folder" label=${t('folder_allow')} submit=${allow}>
    <${Field} label=${t('folder_path')} help=${t('folder_path_help')}>
      <input name="path" class="code" required spellcheck=${false} autocomplete="off" />
    <//>
    <label class="check"><input type="checkbox" name="read_only" />${t('mode_read_only')}</label>
  <//>`;
}

/** @param {{folders: import('../settings.js').Settings['folders']}} props */
export function FolderList({ folders }) {
  const items = folders.map(
    ({ path, read_only }) =>
      html`<li class="row" key=${path}>
        <code class="grow">${visibleLine(path)}</code>
        ${read_only && html`<span class="tag">${t('mode_read_only')}</span>`}
        <${Button} action="revoke-folder" run=${() => call('folders.revoke', { path })}>
          ${t('remove')}
        <//>
      </li>`,
  );
  return html`<ul class="stack">
    ${items}
  </ul>`;
}
