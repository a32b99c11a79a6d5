import { explainCause } from '../explain.js';
import { call, useHost } from '../host.js';
import { Button, Field, Form } from '../parts/actions.js';
import { MODES } from '../parts/arm.js';
import { Card, Confirm, CopyButton, loaded } from '../parts/layout.js';
import { Choice } from '../parts/setting.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { useSettings } from '../settings.js';
import { modeKey, t, when } from '../text.js';

/** @import { ConnectorState, Methods } from '../../wire.js' */

const SURFACES = /** @type {const} */ (['core', 'desktop', 'plugins']);
const STEPS = /** @type {const} */ (['mode', 'create', 'attach', 'refresh']);

const TUNNELS = ['none', 'openai', 'cloudflared', 'ngrok'];

/** @param {{state: ConnectorState}} props */
function Trouble({ state: { problem, cause, tunnel } }) {
  if (cause) return html`<p class="note bad">${visible(explainCause(cause))}</p>`;
  const words = problem ?? tunnel?.problem;
  if (!words) return null;
  return html`<div class="note bad">
    <p>${t(problem ? 'connector_failed' : 'connector_tunnel_down')}</p>
    <p class="prose" lang="en">${visible(words)}</p>
  </div>`;
}

/** @param {{state: ConnectorState}} props */
function Switch({ state }) {
  const { on, tunnel } = state;
  const savedUrl = useSettings().value?.connector.public_url ?? '';
  /** @param {Record<string, string>} fields */
  async function turnOn({ public_url: url, ...wish }) {
    if (url !== savedUrl) await call('settings.set', { key: 'connector.public_url', value: url });
    await call('connector.on', /** @type {Methods['connector.on']['params']} */ (wish));
  }
  const off = html`<${Button} action="connector-off" run=${() => call('connector.off', {})}>
    ${t('turn_off')}
  <//>`;
  return html`<${Card} name="connector">
    <div class="row">
      <small class="grow">${t('connector_help')}</small>
      <span class="tag ${on ? 'good' : ''}" data-state=${on ? 'on' : 'off'}
        >${t(on ? 'connector_is_on' : 'connector_is_off')}</span
      >
    </div>
    <${Trouble} state=${state} />
    <${Form}
      action="connector-on"
      label=${t(on ? 'connector_apply' : 'connector_turn_on')}
      keep
      beside=${on && off}
      submit=${turnOn}
    >
      <${Field} label=${t('connector_tunnel')} help=${t('connector_tunnel_help')}>
        <select name="tunnel" key=${tunnel?.program}>
          ${TUNNELS.map(
            (name) =>
              html`<option value=${name} defaultSelected=${name === tunnel?.program}>
                ${name === 'none' ? t('connector_own_tunnel') : name}
              </option>`,
          )}
        </select>
      <//>
      <${Field} label=${t('connector_own_url')} help=${t('connector_own_url_help')}>
        <input name="public_url" key=${savedUrl} defaultValue=${savedUrl} spellcheck=${false} />
      <//>
    <//>
  <//>`;
}

/** @param {{state: ConnectorState}} props */
function Addresses({ state }) {
  const { urls, last_call: last } = state;
  if (!urls) return null;
  const tunnelId = state.tunnel?.tunnel_id;
  const rotate = () => call('connector.on', { rotate: true });
  return html`<${Card} name="urls" title=${t('connector_urls')}>
      ${tunnelId && html`<p class="note">${t('connector_tunnel_id', visibleLine(tunnelId))}</p>`}
      ${!state.public && !tunnelId && html`<p class="note warn">${t('connector_not_public')}</p>`}
      ${SURFACES.map(
        (surface) =>
          html`<div class="row">
            <p class="grow">
              <strong>${t(`surface_${surface}`)}</strong>
              <code class="url clip soft" data-url=${surface}>${visibleLine(urls[surface])}</code>
            </p>
            <${CopyButton} action="copy-${surface}" label=${t('copy')} text=${urls[surface]} />
          </div>`,
      )}
      <small>${t('connector_secret')}</small>
      <div class="buttons">
        <${Confirm}
          action="rotate"
          label=${t('connector_rotate')}
          question=${t('connector_rotate_ask')}
          run=${rotate}
        />
      </div>
    <//>
    <${Card} name="last-call" title=${t('connector_last')}>
      ${
        last
          ? html`<p>
              <code>${visibleLine(last.tool)}</code> · ${when(last.time)}
              <small>${t(last.proven ? 'connector_proven' : 'connector_unproven')}</small>
            </p>`
          : html`<p>${t('connector_no_call')}</p>`
      }
      <small>${t('connector_last_help')}</small>
      ${state.needs_refresh && html`<p class="note warn">${t('connector_needs_refresh')}</p>`}
    <//>`;
}

export function ConnectorView() {
  const { widget, mode } = useSettings().value?.connector ?? {};
  const modes = Object.fromEntries(MODES.map((each) => [each, t(`mode_${modeKey(each)}`)]));
  const choices = { open: t('widget_open'), folded: t('widget_folded'), off: t('off') };
  return loaded(
    useHost('connector.state', {}, ['connector', 'settings', 'plugins']),
    (state) => html`
      <${Switch} state=${state} />
      <${Addresses} state=${state} />
      ${
        mode &&
        html`<${Card} name="connector-mode">
          <${Choice}
            name="connector.mode"
            label=${t('connector_mode')}
            value=${mode}
            choices=${modes}
          />
        <//>`
      }
      <${Card} title=${t('connector_steps')}>
        <ol class="steps">
          ${STEPS.map((step) => html`<li>${t(`connector_step_${step}`)}</li>`)}
        </ol>
        ${
          widget &&
          html`<${Choice}
            name="connector.widget"
            label=${t('widget')}
            value=${widget}
            choices=${choices}
          />`
        }
      <//>
    `,
  );
}
