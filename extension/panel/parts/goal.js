import { useState } from '../../vendor/hooks.js';
import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button, Field, Form } from './actions.js';

/** @typedef {import('../../wire.js').Goal} Goal */

/** @param {{set: (goal: Goal) => unknown}} props */
function GoalForm({ set }) {
  const [type, setType] = useState(/** @type {Goal['type']} */ ('goal'));
  /** @param {Record<string, string>} fields */
  const submit = ({ text, until }) =>
    set(type === 'goal' ? { type, text, until: until.trim() || null } : { type, text });
  /** @param {{currentTarget: HTMLSelectElement}} event */
  const choose = (event) => setType(event.currentTarget.value === 'loop' ? 'loop' : 'goal');
  return html`<${Form} action="set-goal" label=${t('goal_start')} submit=${submit}>
    <${Field} label=${t('goal_kind')}>
      <select name="kind" value=${type} onChange=${choose}>
        <option value="goal">${t('goal_kind_goal')}</option>
        <option value="loop">${t('goal_kind_loop')}</option>
      </select>
    <//>
    <${Field} label=${t(`goal_text_${type}`)}><input name="text" required /><//>
    ${
      type === 'goal' &&
      html`<${Field} label=${t('goal_until')} help=${t('goal_until_help')}>
        <input name="until" class="code" placeholder="npm test" spellcheck=${false} />
      <//>`
    }
  <//>`;
}

/** @param {{chat: import('../../wire.js').ChatView}} props */
export function Goal({ chat: { id, goal } }) {
  /** @param {Goal | null} next */
  const set = (next) => call('chat.set_goal', { chat: id, goal: next });
  if (!goal) {
    return html`<details class="fold" data-fold="goal">
      <summary>${t('goal_title')}</summary>
      <${GoalForm} set=${set} />
    </details>`;
  }
  return html`<div class="note goal">
    <p>
      <strong>${t(`goal_text_${goal.type}`)}</strong> ${visible(goal.text)}
      ${
        goal.type === 'goal' &&
        goal.until &&
        html`<small>${t('goal_checked_by')} <code>${visible(goal.until)}</code></small>`
      }
    </p>
    <${Button} action="clear-goal" run=${() => set(null)}>${t('turn_off')}<//>
  </div>`;
}
