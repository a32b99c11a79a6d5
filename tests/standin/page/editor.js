// The ProseMirror editor, with the habits that make typing into ChatGPT hard.
import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { Schema } from 'prosemirror-model';
import { EditorState, Plugin, Selection } from 'prosemirror-state';
import { Decoration, DecorationSet, EditorView } from 'prosemirror-view';
import { classic, h, known, options } from './dom.js';
import { BARE_URL, escape, linkTo } from './markdown.js';

const LITERAL = known('data-prompt-literal-paste');
const INLINE_CODE = /(?<!`)`[^`]+`(?!`)/;
const PASTE_LIMIT = { chars: 9000, lines: 100 };

const schema = new Schema({
  nodes: {
    doc: { content: 'paragraph+' },
    paragraph: {
      content: 'inline*',
      attrs: { item: { default: false } },
      parseDOM: [{ tag: 'p' }],
      toDOM: ({ attrs }) => (attrs.item ? ['ul', ['li', 0]] : ['p', 0]),
    },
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
    link: {
      inclusive: false,
      toDOM: () => ['span', { [known('data-rich-text-generated-autolink')]: '' }, 0],
    },
    code: { inclusive: false, toDOM: () => ['code', 0] },
    // A space that the DOM shows as a no-break one.
    spacer: { inclusive: false, toDOM: () => ['span', 0] },
  },
});

const has = (node, mark) => schema.marks[mark].isInSet(node.marks);

/** What the editor holds, as the user wrote it. */
export function plainText(doc) {
  return paragraphs(doc, (text) => text).join('\n');
}

/** What is sent. Anything formatted makes the app shell write the whole draft as Markdown. */
function serialise(doc, plainTextMode) {
  let formatted = false;
  doc.descendants((node) => {
    formatted ||= node.attrs.item || node.type === schema.nodes.mention;
    formatted ||= Boolean(has(node, 'link') ?? has(node, 'code'));
  });
  if (classic || plainTextMode || !formatted) return plainText(doc);
  const write = (text, node, startsLine) => {
    if (has(node, 'link')) return linkTo(text);
    return has(node, 'code') ? text : escape(text, startsLine);
  };
  return paragraphs(doc, write).join('\n\n');
}

function paragraphs(doc, write) {
  return doc.children.map((paragraph) => {
    const pieces = paragraph.children.map((node, index, nodes) => {
      if (node.type === schema.nodes.mention) return `[${node.attrs.name}](${node.attrs.path})`;
      const text = has(node, 'spacer') ? ' ' : (node.text ?? '\n');
      const written = write(text, node, !nodes[index - 1]?.isText);
      const tick = (next) => (has(node, 'code') && !(next && has(next, 'code')) ? '`' : '');
      return tick(nodes[index - 1]) + written + tick(nodes[index + 1]);
    });
    return (paragraph.attrs.item ? '- ' : '') + pieces.join('');
  });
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

/** Makes links of bare URLs, and code and list items of text that is not marked as literal. */
function formatting(isOff) {
  return new Plugin({
    appendTransaction(_changes, _before, { doc, tr }) {
      if (classic || isOff()) return null;
      const at = (position) => tr.mapping.map(position);
      doc.descendants((node, position, parent, index) => {
        if (!node.isText || has(node, 'link') || has(node, 'code')) return;
        const typed = !has(node, 'literal');
        if (typed && index === 0 && !parent.attrs.item && node.text.startsWith('- ')) {
          tr.setNodeAttribute(at(position) - 1, 'item', true);
          tr.delete(at(position), at(position + 2));
        }
        const pattern = typed ? `${INLINE_CODE.source}|${BARE_URL.source}` : BARE_URL.source;
        for (const match of node.text.matchAll(new RegExp(pattern, 'g'))) {
          const from = at(position + match.index);
          const to = from + match[0].length;
          if (!match[0].startsWith('`')) tr.addMark(from, to, schema.mark('link'));
          else tr.replaceWith(from, to, schema.text(match[0].slice(1, -1), [schema.mark('code')]));
        }
      });
      return tr.docChanged ? tr : null;
    },
  });
}

const linkPreview = new Plugin({
  props: {
    decorations({ doc }) {
      const link = find(doc, BARE_URL);
      const style = () => h('style', {}, '.link-preview { color: inherit }');
      const preview = () => h('span', { class: 'link-icon' }, h('div', {}, '🔗'), style());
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

/** Returns the editor's controller. */
export function createEditor({ attributes, editable, onChange, onEnter, onLongPaste }) {
  let dropsPaste = options.dropsFirstPaste;
  const enter = (...context) => {
    if (!options.enterSends) return baseKeymap.Enter(...context);
    onEnter();
    return true;
  };
  const keys = keymap({ ...baseKeymap, Enter: enter, 'Shift-Enter': baseKeymap.Enter });
  const formats = formatting(() => controller.plainTextMode);
  const plugins = [keys, formats, noBreakSpace, linkPreview, limits];
  const view = new EditorView(null, {
    state: EditorState.create({ schema, plugins }),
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
  const controller = {
    view,
    plainTextMode: false,
    setPlainTextMode(on) {
      this.plainTextMode = on;
    },
    getText() {
      return serialise(view.state.doc, this.plainTextMode);
    },
  };
  return controller;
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
