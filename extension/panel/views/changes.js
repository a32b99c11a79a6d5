import { useState } from '../../vendor/hooks.js';
import { call, useHost } from '../host.js';
import { Button } from '../parts/actions.js';
import { Card, Disclosure, Empty, loaded } from '../parts/layout.js';
import { Diff, DiffStat } from '../pieces/diff.js';
import { html } from '../pieces/html.js';
import { visibleLine } from '../pieces/visible.js';
import { t, when } from '../text.js';

/** @import { ChangeView, ChangedFile } from '../../wire.js' */

/** What one change did to one file. @typedef {{change: ChangeView, file: ChangedFile}} Edit */

/** The most that the host lists at a time. */
const PAGE = 200;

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
  /** @type {(action: 'undo' | 'redo', changes: ChangeView[]) => unknown} */
  function button(action, changes) {
    const ids = changes.filter((change) => change.undoable).map((change) => change.id);
    const run = () => call(`changes.${action}`, { changes: ids, file });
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
      ${file.moved_from && html`<p class="path">${visibleLine(file.moved_from)} →</p>`}
      ${text === null ? html`<small>${t('diff_none')}</small>` : text && html`<${Diff} text=${text} />`}
      ${cut && html`<small>${t('diff_cut')}</small>`}
      ${!change.undoable && html`<p class="note warn">${t('not_undoable')}</p>`}
    `,
  );
}

/** @param {{path: string, edits: Edit[]}} props */
function FileLine({ path, edits }) {
  const changes = (/** @type {boolean} */ undone) =>
    edits.filter(({ file }) => file.undone === undone).map(({ change }) => change);
  const gone = changes(false).length === 0;
  const summary = html`<code class="grow ${gone ? 'undone' : ''}">${visibleLine(path)}</code> ${
      gone
        ? html`<span class="tag">${t('undone')}</span>`
        : html`<${DiffStat}
            ...${sum(edits.map(({ file }) => file).filter((file) => !file.undone))}
          />`
    }`;
  return html`<li>
    <${Disclosure} name="file" summary=${summary}>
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

/** @param {{changes: ChangeView[]}} props */
function Turn({ changes }) {
  const undone = changes.filter((change) => change.files.some((file) => file.undone));
  return html`<${Card} name="turn">
    <div class="row">
      <h2>${when(changes[0].time)}</h2>
      <span class="grow"><${DiffStat} ...${sum(changes)} /></span>
      <${UndoRedo} applied=${changes.filter((change) => !change.undone)} undone=${undone} />
    </div>
    <${Files} changes=${changes} />
  <//>`;
}

/** @param {import('../panel.js').Scene} scene */
export function ChangesView({ chat }) {
  const [by, setBy] = useState(/** @type {'turn' | 'file'} */ ('turn'));
  const [before, setBefore] = useState(/** @type {number | undefined} */ (undefined));
  const list = useHost('changes.list', chat ? { chat: chat.id, before, limit: PAGE } : undefined, [
    'changes',
  ]);
  if (!chat) return html`<${Empty} icon="changes">${t('changes_no_chat')}<//>`;
  /** @param {typeof by} name */
  const choice = (name) =>
    html`<button data-action="by-${name}" aria-pressed=${by === name} onClick=${() => setBy(name)}>
      ${t(`by_${name}`)}
    </button>`;
  return loaded(list, ({ changes, more }) => {
    if (changes.length === 0) return html`<${Empty} icon="changes">${t('changes_empty')}<//>`;
    const turns = [...Map.groupBy(changes, (change) => change.turn ?? change.id)];
    return html`<div class="switch">${choice('turn')}${choice('file')}</div>
      ${
        by === 'turn'
          ? turns.map(([turn, each]) => html`<${Turn} key=${turn} changes=${each} />`)
          : html`<${Card}><${Files} changes=${changes} /><//>`
      }
      ${more && html`<${Button} action="earlier" run=${() => setBefore(changes.at(-1)?.id)}>${t('earlier')}<//>`}
      ${before !== undefined && html`<${Button} action="later" run=${() => setBefore(undefined)}>${t('newest')}<//>`}
      <small>${t('changes_help')}</small>`;
  });
}
