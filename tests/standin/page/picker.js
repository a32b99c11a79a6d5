// The model and its effort.
import { classic, h, known, labels, options, setAttributes } from './dom.js';

const PRO_MODEL = 'gpt-6-pro';
/** What a request calls each step. */
const ON_THE_WIRE = { low: 'min', medium: 'standard', high: 'extended', xhigh: 'max' };

export class Picker {
  /** 'chatgpt' or 'work'. */
  mode = 'chatgpt';
  #model;
  #step;
  /** The step that an address with a model puts back as the picker first closes. */
  #stepOfAddress;
  #panel;
  #slider = h('span', { role: 'slider', 'aria-valuemin': 0 }, '◀ ▶');

  constructor(query, onChange) {
    const offered = (list, asked) => (list.includes(asked) ? asked : undefined);
    const effort = options.honoursEffortInUrl && query.get('reasoning_effort');
    const model = offered(options.models, query.get('model'));
    const isPro = model === PRO_MODEL;
    this.#model = isPro ? 'gpt-6-thinking' : (model ?? options.models[0]);
    this.onChange = onChange;
    this.trigger = h('button', {
      type: 'button',
      'aria-haspopup': 'menu',
      'data-standin': 'picker',
      [known('data-codex-intelligence-trigger')]: true,
      onclick: () => (this.#panel ? this.#close() : this.#open()),
      onkeydown: (event) => this.#panel && this.#press(event.key),
    });
    this.#choose(isPro ? 'pro' : (offered(options.efforts, effort) ?? 'medium'));
    if (model) this.#stepOfAddress = this.#step;
  }

  /** As a request says it. */
  get model() {
    return (this.#step === 'pro' ? PRO_MODEL : this.#model) + (this.mode === 'work' ? '-wm' : '');
  }

  get effort() {
    return ON_THE_WIRE[this.#step] ?? 'standard';
  }

  /** While the panel is in the page, even as it fades, the editor takes no text. */
  get blocksEditor() {
    return Boolean(this.#panel);
  }

  #choose(step) {
    this.#step = step;
    const effort = step === 'pro' ? 'medium' : step;
    setAttributes(this.trigger, { [known('data-selected-reasoning-effort')]: effort });
    this.trigger.textContent = labels.efforts[step];
    setAttributes(this.#slider, {
      'aria-valuemax': options.efforts.length - 1,
      'aria-valuenow': options.efforts.indexOf(step),
    });
  }

  #open() {
    const hook = classic
      ? { 'data-testid': known('composer-intelligence-picker-content') }
      : { [known('data-model-picker-view')]: true };
    const onkeydown = (event) => this.#press(event.key);
    this.#panel = h('div', { role: 'menu', tabindex: -1, onkeydown, ...hook }, this.#slider);
    document.body.append(this.#panel);
    this.#panel.focus();
    this.onChange();
  }

  #press(key) {
    if (key === 'Escape') return this.#close();
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0;
    const step = options.efforts[options.efforts.indexOf(this.#step) + by];
    if (step) this.#choose(step);
  }

  /** The panel leaves when its animation ends, which in a hidden tab it does not. */
  #close() {
    const panel = this.#panel;
    const remove = () => {
      panel.remove();
      this.#panel = undefined;
      if (this.#stepOfAddress) this.#choose(this.#stepOfAddress);
      this.#stepOfAddress = undefined;
      this.onChange();
    };
    panel.dataset.state = 'closed';
    if (getComputedStyle(panel).animationName === 'none') remove();
    else panel.onanimationend = () => requestAnimationFrame(remove);
  }
}
