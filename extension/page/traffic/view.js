// Which chat the document shows, from its route and from the requests that left it.

import { idOf } from './json.js';

/** @import { Place } from '../../wire.js' */

/**
 * @typedef {{type: 'new', temporary: boolean}
 *   | {type: 'chat' | 'provisional', id: string}
 *   | {type: 'login' | 'other'}} Route
 * @typedef {{readonly chat: string | null}} Request
 */

/** @param {string} path With its query. @returns {Route} */
export function parseRoute(path) {
  const [pathname, query] = path.split('?');
  const id = idOf(/^(?:\/g\/[^/]+)?\/c\/([^/]+)\/?$/.exec(pathname)?.[1]);
  if (id) return { type: /:|%3a/i.test(id) ? 'provisional' : 'chat', id };
  if (/^(\/g\/[^/]+(\/project)?)?\/?$/.test(pathname)) {
    return { type: 'new', temporary: new URLSearchParams(query).get('temporary-chat') === 'true' };
  }
  return { type: /^\/auth\/login\b/.test(pathname) ? 'login' : 'other' };
}

export class View {
  /** @type {Route} */
  route = { type: 'other' };
  path = '';
  /** Rises when the user comes to see another chat, but not when a chat's route is rewritten. */
  serial = 0;
  /** The request that left this view while its route named no conversation. @type {Request | null} */
  request = null;
  /** Whether this view began as an empty chat. */
  #beganEmpty = false;

  /** @returns {Place} */
  get place() {
    if (this.route.type === 'chat') return { type: 'chat', conversation: this.route.id };
    if (this.request?.chat) return { type: 'chat', conversation: this.request.chat };
    return this.#beganEmpty ? { type: 'new' } : { type: 'other' };
  }

  get conversation() {
    const { place } = this;
    return place.type === 'chat' ? place.conversation : null;
  }

  /** @param {string} path @param {boolean} replaced */
  navigate(path, replaced) {
    const route = parseRoute(path);
    if (!this.#continuesAt(route, path, replaced)) {
      this.serial++;
      this.request = null;
      this.#beganEmpty = route.type === 'new';
    }
    this.route = route;
    this.path = path;
  }

  /** @param {Request} request */
  sent(request) {
    const { route } = this;
    const neverNamed = route.type === 'provisional' || (route.type === 'new' && route.temporary);
    // On a plain new route, a request that names a chat is a straggler from the view before.
    if (neverNamed || (route.type === 'new' && request.chat === null)) this.request = request;
  }

  /** @param {Route} next @param {string} path @param {boolean} replaced */
  #continuesAt(next, path, replaced) {
    const { route } = this;
    switch (next.type) {
      case 'chat':
        return next.id === this.conversation;
      case 'provisional':
        if (route.type === 'provisional') return route.id === next.id;
        return route.type === 'new';
      case 'new':
        if (route.type !== 'new' || !replaced || route.temporary !== next.temporary) return false;
        return path.split('?')[0] === this.path.split('?')[0];
      default:
        return false;
    }
  }
}
