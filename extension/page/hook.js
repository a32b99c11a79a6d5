// Runs in the page's own world before any of its scripts, and copies its conversation traffic to
// the content script. It reads no header and changes no response. In a request it changes one thing:
// a text of Tabhand's that the editor has escaped is put back. It also outlives a reload of the
// extension, so it keeps what a new content script must know.

/** @import { FromHook, ToHook, TrafficRecord } from './records.js' */

(() => {
  const FROM_HOOK = 'tabhand:from-hook';
  const TO_HOOK = 'tabhand:to-hook';
  /** Room for a long history load and the turns after it. */
  const MAX_BACKLOG_CHARS = 8_000_000;
  /** The host repeats only a chat's newest delivery. */
  const MAX_CLICKED = 256;
  /** Ends the contest with a page that wraps `fetch` again whenever we do. */
  const MAX_WRAPPERS = 8;
  /** More chunks than the network hands over in one task. */
  const READS_AHEAD = 32;
  const WATCHED_PATH =
    /^\/backend-\w+\/(f\/)?(models|paragen_submission|stop_conversation|conversations?|conversations?\/[^/]+(\/stream_status)?|conversation\/id\/[^/]+\/rename)\/?$/;
  const WATCHED_FRAME = /conversation-(turn-stream|update)/;
  const SEND = /^POST .*\/conversation\/?$/;

  const anotherHookAnswered = !dispatchEvent(new CustomEvent(TO_HOOK, { cancelable: true }));
  if (anotherHookAnswered) return;

  const late = document.readyState !== 'loading';
  /** @type {Map<number, string>} */
  const backlog = new Map();
  let backlogChars = 0;
  let serial = 0;
  let reported = 0;
  /** @type {string[]} */
  let clicked = [];
  /** Tabhand has put a text into this document's composer. */
  let mends = false;
  /** @type {string | null} */
  let mendedBody = null;

  /** @param {string} detail */
  const publish = (detail) => dispatchEvent(new CustomEvent(FROM_HOOK, { detail }));
  /** @param {FromHook} message */
  const encode = (message) => JSON.stringify(message);

  /** @param {TrafficRecord} record */
  function note(record) {
    const text = encode({ type: 'record', serial: ++serial, record });
    backlog.set(serial, text);
    backlogChars += text.length;
    while (backlogChars > MAX_BACKLOG_CHARS) {
      const oldest = serial - backlog.size + 1;
      backlogChars -= backlog.get(oldest)?.length ?? 0;
      backlog.delete(oldest);
    }
    publish(text);
  }

  addEventListener(TO_HOOK, (event) => {
    event.preventDefault();
    /** @type {ToHook | null} */
    const message = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    switch (message?.type) {
      case 'replay':
        return replay();
      case 'reported':
        return void (reported = Math.max(reported, message.serial));
      case 'clicked':
        return void (clicked = [...clicked, message.delivery].slice(-MAX_CLICKED));
      case 'rewrap':
        return wrapFetch();
      case 'mend':
        return void (mends = true);
      case 'mended':
        return void (mendedBody = message.body);
    }
  });

  function replay() {
    publish(encode({ type: 'hello', reported, clicked, late }));
    for (const text of backlog.values()) publish(text);
  }

  let requests = 0;
  let wrappers = 0;
  /** @type {typeof fetch | null} */
  let ourFetch = null;
  /** The wrapper that watches each unanswered request. @type {Map<string, number>} */
  const watchers = new Map();

  /** The page replaces `fetch` as it starts, and its own may or may not call ours. */
  function wrapFetch() {
    if (window.fetch === ourFetch || wrappers === MAX_WRAPPERS) return;
    const wrapper = ++wrappers;
    ourFetch = window.fetch = new Proxy(window.fetch, {
      apply(inner, self, args) {
        const request = describe(args[0], args[1]);
        if (!request || (watchers.get(request.key) ?? 0) > wrapper) {
          return Reflect.apply(inner, self, args);
        }
        const id = ++requests;
        const given = /** @type {Parameters<typeof fetch>} */ (args);
        const leaving = mends && SEND.test(request.key) ? mend(given) : given;
        /** @template T @param {(args: typeof given) => Promise<T>} use @returns {Promise<T>} */
        const once = async (use) => use(leaving instanceof Promise ? await leaving : leaving);
        const noted = once(([input, init]) => noteRequest(id, request, input, init));
        watchers.set(request.key, wrapper);
        const answer = once((last) => Reflect.apply(inner, self, last));
        void copyResponse(id, answer, noted, () => watchers.delete(request.key));
        return answer;
      },
    });
  }

  /**
   * The page's own arguments, unless the content script has a text to put back in the body.
   * @param {Parameters<typeof fetch>} args
   * @returns {Parameters<typeof fetch> | Promise<Parameters<typeof fetch>>}
   */
  function mend(args) {
    const [input, init] = args;
    if (typeof init?.body === 'string') {
      const body = mended(init.body);
      return body === null ? args : [input, { ...init, body }];
    }
    if (!(input instanceof Request) || init?.body || input.bodyUsed) return args;
    const { referrer, referrerPolicy } = input;
    /** @param {string | null} body @returns {Parameters<typeof fetch>} */
    const withBody = (body) =>
      body === null ? args : [new Request(input, { body, referrer, referrerPolicy }), init];
    return input
      .clone()
      .text()
      .then(mended, () => null)
      .then(withBody);
  }

  /** @param {string} body @returns {string | null} */
  function mended(body) {
    mendedBody = null;
    publish(encode({ type: 'leaving', body }));
    return mendedBody;
  }

  /** @param {RequestInfo | URL} input @param {RequestInit} [init] */
  function describe(input, init) {
    const request = input instanceof Request ? input : null;
    const url = URL.parse(request?.url ?? String(input), document.baseURI);
    if (url?.origin !== location.origin || !WATCHED_PATH.test(url.pathname)) return null;
    const method = String(init?.method ?? request?.method ?? 'GET').toUpperCase();
    return { method, path: url.pathname + url.search, key: `${method} ${url.pathname}` };
  }

  /**
   * @param {number} id
   * @param {{method: string, path: string}} request
   * @param {RequestInfo | URL} input
   * @param {RequestInit} [init]
   */
  async function noteRequest(id, { method, path }, input, init) {
    const given = init?.body;
    let body = null;
    try {
      if (typeof given === 'string') body = given;
      // A stream can be read only once, and that reading is the network's.
      else if (given instanceof ReadableStream) body = null;
      else if (given) body = await new Response(given).text();
      else if (input instanceof Request && input.body) body = await input.clone().text();
    } catch {
      // A used body: the page's own call fails too.
    }
    note({ kind: 'request', id, method, path, body });
  }

  /**
   * @param {number} id
   * @param {Promise<Response>} answer Awaited here first, so the copy is made before the page reads.
   * @param {Promise<void>} noted
   * @param {() => void} answered
   */
  async function copyResponse(id, answer, noted, answered) {
    // Reading must not wait for the request's record: an abort throws away all that is unread.
    /** @param {Parameters<typeof note>[0]} record */
    const noteInTurn = (record) => void noted.then(() => note(record));
    try {
      let copy;
      try {
        copy = (await answer).clone();
      } finally {
        answered();
      }
      noteInTurn({ kind: 'response', id, status: copy.status });
      const decoder = new TextDecoder();
      for await (const bytes of copy.body ? readAhead(copy.body) : []) {
        noteInTurn({ kind: 'chunk', id, text: decoder.decode(bytes, { stream: true }) });
      }
      noteInTurn({ kind: 'end', id, how: 'closed' });
    } catch (error) {
      noteInTurn({ kind: 'end', id, how: error instanceof TypeError ? 'broken' : 'aborted' });
    }
  }

  /**
   * The page may take several chunks that came together, and abort, before a single read gets to
   * the last of them. A chunk that a waiting read has taken is safe from that.
   * @param {ReadableStream<Uint8Array>} body
   */
  async function* readAhead(body) {
    const reader = body.getReader();
    const ask = () => {
      const read = reader.read();
      read.catch(() => {});
      return read;
    };
    const waiting = Array.from({ length: READS_AHEAD }, ask);
    for (let turn = 0; ; turn = (turn + 1) % READS_AHEAD) {
      const { done, value } = await waiting[turn];
      if (done) return;
      waiting[turn] = ask();
      yield value;
    }
  }

  /** @param {MessageEvent} event */
  function noteSocketMessage({ data }) {
    if (typeof data === 'string' && WATCHED_FRAME.test(data)) note({ kind: 'socket', text: data });
  }

  window.WebSocket = new Proxy(WebSocket, {
    construct(inner, args, subclass) {
      const socket = Reflect.construct(inner, args, subclass);
      socket.addEventListener('message', noteSocketMessage);
      return socket;
    },
  });
  // A socket that is older than the hook shows itself when it subscribes to a topic.
  WebSocket.prototype.send = new Proxy(WebSocket.prototype.send, {
    apply(inner, socket, args) {
      socket.addEventListener('message', noteSocketMessage);
      return Reflect.apply(inner, socket, args);
    },
  });

  /** @param {boolean} replaced */
  const noteRoute = (replaced) =>
    note({ kind: 'route', path: location.pathname + location.search, replaced });
  navigation.addEventListener('currententrychange', ({ navigationType }) =>
    noteRoute(navigationType !== 'push' && navigationType !== 'traverse'),
  );

  wrapFetch();
  // The timer comes after the listeners that the page adds for the same events.
  for (const type of ['DOMContentLoaded', 'load']) {
    addEventListener(type, () => {
      wrapFetch();
      setTimeout(wrapFetch);
    });
  }
  replay();
  noteRoute(true);
})();
