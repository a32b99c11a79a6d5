import { useState } from '../../vendor/hooks.js';
import { explainCheck } from '../explain.js';
import { call, useHost } from '../host.js';
import { Button, useAction } from '../parts/actions.js';
import { Card, download } from '../parts/layout.js';
import { Finding, PageCheckCard } from '../parts/page-check.js';
import { SelectorsCard } from '../parts/selectors.js';
import { Row } from '../parts/setting.js';
import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';

/** @import { Diagnosis, DoctorCheck } from '../../wire.js' */

const VERDICTS = { ok: 'good', note: 'soft', warn: 'warn', fail: 'bad' };

/** @param {{check: DoctorCheck}} props */
function Check({ check }) {
  const { summary, detail, remedy } = explainCheck(check);
  return html`<${Finding} verdict=${VERDICTS[check.verdict]}>
    <p>${visible(summary)}</p>
    ${detail && html`<small class="prose">${visible(detail)}</small>`}
    ${remedy && html`<p class="note prose">${visible(remedy)}</p>`}
  <//>`;
}

/** Tabs that fare alike are told of once. @param {DoctorCheck[]} checks */
const distinct = (checks) => [
  ...new Map(checks.map((check) => [JSON.stringify(check), check])).values(),
];

function Doctor() {
  const [diagnosis, setDiagnosis] = useState(/** @type {Diagnosis | 'running' | null} */ (null));
  async function run() {
    setDiagnosis('running');
    let found = null;
    try {
      found = await call('doctor', {});
    } finally {
      setDiagnosis(found);
    }
  }
  return html`<${Card} name="doctor" title=${t('doctor_title')}>
    <small>${t('doctor_help')}</small>
    <div class="buttons">
      <${Button} action="doctor" run=${run}>
        ${t(diagnosis === 'running' ? 'doctor_running' : 'doctor_run')}
      <//>
    </div>
    ${
      diagnosis &&
      diagnosis !== 'running' &&
      html`<ul class="stack">
          ${distinct(diagnosis.checks).map((check) => html`<${Check} check=${check} />`)}
        </ul>
        <div class="buttons">
          <${Button}
            action="save-report"
            run=${() => download('tabhand-report.txt', diagnosis.report)}
          >
            ${t('doctor_report')}
          <//>
        </div>
        <small>${t('doctor_report_help')}</small>`
    }
  <//>`;
}

function LogCard() {
  const { value: log } = useHost('log.get', {}, ['settings']);
  const { attempt } = useAction();
  if (!log) return null;
  const save = (/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget: input }) => {
    const debug = input.checked;
    return attempt(() => call('log.set', { debug }));
  };
  return html`<${Card} name="log" title=${t('log_title')}>
    <${Row} label=${t('log_debug')} help=${t('log_debug_help')}>
      <input type="checkbox" name="debug-log" checked=${log.debug} onChange=${save} />
    <//>
    <small><code>${visible(log.file)}</code></small>
  <//>`;
}

/** @param {{tab: number | null}} props */
export function RepairView({ tab }) {
  return html`<${Doctor} /><${PageCheckCard} tab=${tab} /><${SelectorsCard} /><${LogCard} />`;
}
