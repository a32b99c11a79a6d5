// The account's WebSockets. Each one carries every chat, with repeats, catch-ups and heartbeats.
import { randomUUID } from 'node:crypto';
import { gate } from '../support/wait.js';

const REPEAT_EVERY = 3;

export class Sockets {
  #clients = new Set();
  #topics = new Map();

  accept(socket) {
    this.#clients.add(socket);
    socket.on('error', () => {}).on('close', () => this.#clients.delete(socket));
    socket.on('message', (data) => {
      for (const { id, command } of JSON.parse(data)) {
        const topic = this.#topics.get(command.topic_id);
        const reply = { ...command, catchups: topic?.messages ?? [] };
        socket.send(JSON.stringify([{ type: 'reply', id, reply }]));
        topic?.goLive();
      }
    });
  }

  openTopic(conversationId, turnId) {
    const topic = new Topic(conversationId, turnId, (messages) => this.#broadcast(messages));
    this.#topics.set(topic.id, topic);
    return topic;
  }

  /** Tells every page of a change to a conversation. */
  update(conversation_id, update_type, update_content) {
    const payload = { conversation_id, update_type, update_content };
    const update = { type: 'conversation-update', payload };
    this.#broadcast([{ type: 'message', topic_id: 'conversations', payload: update }]);
  }

  #broadcast(messages) {
    for (const socket of this.#clients) socket.send(JSON.stringify(messages));
  }

  /** Cuts every socket, as a change of network does. Pages reconnect and catch up. */
  drop() {
    for (const socket of this.#clients) socket.terminate();
  }
}

/** One turn's items. Those from before the first subscription arrive as catch-ups alone. */
class Topic {
  messages = [];
  #live = false;
  #subscription = gate();
  #lastItemId = null;
  #broadcast;

  constructor(conversationId, turnId, broadcast) {
    this.id = `conversation-turn-${turnId}`;
    this.ids = { conversation_id: conversationId, turn_id: turnId };
    this.#broadcast = broadcast;
  }

  get subscribed() {
    return this.#subscription.opened;
  }

  goLive() {
    this.#live = true;
    this.#subscription.open();
  }

  publish(encodedItem) {
    const id = randomUUID();
    this.#send({
      type: 'stream-item',
      stream_item_id: id,
      parent_stream_item_id: this.#lastItemId,
      encoded_item: encodedItem,
    });
    this.#lastItemId = id;
  }

  end() {
    this.#send({ type: 'done' });
  }

  #send(item) {
    const message = this.#wrap(item);
    const previous = this.messages.at(-1);
    this.messages.push(message);
    if (!this.#live) return;
    const repeats = this.messages.length % REPEAT_EVERY === 0;
    this.#broadcast(repeats ? [this.#wrap({ type: 'heartbeat' }), message, previous] : [message]);
  }

  #wrap(item) {
    const payload = { type: 'conversation-turn-stream', payload: { ...item, ...this.ids } };
    return { type: 'message', topic_id: this.id, payload };
  }
}
