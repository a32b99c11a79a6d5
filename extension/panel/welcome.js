// The page that opens after installing: what is left to do, ticked off as it happens.

import { focusTab } from '../background/tabs.js';
import { CHATGPT } from '../page/site.js';
import { render } from '../vendor/preact.js';
import { guardClicks } from './clicks.js';
import { useLink } from './host.js';
import { keepInput } from './keeping/page.js';
import { useLogin } from './login.js';
import { Button, Failures } from './parts/actions.js';
import { Face } from './parts/face.js';
import { AddFolder } from './parts/folders.js';
import { Icon } from './parts/icon.js';
import { Card } from './parts/layout.js';
import { NewTask } from './parts/new-task.js';
import { LinkProblem } from './parts/offline.js';
import { html } from './pieces/html.js';
import { visibleLine } from './pieces/visible.js';
import { foldersOf, useSettings } from './settings.js';
import { declareLanguage, t } from './text.js';

/**
 * @param {{name: 'host' | 'folder' | 'chatgpt', done: boolean,
 *   children: import('./pieces/html.js').Children}} props
 */
function Step({ name, done, children }) {
  return html`<li class="card step" data-step=${name} data-done=${`${done}`}>
    <span class="number"
      >${done && html`<${Icon} name="check" label=${t('step_completed')} />`}</span
    >
    <div class="stack grow">
      <h2 aria-live="polite">${t(`welcome_${name}_${done ? 'done' : 'todo'}`)}</h2>
      <${Failures}>${children}<//>
    </div>
  </li>`;
}

/** @param {ReturnType<typeof useLogin>} props */
function LogIn({ state, tab }) {
  const go = () => (tab === undefined ? chrome.tabs.create({ url: CHATGPT }) : focusTab(tab));
  return html`
    ${state === 'out' && html`<p class="note warn" role="alert">${t('welcome_logged_out')}</p>`}
    ${state === 'unknown' && html`<small>${t('welcome_login_unknown')}</small>`}
    <div class="buttons">
      <${Button} action="open-chatgpt" run=${go}>
        ${t(tab === undefined ? 'welcome_open' : 'welcome_go')}
      <//>
    </div>
  `;
}

function Welcome() {
  const link = useLink();
  const paired = link.state === 'paired';
  const settings = useSettings();
  const folders = paired && settings.value ? foldersOf(settings.value) : [];
  const login = useLogin();
  const ready = folders.length > 0 && login.state === 'in';
  const openPanel = () => chrome.sidePanel.open({ windowId: chrome.windows.WINDOW_ID_CURRENT });
  return html`<main class="stack">
    <header>
      <${Face} mood=${ready ? 'idle' : 'waiting'} />
      <h1>${t('welcome_title')}</h1>
      <p class="soft">${t('welcome_lead')}</p>
    </header>
    <ol class="stack">
      <${Step} name="host" done=${paired}>
        ${'message' in link && html`<${LinkProblem} link=${link} />`}
      <//>
      <${Step} name="folder" done=${folders.length > 0}>
        ${folders.map((folder) => html`<p class="path">${visibleLine(folder)}</p>`)}
        ${paired && settings.error && html`<p class="note bad">${visibleLine(settings.error)}</p>`}
        ${paired && settings.value && folders.length === 0 && html`<${AddFolder} />`}
      <//>
      <${Step} name="chatgpt" done=${login.state === 'in'}>
        ${login.state !== 'in' && html`<${LogIn} ...${login} />`}
      <//>
    </ol>
    <${Failures}>
      ${
        ready &&
        html`<${Card} name="first-task" title=${t('welcome_task')}>
          <${NewTask} folders=${folders} suggestion=${t('welcome_suggestion')} />
        <//>`
      }
    <//>
    <${Failures}>
      <footer class="stack">
        <small>${t('welcome_cost')}</small>
        <div class="buttons">
          <${Button} action="open-panel" run=${openPanel}>${t('open_panel')}<//>
        </div>
      </footer>
    <//>
  </main>`;
}

declareLanguage();
guardClicks();
keepInput();
render(html`<${Welcome} />`, document.body);
