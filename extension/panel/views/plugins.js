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

/** A line as a shell's profile or a `.env` file has it. */
const VARIABLE = /^(?:export\s+)?([^\s=]+)\s*=\s*(.*)$/;
const HEADER = /^([^\s:]+)\s*:\s*(.*)$/;
const QUOTED = /^(["'])((?:(?!\1).)*)\1$/;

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

/**
 * Reads a name and a value from each line. A refusal gives only the line's number, since a value
 * may be a key.
 * @param {string} text @param {RegExp} form @param {'plugin_env_wrong' | 'plugin_headers_wrong'} refusal
 */
function pairsIn(text, form, refusal) {
  const pairs = text.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const found = form.exec(line.trim());
    if (!found) throw new Error(t(refusal, index + 1));
    return [[found[1], found[2].replace(QUOTED, '$2')]];
  });
  return Object.fromEntries(pairs);
}

/** @param {Record<string, string>} fields */
const add = ({ name, line, env = '', headers = '' }) =>
  call('plugins.add', {
    name: name.trim(),
    line,
    env: pairsIn(env, VARIABLE, 'plugin_env_wrong'),
    headers: pairsIn(headers, HEADER, 'plugin_headers_wrong'),
  });

export function PluginsView() {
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
          <${Field} label=${t('plugin_env')} help=${t('plugin_env_help')}>
            <textarea
              name="env"
              class="code"
              rows="2"
              placeholder="NAME=value"
              spellcheck=${false}
            />
          <//>
          <${Field} label=${t('plugin_headers')} help=${t('plugin_headers_help')}>
            <textarea
              name="headers"
              class="code"
              rows="2"
              placeholder="Authorization: Bearer …"
              spellcheck=${false}
            />
          <//>
          <small>${t('plugin_secrets', '${NAME}')}</small>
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
