// One turn's server-sent events. They outlive any one request, and may move to the WebSocket.
import { EventEmitter, once } from 'node:events';
import { constants } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';

const PIECES_PER_WRITE = 4;

/** Ends a response as a broken connection does. */
export function cutOff(response) {
  response.stream.on('error', () => {}).close(constants.NGHTTP2_INTERNAL_ERROR);
}

export class Stream {
  /** As `stream_status` reports it. */
  status = 'IS_STREAMING';
  /** Where events go after a hand-off. */
  topic;
  #events = [];
  #httpEnded = false;
  #responses = new Set();
  #changes = new EventEmitter();
  #previous = { p: '', o: 'add', c: 0 };

  constructor({ encoding, splitsChunks }, random) {
    this.encoding = encoding;
    this.splitsChunks = splitsChunks;
    this.random = random;
  }

  emit(data, name) {
    this.#write(`${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
  }

  /** Emits a delta, leaving out each of path, operation and slot that repeats the previous one's. */
  delta(c, p, o, v) {
    const changed = Object.entries({ p, o, c }).filter(([key, is]) => this.#previous[key] !== is);
    this.#previous = { p, o, c };
    const known = this.encoding === 'v1';
    this.emit(known ? { ...Object.fromEntries(changed), v } : { step: [c, p, o, v] }, 'delta');
  }

  /** Ends the HTTP stream but not the turn. */
  handOff(topic) {
    this.emit({
      type: 'stream_handoff',
      conversation_id: topic.ids.conversation_id,
      turn_exchange_id: topic.ids.turn_id,
      options: [{ type: 'subscribe_ws_topic', topic_id: topic.id }],
    });
    this.#writeDone();
    this.topic = topic;
  }

  end(status) {
    this.status = status;
    this.#writeDone();
    this.topic?.end();
  }

  /** Answers a send or a resume: every event from number `offset`, and then those to come. */
  async pipeTo(response, offset = 0) {
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
    this.#responses.add(response);
    for (
      let next = Math.min(offset, this.#events.length);
      next < this.#events.length || !this.#httpEnded;
    ) {
      if (next === this.#events.length) await once(this.#changes, 'change');
      const bytes = Buffer.from(this.#events.slice(next).join(''));
      next = this.#events.length;
      for (const piece of this.random.cut(bytes, this.splitsChunks ? PIECES_PER_WRITE : 1)) {
        if (response.stream.closed || response.stream.destroyed) return;
        response.write(piece);
        // Without a pause the browser would join the pieces again.
        if (this.splitsChunks) await sleep(2);
      }
    }
    this.#responses.delete(response);
    response.end();
  }

  cutConnections() {
    this.#responses.forEach(cutOff);
    this.#responses.clear();
  }

  #writeDone() {
    this.#httpEnded = true;
    this.#write('data: [DONE]\n\n');
  }

  #write(text) {
    if (this.topic) this.topic.publish(text);
    else this.#events.push(text);
    this.#changes.emit('change');
  }
}
