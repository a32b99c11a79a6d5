// The two forms in which the page loads a conversation: a tree of nodes, or a page of messages.

import { idOf, isRecord, listOf } from './json.js';
import { isFromUser } from './messages.js';

/** @import { Message } from './messages.js' */

/** As many as the host asks for. */
const USER_MESSAGES = 10;

/**
 * @typedef {object} LoadedHistory
 * @property {Message[]} questions The newest user messages of the current branch.
 * @property {Message[]} tail What follows the last of them there.
 * @property {Message[]} answers What follows it in any branch, each with its `parent_id`.
 * @property {unknown} asyncStatus Says whether an answer is being made in the background.
 */

/** @param {any} body @returns {LoadedHistory | null} Null when the form is unknown. */
export function readHistory(body) {
  const branch = branchOf(body)?.filter(isMessage);
  if (!branch) return null;
  const questions = branch.filter(isFromUser).slice(-USER_MESSAGES);
  const tail = branch.slice(branch.findLastIndex(isFromUser) + 1);
  const answers = answersTo(questions.at(-1)?.id, body.mapping);
  return {
    questions,
    tail,
    answers: answers.length > 0 ? answers : tail,
    asyncStatus: body.async_status,
  };
}

/** @param {unknown} value */
function isMessage(value) {
  return isRecord(value) && idOf(value.id) !== null;
}

/** @param {string | undefined} question @param {any} mapping @returns {Message[]} */
function answersTo(question, mapping) {
  const answers = [];
  const parents = new Set([question]);
  for (const parent_id of parents) {
    for (const id of listOf(mapping?.[String(parent_id)]?.children).filter(idOf)) {
      const message = mapping[id]?.message;
      if (!isMessage(message) || isFromUser(message) || parents.has(id)) continue;
      parents.add(id);
      answers.push({ ...message, metadata: { ...message.metadata, parent_id } });
    }
  }
  return answers;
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
