// The composer of either shell: editor, attachments, and the Send and Stop button.
import { Spell, button, classic, h, known, labels, options, setAttributes } from './dom.js';
import { createEditor, mentionApp, plainText, setContent } from './editor.js';
import { attachFibers } from './fibers.js';
import { ModeSwitch } from './modes.js';
import { api } from './network.js';
import { Picker } from './picker.js';

const ICONS = {
  send: 'M9 16V6.4L5.7 9.7 4.3 8.3 10 2.6l5.7 5.7-1.4 1.4L11 6.4V16z',
  stop:
    known('stop-icon') !== 'stop-icon'
      ? 'M5 5h10v10H5z'
      : 'M4.5 5.75C4.5 5.06 5.06 4.5 5.75 4.5h8.5c.69 0 1.25.56 1.25 1.25v9.75h-11z',
  voice: 'M7 4h2v12H7zM11 7h2v6h-2z',
};

function editorAttributes() {
  if (classic) return { id: known('prompt-textarea') };
  return { role: 'textbox', [known('data-composer-markdown')]: '' };
}

export class Composer {
  /** For tests: each text as the page itself wrote it, and each button that a script pressed. */
  written = [];
  pressedByScript = [];
  #attachments = [];
  #form;
  #notice = h('div');
  #wasAnswering = false;
  #stopLingers = new Spell(options.stopLingersMs, () => this.refresh());
  #readOnly = new Spell(options.readOnlyMs, () => this.refresh());
  #sendLag = new Spell(options.sendEnablesAfterMs, () => this.refresh());
  #tiles = h('div', { [known('data-composer-attachments')]: !classic });
  #button = h('button', { onclick: (event) => this.#press(event) });
  #slot = h('span');

  /** @param page gives `draftKey`, `loading`, `answering`, `prepare()`, `send()` and `stop()` */
  constructor(page, query) {
    this.page = page;
    this.picker = new Picker(query, () => this.refresh());
    if (options.startsInWorkMode && !page.id) this.picker.mode = 'work';
    this.modes = new ModeSwitch(this.picker.mode, (mode) => {
      // Each mode has a form of its own, and the draft does not follow.
      localStorage.removeItem(page.draftKey);
      this.picker.mode = mode;
      this.mount();
    });
    this.element = h('div', {}, this.modes.element);
    const note = ({ isTrusted, target }) =>
      isTrusted || this.pressedByScript.push(target.closest('button')?.dataset.standin);
    this.element.addEventListener('click', note, { capture: true });
    this.mount();
    this.showNotice(options.sendNotice);
  }

  get view() {
    return this.controller?.view;
  }

  get text() {
    return plainText(this.view.state.doc);
  }

  /** Builds the form anew, in the old one's place, and restores the draft. */
  mount() {
    this.view?.destroy();
    this.controller = createEditor({
      attributes: editorAttributes(),
      editable: () => !this.#readOnly.active && !this.page.loading && !this.picker.blocksEditor,
      onChange: () => this.#changed(),
      onEnter: () => this.#submit(),
      onLongPaste: (text) =>
        this.#attach(new File([text], 'Pasted text.txt', { type: 'text/plain' })),
    });
    const form = h(
      'form',
      {
        [known('data-chatgpt-composer')]: !classic && this.picker.mode === 'chatgpt',
        [known('data-thread-find-composer')]: !classic,
        onsubmit: (event) => {
          event.preventDefault();
          this.#submit();
        },
      },
      this.#notice,
      this.#tiles,
      classic && h('textarea', { name: 'prompt-textarea', style: 'display: none' }),
      this.view.dom,
      h(
        'div',
        { class: 'row' },
        this.#fileInput('upload-photos', 'image/*'),
        this.#fileInput('upload-files'),
        this.picker.trigger,
        button('dictate', () => {}),
        this.#slot,
      ),
    );
    attachFibers(form, options.controller ? this.controller : {});
    if (this.#form) this.#form.replaceWith(form);
    else this.element.append(form);
    this.#form = form;
    setContent(this.view, JSON.parse(localStorage.getItem(this.page.draftKey)));
    this.rest();
  }

  /** Makes the editor read-only for a moment. */
  rest() {
    this.#readOnly.start();
    this.refresh();
  }

  /** Send stays disabled while there are words. */
  showNotice(words) {
    this.#notice.replaceChildren(...(words ? [h('span', {}, words), button('upgrade')] : []));
    this.refresh();
  }

  mention(app) {
    mentionApp(this.view, app);
  }

  saveDraft() {
    if (this.text) localStorage.setItem(this.page.draftKey, JSON.stringify(this.view.state.doc));
    else localStorage.removeItem(this.page.draftKey);
  }

  refresh() {
    const { id, messages, answering } = this.page;
    if (id) this.modes.element.remove();
    const wasWork = messages.some(({ metadata }) => metadata?.model_slug?.endsWith('-wm'));
    if (wasWork && this.picker.mode !== 'work') {
      this.picker.mode = 'work';
      return this.mount();
    }
    if (this.#wasAnswering && !answering) this.#stopLingers.start();
    this.#wasAnswering = answering;
    this.view.setProps({});
    const role = this.#role();
    const disabled = role === 'send' && !this.#ready();
    const shared = !classic && options.sendButton === 'slot';
    const hooks = classic
      ? { id: known('composer-submit-button'), 'data-testid': known(`${role}-button`) }
      : {
          class:
            shared && ['size-token-button-composer', 'bg-composer-primary'].map(known).join(' '),
        };
    setAttributes(this.#button, {
      type: role === 'send' && !classic && !shared ? 'submit' : 'button',
      'aria-label': labels[role],
      'data-state': role === 'voice' && 'closed',
      'data-standin': role,
      // Each of the two ways to disable it has been seen alone.
      disabled: disabled && !shared,
      'aria-disabled': disabled && shared && 'true',
      ...hooks,
    });
    this.#button.replaceChildren(h('svg', { viewBox: '0 0 20 20' }, h('path', { d: ICONS[role] })));
    if (role === 'voice' && !shared) this.#button.remove();
    else if (!this.#button.parentNode) this.#slot.append(this.#button);
  }

  #role() {
    if (this.page.answering || this.#stopLingers.active) return 'stop';
    return this.text.trim() || this.#attachments.length ? 'send' : 'voice';
  }

  #ready() {
    if (this.#notice.firstChild || this.text.length > (options.sendLimit ?? Infinity)) return false;
    return this.view.editable && !this.#sendLag.active && this.#attachments.every(({ id }) => id);
  }

  #changed() {
    this.saveDraft();
    if (this.text && this.view.hasFocus()) this.page.prepare();
    this.#sendLag.start();
    this.refresh();
  }

  #press(event) {
    event.preventDefault();
    if (this.#role() === 'stop') this.page.stop();
    else this.#submit();
  }

  async #submit() {
    if (this.#role() !== 'send' || !this.#ready()) return;
    const { doc } = this.view.state;
    const text = this.controller.getText();
    this.written.push(text);
    const attachments = this.#attachments.splice(0);
    this.#tiles.replaceChildren();
    setContent(this.view, null);
    if (options.refocuses) this.view.focus();
    const refused = await this.page.send(text, attachments);
    if (refused && !this.text) setContent(this.view, doc.toJSON());
  }

  #fileInput(id, accept) {
    const onchange = ({ target }) => {
      for (const file of target.files) this.#attach(file);
      target.value = '';
    };
    const generated = `_r_${Math.random().toString(36).slice(2, 6)}_`;
    return h('input', {
      type: 'file',
      id: classic ? known(id) : generated,
      accept,
      multiple: true,
      hidden: true,
      onchange,
    });
  }

  async #attach(file) {
    const attachment = {};
    const name = h('span', {}, file.name);
    const progress = h('span', { role: 'progressbar' }, '…');
    const remove = () => {
      this.#attachments = this.#attachments.filter((other) => other !== attachment);
      tile.remove();
      this.refresh();
    };
    const tile = h(
      'div',
      { role: 'group', 'aria-busy': 'true' },
      name,
      progress,
      button('remove', remove),
    );
    this.#attachments.push(attachment);
    this.#tiles.append(tile);
    this.refresh();
    const [response] = await Promise.all([
      api(`/files?name=${encodeURIComponent(file.name)}`, file),
      new Promise((resolve) => setTimeout(resolve, options.uploadMs)),
    ]);
    Object.assign(attachment, await response.json());
    name.textContent = attachment.name;
    progress.remove();
    tile.removeAttribute('aria-busy');
    this.refresh();
  }
}
