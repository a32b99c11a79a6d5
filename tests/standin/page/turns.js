// Draws the messages of either shell. What is drawn is no faithful copy of them, as on the real site.
import { blocksOf } from '../markup.js';
import { button, classic, h, labels, options } from './dom.js';

const EXCHANGES_DRAWN = 3;
const CODE = { wholeUpTo: 4000, shown: 2339 };
const CITATION_MARK = /\ue200.*?\ue201/g;

const textOf = ({ content }) => content.parts.filter((part) => typeof part === 'string').join('');

export const isAnswer = ({ author, recipient, channel }) =>
  author.role === 'assistant' && recipient === 'all' && (channel ?? 'final') === 'final';

/** @param choose is given the position of the preferred answer, or nothing for Skip */
export function drawChooser(answers, choose) {
  const offer = (name, position) =>
    h('button', { type: 'button', 'data-standin': name, onclick: () => choose(position) }, name);
  const column = (answer, position) =>
    h('div', {}, markdown(answer, false), offer(`prefer-${position + 1}`, position));
  return h('div', {}, answers.map(column), offer('skip'));
}

/** @param actions `edit`, `regenerate` and `branch`, offered on the last exchange */
export function drawTurns(messages, actions) {
  const exchanges = [];
  for (const message of messages) {
    if (message.author.role === 'user') exchanges.push({ question: message });
    else if (isAnswer(message) && exchanges.length) exchanges.at(-1).answer = message;
  }
  return exchanges.flatMap((exchange, index) => {
    const age = exchanges.length - 1 - index;
    if (options.virtualises && age >= EXCHANGES_DRAWN) {
      const placeholder = {
        'data-turn-id-container': exchange.question.id,
        'data-is-intersecting': 'false',
      };
      return classic ? h('div', placeholder) : [];
    }
    const buttons = Object.entries(age === 0 ? actions : {}).map(([name, act]) =>
      button(name, act),
    );
    return (classic ? classicExchange : appExchange)(exchange, index, buttons);
  });
}

function classicExchange({ question, answer }, index, buttons) {
  const section = (role, number, turnId, message, ...content) =>
    h(
      'section',
      { 'data-testid': `conversation-turn-${number}`, 'data-turn': role, 'data-turn-id': turnId },
      h('div', { 'data-message-author-role': role, 'data-message-id': message.id }, content),
    );
  const asked = section('user', index * 2 + 1, question.id, question, userText(question));
  if (!answer) return [asked];
  const body = h('div', { class: 'markdown' }, markdown(answer, false));
  const copy = button('copy', null, { 'data-testid': 'copy-turn-action-button' });
  const done = answer.end_turn && h('div', {}, copy, buttons);
  return [
    asked,
    section('assistant', index * 2 + 2, answer.metadata.turn_exchange_id, answer, body, done),
  ];
}

function appExchange({ question, answer }, index, buttons) {
  const unit = (role, message, ...content) =>
    h(
      'div',
      {
        'data-chatgpt-search-unit-key': `fallback-turn-${index}:${role}`,
        'data-chatgpt-search-message-ids': message.id,
      },
      content,
    );
  return h(
    'div',
    { 'data-turn-key': question.id, 'data-talvt-turn-state': 'in_progress' },
    unit(
      'user',
      question,
      h('div', { 'data-user-message-bubble': true }, userText(question)),
      h('div', { class: 'turn-action-controls' }),
    ),
    answer &&
      unit(
        'assistant',
        answer,
        answer.metadata.model_dil_v2
          ? h('div', { 'data-dil-source-message-id': answer.id }, markdown(answer, true))
          : h('div', { 'data-markdown-text-style': 'assistant-message' }, markdown(answer, false)),
        answer.end_turn &&
          h('div', { class: 'turn-action-controls' }, button('copy', null), buttons),
      ),
  );
}

function userText(message) {
  return h('div', { class: 'whitespace-pre-wrap' }, textOf(message));
}

function markdown(answer, compiled) {
  const paragraphs = (text) =>
    text
      .split(/\n{2,}/)
      .filter((part) => part.trim())
      .map((part) => h('p', {}, part.replace(/\*|\b_|_\b/g, '')));
  return blocksOf(textOf(answer).replace(CITATION_MARK, '')).flatMap(({ kind, language, text }) => {
    if (kind === 'prose') return paragraphs(text);
    if (kind === 'WritingBlock') return h('div', {}, paragraphs(text));
    return (compiled ? compiledBlock : codeBlock)(language, text);
  });
}

function compiledBlock(language, code) {
  return h(
    'div',
    { 'data-d-component': 'code_block' },
    h('div', {}, `${language} · ${labels.copy}`),
    h('pre', {}, h('code', {}, code)),
  );
}

function codeBlock(language, code) {
  const cut = options.virtualises && code.length > CODE.wholeUpTo;
  const lines = (cut ? code.slice(0, CODE.shown) : code).split('\n');
  return h(
    classic ? 'pre' : 'div',
    { 'data-markdown-copy': !classic && 'code-block' },
    h('div', { 'data-markdown-copy': 'exclude' }, `${language} · ${labels.copy}`),
    h(
      'div',
      { class: 'cm-content' },
      lines.map((line) => h('div', { class: 'cm-line' }, line)),
    ),
  );
}
