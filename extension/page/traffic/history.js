// The two forms in which the page loads a conversation: a tree of nodes, or a page of messages.

import { idOf, isRecord } from './json.js';
import { isFromUser } from './messages.js';

/** @import { Message } from './messages.js' */

/** As many as the host asks for. */
const USER_MESSAGES = 10;

/**
 * @param {any} body
 * @returns {{questions: Message[], tail: Message[]} | null} The newest user messages of the
 *   current branch, and what follows the last of them. Null when the form is unknown.
 */
export function readHistory(body) {
  const branch = branchOf(body)?.filter((message) => isRecord(message) && idOf(message.id));
  if (!branch) return null;
  return {
    questions: branch.filter(isFromUser).slice(-USER_MESSAGES),
    tail: branch.slice(branch.findLastIndex(isFromUser) + 1),
  };
}

/** @param {any} body @returns {any[] | null} */
function branchOf(body) {
  if (isRecord(body?.mapping)) {
    const nodes = new Map(Object.entries(body.mapping));
    return nodes.has(body.current_node) ? climb(nodes, body.current_node) : null;
  }
  if (!Array.isArray(body?.messages)) return null;
  /** @type {Record<string, any>[]} */
  const items = body.messages.filter(isRecord);
  const current = items.findIndex((item) => item.id === body.current_node);
  if (items[current]?.parent) {
    return climb(new Map(items.map((item) => [item.id, item])), body.current_node);
  }
  const oldestFirst = current === 0 ? items.toReversed() : items.slice(0, current + 1 || undefined);
  return oldestFirst.map((item) => item.message ?? item);
}

/** @param {Map<unknown, any>} nodes Emptied on the way, so that a loop ends. @param {unknown} id */
function climb(nodes, id) {
  const branch = [];
  for (let node; (node = nodes.get(id)); id = node.parent) {
    nodes.delete(id);
    branch.push('message' in Object(node) ? node.message : node);
  }
  return branch.reverse();
}
