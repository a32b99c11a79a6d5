import { useContext, useState } from '../../vendor/hooks.js';
import { createContext } from '../../vendor/preact.js';
import { call, useHost } from '../host.js';
import { useKept } from '../keeping/memory.js';
import { Button } from '../parts/actions.js';
import { Card, Disclosure, Empty, loaded } from '../parts/layout.js';
import { Diff, DiffStat } from '../pieces/diff.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t, when } from '../text.js';

/** @import { ChangeView, ChangedFile, ChangesPage, Remark, Replayed, WorkerView } from '../../wire.js' */

/** What one change did to one file. @typedef {{change: ChangeView, file: ChangedFile}} Edit */

/** The most that the host lists at a time. */
const PAGE = 200;

/** Takes an undo or a redo that is under way, and shows how it fell short. */
const ReplayContext = createContext(
  /** @type {(replay: Promise<Replayed>) => unknown} */ (() => {}),
);

/** @type {(files: string[], count: number) => string} */
const firstOf = (files, count) =>
  files.join(', ') + (count > files.length ? ` ${t('files_more', count - files.length)}` : '');

/** @param {Remark} remark */
function worded(remark) {
  switch (remark.type) {
    case 'left':
      return t(`left_${remark.because}`, firstOf(remark.files, remark.count));
    case 'folder_gone':
      return t('folder_gone', remark.folder);
    case 'head_moved':
      return t('head_moved', remark.head.from, remark.head.to);
    case 'pruned':
      return t('changes_pruned', remark.count);
  }
}

/** @param {{texts: string[]}} props */
function Warnings({ texts }) {
  return [...new Set(texts)].map(
    (text) => html`<p key=${text} class="note warn" role="status">${visibleLine(text)}</p>`,
  );
}

/** What undo cannot reach. @param {ChangesPage} page */
const gaps = ({ pruned, uncovered }) => [
  ...uncovered.map(({ folder, max_entries, files, count }) =>
    max_entries === null
      ? t('uncovered_files', firstOf(files, count))
      : t('uncovered_folder', folder, max_entries),
  ),
  ...(pruned > 0 ? [t('changes_pruned', pruned)] : []),
];

/** @param {{added: number, removed: number}[]} parts */
const sum = (parts) => ({
  added: parts.reduce((total, part) => total + part.added, 0),
  removed: parts.reduce((total, part) => total + part.removed, 0),
});

/** @param {ChangeView[]} changes */
function editsByPath(changes) {
  const edits = changes.flatMap((change) => change.files.map((file) => ({ change, file })));
  return [...Map.groupBy(edits, ({ file }) => file.path)];
}

/**
 * Undo for what is still applied, and Redo for what has been undone.
 * @param {{applied: ChangeView[], undone: ChangeView[], file?: string}} props
 */
function UndoRedo({ applied, undone, file }) {
  const follow = useContext(ReplayContext);
  /** @type {(action: 'undo' | 'redo', changes: ChangeView[]) => unknown} */
  function button(action, changes) {
    const ids = changes.filter((change) => change.undoable).map((change) => change.id);
    const run = () => follow(call(`changes.${action}`, { changes: ids, file }));
    const name = `${action}-${file === undefined ? 'turn' : 'file'}`;
    return (
      ids.length > 0 && html`<${Button} key=${name} action=${name} run=${run}>${t(action)}<//>`
    );
  }
  return html`${button('undo', applied)}${button('redo', undone)}`;
}

/** @param {Edit} props */
function EditDiff({ change, file }) {
  return loaded(
    useHost('changes.diff', { change: change.id, file: file.path }, []),
    ({ text, cut }) => html`
      <small>#${change.id} · ${when(change.time)} · ${t(`file_${file.status}`)}</small>
      ${change.command && html`<p class="path">$ ${visibleLine(change.command)}</p>`}
      ${file.moved_from && html`<p class="path">${visibleLine(file.moved_from)} →</p>`}
      ${text === null ? html`<small>${t(file.secret ? 'diff_secret' : 'diff_none')}</small>` : text && html`<${Diff} text=${text} />`}
      ${cut && html`<small>${t('diff_cut')}</small>`}
      ${!file.kept && html`<p class="note warn">${t('not_undoable')}</p>`}
    `,
  );
}

/** @param {{path: string, edits: Edit[]}} props */
function FileLine({ path, edits }) {
  const changes = (/** @type {boolean} */ undone) =>
    edits.filter(({ file }) => file.kept && file.undone === undone).map(({ change }) => change);
  const gone = edits.every(({ file }) => file.undone);
  const summary = html`<code class="grow ${gone ? 'undone' : ''}">${visibleLine(path)}</code> ${
      gone
        ? html`<span class="tag">${t('undone')}</span>`
        : html`<${DiffStat}
            ...${sum(edits.map(({ file }) => file).filter((file) => !file.undone))}
          />`
    }`;
  return html`<li>
    <${Disclosure} name="file" id="file ${edits.at(-1)?.change.id} ${path}" summary=${summary}>
      ${edits.map((edit) => html`<${EditDiff} key=${edit.change.id} ...${edit} />`)}
      <div class="buttons">
        <${UndoRedo} applied=${changes(false)} undone=${changes(true)} file=${path} />
      </div>
    <//>
  </li>`;
}

/** @param {{changes: ChangeView[]}} props */
function Files({ changes }) {
  const unlisted = changes.reduce((total, each) => total + each.file_count - each.files.length, 0);
  const lines = editsByPath(changes).map(
    ([path, edits]) => html`<${FileLine} key=${path} path=${path} edits=${edits} />`,
  );
  return html`<ul class="lines">
      ${lines}
    </ul>
    ${unlisted > 0 && html`<small>${t('files_more', unlisted)}</small>`}`;
}

/** @param {{changes: ChangeView[], workers: WorkerView[]}} props */
function Turn({ changes, workers }) {
  const [{ request, time, chat }] = changes;
  const worker = workers.find((each) => each.chat === chat);
  const facts = [when(time), worker && visibleLine(worker.label ?? worker.id)].filter(Boolean);
  const undone = changes.filter((change) => change.files.some((file) => file.undone));
  return html`<${Card} name="turn">
    ${request && html`<h2 class="request" title=${visibleLine(request)}>${visibleLine(request)}</h2>`}
    <div class="row">
      <${request ? 'small' : 'h2'} class="clip">${facts.join(' · ')}<//>
      <span class="grow stat"><${DiffStat} ...${sum(changes)} /></span>
      <${UndoRedo} applied=${changes.filter((change) => !change.undone)} undone=${undone} />
    </div>
    <${Files} changes=${changes} />
  <//>`;
}

/** @param {import('../panel.js').Scene} scene */
export function ChangesView({ chat }) {
  const [by, setBy] = useKept('changes by', /** @type {'turn' | 'file'} */ ('turn'));
  const [before, setBefore] = useKept(
    `changes before ${chat?.id}`,
    /** @type {number | undefined} */ (undefined),
  );
  const [remarks, setRemarks] = useState(/** @type {Remark[]} */ ([]));
  const list = useHost('changes.list', chat ? { chat: chat.id, before, limit: PAGE } : undefined, [
    'changes',
  ]);
  if (!chat) return html`<${Empty} icon="changes">${t('changes_no_chat')}<//>`;
  /** @param {typeof by} name */
  const choice = (name) =>
    html`<button data-action="by-${name}" aria-pressed=${by === name} onClick=${() => setBy(name)}>
      ${t(`by_${name}`)}
    </button>`;
  /** @param {Promise<Replayed>} replay */
  async function follow(replay) {
    setRemarks([]);
    setRemarks((await replay).remarks);
  }
  const { folder, conversation } = chat;
  const undoAll = () =>
    follow(call('changes.rewind', { folder, conversation, to: null, redo: false }));
  return loaded(list, (page) => {
    const { changes, more } = page;
    const warnings = html`<${Warnings} texts=${[...remarks.map(worded), ...gaps(page)]} />`;
    if (changes.length === 0) {
      return html`${warnings}<${Empty} icon="changes">${t('changes_empty')}<//>`;
    }
    const turns = [...Map.groupBy(changes, (change) => change.turn ?? change.id)];
    const canUndoAll =
      conversation && turns.length > 1 && changes.some((each) => each.undoable && !each.undone);
    return html`<div class="switch">${choice('turn')}${choice('file')}</div>
      ${warnings}
      ${canUndoAll && html`<${Button} action="undo-all" run=${undoAll}>${t('undo_all')}<//>`}
      <${ReplayContext.Provider} value=${follow}>
        ${
          by === 'turn'
            ? turns.map(
                ([turn, each]) =>
                  html`<${Turn} key=${turn} changes=${each} workers=${chat.workers} />`,
              )
            : html`<${Card}><${Files} changes=${changes} /><//>`
        }
      <//>
      ${more && html`<${Button} action="earlier" run=${() => setBefore(changes.at(-1)?.id)}>${t('earlier')}<//>`}
      ${before !== undefined && html`<${Button} action="later" run=${() => setBefore(undefined)}>${t('newest')}<//>`}
      <small>${t('changes_help')}</small>`;
  });
}
