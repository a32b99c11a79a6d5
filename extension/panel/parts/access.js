// What a chat may really do: its mode, less what the settings hold back, plus what the user has
// allowed for the whole chat.

import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { modeKey, t } from '../text.js';
import { Button } from './actions.js';

/** @import { AskKind, ChatView } from '../../wire.js' */

/** The kinds that can be allowed for a whole chat. */
const LASTING = /** @type {const} */ ([
  'command',
  'input',
  'guarded_file',
  'desktop',
  'plugin',
  'screen',
]);

/** Says how much it is to allow these kinds, as in "every command". @param {AskKind[]} kinds */
export function every(kinds) {
  const named = LASTING.filter((kind) => kinds.includes(kind)).map((kind) => t(`every_${kind}`));
  return new Intl.ListFormat(t('language')).format(named);
}

/** The chat's mode in a few words, as it holds now. @param {ChatView} chat */
export function modeOf({ mode, access: { limit, unasked } }) {
  const name = t(`mode_${modeKey(mode)}`);
  if (limit === 'folder_revoked') return t('access_folder_revoked');
  if (limit === 'no_commands') return t('access_no_commands', name);
  if (limit) return t('mode_read_only');
  if (unasked.some(({ kind }) => kind === 'command')) return t('access_every_command');
  return unasked.length > 0 && mode !== 'read-only' ? t('access_some_unasked', name) : name;
}

/** Whether the mode's own description would be untrue. @param {ChatView} chat */
export const departsFromMode = ({ access }) => access.limit !== null || access.unasked.length > 0;

/** @param {{chat: ChatView}} props */
export function LimitNote({ chat }) {
  const { limit } = chat.access;
  const look = limit === 'folder_revoked' ? 'bad' : 'warn';
  return limit && html`<p class="note ${look}" data-limit=${limit}>${t(`limit_${limit}`)}</p>`;
}

/** What the chat no longer asks about, and the way back. @param {{chat: ChatView}} props */
export function Unasked({ chat }) {
  return chat.access.unasked.map(
    ({ id, kind }) =>
      html`<div class="note warn" key=${id} data-unasked=${kind}>
        <p>${t('unasked', every([kind]))}</p>
        <${Button} action="ask-again" run=${() => call('approvals.forget', { id })}>
          ${t('unasked_forget')}
        <//>
      </div>`,
  );
}
