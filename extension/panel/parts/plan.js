import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';
import { Icon } from './icon.js';

/** @type {Record<import('../../wire.js').StepStatus, import('./icon.js').IconName>} */
const ICONS = { pending: 'circle', in_progress: 'next', completed: 'check' };

/** @param {{steps: import('../../wire.js').PlanStep[]}} props */
export function Plan({ steps }) {
  const items = steps.map(
    ({ step, status, details }) =>
      html`<li class="finding ${status}">
        <${Icon} name=${ICONS[status]} label=${t(`step_${status}`)} />
        <div class="grow">
          ${visible(step)}${details && html`<small>${visible(details)}</small>`}
        </div>
      </li>`,
  );
  return html`<ol class="plan">
    ${items}
  </ol>`;
}
