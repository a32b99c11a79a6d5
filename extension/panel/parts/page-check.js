import { useState } from '../../vendor/hooks.js';
import { host } from '../host.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button } from './actions.js';
import { Icon } from './icon.js';
import { Card, Disclosure } from './layout.js';

/** @import { PageCheck } from '../../wire.js' */

/** @type {Record<'good' | 'soft' | 'warn' | 'bad', import('./icon.js').IconName>} */
const ICONS = { good: 'check', soft: 'dash', warn: 'alert', bad: 'cross' };

/** @param {{verdict: keyof typeof ICONS, children: import('../pieces/html.js').Children}} props */
export function Finding({ verdict, children }) {
  return html`<li class="finding" data-verdict=${verdict}>
    <span class=${verdict}
      ><${Icon} name=${ICONS[verdict]} label=${t(`verdict_${verdict}`)}
    /></span>
    <div class="grow">${children}</div>
  </li>`;
}

/** @param {{check: PageCheck}} props */
function Findings({ check: { shell, can_read, fallbacks, obstacle, unsure, selectors } }) {
  const failed = selectors.filter((each) => !each.valid || (each.expected && each.hits === 0));
  // With the user or ChatGPT at work the insertion is not tried, which says nothing about the page.
  const untried = obstacle === 'draft' || obstacle === 'answering' || obstacle === 'composing';
  const lost = fallbacks ? 'warn' : 'bad';
  return html`<ul class="stack">
      <${Finding} verdict=${shell === 'unknown' ? lost : 'good'}>
        ${shell === 'unknown' ? t('check_shell_unknown') : t('check_shell', shell)}
      <//>
      ${fallbacks && html`<${Finding} verdict="warn">${t('on_fallbacks')}<//>`}
      <${Finding} verdict=${can_read ? 'good' : 'bad'}>
        ${t(can_read ? 'check_reads' : 'check_cannot_read')}
      <//>
      <${Finding} verdict=${obstacle ? (untried || unsure ? 'warn' : 'bad') : 'good'}>
        ${obstacle ? t(`obstacle_${obstacle}`) : t('check_inserts')}
      <//>
      ${failed.map(
        ({ name, valid }) =>
          html`<${Finding} verdict=${valid ? lost : 'bad'}>
            ${t(valid ? 'check_selector_missed' : 'check_selector_invalid', visibleLine(name))}
          <//>`,
      )}
      ${failed.length === 0 && html`<${Finding} verdict="good">${t('check_selectors_found')}<//>`}
    </ul>
    <${Disclosure} summary=${html`<span class="grow">${t('check_hits')}</span>`}>
      <pre>${selectors.map(({ name, hits }) => `${visibleLine(name)}: ${hits}\n`)}</pre>
    <//>`;
}

/** @param {{tab: number | null}} props */
export function PageCheckCard({ tab }) {
  const [done, setDone] = useState(/** @type {{tab: number, check: PageCheck} | null} */ (null));
  async function run() {
    setDone(null);
    if (tab !== null) setDone({ tab, check: await host.checkPage(tab) });
  }
  return html`<${Card} name="page-check" title=${t('check_title')}>
    <small>${t(tab === null ? 'check_needs_tab' : 'check_help')}</small>
    <div class="buttons">
      <${Button} action="check-page" disabled=${tab === null} run=${run}>${t('check_run')}<//>
    </div>
    ${done?.tab === tab && html`<${Findings} check=${done.check} />`}
  <//>`;
}
