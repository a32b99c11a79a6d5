// What a game cost, for each chat and in all.
import { getEncoding } from 'js-tiktoken';

const COLUMNS = ['messages', 'calls', 'tokens sent', 'tokens answered'];

/** @param names the name of each of the stand-in's chats */
export function score(names) {
  const encoding = getEncoding('o200k_base');
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const tokens = (texts) => sum(texts.map((text) => encoding.encode(text, [], []).length));
  const rows = [...names].map(([chat, name]) => {
    const openers = chat.replies.join('\n').match(/\btabhand\s+[a-z0-9]{6}\s+\S/gi) ?? [];
    const sent = chat.sent.map(({ text }) => text);
    return [name, sent.length, openers.length, tokens(sent), tokens(chat.replies)];
  });
  const totals = COLUMNS.map((_, column) => sum(rows.map((row) => row[column + 1])));
  const line = ([name, ...cells]) =>
    name.padEnd(10) + cells.map((cell, at) => `${cell}`.padStart(COLUMNS[at].length + 2)).join('');
  return [['chat', ...COLUMNS], ...rows, ['all', ...totals]].map(line).join('\n');
}
