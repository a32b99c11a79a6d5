// The attachments in the composer. No selector for a tile is known, so one is recognised by its
// file's name, or as a thumbnail.

import { isDisplayed } from '../dom.js';
import { isEmpty, pasteChunks } from './editor.js';

/** @import { Attachment } from '../../wire.js' */
/** @import { Parts } from '../main.js' */

/** A page that shows nothing of a file for this long has not taken it. */
const APPEAR_LIMIT_MS = 10_000;
/** More files than ChatGPT takes in one message. */
const MAX_NAMES = 64;
const NAMING_ATTRIBUTES = ['alt', 'title', 'aria-label'];

export class Tiles {
  #parts;
  /** Names of the files that the user has picked, dropped or pasted. @type {string[]} */
  #users = [];
  /** Names of the files that we have attached and not sent. @type {string[]} */
  #ours = [];
  /** What the composer held before that. @type {WeakSet<Element>} */
  #before = new WeakSet();
  /** The composer that got them, which may since have been hidden. @type {Element | null} */
  #composer = null;
  /** The user has brought something that may have become a tile with no name that we know. */
  #brought = false;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    for (const type of ['change', 'drop', 'paste']) {
      addEventListener(type, (event) => this.#picked(event), {
        capture: true,
        signal: parts.signal,
      });
    }
  }

  hasUsers() {
    const { dom } = this.#parts;
    if (this.#ours.length > 0) return this.#users.length > 0;
    const composer = dom.composer();
    if (!composer) return false;
    if (this.#users.some((name) => this.#named(name))) return true;
    const editor = dom.editor();
    if (this.#brought && editor && isEmpty(editor) && dom.sendButton()) return true;
    const signs = [...dom.all('thumbnail', composer), ...dom.all('uploading', composer)];
    return signs.some((sign) => isDisplayed(sign) && this.#isTilePart(sign));
  }

  uploading() {
    const composer = this.#parts.dom.composer();
    return composer !== null && this.#parts.dom.all('uploading', composer).some(isDisplayed);
  }

  /** A message has left, and the composer's attachments with it. */
  forget() {
    this.#users = [];
    this.#ours = [];
    this.#brought = false;
  }

  /**
   * @param {Attachment[]} attachments
   * @param {() => unknown} interrupted
   * @param {number} limitMs
   * @returns {Promise<boolean>} Whether all are uploaded.
   */
  async attach(attachments, interrupted, limitMs) {
    const { changes, dom } = this.#parts;
    const input = this.#input(attachments.every(({ mime }) => mime.startsWith('image/')));
    if (!input) return false;
    this.forget();
    this.#composer = dom.composer();
    this.#ours = attachments.map(({ name }) => name);
    this.#before = new WeakSet(this.#elements());
    const files = attachments.map(toFile);
    for (const batch of input.multiple ? [files] : files.map((file) => [file])) {
      const transfer = new DataTransfer();
      for (const file of batch) transfer.items.add(file);
      input.files = transfer.files;
      input.dispatchEvent(new Event('change', { bubbles: true }));
    }
    let sawProgress = false;
    const present = () =>
      (sawProgress ||= this.uploading()) || this.#ourTiles().length >= attachments.length;
    // While the page rebuilds the composer, no upload shows.
    const uploaded = () => dom.composer() !== null && present() && !this.uploading();
    if (await changes.until(() => interrupted() || present(), APPEAR_LIMIT_MS)) {
      await changes.until(() => interrupted() || uploaded(), limitMs);
    }
    return uploaded();
  }

  /** Takes out what we attached, by each tile's own button. */
  withdraw() {
    const { dom } = this.#parts;
    const isRemover = (/** @type {Element} */ button) =>
      !this.#before.has(button) && !button.matches(`${dom.css('send')}, ${dom.css('stop')}`);
    for (const part of this.#ourTiles()) {
      /** @type {Element | null} */
      let tile = part;
      for (; tile && !this.#before.has(tile) && this.#isTilePart(tile); tile = tile.parentElement) {
        const button = [...tile.querySelectorAll('button')].findLast(isRemover);
        button?.click();
        if (button) break;
      }
    }
    this.#ours = [];
  }

  /** One element of each of our tiles. */
  #ourTiles() {
    if (this.#ours.length === 0) return [];
    const same = this.#composer?.isConnected ? this.#composer : null;
    const added = this.#elements(same ?? undefined).filter((one) => !this.#before.has(one));
    const named = this.#ours.flatMap((name) => this.#named(name, added) ?? []);
    const thumbnails = added.filter((element) => element.matches('img'));
    // A thumbnail with no name is ours only if it can be nobody else's.
    return same && !this.#brought && thumbnails.length > named.length ? thumbnails : named;
  }

  /** The page may number a name that it has seen before, as in `a(1).png`. @param {string} name */
  #named(name, elements = this.#elements()) {
    const stem = name.replace(/\.[^.]*$/, '');
    const bears = (/** @type {string | null} */ text) => {
      const bare = text?.replace(/ ?\(\d+\)(?=(\.\w+)?$)/, '').trim();
      return bare === stem || bare?.includes(name);
    };
    return elements.find(
      (element) =>
        (element.childElementCount === 0 && bears(element.textContent)) ||
        NAMING_ATTRIBUTES.some((attribute) => bears(element.getAttribute(attribute))),
    );
  }

  /** @param {Element | null} composer */
  #elements(composer = this.#parts.dom.composer()) {
    const all = composer?.querySelectorAll('*') ?? [];
    return [...all].filter((element) => this.#isTilePart(element));
  }

  /** @param {Element} element */
  #isTilePart(element) {
    const { dom } = this.#parts;
    const beside = `${dom.css('editor')}, ${dom.css('send')}, ${dom.css('effortTrigger')}`;
    return !element.closest(beside) && !element.querySelector(dom.css('editor'));
  }

  /** @param {boolean} forImages */
  #input(forImages) {
    const { dom } = this.#parts;
    const composer = dom.composer() ?? document;
    const names = /** @type {const} */ (['imageInput', 'fileInput']).slice(forImages ? 0 : 1);
    // An input is never displayed itself, and a hidden earlier page has its own.
    const found = [
      ...names.flatMap((name) => dom.all(name, composer)),
      ...names.flatMap((name) => dom.all(name).filter((one) => !one.closest(dom.css('composer')))),
      // With no mark left, the composer's own input is still known by what it accepts.
      ...(dom.composer()?.querySelectorAll('input[type=file]:not([accept])') ?? []),
    ];
    return found.find((input) => input instanceof HTMLInputElement);
  }

  /** @param {any} event */
  #picked(event) {
    /** @type {FileList | undefined} */
    const files = (event.dataTransfer ?? event.clipboardData ?? event.target)?.files;
    if (!event.isTrusted || !files) return;
    const pasted = event.clipboardData?.getData('text/plain') ?? '';
    this.#brought ||= files.length > 0 || pasteChunks(pasted).length > 1;
    this.#users = [...this.#users, ...[...files].map(({ name }) => name)].slice(-MAX_NAMES);
  }
}

/** @param {Attachment} attachment */
function toFile({ name, mime, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return new File([bytes], name, { type: mime });
}
