// The account's models, as the page loads them.

import { idOf, listOf } from './json.js';

/** @import { ModelWindow } from '../../wire.js' */

/** Several times what an account is offered. */
const MAX_MODELS = 200;

/** @param {any} body @returns {ModelWindow[]} Those that state their window. */
export function readModels(body) {
  const stated = listOf(body?.models).filter(
    (model) => idOf(model?.slug) && Number.isSafeInteger(model.max_tokens) && model.max_tokens > 0,
  );
  return stated.slice(0, MAX_MODELS).map(({ slug, max_tokens }) => ({ slug, max_tokens }));
}
