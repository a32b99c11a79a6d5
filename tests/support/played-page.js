// A page without a browser: it feeds the decoder the records that the hook would make.
import { Traffic } from '../../extension/page/traffic/traffic.js';

export const PART = '/message/content/parts/0';
export const DONE = { status: 'finished_successfully', end_turn: true };
export const INTERRUPTED = { finish_details: { type: 'interrupted', reason: 'client_stopped' } };
export const HANDOFF = {
  type: 'stream_handoff',
  conversation_id: 'C',
  turn_exchange_id: 'T',
  options: [{ type: 'subscribe_ws_topic', topic_id: 'topic' }],
};
export const COMPLETE = { type: 'message_stream_complete', conversation_id: 'C' };
export const NOTHING = { doneRow: false, failure: false, overdue: false };

export const message = (id, role, text, more) => ({
  id,
  author: { role },
  content: { content_type: 'text', parts: [text] },
  status: 'in_progress',
  recipient: 'all',
  metadata: {},
  ...more,
});
export const whole = (one) => ({ conversation_id: 'C', message: one });
export const sse = (...events) =>
  events.map((one) => `data: ${one === '[DONE]' ? one : JSON.stringify(one)}\n\n`).join('');
export const item = (payload, topic_id = 'topic') => ({
  type: 'message',
  topic_id,
  payload: { type: 'conversation-turn-stream', payload: { conversation_id: 'C', ...payload } },
});
export const chain = (texts) =>
  texts.map((encoded_item, index) =>
    item({
      type: 'stream-item',
      stream_item_id: `i${index}`,
      parent_stream_item_id: index === 0 ? null : `i${index - 1}`,
      encoded_item,
    }),
  );

export class Page {
  events = [];
  traffic = new Traffic((event) => this.events.push(event));
  #requests = 0;

  constructor(path = '/c/C') {
    this.go(path);
  }

  go(path, replaced = false) {
    this.traffic.take({ kind: 'route', path, replaced });
    return this.traffic.view.place;
  }

  request(method, path, body, status = 200) {
    const id = ++this.#requests;
    const take = (record) => (this.traffic.take({ id, ...record }), exchange);
    const exchange = {
      write: (text) => take({ kind: 'chunk', text }),
      end: (how = 'closed') => take({ kind: 'end', how }),
    };
    take({ kind: 'request', method, path: `/backend-api${path}`, body: JSON.stringify(body) });
    return status ? take({ kind: 'response', status }) : exchange;
  }

  send(more, status) {
    const body = { action: 'next', conversation_id: 'C', messages: [message('U', 'user', 'ask')] };
    return this.request('POST', '/f/conversation', { ...body, ...more }, status);
  }

  resume(offset) {
    return this.request('POST', '/f/conversation/resume', { conversation_id: 'C', offset });
  }

  load(messages, more) {
    const body = { current_node: messages.at(-1).id, messages, ...more };
    this.request('GET', '/conversations/C?num_turns=10').write(JSON.stringify(body)).end();
  }

  socket(...entries) {
    this.traffic.take({ kind: 'socket', text: JSON.stringify(entries) });
  }

  of(type) {
    return this.events.filter((event) => event.type === type);
  }

  get replies() {
    return this.of('reply').map(({ reply }) => `${reply.ending} ${reply.answers} ${reply.text}`);
  }
}
