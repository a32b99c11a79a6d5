// The single-page app: its routes, its sidebar, and the pages that stay mounted.
import { ChatPage } from './chat.js';
import { button, classic, h, labels, options } from './dom.js';
import { Socket, api, wrapFetch } from './network.js';
import './style.css';

class App {
  /** The visible page. */
  page;
  #mounted = [];
  #chats = h('div');
  #main = h('main', { 'data-app-shell-main-surface': !classic });
  #announcement = h('div', { class: 'sr-only', role: 'alert' });

  start() {
    if (options.loggedOut) return this.logOut();
    const sidebar = h('nav', {}, this.#link('/', labels.newChat), this.#chats);
    document.body.append(sidebar, this.#main, this.#announcement);
    if (options.secondEditor) {
      sidebar.append(h('form', {}, h('div', { role: 'textbox', contenteditable: 'true' })));
    }
    this.socket = new Socket((id) => {
      if (this.page.id === id && !this.page.answering) this.page.load();
    });
    // Even a fresh app shell has an earlier page, whose editor comes first in the document.
    if (!classic) this.#mount({ query: new URLSearchParams() });
    this.#route();
    addEventListener('popstate', () => this.#route());
    api('/models');
  }

  go(path) {
    history.pushState(null, '', path);
    this.#route();
  }

  /** Rewrites the URL, unless the user has moved on to another page. */
  showPath(page, path) {
    if (page === this.page) history.replaceState(null, '', path);
  }

  /** Changes options of the composer while the page lives. */
  change(changed) {
    Object.assign(options, changed);
    this.page.composer.refresh();
  }

  announce(text) {
    this.#announcement.textContent = text;
  }

  logOut() {
    const attributes = { 'data-testid': 'login-button' };
    document.body.replaceChildren(button('logIn', () => location.reload(), attributes));
  }

  async listChats() {
    const { items = [] } = await (await api('/conversations?offset=0&limit=28')).json();
    this.#chats.replaceChildren(...items.map(({ id, title }) => this.#link(`/c/${id}`, title)));
  }

  /** What Rename in the sidebar does. The list is mended in place, and not fetched again. */
  async rename(id, title) {
    const answer = await (classic
      ? api(`/conversation/${id}`, { title }, 'PATCH')
      : api(`/conversation/id/${id}/rename`, { title }));
    if (answer.ok) this.#chats.querySelector(`[href="/c/${id}"]`)?.replaceChildren(title);
  }

  #link(href, text) {
    const onclick = (event) => {
      event.preventDefault();
      this.go(href);
    };
    return h('a', { href, onclick }, text);
  }

  #route() {
    const { pathname, searchParams: query } = new URL(location.href);
    const shared = pathname.startsWith('/share/');
    const id = /\/(?:c|share)\/([0-9a-f-]{36})$/.exec(pathname)?.[1];
    const project = /^\/g\/([^/]+)/.exec(pathname)?.[1];
    // The app shell shows a page that it still has without asking the server again.
    const kept = id && !classic && this.#mounted.find((page) => page.id === id);
    const page = kept || this.#mount({ id, project, shared, query });
    for (const other of this.#mounted) {
      if (classic && other !== page) other.element.remove();
      else other.element.style.display = other === page ? '' : 'none';
    }
    this.page = page;
    if (id && !kept) page.load();
    this.listChats();
  }

  #mount(route) {
    const page = new ChatPage(this, route);
    this.#mounted.push(page);
    this.#main.append(page.element);
    return page;
  }
}

wrapFetch();
// Tests look at the page's state through this; the real site has nothing like it.
window.standin = new App();
addEventListener('DOMContentLoaded', () => window.standin.start());
