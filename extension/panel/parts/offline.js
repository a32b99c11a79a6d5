import { host } from '../host.js';
import { html } from '../pieces/html.js';
import { visible } from '../pieces/visible.js';
import { t } from '../text.js';
import { Button } from './actions.js';
import { Card } from './layout.js';
import { PageCheckCard } from './page-check.js';

/** @typedef {Extract<import('../../background/client.js').PageLink, {message: string}>} BrokenLink */

/** @param {{link: BrokenLink}} props */
export function LinkProblem({ link }) {
  return html`<p role="alert">${t(`link_${link.state}`, visible(link.message))}</p>
    ${link.state === 'mismatch' && html`<small lang="en">${visible(link.message)}</small>`}
    <div class="buttons">
      <${Button} action="retry" run=${() => host.retry()}>${t('retry')}<//>
    </div>`;
}

/** @param {{link: BrokenLink, tab?: number | null}} props */
export function Offline({ link, tab }) {
  return html`<${Card}>
      <${LinkProblem} link=${link} />
      ${link.state !== 'stuck' && html`<small>${t('offline_recovers')}</small>`}
    <//>
    <${PageCheckCard} tab=${tab ?? null} />`;
}
