// Now and then one message gets two answers, and the page asks the user which is better. Which one
// the chat goes on from is otherwise unknown, so only evidence of a choice counts.

import { idOf, isRecord } from './json.js';
import { finalOf, isCutOff, isDone } from './messages.js';

/** @import { Message } from './messages.js' */

/** No request for the choice has been published, so a field counts only if its name says so. */
const NAMES_THE_CHOICE =
  /^((selected|chosen|preferred)_\w*id|current_node(_id)?|\w*variant_choice)$/;
/** Deeper than any field of such a request. */
const MAX_DEPTH = 4;

export class Variants {
  /** Whether the turn has more than one answer. */
  offered = false;
  /** @type {string[]} */
  #choices = [];

  /** @param {any} data A stream's event, or a message's metadata. */
  note(data) {
    this.offered ||= Number((data?.paragen_variants_info ?? data)?.num_variants_in_stream) > 1;
    const choice = idOf(data?.paragen_variant_choice);
    if (choice) this.#choices = [choice];
  }

  /** Two answers that end the turn under one parent need no announcement. @param {Message[]} messages */
  notice(messages) {
    const parents = endedAnswers(messages).flatMap((one) => idOf(one.metadata?.parent_id) ?? []);
    this.offered ||= new Set(parents).size < parents.length;
  }

  /** @param {unknown} body Of a request by which the page tells ChatGPT of the choice. */
  choose(body) {
    const named = choicesIn(body, MAX_DEPTH);
    if (named.length > 0) this.#choices = named;
  }

  /** The answer that was chosen, once it has ended. @param {Message[]} messages */
  chosen(messages) {
    const answers = endedAnswers(messages);
    const parents = new Map(messages.map(({ id, metadata }) => [id, metadata?.parent_id]));
    const named = answers.filter(({ id }) => this.#choices.includes(id));
    // The choice may name the first message of a branch, which is its reasoning.
    const below = answers.filter(({ id }) => descends(id, this.#choices, new Map(parents)));
    const found = named.length > 0 ? named : below;
    return found.length === 1 ? found[0] : null;
  }
}

/** @param {Message[]} messages */
export function endedAnswers(messages) {
  return messages.filter((one) => finalOf([one]) && (isDone(one) || isCutOff(one)));
}

/** @param {string} id @param {string[]} ancestors @param {Map<string, string>} parents Emptied, so that a loop ends. */
function descends(id, ancestors, parents) {
  for (let parent; (parent = parents.get(id)); id = parent) {
    if (ancestors.includes(parent)) return true;
    parents.delete(id);
  }
  return false;
}

/** @param {unknown} value @param {number} depth @returns {string[]} */
function choicesIn(value, depth) {
  if (!isRecord(value) || depth === 0) return [];
  return Object.entries(value).flatMap(
    ([key, inner]) => (NAMES_THE_CHOICE.test(key) && idOf(inner)) || choicesIn(inner, depth - 1),
  );
}
