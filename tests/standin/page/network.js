// The page's own traffic: requests, the delta stream, and the account's WebSocket.
import { h, options } from './dom.js';

const RECONNECT_MS = 300;

/** Wraps `fetch` as a monitoring library does: after any script at document start. */
export function wrapFetch() {
  let inner = window.fetch.bind(window);
  if (options.fetchWrapper === 'pristine') {
    const { contentWindow } = document.head.appendChild(h('iframe'));
    inner = contentWindow.fetch.bind(contentWindow);
  }
  window.fetch = (resource, init) => inner(new Request(resource, init));
}

/** A GET, or a request with a file or with JSON. */
export function api(path, body, method = body ? 'POST' : 'GET') {
  const json = body && !(body instanceof File);
  return fetch(`/backend-api${path}`, {
    method,
    headers: {
      authorization: 'Bearer stand-in',
      ...(json && { 'content-type': 'application/json' }),
    },
    body: json ? JSON.stringify(body) : body,
  });
}

/** Turns the text of a stream into calls of `onMessage(message)` and `onEvent(event)`. */
export class Decoder {
  /** How many whole events it has read. */
  offset = 0;
  #repeats = 0;
  #pending = '';
  #slots = [];
  #previous = { p: '', o: 'add', c: 0 };

  constructor(onMessage, onEvent) {
    Object.assign(this, { onMessage, onEvent });
  }

  /** Gives the offset to resume at. It lags, since a broken stream drops what was still unread. */
  rewind() {
    this.#pending = '';
    this.#repeats = Math.min(this.offset, 1);
    return this.offset - this.#repeats;
  }

  push(text) {
    const events = (this.#pending + text).split('\n\n');
    this.#pending = events.pop();
    for (const event of events) {
      if (this.#repeats-- > 0) continue;
      this.offset++;
      const data = event.slice(event.indexOf('data: ') + 'data: '.length);
      if (event.startsWith('event: delta\n')) this.#delta(JSON.parse(data));
      else if (data.startsWith('{')) this.onEvent(JSON.parse(data));
    }
  }

  #delta(delta) {
    const [c, p, o, v] = delta.step ?? [];
    const whole = (this.#previous = delta.step ? { c, p, o, v } : { ...this.#previous, ...delta });
    if (whole.o === 'add' && whole.v?.message) this.#slots[whole.c] = whole.v;
    const slot = this.#slots[whole.c];
    if (!slot) return;
    const changes = { add: [], patch: whole.v }[whole.o] ?? [whole];
    for (const change of changes) apply(slot, change);
    this.onMessage(slot.message);
  }
}

function apply(slot, { p, o, v }) {
  const keys = p.split('/').slice(1);
  const last = keys.pop();
  const holder = keys.reduce((value, key) => value[key], slot);
  if (o === 'replace') holder[last] = v;
  else if (o === 'remove') delete holder[last];
  else if (typeof v === 'string') holder[last] += v;
  else Object.assign(holder[last], v);
}

export class Socket {
  #socket;
  #followers = new Map();

  /** Raises `update` for each conversation update, and `open` for each new connection. */
  events = new EventTarget();

  /** @param onOtherTurn hears of the end of each turn that this page does not follow */
  constructor(onOtherTurn) {
    this.onOtherTurn = onOtherTurn;
    this.#connect();
  }

  /** Gives each item of a topic to `onText`, once and in order, and resolves at its end. */
  follow(topicId, onText) {
    return new Promise((onDone) => {
      this.#followers.set(topicId, { onText, onDone, seen: new Set(), caughtUp: false });
      if (this.#socket.readyState === WebSocket.OPEN) this.#subscribe(topicId);
    });
  }

  #connect() {
    this.#socket = new WebSocket('wss://ws.chatgpt.com/ws/user/stand-in');
    this.#socket.onclose = () => setTimeout(() => this.#connect(), RECONNECT_MS);
    this.#socket.onopen = () => {
      for (const [id, { done }] of this.#followers) if (!done) this.#subscribe(id);
      this.events.dispatchEvent(new Event('open'));
    };
    this.#socket.onmessage = ({ data }) => {
      for (const entry of JSON.parse(data)) {
        if (entry.reply) this.#followers.get(entry.reply.topic_id).caughtUp = true;
        for (const message of entry.reply?.catchups ?? [entry]) this.#receive(message);
      }
    };
  }

  #subscribe(topicId) {
    this.#followers.get(topicId).caughtUp = false;
    const command = { type: 'subscribe', topic_id: topicId };
    this.#socket.send(JSON.stringify([{ id: this.#followers.size, command }]));
  }

  #receive({ topic_id, payload: { type, payload: item } }) {
    if (type === 'conversation-update') {
      return this.events.dispatchEvent(new CustomEvent('update', { detail: item }));
    }
    const follower = this.#followers.get(topic_id);
    if (!follower && item.type === 'done') this.onOtherTurn(item.conversation_id);
    if (!follower?.caughtUp) return;
    if (item.type === 'done') {
      follower.done = true;
      follower.onDone();
    } else if (item.type === 'stream-item' && !follower.seen.has(item.stream_item_id)) {
      follower.seen.add(item.stream_item_id);
      follower.onText(item.encoded_item);
    }
  }
}
