// The page that opens after installing: what is left to do, ticked off as it happens.

import { CHATGPT } from '../page/site.js';
import { render } from '../vendor/preact.js';
import { guardClicks } from './clicks.js';
import { useLink } from './host.js';
import { keepInput } from './keeping/page.js';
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
import { useTabs } from './tabs.js';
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

function Welcome() {
  const link = useLink();
  const paired = link.state === 'paired';
  const settings = useSettings();
  const folders = paired && settings.value ? foldersOf(settings.value) : [];
  const open = Boolean(useTabs({ url: `${CHATGPT}/*` })?.length);
  const ready = folders.length > 0 && open;
  const openChatGpt = () => chrome.tabs.create({ url: CHATGPT });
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
      <${Step} name="chatgpt" done=${open}>
        ${
          !open &&
          html`<div class="buttons">
            <${Button} action="open-chatgpt" run=${openChatGpt}>${t('welcome_open')}<//>
          </div>`
        }
      <//>
    </ol>
    <${Failures}>
      ${
        ready &&
        html`<${Card} name="first-task" title=${t('welcome_task')}>
          <${NewTask} folders=${folders} suggestion=${t('welcome_suggestion')} />
        <//>`
      }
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
