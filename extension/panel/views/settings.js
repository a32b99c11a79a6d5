import { call, useHost } from '../host.js';
import { useKept } from '../keeping/memory.js';
import { Button, IconButton, useAction } from '../parts/actions.js';
import { Amount, DaysToKeep } from '../parts/amount.js';
import { ChatLinkById } from '../parts/chat-link.js';
import { AddFolder, FolderList } from '../parts/folders.js';
import { Icon } from '../parts/icon.js';
import { Card, loaded } from '../parts/layout.js';
import { Choice, Row, Toggle } from '../parts/setting.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { useSettings } from '../settings.js';
import { t } from '../text.js';
import { ConnectorView } from './connector.js';
import { PluginsView } from './plugins.js';
import { RepairView } from './repair.js';

/** @import { Settings } from '../settings.js' */

const MAX_WORKERS = 8;
const PAGES = { repair: RepairView, connector: ConnectorView, plugins: PluginsView };

/** @param {{settings: Settings}} props */
function Permissions({ settings: { read_only, sandbox, capabilities } }) {
  const names = /** @type {(keyof typeof capabilities)[]} */ (Object.keys(capabilities));
  return html`<${Card} name="permissions" title=${t('settings_permissions')}>
    <${Toggle}
      name="read_only"
      value=${read_only}
      label=${t('mode_read_only')}
      help=${t('read_only_help')}
    />
    ${names.map(
      (name) =>
        html`<${Toggle}
          name="capabilities.${name}"
          value=${capabilities[name]}
          label=${t(`capability_${name}`)}
        />`,
    )}
    <${Choice}
      name="sandbox"
      value=${sandbox}
      label=${t('sandbox')}
      help=${t('sandbox_help')}
      choices=${{ off: t('off'), workspace: t('on') }}
    />
  <//>`;
}

/** @param {{settings: Settings}} props */
function Work({ settings: { toolset, agents, relay, compact, recording } }) {
  return html`<${Card} name="work" title=${t('settings_work')}>
      <${Choice}
        name="toolset"
        value=${toolset}
        label=${t('toolset')}
        choices=${{ codex: 'Codex', catdesk: 'CatDesk' }}
      />
      <${Toggle} name="agents.enabled" value=${agents.enabled} label=${t('agents_enabled')} />
      <${Amount}
        name="agents.workers"
        value=${agents.workers}
        least=${1}
        most=${MAX_WORKERS}
        label=${t('agents_workers')}
        help=${t('agents_workers_help')}
      />
      <${Amount}
        name="relay.max_auto_messages"
        value=${relay.max_auto_messages}
        label=${t('max_auto_messages')}
        help=${t('max_auto_messages_help')}
      />
      <${Amount}
        auto
        name="compact.at_tokens"
        value=${compact.at_tokens}
        label=${t('compact_at')}
        help=${t('compact_at_help')}
      />
    <//>
    <${Card} name="recording" title=${t('settings_recording')}>
      <${Toggle}
        name="recording.enabled"
        value=${recording.enabled}
        label=${t('recording_enabled')}
        help=${t('recording_help')}
      />
      <${DaysToKeep} value=${recording.days} />
    <//>`;
}

/** @param {import('../../wire.js').Remembered} rule */
function describe(rule) {
  const inChat = html`<small>${t('remembered_in_chat')}</small>
    ${'chat' in rule && html`<${ChatLinkById} id=${rule.chat} />`}`;
  if (rule.type === 'kind') return html`${t(`ask_${rule.kind}`)}${inChat}`;
  const folder = html`<small>${visibleLine(rule.folder)}</small>`;
  if (rule.type === 'folder') return html`${t('ask_other_project')}${folder}${inChat}`;
  const command = rule.type === 'prefix' ? `${rule.prefix} …` : rule.command;
  return html`<code>${visibleLine(command)}</code>${folder}`;
}

function Remembered() {
  /** @param {import('../../wire.js').Remembered} rule */
  const item = (rule) =>
    html`<li class="row" key=${rule.id}>
      <p class="grow">${describe(rule)}</p>
      <${Button} action="forget" run=${() => call('approvals.forget', { id: rule.id })}>
        ${t('forget')}
      <//>
    </li>`;
  return html`<${Card} name="remembered" title=${t('settings_remembered')}>
    ${loaded(useHost('approvals.remembered', {}, ['settings', 'chats']), (rules) =>
      rules.length === 0
        ? html`<small>${t('remembered_none')}</small>`
        : html`<ul class="stack">
            ${rules.map(item)}
          </ul>`,
    )}
  <//>`;
}

function MascotChoices() {
  const { attempt } = useAction();
  return loaded(useHost('mascot.get', {}, ['settings']), ({ mascot, kept, hidden }) => {
    /** @param {{kept?: boolean, hidden?: boolean}} change */
    const set = (change) => () => attempt(() => call('mascot.set', { kept, hidden, ...change }));
    return html`<${Card} name="mascot" title=${t('settings_mascot')}>
      <${Row} label=${t('mascot_show')}>
        <input
          type="checkbox"
          name="mascot-shown"
          checked=${!hidden}
          onChange=${set({ hidden: !hidden })}
        />
      <//>
      <${Row} label=${t('mascot_keep', mascot.name)} help=${t('mascot_keep_help')}>
        <input
          type="checkbox"
          name="mascot-kept"
          checked=${kept}
          onChange=${set({ kept: !kept })}
        />
      <//>
    <//>`;
  });
}

/** @param {import('../panel.js').Scene} scene */
export function SettingsView({ tab }) {
  const [page, setPage] = useKept('settings page', /** @type {keyof typeof PAGES | null} */ (null));
  const answer = useSettings();
  if (page) {
    return html`<div class="row" data-subview=${page}>
        <${IconButton}
          action="back"
          icon="back"
          label=${t('back')}
          onClick=${() => setPage(null)}
        />
        <h2>${t(`page_${page}`)}</h2>
      </div>
      <${PAGES[page]} tab=${tab} />`;
  }
  const pages = /** @type {(keyof typeof PAGES)[]} */ (Object.keys(PAGES)).map(
    (name) =>
      html`<button class="choice leads" data-page=${name} onClick=${() => setPage(name)}>
        <strong>${t(`page_${name}`)}</strong><small>${t(`page_${name}_help`)}</small>
        <${Icon} name="next" />
      </button>`,
  );
  return html`<div class="field">${pages}</div>
    ${loaded(
      answer,
      (settings) => html`
        <${Card} name="folders" title=${t('settings_folders')}>
          <${FolderList} folders=${settings.folders} />
          <details class="fold" data-fold="folder">
            <summary>${t('folder_add')}</summary>
            <${AddFolder} />
          </details>
        <//>
        <${Permissions} settings=${settings} />
        <${Remembered} />
        <${Work} settings=${settings} />
        <${MascotChoices} />
      `,
    )}`;
}
