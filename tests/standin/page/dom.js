// What every part of the page shares: its options, its labels, and a way to make elements.
export const options = JSON.parse(document.getElementById('options').textContent);
export const classic = options.shell === 'classic';

const LABELS = {
  en: {
    send: 'Send prompt',
    stop: 'Stop streaming',
    voice: 'Start voice mode',
    dictate: 'Dictate',
    upgrade: 'Upgrade',
    mode: 'Composer mode',
    chatgpt: 'Chat',
    work: 'Work',
    efforts: { low: 'Light', medium: 'Medium', high: 'High', xhigh: 'Extra High', pro: 'Pro' },
    newChat: 'New chat',
    copy: 'Copy',
    regenerate: 'Try again',
    edit: 'Edit message',
    branch: 'Branch in new chat',
    remove: 'Remove file',
    logIn: 'Log in',
    close: 'Got it',
    answered: 'ChatGPT has answered',
    recovering: 'Connection interrupted. Waiting for the complete answer',
    failed: 'Something went wrong',
    tooLong: 'The message you submitted was too long',
    missing: 'Unable to load conversation',
    rateLimit: 'Too many requests',
    full: "You've reached the maximum length for this conversation",
  },
  cs: {
    send: 'Odeslat výzvu',
    stop: 'Zastavit streamování',
    voice: 'Spustit hlasový režim',
    dictate: 'Diktovat',
    upgrade: 'Upgradovat',
    mode: 'Režim editoru',
    chatgpt: 'Konverzace',
    work: 'Práce',
    efforts: { low: 'Nízké', medium: 'Střední', high: 'Vysoké', xhigh: 'Nejvyšší', pro: 'Pro' },
    newChat: 'Nový chat',
    copy: 'Zkopírovat',
    regenerate: 'Zkusit znovu',
    edit: 'Upravit zprávu',
    branch: 'Rozvětvit do nového chatu',
    remove: 'Odebrat soubor',
    logIn: 'Přihlásit se',
    close: 'Rozumím',
    answered: 'ChatGPT odpověděl',
    recovering: 'Spojení přerušeno. Čeká se na úplnou odpověď',
    failed: 'Něco se pokazilo',
    tooLong: 'Odeslaná zpráva byla příliš dlouhá',
    missing: 'Konverzaci nelze načíst',
    rateLimit: 'Příliš mnoho požadavků',
    full: 'Dosáhli jste maximální délky této konverzace',
  },
};
export const labels = LABELS[options.language];

/** An attribute's name, id or class by which the composer is known, as this page spells it. */
export function known(name) {
  const { redesigned } = options;
  const renamed = Array.isArray(redesigned) ? redesigned.includes(name) : redesigned;
  return renamed ? name.replace(/(?<=^|-)(?!data-)\w+/g, (word) => `${word}2`) : name;
}

/** Makes an element. `on…` attributes are listeners; false and undefined ones are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = /^(svg|path)$/.test(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  setAttributes(element, attributes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element[name] = value;
    else if (value === false || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : value);
  }
}

/** A button that tests press as a user would; `data-standin` is no hook of the real site. */
export function button(name, onclick, attributes) {
  return h(
    'button',
    { type: 'button', 'data-standin': name, onclick, ...attributes },
    labels[name],
  );
}

/** A state that lasts for a while after each `start`. With 0 ms no timer is involved. */
export class Spell {
  active = false;
  #timer;

  constructor(ms, onEnd) {
    this.ms = ms;
    this.onEnd = onEnd;
  }

  start() {
    if (this.ms === 0) return;
    this.active = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.active = false;
      this.onEnd();
    }, this.ms);
  }
}
