// The model, its effort, and Work mode.
import { classic, h, options, setAttributes } from './dom.js';

export class Picker {
  #panel;

  constructor(query, onChange) {
    const offered = (list, asked) => (list.includes(asked) ? asked : undefined);
    const effort = options.honoursEffortInUrl && query.get('reasoning_effort');
    this.model = offered(options.models, query.get('model')) ?? options.models[0];
    this.effort = offered(options.efforts, effort) ?? 'medium';
    this.mode = options.startsInWorkMode ? 'work' : 'chatgpt';
    this.onChange = onChange;
    this.trigger = h('button', {
      type: 'button',
      'aria-haspopup': 'menu',
      'data-codex-intelligence-trigger': true,
      onclick: () => (this.#panel ? this.#close() : this.#open()),
      onkeydown: (event) => this.#panel && this.#press(event.key),
    });
    this.radios = ['chatgpt', 'work'].map((mode) => {
      const onclick = () => this.#choose({ mode });
      return h(
        'button',
        { type: 'button', role: 'radio', 'data-tpp-toggle-value': mode, onclick },
        mode,
      );
    });
    this.#choose({});
  }

  /** While the panel is in the page, even as it fades, the editor takes no text. */
  get blocksEditor() {
    return Boolean(this.#panel);
  }

  #choose(choice) {
    Object.assign(this, choice);
    setAttributes(this.trigger, { 'data-selected-reasoning-effort': this.effort });
    this.trigger.textContent = `${this.model} · ${this.effort}`;
    for (const radio of this.radios) {
      radio.setAttribute('aria-checked', radio.dataset.tppToggleValue === this.mode);
    }
  }

  #open() {
    const hook = classic
      ? { 'data-testid': 'composer-intelligence-picker-content' }
      : { 'data-model-picker-view': true };
    const onkeydown = (event) => this.#press(event.key);
    this.#panel = h('div', { role: 'menu', tabindex: -1, onkeydown, ...hook }, '◀ ▶');
    document.body.append(this.#panel);
    this.#panel.focus();
    this.onChange();
  }

  #press(key) {
    if (key === 'Escape') return this.#close();
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0;
    const effort = options.efforts[options.efforts.indexOf(this.effort) + step];
    if (effort) this.#choose({ effort });
  }

  /** The panel leaves when its animation ends, which in a hidden tab it does not. */
  #close() {
    const panel = this.#panel;
    const remove = () => {
      panel.remove();
      this.#panel = undefined;
      this.onChange();
    };
    panel.dataset.state = 'closed';
    if (getComputedStyle(panel).animationName === 'none') remove();
    else panel.onanimationend = () => requestAnimationFrame(remove);
  }
}
