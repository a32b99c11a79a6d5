// A chat's recorded messages, calls and plans. One page is fetched and drawn at a time, and an
// entry's full text only when it is opened, so a long chat costs no more than a short one.

import { explainCall } from '../explain.js';
import { useHost } from '../host.js';
import { useKept } from '../keeping/memory.js';
import { Diff, DiffStat } from '../pieces/diff.js';
import { html } from '../pieces/html.js';
import { Usage } from '../pieces/usage.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { t, when } from '../text.js';
import { Button } from './actions.js';
import { Icon } from './icon.js';
import { Disclosure, Output, loaded } from './layout.js';
import { Plan } from './plan.js';

/** @import { CallSummary, RecordEntry, Outcome, WholeEntry } from '../../wire.js' */

/** @type {Record<Outcome, [import('./icon.js').IconName, string]>} */
const MARKS = {
  held: ['circle', 'warn'],
  queued: ['circle', 'soft'],
  approval: ['approvals', 'warn'],
  running: ['busy', 'soft'],
  done: ['check', 'good'],
  failed: ['cross', 'bad'],
  refused: ['dash', 'warn'],
  skipped: ['dash', 'warn'],
  stopped: ['dash', 'warn'],
  unknown: ['alert', 'warn'],
};

/** @param {{usage: import('../../wire.js').Usage}} props */
export function Estimate({ usage }) {
  const labels = {
    input: t('usage_input'),
    output: t('usage_output'),
    total: t('usage_total'),
    estimate: t('usage_estimate'),
  };
  return html`<${Usage} usage=${usage} labels=${labels} />`;
}

/** @param {{call: CallSummary}} props */
function CallLine({ call: { tool, target, outcome, added, removed } }) {
  const [icon, look] = MARKS[outcome];
  const word = t(`outcome_${outcome}`);
  return html`<span class=${look} title=${word}><${Icon} name=${icon} label=${word} /></span>
    <strong class="clip tool">${visibleLine(tool)}</strong>
    <code class="clip grow soft">${visibleLine(target)}</code>
    ${added + removed > 0 && html`<${DiffStat} added=${added} removed=${removed} />`}`;
}

/** @param {{id: number}} props */
function Picture({ id }) {
  return loaded(
    useHost('record.image', { id }, []),
    ({ mime, base64 }) =>
      html`<img class="picture" alt=${t('picture')} src="data:${mime};base64,${base64}" />`,
  );
}

/** @param {{content: Extract<WholeEntry, {type: 'call'}>}} props */
function CallDetail({ content: { arguments: given, result, usage } }) {
  const argument = (/** @type {[string, unknown]} */ [name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return html`<small>${visibleLine(name)}</small> ${
        name === 'patch'
          ? html`<${Diff} text=${text} />`
          : html`<${Output} label=${name} text=${text} />`
      }`;
  };
  const named = typeof given === 'object' && given ? given : { [t('arguments')]: given };
  return html`${Object.entries(named).map(argument)}
  ${result && html`<small>${t('result')}</small><${Output} label=${t('result')} text=${result} />`}
  ${usage && html`<${Estimate} usage=${usage} />`}`;
}

/** @param {{id: number}} props */
function Detail({ id }) {
  return loaded(useHost('record.entry', { id }, []), (content) => {
    const time = html`<small>${when(content.at)}</small>`;
    switch (content.type) {
      case 'call':
        return html`<${CallDetail} content=${content} />${time}`;
      case 'plan':
        return html`<${Plan} steps=${content.steps} />${time}`;
      case 'message':
        return html`<p class="prose">${visible(content.text)}</p>
          ${time}`;
    }
  });
}

/** @param {{entry: RecordEntry}} props */
function Line({ entry: { id, summary, images } }) {
  const head =
    summary.type === 'call'
      ? html`<${CallLine} call=${summary} />`
      : html`<span class="said ${summary.type === 'message' ? summary.role : ''}">
          <strong>${t(summary.type === 'plan' ? 'plan' : `role_${summary.role}`)}</strong>${' '}
          ${visible(summary.preview)}
        </span>`;
  const outcome = summary.type === 'call' ? summary.outcome : undefined;
  const why = summary.type === 'call' && explainCall(summary);
  return html`<li data-entry=${summary.type} data-outcome=${outcome}>
    <${Disclosure} id="entry ${id}" summary=${head}
      >${why && html`<p class="note">${visible(why)}</p>`}<${Detail} key=${outcome} id=${id}
    /><//>
    ${
      images.length > 0 &&
      html`<div class="pictures">${images.map((each) => html`<${Picture} id=${each} />`)}</div>`
    }
  </li>`;
}

/** A call that has not begun has no entry to open. @param {{call: CallSummary}} props */
function ComingLine({ call }) {
  return html`<li class="coming" data-entry="coming" data-outcome=${call.outcome}>
    <${CallLine} call=${call} />
  </li>`;
}

/** @param {{chat: string, newestFirst?: boolean}} props */
export function Timeline({ chat, newestFirst }) {
  // Where each page before the newest ends, in the order in which they were opened.
  const [cursors, setCursors] = useKept(
    `timeline ${chat} ${newestFirst}`,
    /** @type {number[]} */ ([]),
  );
  const before = cursors.at(-1) ?? null;
  const page = useHost('record.timeline', { chat, before }, ['timeline']);
  return loaded(page, ({ entries, more, coming }) => {
    const earlier =
      more &&
      html`<${Button} action="earlier" run=${() => setCursors([...cursors, entries[0].id])}>
        ${t('earlier')}
      <//>`;
    const later =
      before !== null &&
      html`<${Button} action="later" run=${() => setCursors(cursors.slice(0, -1))}
        >${t('later')}<//
      >`;
    const lines = [
      ...entries.map((entry) => html`<${Line} key=${entry.id} entry=${entry} />`),
      ...coming.map((call, place) => html`<${ComingLine} key="coming ${place}" call=${call} />`),
    ];
    if (newestFirst) lines.reverse();
    if (lines.length === 0 && !later) return html`<small>${t('timeline_empty')}</small>`;
    return html`${newestFirst ? later : earlier}
      <ol class="lines timeline">
        ${lines}
      </ol>
      ${newestFirst ? earlier : later}`;
  });
}
