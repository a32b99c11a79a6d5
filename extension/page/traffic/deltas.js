// ChatGPT's "v1" delta encoding: each event edits the tree of one message slot.

import { isRecord, listOf, stringOf, trim } from './json.js';

/** A long turn has a few hundred messages, counting thoughts and built-in tools. */
const MAX_SLOTS = 4096;

/** @typedef {{p?: unknown, o?: unknown, c?: unknown, v?: any}} Delta */

/** @param {Record<string, unknown>} data */
export function isDelta(data) {
  return !('type' in data) && ('v' in data || 'o' in data || 'p' in data);
}

export class DeltaDecoder {
  /** Each tree sits under `root`, so that it is edited like any other value. @type {Map<unknown, {root?: any}>} */
  #slots = new Map();
  /** What a delta repeats when it leaves them out. @type {{path: string, op: string, slot: unknown}} */
  #last = { path: '', op: 'add', slot: 0 };
  /** Messages whose text missed an edit. They must never count as whole. @type {WeakSet<object>} */
  damaged = new WeakSet();
  /** Whether an edit was for a message whose start was not seen. */
  orphaned = false;

  /** A stream announced its encoding, and so starts from the defaults. */
  restart() {
    this.#last = { path: '', op: 'add', slot: 0 };
  }

  /** @param {Delta} delta @returns {any} The tree that it edited. */
  apply(delta) {
    const last = this.#last;
    // A resumed stream may start again from the defaults without announcing it.
    if (isRecord(delta.v?.message) && delta.p === undefined && delta.o === undefined) {
      Object.assign(last, { path: '', op: 'add', slot: this.#slotOf(delta.v.message.id) });
    }
    last.path = stringOf(delta.p) ?? last.path;
    last.op = stringOf(delta.o) ?? last.op;
    last.slot = delta.c ?? last.slot;

    const holder = this.#slots.get(last.slot) ?? {};
    if (holder.root === undefined && !(last.path === '' && isRecord(delta.v))) {
      this.orphaned = true;
      return undefined;
    }
    if (last.path === '' && last.op === 'add' && !isRecord(delta.v)) {
      // No tree is a text: this delta repeats the fields of one that was not seen.
      for (const { root } of this.#slots.values()) this.#damage(root);
      return undefined;
    }
    this.#slots.set(last.slot, holder);
    trim(this.#slots, MAX_SLOTS);
    this.#edit(holder, last.path, last.op, delta.v);
    return holder.root;
  }

  /** @param {unknown} id */
  #slotOf(id) {
    for (const [slot, { root }] of this.#slots) if (root?.message?.id === id) return slot;
    return this.#last.slot;
  }

  /** @param {{root?: any}} holder @param {string} path @param {string} op @param {any} value */
  #edit(holder, path, op, value) {
    if (op === 'patch') {
      let previous = { p: '', o: 'add' };
      for (const step of listOf(value).filter(isRecord)) {
        previous = { p: stringOf(step.p) ?? previous.p, o: stringOf(step.o) ?? previous.o };
        const base = previous.p.startsWith('/message/') ? '' : path;
        this.#edit(holder, base + previous.p, previous.o, step.v);
      }
    } else if (!edit(holder, keysOf(path), op, value) && path.startsWith('/message/content')) {
      this.#damage(holder.root);
    }
  }

  /** @param {any} tree */
  #damage(tree) {
    if (isRecord(tree?.message)) this.damaged.add(tree.message);
  }
}

/** @param {string} pointer A JSON pointer. */
function keysOf(pointer) {
  const keys = pointer.split('/').slice(1);
  return ['root', ...keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))];
}

/** @param {any} node @param {string[]} keys @param {string} op @param {any} value @returns {boolean} */
function edit(node, keys, op, value) {
  if (typeof node !== 'object' || node === null || keys[0] === '__proto__') return false;
  const isList = Array.isArray(node);
  const key = !isList ? keys[0] : keys[0] === '-' ? node.length : Number(keys[0]);
  if (isList && !(Number.isInteger(key) && Number(key) >= 0 && Number(key) <= node.length)) {
    return false;
  }
  const parent = /** @type {any} */ (node);
  const old = Object.hasOwn(parent, key) ? parent[key] : null;
  if (keys.length > 1) {
    parent[key] = old ?? (/^(\d+|-)$/.test(keys[1]) ? [] : {});
    return edit(parent[key], keys.slice(1), op, value);
  }
  switch (op) {
    case 'add':
      if (isList) parent.splice(key, 0, value);
      else parent[key] = value;
      return true;
    case 'replace':
      parent[key] = value;
      return true;
    case 'remove':
      if (isList) parent.splice(key, 1);
      else delete parent[key];
      return true;
    case 'append':
      if (old === null) parent[key] = value;
      else if (typeof old === 'string' && typeof value === 'string') parent[key] = old + value;
      else if (Array.isArray(old)) parent[key] = old.concat(value);
      else if (isRecord(old) && isRecord(value)) parent[key] = { ...old, ...value };
      else return false;
      return true;
    case 'truncate':
      // Nobody has published this operand. A length is the one reading that is safe to act on.
      if (!Number.isInteger(value) || value < 0) return false;
      if (typeof old !== 'string' && !Array.isArray(old)) return false;
      parent[key] = old.slice(0, value);
      return true;
    default:
      return false;
  }
}
