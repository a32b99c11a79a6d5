// One chat in the page: it loads history, sends, follows the reply, and shows what went wrong.
import { Composer } from './composer.js';
import { button, classic, h, labels, options } from './dom.js';
import { Decoder, api } from './network.js';
import { drawChooser, drawTurns, isAnswer } from './turns.js';

const ROOT = 'client-created-root';
const STATUS_POLL_MS = 300;
const IN_BACKGROUND = 3;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class ChatPage {
  messages = [];
  answering = false;
  /** How many messages have left this page. */
  posts = 0;
  #turns = h('div', { class: 'turns', 'data-thread-find-target': !classic && 'conversation' });
  #notice = h('div');
  #prepared = false;
  #drawing = false;
  #replyEndedAt;
  /** A background answer is awaited. No Stop shows meanwhile. */
  #awaiting = false;
  /** The two answers that the user is asked to choose between. */
  #variants = [];

  constructor(app, { id, project, shared, query }) {
    Object.assign(this, { app, id, project, shared });
    this.temporary = query.get('temporary-chat') === 'true';
    this.loading = Boolean(id);
    this.composer = new Composer(this, query);
    this.element = h(
      'div',
      { class: 'page', 'data-app-shell-page-surface': !classic },
      this.#turns,
      this.#notice,
      !shared && this.composer.element,
    );
    app.socket.events.addEventListener('update', ({ detail }) => this.#updated(detail));
    app.socket.events.addEventListener('open', () => this.#awaiting && this.#loadHistory());
  }

  /** Every new chat, in whichever tab, shares one draft. */
  get draftKey() {
    return `${options.account}/${this.id ?? (this.temporary ? 'temporary' : 'new')}`;
  }

  get path() {
    return `${this.project ? `/g/${this.project}` : ''}/c/${this.id}`;
  }

  /** Loads the history, and joins the reply if one is under way. */
  async load() {
    if (!(await this.#loadHistory())) return;
    const status = await (await api(`/conversation/${this.id}/stream_status`)).json();
    const last = this.messages.at(-1);
    const unfinished = status.status === 'COMPLETE' && last && !last.end_turn && !this.#awaiting;
    this.loading = false;
    if (status.status === 'IS_STREAMING') await this.#whileAnswering(() => this.#rejoin());
    else if (unfinished) await this.#loadHistory();
    this.composer.refresh();
  }

  prepare() {
    if (this.#prepared) return;
    this.#prepared = true;
    const partial_query = this.#userMessage(this.composer.text, []);
    api('/f/conversation/prepare', { ...this.#request('next'), partial_query }).catch(() => {});
  }

  /** Resolves to true if the server refused the message. */
  send(text, attachments) {
    return this.#post('next', this.#userMessage(text, attachments));
  }

  async stop() {
    while (!this.id && this.answering) await pause(20);
    await api('/stop_conversation', { conversation_id: this.id });
  }

  #userMessage(text, attachments) {
    const images = attachments
      .filter(({ mime_type }) => mime_type.startsWith('image/'))
      .map(({ id }) => ({
        content_type: 'image_asset_pointer',
        asset_pointer: `sediment://${id}`,
      }));
    return {
      id: crypto.randomUUID(),
      author: { role: 'user' },
      content: {
        content_type: images.length ? 'multimodal_text' : 'text',
        parts: [...images, text],
      },
      metadata: attachments.length ? { attachments } : {},
    };
  }

  #request(action) {
    const { model, effort, mode } = this.composer.picker;
    return {
      action,
      conversation_id: this.id,
      parent_message_id: this.messages.at(-1)?.id ?? ROOT,
      model,
      thinking_effort: effort,
      supported_encodings: ['v1'],
      history_and_training_disabled: this.temporary || undefined,
      gizmo_id: this.project,
      standin: {
        mode,
        hidden: document.hidden,
        sinceReplyMs: performance.now() - this.#replyEndedAt,
      },
    };
  }

  #post(action, message) {
    const body = { ...this.#request(action), messages: [message] };
    const before = [...this.messages];
    this.posts++;
    this.#prepared = this.#awaiting = false;
    this.#variants = [];
    this.#notice.replaceChildren();
    this.#put(message);
    if (!this.id && !this.temporary) {
      const provisional = classic ? `WEB:${message.id}` : `local-chatgpt%3A${crypto.randomUUID()}`;
      this.app.showPath(this, `/c/${provisional}`);
    }
    return this.#whileAnswering(async () => {
      const response = await api(options.sendPath, body).catch(() => undefined);
      if (response?.ok) {
        const reader = this.#reader();
        await this.#follow(response, reader);
        // The server has not stored the message, so the next one cannot follow it.
        if (reader.erred && !reader.stored) this.messages = before;
        return;
      }
      this.messages = before;
      if (!this.id && !this.temporary) this.app.showPath(this, '/');
      this.#showRefusal(response);
      return response?.status < 500;
    });
  }

  async #whileAnswering(work) {
    this.answering = true;
    this.composer.refresh();
    try {
      return await work();
    } finally {
      this.answering = false;
      this.composer.rest();
      this.#draw();
      this.app.announce(labels.answered);
      if (options.reloadsHistory && this.id && !this.temporary) this.#loadHistory();
    }
  }

  /** Reads one turn, through however many responses. */
  #reader() {
    const reader = { twoAnswers: false, topic: undefined, stored: false, erred: false };
    const onMessage = (message) => {
      const isNew = !this.#variants.includes(message);
      if (reader.twoAnswers && isAnswer(message) && isNew) this.#variants.push(message);
      reader.stored = true;
      this.#put(message);
    };
    reader.decoder = new Decoder(onMessage, (event) => {
      if (event.conversation_id && !this.id) this.#adopt(event.conversation_id);
      if (event.type === 'stream_handoff') reader.topic = event.options[0].topic_id;
      if (event.type === 'num_variants_in_stream') reader.twoAnswers = true;
      if (event.async_status === IN_BACKGROUND) this.#awaiting = true;
      reader.stored ||= event.type === 'input_message';
      reader.erred ||= Boolean(event.error);
      if (event.error) this.#show(event.error.notice ?? event.error);
    });
    return reader;
  }

  async #follow(response, reader = this.#reader()) {
    const { decoder } = reader;
    try {
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
        decoder.push(text);
        sessionStorage.setItem(this.#offsetKey, reader.topic ? 0 : decoder.offset);
      }
    } catch {
      const recovering = h('span', { class: 'text-chatgpt-recovery' }, labels.recovering);
      this.#notice.replaceChildren(h('div', { role: 'status' }, recovering));
      await pause(STATUS_POLL_MS);
      await this.#resume(reader, decoder.rewind());
      return recovering.parentNode.remove();
    }
    if (reader.topic) await this.app.socket.follow(reader.topic, (text) => decoder.push(text));
    // The answer may have been announced while the stream was still being read.
    if (this.#awaiting) this.#loadHistory();
  }

  get #offsetKey() {
    return `offset/${this.messages.findLast(({ author }) => author.role === 'user')?.id}`;
  }

  /** From an offset, the deltas are of messages that this page lacks, so it needs the history. */
  async #rejoin() {
    const offset = options.rejoinsAt === 'offset' ? +sessionStorage.getItem(this.#offsetKey) : 0;
    const reader = this.#reader();
    reader.decoder.offset = offset;
    if ((await this.#resume(reader, offset)) && offset > 0) await this.#loadHistory();
  }

  /** Resolves to whether the server had a stream to give. */
  async #resume(reader, offset) {
    const response = await api('/f/conversation/resume', { conversation_id: this.id, offset });
    if (response.ok) return this.#follow(response, reader).then(() => true);
    const status = async () => (await api(`/conversation/${this.id}/stream_status`)).json();
    while ((await status()).status === 'IS_STREAMING') await pause(STATUS_POLL_MS);
    await this.#loadHistory();
    return false;
  }

  #updated({ conversation_id, update_type, update_content }) {
    if (conversation_id !== this.id || !this.#awaiting) return;
    if (update_type !== 'add-messages') return this.#loadHistory();
    this.#awaiting = false;
    for (const message of update_content.messages) this.#put(message);
  }

  /** With no `position` the user has skipped the question, and the first answer stays. */
  async #choose(position) {
    const variants = this.#variants.splice(0);
    const chosen = variants[position ?? 0];
    this.messages = [...this.messages.filter((one) => !variants.includes(one)), chosen];
    this.#draw();
    const named = options.choiceShowsIn === 'request';
    await api('/paragen_submission', {
      conversation_id: this.id,
      displayed_message_ids: variants.map(({ id }) => id),
      ...(named ? { selected_message_id: variants[position]?.id } : { position }),
    });
    if (!named) await this.#loadHistory();
  }

  /** The stream has named a new chat. Its URL follows later, and its composer is then rebuilt. */
  #adopt(id) {
    localStorage.removeItem(this.draftKey);
    this.id = id;
    this.composer.saveDraft();
    if (this.temporary) return;
    const settle = () => {
      this.app.showPath(this, this.path);
      this.composer.mount();
      this.app.listChats();
    };
    if (options.provisionalUrlMs) setTimeout(settle, options.provisionalUrlMs);
    else settle();
  }

  async #loadHistory() {
    const paged = `/conversations/${this.id}?include_has_versions=true&num_turns=10`;
    const whole = `/${this.shared ? 'share' : 'conversation'}/${this.id}`;
    const response = await api(options.historyShape === 'paged' && !this.shared ? paged : whole);
    if (!response.ok) return this.#showRefusal(response);
    const history = await response.json();
    this.#awaiting = history.async_status === IN_BACKGROUND;
    this.messages = history.messages ?? [];
    for (let node = history.mapping?.[history.current_node]; node?.message;) {
      this.messages.unshift(node.message);
      node = history.mapping[node.parent];
    }
    const { metadata } = this.messages.findLast(({ author }) => author.role === 'user') ?? {};
    const undecided = metadata?.paragen_variants_info && !metadata.paragen_variant_choice;
    const fork = undecided && history.mapping?.[history.mapping[history.current_node].parent];
    this.#variants = fork ? fork.children.map((id) => history.mapping[id].message) : [];
    if (history.page_info?.has_previous_page) {
      const older = await api(
        `/conversations/${this.id}/messages?before=${history.page_info.start_cursor}`,
      );
      if (older.ok) this.messages.unshift(...(await older.json()).messages);
    }
    if (history.gizmo_id && !this.project) {
      this.project = history.gizmo_id;
      this.app.showPath(this, this.path);
      this.project += '-my-project';
      setTimeout(() => this.app.showPath(this, this.path), options.provisionalUrlMs);
    }
    this.#draw();
    return true;
  }

  #showRefusal(response) {
    if (response?.status === 401) return this.app.logOut();
    if (response?.status !== 429) {
      return this.#show({ 404: 'missing', 413: 'tooLong' }[response?.status] ?? 'failed');
    }
    const close = button('close', () => dialog.remove());
    const dialog = h('div', { role: 'dialog' }, h('h2', {}, labels.rateLimit), close);
    document.body.append(dialog);
  }

  #show(notice) {
    this.#notice.replaceChildren(
      notice === 'full'
        ? h('div', { class: 'text-token-text-error' }, labels.full)
        : h('aside', { role: 'alert' }, labels[notice] ?? notice),
    );
  }

  #put(message) {
    const at = this.messages.findIndex(({ id }) => id === message.id);
    this.messages[at < 0 ? this.messages.length : at] = message;
    if (message.end_turn) this.#replyEndedAt = performance.now();
    this.#draw();
  }

  /** Takes the last question and all after it off the page, and returns the question. */
  #rewind() {
    const at = this.messages.findLastIndex(({ author }) => author.role === 'user');
    return this.messages.splice(at)[0];
  }

  /** On an animation frame, so a hidden tab draws nothing. */
  #draw() {
    if (this.#drawing) return;
    this.#drawing = true;
    const actions = {
      regenerate: () => this.#post('variant', this.#rewind()),
      edit: () => {
        const field = h('textarea', { 'data-standin': 'edited' });
        const send = () => this.#rewind() && this.send(field.value, []);
        this.#notice.replaceChildren(
          field,
          button('send', send, { 'data-standin': 'send-edited' }),
        );
      },
      branch: async () => {
        const branch = await (await api(`/conversation/${this.id}/branch`, {})).json();
        this.app.go(`/c/${branch.conversation_id}`);
      },
    };
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.#turns.replaceChildren(...drawTurns(this.messages, this.answering ? {} : actions));
      if (this.#variants.length > 1 && !this.answering) {
        this.#turns.append(drawChooser(this.#variants, (position) => this.#choose(position)));
      }
      this.#turns.scrollTop = this.#turns.scrollHeight;
    });
  }
}
