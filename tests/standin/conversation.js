// One chat as the server stores it: a tree of messages, and what was sent to it.
import { randomBytes, randomUUID } from 'node:crypto';

export const ROOT = 'client-created-root';

export function textOf(message) {
  return message.content.parts.filter((part) => typeof part === 'string').join('');
}

export class Conversation {
  id = randomUUID();
  /** What the connector sends as `openai/session`. It appears nowhere in the page. */
  session = `v1/${randomBytes(24).toString('base64url')}`;
  nodes = new Map([[ROOT, { id: ROOT, message: null, parent: null, children: [] }]]);
  current = ROOT;
  /** The accepted requests, oldest first. */
  sent = [];
  /** The text of each reply that ran to its end. */
  replies = [];
  /** The newest turn's stream. */
  stream;
  /** 3 while a background answer is awaited, then 4. */
  asyncStatus = null;
  /** Set these from a test. */
  full = false;
  deleted = false;
  title = `Chat ${this.id.slice(0, 4)}`;

  constructor({ temporary = false, project } = {}) {
    this.temporary = temporary;
    this.project = project;
  }

  get answering() {
    return this.reply?.running ?? false;
  }

  /** ChatGPT names a chat only as its first reply ends. */
  get listedTitle() {
    return this.answering && this.sent.length === 1 ? 'New chat' : this.title;
  }

  /** Every result block that the chat has been sent. */
  get results() {
    return this.sent.flatMap((send) => send.results);
  }

  add(message, parent = this.current) {
    if (!this.nodes.has(message.id)) {
      this.nodes.set(message.id, { id: message.id, message, parent, children: [] });
      this.nodes.get(parent).children.push(message.id);
    }
    this.current = message.id;
  }

  /** Makes one of two answers the one that the chat goes on from. */
  choose(id) {
    this.current = id;
    const question = this.thread().findLast(({ author }) => author.role === 'user');
    question.metadata.paragen_variant_choice = id;
  }

  /** The messages from the root to the current one. */
  thread() {
    const messages = [];
    for (
      let node = this.nodes.get(this.current);
      node.message;
      node = this.nodes.get(node.parent)
    ) {
      messages.push(node.message);
    }
    return messages.reverse();
  }

  /** A new chat that starts with this one's thread, under the same message ids. */
  branch() {
    const copy = new Conversation();
    for (const message of this.thread()) copy.add(structuredClone(message));
    return copy;
  }

  /** The older history shape. It does not name its conversation. */
  asMapping() {
    return {
      title: this.listedTitle,
      gizmo_id: this.project,
      current_node: this.current,
      async_status: this.asyncStatus,
      mapping: Object.fromEntries(this.nodes),
    };
  }

  /** The newer history shape: the last `turns` turns before the message `before`. */
  asPage(turns, before) {
    const thread = this.thread();
    const end = before ? thread.findIndex(({ id }) => id === before) : thread.length;
    const starts = thread.flatMap(({ author }, at) =>
      author.role === 'user' && at < end ? at : [],
    );
    const start = starts.at(-turns) ?? 0;
    return {
      conversation_id: this.id,
      gizmo_id: this.project,
      current_node: this.current,
      async_status: this.asyncStatus,
      messages: thread.slice(start, end),
      page_info: { start_cursor: thread[start]?.id, has_previous_page: start > 0 },
    };
  }
}
