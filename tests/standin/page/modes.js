// A new chat's switch between Chat and Work. It stands outside the form, and mounts after it.
import { button, classic, h, known, labels, options } from './dom.js';

export class ModeSwitch {
  element = h('div', { class: 'modes' });
  #buttons;

  constructor(mode, onSwitch) {
    const modes = options.modeSwitch === 'work-first' ? ['work', 'chatgpt'] : ['chatgpt', 'work'];
    this.#buttons = modes.map((own) => {
      const onclick = () => {
        if (own === mode || options.modeSwitch === 'dead') return;
        mode = own;
        this.#show(mode);
        onSwitch(mode);
      };
      return button(
        own,
        onclick,
        classic && { role: 'radio', [known('data-tpp-toggle-value')]: own },
      );
    });
    this.#show(mode);
    if (options.modeSwitch === 'absent') return;
    const group = { role: classic ? 'radiogroup' : 'group', 'aria-label': labels.mode };
    const mount = () => this.element.append(h('div', group, this.#buttons));
    setTimeout(mount, options.switchMountsAfterMs);
  }

  #show(mode) {
    for (const one of this.#buttons) {
      one.setAttribute(classic ? 'aria-checked' : 'aria-pressed', one.dataset.standin === mode);
    }
  }
}
