import { useHost } from '../host.js';
import { Button } from '../parts/actions.js';
import { ChatLink } from '../parts/chat-link.js';
import { Card, Empty, loaded } from '../parts/layout.js';
import { stateOf } from '../parts/status.js';
import { html } from '../pieces/html.js';
import { visible, visibleLine } from '../pieces/visible.js';
import { showChat } from '../tabs.js';
import { t } from '../text.js';

/** @type {Record<import('../../wire.js').Mood, string>} */
const LOOKS = { idle: '', working: 'good', waiting: 'warn', resting: '', troubled: 'bad' };

/** @param {{worker: import('../../wire.js').WorkerView}} props */
function Worker({ worker }) {
  const { id, label, state, model, reasoning_effort, report, branch, conversation, tab } = worker;
  const title = useHost('chat.view', { chat: worker.chat }, ['chats']).value?.title;
  const known = [title !== label && title, label && id, model, reasoning_effort, branch];
  const facts = known.filter(Boolean).join(' · ');
  const { activity } = worker;
  const { mood, headline } = stateOf(worker);
  return html`<${Card} name="worker">
    <div class="row worker">
      <h2 class="grow">${visibleLine(label ?? id)}</h2>
      <span class="tag ${LOOKS[mood]}" data-state=${state} data-activity=${activity.type}
        >${headline}</span
      >
    </div>
    ${activity.type === 'paused' && activity.reason !== 'user' && html`<p class="note bad">${t(`pause_${activity.reason}`)}</p>`}
    ${activity.type === 'blocked' && html`<p class="note">${t(`obstacle_${activity.obstacle}`)}</p>`}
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

/** @param {{chat: import('../../wire.js').ChatView}} props */
function Workers({ chat }) {
  return chat.workers.map((worker) => html`<${Worker} key=${worker.id} worker=${worker} />`);
}

const noWorkers = () => html`<${Empty} icon="team">${t('team_empty')}<//>`;

/** Each team under its prime's title. */
function AllTeams() {
  return loaded(useHost('status', {}, ['chats']), ({ chats }) => {
    const primes = chats.filter((chat) => chat.workers.length > 0);
    if (primes.length === 0) return noWorkers();
    return primes.map(
      (chat) =>
        html`<section class="stack" key=${chat.id} data-team>
          <h2 class="row"><${ChatLink} chat=${chat} /></h2>
          <${Workers} chat=${chat} />
        </section>`,
    );
  });
}

/** @param {import('../panel.js').Scene} scene */
export function TeamView({ chat, pick }) {
  if (!chat) return html`<${AllTeams} />`;
  if (chat.prime) {
    return html`<${Card}>
      <p>${t('team_is_worker')}</p>
      <div class="buttons">
        <${Button} action="show-prime" run=${() => pick(chat.prime)}>${t('team_show')}<//>
      </div>
    <//>`;
  }
  return chat.workers.length > 0 ? html`<${Workers} chat=${chat} />` : noWorkers();
}
