import { useState } from '../../vendor/hooks.js';
import { explainCause } from '../explain.js';
import { call, useHost } from '../host.js';
import { Button, Field, Form, useAction } from '../parts/actions.js';
import { Card, Confirm, Disclosure, loaded } from '../parts/layout.js';
import { Finding } from '../parts/page-check.js';
import { Row } from '../parts/setting.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';

/** @import { Methods, PluginView } from '../../wire.js' */

/** @type {Record<PluginView['state'], string>} */
const LOOKS = { idle: '', starting: 'warn', running: 'good', failed: 'bad' };

/** @param {{tools: PluginView['tools']}} props */
function Tools({ tools }) {
  const published = tools.filter((tool) => tool.published).length;
  const items = tools.map(
    ({ name, published, cause }) =>
      html`<${Finding} verdict=${published ? 'good' : 'warn'}>
        <code>${visibleLine(name)}</code
        >${cause && html`<small>${visible(explainCause(cause))}</small>`}
      <//>`,
  );
  return html`<${Disclosure} name="tools" summary=${t('plugin_published', published, tools.length)}>
    <ul class="field">
      ${items}
    </ul>
  <//>`;
}

/** @param {{plugin: PluginView}} props */
function Plugin({ plugin: { name, source, enabled, state, held_back, cause, tools } }) {
  const { attempt } = useAction();
  const toggle = () => attempt(() => call('plugins.enable', { name, enabled: !enabled }));
  const remove = () => call('plugins.remove', { name });
  return html`<${Card} name="plugin">
    <div class="row">
      <h2 class="grow">${visibleLine(name)}</h2>
      ${held_back && html`<span class="tag warn" data-state="held_back">${t('plugin_held_back')}</span>`}
      ${enabled && !held_back && html`<span class="tag ${LOOKS[state]}" data-state=${state}>${t(`plugin_${state}`)}</span>`}
    </div>
    <p class="path">${visibleLine(source)}</p>
    ${held_back && html`<p class="note warn">${t('plugin_held_back_help')}</p>`}
    ${cause && html`<p class="note bad prose">${visible(explainCause(cause))}</p>`}
    <${Row} label=${t('plugin_enabled')}>
      <input type="checkbox" name="enabled" checked=${enabled} onChange=${toggle} />
    <//>
    ${tools.length > 0 && html`<${Tools} tools=${tools} />`}
    <div class="buttons">
      ${
        enabled &&
        html`<${Button} action="restart-plugin" run=${() => call('plugins.restart', { name })}>
          ${t('plugin_restart')}
        <//>`
      }
      <${Confirm}
        action="remove-plugin"
        label=${t('remove')}
        question=${t('plugin_remove_ask')}
        run=${remove}
      />
    </div>
  <//>`;
}

function Import() {
  const [outcome, setOutcome] = useState(
    /** @type {Methods['plugins.import']['result'] | null} */ (null),
  );
  /** @param {Record<string, string>} fields */
  const submit = async ({ json }) => setOutcome(await call('plugins.import', { json }));
  return html`<details class="fold" data-fold="import">
    <summary>${t('plugin_import')}</summary>
    <${Form} action="import-plugins" label=${t('plugin_import_run')} submit=${submit}>
      <${Field} label=${t('plugin_import_json')}>
        <textarea name="json" class="code" rows="4" required spellcheck=${false} />
      <//>
    <//>
    ${
      outcome &&
      html`<ul class="field">
        ${outcome.added.map((name) => html`<${Finding} verdict="good">${visibleLine(name)}<//>`)}
        ${outcome.skipped.map(
          ({ name, cause }) =>
            html`<${Finding} verdict="warn"
              >${visibleLine(name)}<small>${visible(explainCause(cause))}</small><//
            >`,
        )}
      </ul>`
    }
  </details>`;
}

export function PluginsView() {
  /** @param {Record<string, string>} fields */
  const add = ({ name, line }) => call('plugins.add', { name: name.trim(), line });
  return loaded(
    useHost('plugins.list', {}, ['plugins', 'settings']),
    (plugins) => html`
      ${plugins.map((plugin) => html`<${Plugin} key=${plugin.name} plugin=${plugin} />`)}
      <${Card} name="add-plugin" title=${t('plugin_add')}>
        <small>${t('plugin_help')}</small>
        <${Form} action="add-plugin" label=${t('add')} submit=${add}>
          <${Field} label=${t('plugin_name')}><input name="name" required spellcheck=${false} /><//>
          <${Field} label=${t('plugin_line')}>
            <input name="line" class="code" required spellcheck=${false} />
          <//>
        <//>
        <${Import} />
      <//>
      ${
        !plugins.some((plugin) => plugin.name === 'browser') &&
        html`<${Card} title=${t('plugin_browser')}>
          <small>${t('plugin_browser_help')}</small>
          <div class="buttons">
            <${Button} action="add-browser" run=${() => add({ name: 'browser', line: '' })}
              >${t('add')}<//
            >
          </div>
        <//>`
      }
    `,
  );
}
