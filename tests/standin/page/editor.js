// The ProseMirror editor, with the habits that make typing into ChatGPT hard.
import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { Schema } from 'prosemirror-model';
import { EditorState, Plugin, Selection } from 'prosemirror-state';
import { Decoration, DecorationSet, EditorView } from 'prosemirror-view';
import { classic, h, options } from './dom.js';

const LITERAL = 'data-prompt-literal-paste';
const PASTE_LIMIT = { chars: 9000, lines: 100 };

const schema = new Schema({
  nodes: {
    doc: { content: 'paragraph+' },
    paragraph: { content: 'inline*', parseDOM: [{ tag: 'p' }], toDOM: () => ['p', 0] },
    text: { group: 'inline' },
    // The chip of an app. That it is read back from its own markup is ProseMirror's habit, not a fact.
    mention: {
      inline: true,
      group: 'inline',
      atom: true,
      attrs: { name: {}, path: {} },
      leafText: ({ attrs }) => attrs.name,
      parseDOM: options.readsMentions
        ? [
            {
              tag: 'span[app-mention-path]',
              getAttrs: (chip) => ({
                name: chip.getAttribute('app-mention-display-name'),
                path: chip.getAttribute('app-mention-path'),
              }),
            },
          ]
        : [],
      toDOM: ({ attrs: { name, path } }) => [
        'span',
        { 'app-mention-path': path, 'app-mention-display-name': name },
        name,
      ],
    },
    hard_break: {
      inline: true,
      group: 'inline',
      leafText: () => '\n',
      parseDOM: [{ tag: 'br' }],
      toDOM: () => ['br'],
    },
  },
  marks: {
    literal: {
      inclusive: false,
      parseDOM: classic ? [] : [{ tag: `span[${LITERAL}]` }],
      toDOM: () => ['span', { [LITERAL]: '' }, 0],
    },
    // A space that the DOM shows as a no-break one.
    spacer: { inclusive: false, toDOM: () => ['span', 0] },
  },
});

const has = (node, mark) => schema.marks[mark].isInSet(node.marks);

/** What the editor holds, as the user reads it. */
export function plainText(doc) {
  return paragraphs(doc, (text) => text).join('\n');
}

/** What is sent. The app shell writes Markdown, and spares only literal text. */
export function serialise(doc) {
  if (classic) return plainText(doc);
  const escape = (text, node, startsLine) => {
    if (has(node, 'literal')) return text;
    const escaped = text.replace(/[\\`*_{}[\]()<>#+!|~&\n-]/g, '\\$&');
    return startsLine ? escaped.replace(/^ /, '&#x20;') : escaped;
  };
  return paragraphs(doc, escape).join('\n\n');
}

function paragraphs(doc, write) {
  return doc.children.map((paragraph) =>
    paragraph.children
      .map((node, index, nodes) => {
        if (node.type === schema.nodes.mention) return `[${node.attrs.name}](${node.attrs.path})`;
        const text = has(node, 'spacer') ? ' ' : (node.text ?? '\n');
        return write(text, node, !nodes[index - 1]?.isText);
      })
      .join(''),
  );
}

/** The position of the first match of `pattern` within one text node. */
function find(doc, pattern) {
  let found;
  doc.descendants((node, position) => {
    const match = !found && node.isText && pattern.exec(node.text);
    if (match) found = { node, from: position + match.index, length: match[0].length };
  });
  return found;
}

const noBreakSpace = new Plugin({
  appendTransaction(_changes, _before, { doc, tr }) {
    const spaces = !doc.rangeHasMark(0, doc.content.size, schema.marks.spacer) && find(doc, / {2}/);
    if (!spaces) return null;
    const spacer = schema.text('\u00a0', schema.mark('spacer').addToSet(spaces.node.marks));
    return tr.replaceWith(spaces.from, spaces.from + 1, spacer);
  },
});

const linkPreview = new Plugin({
  props: {
    decorations({ doc }) {
      const link = find(doc, /https?:\/\/\S+/);
      const preview = () => h('span', {}, h('style', {}, '.link-preview { color: inherit }'));
      const widget = link && Decoration.widget(link.from, preview, { key: 'preview' });
      return DecorationSet.create(doc, widget ? [widget] : []);
    },
  },
});

const limits = new Plugin({
  filterTransaction: (change) =>
    options.acceptsInsertion ||
    change.doc.content.size <= change.before.content.size ||
    Boolean(
      change.getMeta('paste') ?? change.getMeta('own') ?? change.getMeta('appendedTransaction'),
    ),
  appendTransaction(_changes, _before, { doc, tr }) {
    const end = doc.content.size - 1;
    const limit = options.editorLimit;
    return limit && end > limit + 1 ? tr.delete(limit + 1, end) : null;
  },
});

export function createEditor({ attributes, editable, onChange, onEnter, onLongPaste }) {
  let dropsPaste = options.dropsFirstPaste;
  const enter = () => {
    onEnter();
    return true;
  };
  const keys = keymap({ ...baseKeymap, Enter: enter, 'Shift-Enter': baseKeymap.Enter });
  const view = new EditorView(null, {
    state: EditorState.create({ schema, plugins: [keys, noBreakSpace, linkPreview, limits] }),
    attributes,
    editable,
    dispatchTransaction(change) {
      const before = view.state.doc;
      view.updateState(view.state.apply(change));
      if (!view.state.doc.eq(before)) onChange();
    },
    transformPastedHTML: (html) =>
      html.replaceAll(`<span ${LITERAL}`, `<span style="white-space: pre-wrap" ${LITERAL}`),
    handlePaste(_view, event, { content }) {
      if (dropsPaste && !event.isTrusted) {
        dropsPaste = false;
        return true;
      }
      const text = content.textBetween(0, content.size, '\n');
      const long = text.length > PASTE_LIMIT.chars || text.split('\n').length > PASTE_LIMIT.lines;
      if (long) onLongPaste(text);
      return long;
    },
  });
  return view;
}

/** Replaces the content with a saved document, or with nothing. */
export function setContent(view, saved) {
  const doc = saved ? schema.nodeFromJSON(saved) : schema.topNodeType.createAndFill();
  const change = view.state.tr.replaceWith(0, view.state.doc.content.size, doc.content);
  view.dispatch(change.setSelection(Selection.atEnd(change.doc)).setMeta('own', true));
}

/** As choosing an app from the page's menu does. */
export function mentionApp(view, attrs) {
  const chip = schema.nodes.mention.create(attrs);
  view.dispatch(view.state.tr.replaceSelectionWith(chip).setMeta('own', true));
}
