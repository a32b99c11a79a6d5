// What the user has typed and not yet submitted. It is kept in the browser's memory, never on disk,
// so it outlasts a view, a reload and a closed panel, but not the browser.

import { scopeOf } from './scope.js';

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{value: string | boolean, base: string, at: number}} Draft `base` is what it replaced. */

const PREFIX = 'draft ';
/** A page that opens drops the oldest drafts past this many. */
const MAX_DRAFTS = 200;
/** Outside a form, a choice or a number takes effect by itself, and so is never a draft. */
const FIELDS = `:is(textarea, form :is(input, select),
  input:is(:not([type]), [type=text], [type=url], [type=search]))[name]:not([type=password], [type=file], [type=radio])`;

/** The key under which each field has been restored. @type {WeakMap<Field, string>} */
const restored = new WeakMap();

/** @param {ParentNode} root */
const fieldsIn = (root) => /** @type {Field[]} */ ([...root.querySelectorAll(FIELDS)]);

/** @param {Field} field */
const keyOf = (field) =>
  PREFIX +
  JSON.stringify([location.pathname, scopeOf(field), field.form?.dataset.form, field.name]);

/** @param {Field} field @returns {field is HTMLInputElement & {type: 'checkbox'}} */
const isCheckbox = (field) => field.type === 'checkbox';

/** @param {Field} field */
const valueOf = (field) => (isCheckbox(field) ? field.checked : field.value);

/** @param {Field} field */
const baseOf = (field) => ('defaultValue' in field ? field.defaultValue : '');

/** @param {Field} field */
function save(field) {
  /** @type {Draft} */
  const draft = { value: valueOf(field), base: baseOf(field), at: Date.now() };
  // Past Chrome's 10 MB the text is only in its field.
  chrome.storage.session.set({ [keyOf(field)]: draft }).catch(() => {});
}

/** @param {Field} field @param {string} key */
async function restore(field, key) {
  const before = valueOf(field);
  const draft = /** @type {Draft | undefined} */ ((await chrome.storage.session.get(key))[key]);
  const isUntouched = valueOf(field) === before && keyOf(field) === key;
  if (!draft || !isUntouched || draft.base !== baseOf(field) || draft.value === before) return;
  if (field instanceof HTMLSelectElement) {
    const options = [...field.options];
    if (!options.some(({ value, disabled }) => value === draft.value && !disabled)) return;
  }
  if (isCheckbox(field)) field.checked = draft.value === true;
  else field.value = String(draft.value);
  // The view may hold the value too.
  const isChoice = field instanceof HTMLSelectElement || isCheckbox(field);
  field.dispatchEvent(new Event(isChoice ? 'change' : 'input', { bubbles: true }));
}

/** Gives each field that has just appeared its draft. */
export function restoreDrafts() {
  for (const field of fieldsIn(document)) {
    const key = keyOf(field);
    if (restored.get(field) !== key) void restore(field, key);
    restored.set(field, key);
  }
}

export async function watchDrafts() {
  addEventListener('input', ({ target }) => {
    if (target instanceof Element && target.matches(FIELDS)) save(/** @type {Field} */ (target));
  });
  const all = /** @type {Record<string, Draft>} */ (await chrome.storage.session.get(null));
  const keys = Object.keys(all).filter((key) => key.startsWith(PREFIX));
  keys.sort((one, other) => all[other].at - all[one].at);
  await chrome.storage.session.remove(keys.slice(MAX_DRAFTS));
}

/**
 * Notes what the fields in `root` hold now. The function that it gives ends their drafts, and with
 * `empty` also resets them. Whatever the user has typed in between stays.
 * @param {ParentNode} root
 */
export function takeDrafts(root) {
  const taken = fieldsIn(root).map((field) => ({ field, key: keyOf(field), was: valueOf(field) }));
  return (empty = false) => {
    void chrome.storage.session.remove(taken.map(({ key }) => key));
    for (const { field, was } of taken.filter(({ field }) => field.isConnected)) {
      const isChanged = valueOf(field) !== was;
      if (empty) takeOut(field, was);
      if (isChanged) save(field);
    }
  };
}

/** @param {Field} field @param {Draft['value']} submitted */
function takeOut(field, submitted) {
  if (field instanceof HTMLSelectElement) return;
  if (isCheckbox(field)) field.checked = field.defaultChecked;
  else if (field.value === submitted) field.value = field.defaultValue;
  else if (field.selectionStart !== null && field.value.startsWith(String(submitted))) {
    field.setRangeText('', 0, String(submitted).length);
  }
}
