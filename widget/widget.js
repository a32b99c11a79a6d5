// The view of one connector call, in a frame that ChatGPT feeds as the MCP Apps extension says.
import { Diff, DiffStat } from '../extension/panel/pieces/diff.js';
import { html } from '../extension/panel/pieces/html.js';
import { Mascot } from '../extension/panel/pieces/mascot.js';
import { Usage } from '../extension/panel/pieces/usage.js';
import { visibleLine } from '../extension/panel/pieces/visible.js';
import { render } from '../extension/vendor/preact.js';

/** @import { WidgetFile, WidgetPayload } from '../extension/wire.js' */

const PAYLOAD_KEY = 'tabhand/widget';
const INITIALIZE_ID = 1;

/** @param {WidgetFile} props */
function File({ file: { path, moved_from, status, added, removed }, diff }) {
  const name = moved_from ? `${moved_from} → ${path}` : path;
  return html`<section>
    <header>
      <span class="name">${visibleLine(name)}</span>
      <span class="quiet">${status}</span>
      <${DiffStat} added=${added} removed=${removed} />
    </header>
    ${diff && html`<${Diff} text=${diff} />`}
  </section>`;
}

/** @param {WidgetPayload} props */
function Call({ open, tool, target, failed, added, removed, files, file_count, usage, mascot }) {
  const unshown = file_count - files.length;
  return html`<details open=${open}>
    <summary>
      ${mascot && html`<${Mascot} mascot=${mascot} mood="idle" />`}
      <strong>${tool}</strong>
      <span class="name">${visibleLine(target)}</span>
      ${failed && html`<span class="failed">failed</span>`}
      ${file_count > 0 && html`<${DiffStat} added=${added} removed=${removed} />`}
    </summary>
    ${files.map((file) => html`<${File} ...${file} />`)}
    ${unshown > 0 && html`<p class="quiet">And ${unshown} more: see <code>tabhand diff</code>.</p>`}
    <${Usage} usage=${usage} />
  </details>`;
}

/** @param {object} message */
const post = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');

/** @param {{theme?: string} | undefined} context */
function applyTheme(context) {
  if (context?.theme) document.documentElement.style.colorScheme = context.theme;
}

function reportSize() {
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  post({ method: 'ui/notifications/size-changed', params: { height } });
}

addEventListener('message', ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== '2.0') return;
  const { id, method, params, result } = data;
  if (id === INITIALIZE_ID && result) {
    applyTheme(result.hostContext);
    post({ method: 'ui/notifications/initialized', params: {} });
    new ResizeObserver(reportSize).observe(document.body);
  } else if (method === 'ui/notifications/tool-result') {
    const payload = params?._meta?.[PAYLOAD_KEY];
    render(payload ? html`<${Call} ...${payload} />` : null, document.body);
  } else if (method === 'ui/notifications/host-context-changed') {
    applyTheme(params);
  } else if (method === 'ping' || method === 'ui/resource-teardown') {
    post({ id, result: {} });
  } else if (method && id !== undefined) {
    post({ id, error: { code: -32601, message: 'Method not found' } });
  }
});

post({
  id: INITIALIZE_ID,
  method: 'ui/initialize',
  params: {
    protocolVersion: '2026-01-26',
    appInfo: { name: 'tabhand', version: '1' },
    appCapabilities: { availableDisplayModes: ['inline'] },
  },
});
