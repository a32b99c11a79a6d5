// The routes under /backend-api.
import { randomUUID } from 'node:crypto';
import { buffer, json } from 'node:stream/consumers';
import { Conversation } from './conversation.js';
import { cutOff } from './stream.js';

const REFUSALS = {
  'logged-out': [401, 'token_expired'],
  missing: [404, 'conversation_not_found'],
  deleted: [404, 'conversation_deleted'],
  'no-resume': [404, 'tokenless_resume_unavailable'],
  'too-long': [413, 'message_length_exceeds_limit'],
  'input-too-large': [413, 'input_too_large'],
  'bad-request': [422, 'invalid_request'],
  'rate-limit': [429, 'rate_limit_exceeded'],
  'server-error': [500, 'internal_error'],
};

class Refusal extends Error {}

/** Each handler returns the JSON to answer with, or nothing if it has answered by itself. */
const ROUTES = [
  ['POST', /^\/f\/conversation\/prepare$/, () => ({ status: 'ok' })],
  ['POST', /^\/f\/conversation\/resume$/, resume],
  ['POST', /^(?:\/f)?\/conversation$/, send],
  ['POST', /^\/stop_conversation$/, stop],
  ['POST', /^\/paragen_submission$/, choose],
  ['POST', /^\/files$/, upload],
  ['POST', /^\/conversation\/([^/]+)\/branch$/, branch],
  ['POST', /^\/conversation\/id\/([^/]+)\/rename$/, rename],
  ['PATCH', /^\/conversation\/([^/]+)$/, rename],
  ['GET', /^\/conversation\/([^/]+)\/stream_status$/, streamStatus],
  ['GET', /^\/(?:conversation|share)\/([^/]+)$/, (asked) => history(asked).asMapping()],
  ['GET', /^\/conversations\/([^/]+)(?:\/messages)?$/, historyPage],
  ['GET', /^\/conversations$/, list],
  ['GET', /^\/models$/, models],
];

export async function serveBackend(chatgpt, request, response, url) {
  const path = url.pathname.replace('/backend-api', '');
  const answer = (status, body) => {
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  };
  try {
    if (chatgpt.options.loggedOut) throw new Refusal('logged-out');
    const route = ROUTES.find(([method, form]) => method === request.method && form.test(path));
    if (!route) throw new Refusal('missing');
    const [, form, handle] = route;
    const body = await handle({ chatgpt, request, response, url, id: form.exec(path)[1] });
    if (body) answer(200, body);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const [status, code] = REFUSALS[error.message];
    answer(status, { detail: { code } });
  }
}

function models({ chatgpt }) {
  const { models, windows } = chatgpt.options;
  const slugs = [...new Set([...models, ...Object.keys(windows)])];
  return { models: slugs.map((slug) => ({ slug, title: slug, max_tokens: windows[slug] })) };
}

function find(chatgpt, id) {
  const chat = chatgpt.chats.find((candidate) => candidate.id === id);
  if (!chat) throw new Refusal('missing');
  if (chat.deleted) throw new Refusal('deleted');
  return chat;
}

async function send({ chatgpt, request, response }) {
  const body = await json(request);
  const sent = chatgpt.noteSend(body);
  sent.fault = await chatgpt.onSend(sent);
  if (chatgpt.options.rateLimited) sent.fault ??= 'rate-limit';
  if (sent.text.length > chatgpt.options.maxMessageChars) sent.fault ??= 'too-long';
  if (sent.fault in REFUSALS) throw new Refusal(sent.fault);
  if (sent.fault === 'lost') return cutOff(response);

  const chat = body.conversation_id
    ? find(chatgpt, body.conversation_id)
    : chatgpt.keep(
        new Conversation({ temporary: body.history_and_training_disabled, project: body.gizmo_id }),
      );
  if (!chat.nodes.has(body.parent_message_id)) throw new Refusal('bad-request');
  const reply = chatgpt.accept(chat, sent);
  if (sent.fault === 'unacknowledged') return cutOff(response);
  await reply.stream.pipeTo(response);
}

async function resume({ chatgpt, request, response }) {
  const { conversation_id, offset } = await json(request);
  const chat = find(chatgpt, conversation_id);
  if (!chatgpt.options.resumes || chat.sent.at(-1)?.fromPhone) throw new Refusal('no-resume');
  await chat.stream.pipeTo(response, offset);
}

async function choose({ chatgpt, request }) {
  const body = await json(request);
  const chosen = body.selected_message_id ?? body.displayed_message_ids[body.position ?? 0];
  find(chatgpt, body.conversation_id).choose(chosen);
  return { status: 'ok' };
}

async function stop({ chatgpt, request }) {
  const chat = find(chatgpt, (await json(request)).conversation_id);
  chatgpt.stops.push(chat);
  chat.reply?.stop();
  return { status: 'ok' };
}

async function upload({ chatgpt, request, url }) {
  const asked = url.searchParams.get('name');
  const taken = [...chatgpt.files.values()].some(({ name }) => name === asked);
  const name = taken ? asked.replace(/(\.\w+)?$/, '(1)$1') : asked;
  const id = `file-${randomUUID()}`;
  const type = request.headers['content-type'];
  chatgpt.files.set(id, { name, type, bytes: await buffer(request) });
  return { id, name, mime_type: type };
}

function branch({ chatgpt, id }) {
  return { conversation_id: chatgpt.keep(find(chatgpt, id).branch()).id };
}

async function rename({ chatgpt, request, id }) {
  find(chatgpt, id).title = (await json(request)).title;
  return { success: true };
}

function streamStatus({ chatgpt, id }) {
  return { status: find(chatgpt, id).stream?.status ?? 'COMPLETE' };
}

function history({ chatgpt, id }) {
  if (chatgpt.options.rateLimited) throw new Refusal('rate-limit');
  return find(chatgpt, id);
}

function historyPage(asked) {
  const query = asked.url.searchParams;
  return history(asked).asPage(Number(query.get('num_turns') ?? 10), query.get('before'));
}

function list({ chatgpt }) {
  const listed = chatgpt.chats.filter((chat) => !chat.temporary && !chat.deleted);
  return { items: listed.map((chat) => ({ id: chat.id, title: chat.listedTitle })).reverse() };
}
