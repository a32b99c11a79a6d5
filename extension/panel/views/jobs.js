import { call, useHost } from '../host.js';
import { Button } from '../parts/actions.js';
import { ChatLinkById } from '../parts/chat-link.js';
import { Card, Disclosure, Empty, Output, loaded } from '../parts/layout.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';

/** @import { JobState, JobView } from '../../wire.js' */

/** Output comes with no notice. This reads as live, and costs little. */
const POLL_MS = 500;

/** @type {Record<JobState, string>} */
const LOOKS = {
  running: 'warn',
  succeeded: 'good',
  failed: 'bad',
  cancelled: '',
  timed_out: 'bad',
};

/** @param {number} milliseconds */
function clock(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** @param {{job: JobView}} props */
function JobOutput({ job: { id, alive } }) {
  return loaded(
    useHost('jobs.output', { id }, [], alive ? POLL_MS : undefined),
    ({ job, text, spans, skipped }) => html`
      ${text && html`<${Output} tail label=${t('job_output')} text=${text} spans=${spans} />`}
      <small>
        ${[
          clock(job.elapsed_ms),
          job.exit_code !== null && t('job_exit', job.exit_code),
          !text && t('job_silent'),
          skipped > 0 && t('job_skipped'),
        ]
          .filter(Boolean)
          .join(' · ')}
      </small>
    `,
  );
}

/** @param {{job: JobView}} props */
function State({ job: { state, stop_cause } }) {
  const word =
    state === 'cancelled' && stop_cause ? t(`job_stopped_${stop_cause}`) : t(`job_${state}`);
  return html`<span class="tag ${LOOKS[state]}" data-state=${state}>${word}</span>`;
}

/**
 * @typedef {object} Listed
 * @property {JobView} job
 * @property {string} [shown] The chat that the panel shows, whose own jobs need not name it.
 */

/** @param {Listed} props */
function Owner({ job, shown }) {
  return (
    job.chat &&
    job.chat !== shown &&
    html`<div class="row"><${ChatLinkById} id=${job.chat} /></div>`
  );
}

/** @param {Listed} props */
function Running({ job, shown }) {
  return html`<${Card} name="job">
    <${Owner} job=${job} shown=${shown} />
    <code class="prose">${visible(job.command)}</code>
    <div class="row">
      <${State} job=${job} />
      <span class="path clip grow" title=${visibleLine(job.folder)}
        >${visibleLine(job.folder)}</span
      >
      <${Button} action="stop-job" look="danger" run=${() => call('jobs.stop', { id: job.id })}>
        ${t('stop')}
      <//>
    </div>
    <${JobOutput} job=${job} />
  <//>`;
}

/** @param {Listed} props */
function Ended({ job, shown }) {
  const summary = html`<code class="clip grow">${visibleLine(job.command)}</code
    ><${State} job=${job} />`;
  return html`<li>
    <${Disclosure} name="job" id="job ${job.id}" summary=${summary}>
      <${Owner} job=${job} shown=${shown} />
      <pre>${visible(job.command)}</pre>
      <${JobOutput} job=${job} />
    <//>
  </li>`;
}

/** @param {Pick<import('../panel.js').Scene, 'chat'>} scene */
export function JobsView({ chat }) {
  return loaded(useHost('jobs.list', { chat: chat?.id }, ['jobs']), (jobs) => {
    if (jobs.length === 0) return html`<${Empty} icon="jobs">${t('jobs_empty')}<//>`;
    const ended = jobs.filter((job) => !job.alive);
    return html`
      ${jobs.filter((job) => job.alive).map((job) => html`<${Running} key=${job.id} job=${job} shown=${chat?.id} />`)}
      ${
        ended.length > 0 &&
        html`<${Card} title=${t('jobs_ended')}>
          <ul class="lines">
            ${ended.map((job) => html`<${Ended} key=${job.id} job=${job} shown=${chat?.id} />`)}
          </ul>
        <//>`
      }
    `;
  });
}
