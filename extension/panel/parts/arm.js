import { useState } from '../../vendor/hooks.js';
import { call, useHost } from '../host.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { lastName, modeKey, t } from '../text.js';
import { Unasked, departsFromMode } from './access.js';
import { Field, Form, useAction } from './actions.js';

/** @typedef {import('../../wire.js').Mode} Mode */

/** @type {Mode[]} */
export const MODES = ['read-only', 'ask', 'sandboxed', 'auto'];

/**
 * A name for each folder: its last part where that is enough to tell it from the others.
 * @param {string} path
 * @param {string[]} all
 */
function shortName(path, all) {
  const twins = all.filter((other) => lastName(other) === lastName(path));
  return visibleLine(twins.length > 1 ? path : lastName(path));
}

/** @param {{folders: string[]}} props */
export function FolderField({ folders }) {
  return html`<${Field} label=${t('folder')}>
    <select name="folder">
      ${folders.map(
        (path) =>
          html`<option key=${path} value=${path} title=${visibleLine(path)}>
            ${shortName(path, folders)}
          </option>`,
      )}
    </select>
  <//>`;
}

/**
 * @param {{mode: Mode, onChange: (mode: Mode) => void, overruled?: boolean}} props `overruled`
 *   leaves out what the mode does, since something else decides that now.
 */
export function ModeField({ mode, onChange, overruled }) {
  const obstacle = useHost('sandbox.obstacle', {}, []).value;
  const whyNot = obstacle && t('mode_no_sandbox', visibleLine(obstacle));
  const help = [!overruled && t(`mode_help_${modeKey(mode)}`), whyNot].filter(Boolean).join(' ');
  /** @param {Mode} each */
  function option(each) {
    const [name, barred] = [t(`mode_${modeKey(each)}`), each === 'sandboxed' && Boolean(whyNot)];
    return html`<option value=${each} disabled=${barred}>
      ${barred ? t('mode_unavailable', name) : name}
    </option>`;
  }
  /** @param {{currentTarget: HTMLSelectElement}} event */
  const change = (event) => onChange(/** @type {Mode} */ (event.currentTarget.value));
  return html`<${Field} label=${t('mode')} help=${help}>
    <select name="mode" title=${help} value=${mode} onChange=${change}>
      ${MODES.map(option)}
    </select>
  <//>`;
}

/** @param {{chat: import('../../wire.js').ChatView}} props */
export function ChatMode({ chat }) {
  const { attempt } = useAction(true);
  /** @param {Mode} mode */
  const change = (mode) => attempt(() => call('chat.set_mode', { chat: chat.id, mode }));
  return html`<${ModeField}
      mode=${chat.mode}
      overruled=${departsFromMode(chat)}
      onChange=${change}
    />
    <${Unasked} chat=${chat} />`;
}

/** @param {{tab: number, folders: string[], look?: string}} props */
export function ArmForm({ tab, folders, look }) {
  const [mode, setMode] = useState(/** @type {Mode} */ ('ask'));
  const connectorIsOn = useHost('connector.state', {}, ['connector']).value?.on;
  /** @param {Record<string, string>} fields */
  const arm = ({ folder, connector }) => call('chat.arm', { tab, folder, mode, relay: !connector });
  return html`<${Form} action="arm" label=${t('arm')} look=${look} keep submit=${arm}>
    <${FolderField} folders=${folders} />
    <${ModeField} mode=${mode} onChange=${setMode} />
    ${connectorIsOn && html`<label class="check"><input type="checkbox" name="connector" />${t('connector_only')}</label>`}
  <//>`;
}
