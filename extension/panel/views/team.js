import { Button } from '../parts/actions.js';
import { Card, Empty } from '../parts/layout.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { showChat } from '../tabs.js';
import { t } from '../text.js';

/** @type {Record<import('../../wire.js').WorkerState, string>} */
const LOOKS = {
  invited: 'warn',
  waking: 'warn',
  active: 'good',
  sleeping: '',
  finished: '',
  failed: 'bad',
};

/** @param {{worker: import('../../wire.js').WorkerView}} props */
function Worker({ worker }) {
  const { id, label, state, model, reasoning_effort, report, branch, conversation, tab } = worker;
  const facts = [label && id, model, reasoning_effort, branch].filter(Boolean).join(' · ');
  return html`<${Card} name="worker">
    <div class="row">
      <h2 class="grow">${visibleLine(label ?? id)}</h2>
      <span class="tag ${LOOKS[state]}" data-state=${state}>${t(`worker_${state}`)}</span>
    </div>
    ${facts && html`<small>${visibleLine(facts)}</small>`}
    ${report && html`<p class="note prose">${visible(report)}</p>`}
    <div class="buttons">
      <${Button}
        action="show-tab"
        disabled=${tab === null && !conversation}
        run=${() => showChat(worker)}
      >
        ${t('show_tab')}
      <//>
    </div>
  <//>`;
}

/** @param {import('../panel.js').Scene} scene */
export function TeamView({ chat, pick }) {
  if (chat?.prime) {
    return html`<${Card}>
      <p>${t('team_is_worker')}</p>
      <div class="buttons">
        <${Button} action="show-prime" run=${() => pick(chat.prime)}>${t('team_show')}<//>
      </div>
    <//>`;
  }
  if (!chat?.workers.length) return html`<${Empty} icon="team">${t('team_empty')}<//>`;
  return chat.workers.map((worker) => html`<${Worker} key=${worker.id} worker=${worker} />`);
}
