// The composer's markup, without its text: enough to try the selectors on it elsewhere.

import { isDisplayed } from '../dom.js';
import { SELECTORS } from '../selectors.js';
import { Aliases, TEXT } from './aliases.js';

/** @import { Dom } from '../dom.js' */

/**
 * @typedef {object} Outline
 * @property {string} tag
 * @property {Record<string, string>} attributes
 * @property {true} [hidden]
 * @property {(Outline | string)[]} [children]
 */

/** Several times what a composer with attachments has. */
const MAX_ELEMENTS = 600;
const MAX_DEPTH = 40;
const EDITABLE = '[contenteditable], textarea';
/** With no form around the editor, its buttons are taken to be this many levels away at most. */
const LEVELS_ABOVE_EDITOR = 3;
/** Attributes that hold names. All others may hold prose, an address or a file's name. */
const NAMING_ATTRIBUTE = /^(id|class|role|type|name|contenteditable|tabindex|data-.*)$/;
/** The start of an icon's outline tells one button from another. */
const ICON_START = /^M\d{1,2}(\.\d{1,3})?[ ,]\d{1,2}(\.\d{1,3})?/;
/** What the selectors look for in part of a value. */
const SOUGHT = [
  ...Object.values(SELECTORS)
    .join()
    .matchAll(/[\^*]="([^"]+)"/g),
].map(([, part]) => part);

/**
 * @param {Dom} dom
 * @returns {string[]} One line of JSON, or none if the page has nothing like a composer.
 */
export function captureComposer(dom) {
  const root = dom.composer() ?? likeliestComposer();
  if (!root) return [];
  const aliases = new Aliases();
  let elements = 0;

  /** @param {Element} element @param {number} depth @returns {Outline} */
  const outline = (element, depth) => {
    elements++;
    const children = [...(depth < MAX_DEPTH ? element.childNodes : [])].flatMap(
      /** @returns {(Outline | string)[]} */
      (child) => {
        if (child instanceof Text) return child.data.trim() ? [TEXT] : [];
        if (!(child instanceof Element) || elements >= MAX_ELEMENTS) return [];
        return [element.matches(EDITABLE) ? TEXT : outline(child, depth + 1)];
      },
    );
    return { ...describe(element, aliases), children: [...new Set(children)] };
  };

  const ancestors = [];
  for (
    let above = root.parentElement;
    above && above !== document.body;
    above = above.parentElement
  ) {
    ancestors.unshift(describe(above, aliases));
  }
  return [JSON.stringify({ kind: 'composer', ancestors, composer: outline(root, 0) })];
}

/** A report matters most when no selector finds the composer. */
function likeliestComposer() {
  let box = [...document.querySelectorAll(EDITABLE)].findLast(isDisplayed) ?? null;
  const form = box?.closest('form');
  for (let level = 0; level < LEVELS_ABOVE_EDITOR; level++) box = box?.parentElement ?? box;
  return form ?? box;
}

/** @param {Element} element @param {Aliases} aliases @returns {Outline} */
function describe(element, aliases) {
  const { display, visibility } = getComputedStyle(element);
  const attributes = [...element.attributes].map(({ name, value }) => [
    aliases.of(name),
    valueOf(name, value, aliases),
  ]);
  return {
    tag: aliases.of(element.localName),
    attributes: Object.fromEntries(attributes),
    ...((display === 'none' || visibility === 'hidden') && { hidden: true }),
  };
}

/** @param {string} name @param {string} value @param {Aliases} aliases */
function valueOf(name, value, aliases) {
  if (/^(|true|false)$/.test(value)) return value;
  if (name === 'class')
    return value
      .trim()
      .split(/\s+/)
      .map((one) => aliases.of(one))
      .join(' ');
  if (NAMING_ATTRIBUTE.test(name) && !/\s/.test(value)) return aliases.of(value);
  const icon = name === 'd' ? ICON_START.exec(value)?.[0] : undefined;
  return icon ?? SOUGHT.find((part) => value.startsWith(part)) ?? TEXT;
}
