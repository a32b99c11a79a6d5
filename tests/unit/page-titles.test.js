// Which titles the page tells the host, and when.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Page } from '../support/played-page.js';

const told = (page) =>
  page.of('title').map(({ conversation, title }) => `${conversation} ${title}`);
const askForList = (page) => page.request('GET', '/conversations?offset=0&limit=28');
const answer = (exchange, titles) => {
  const items = Object.entries(titles).map(([id, title]) => ({ id, title }));
  exchange.write(JSON.stringify({ items: [null, ...items] })).end();
};

test('a rename counts in either form, once ChatGPT has taken it', () => {
  const page = new Page();
  page.request('POST', '/conversation/id/D/rename', { title: 'Refused' }, 500).end();
  page.request('POST', '/conversation/id/D/rename', { title: 'Newer' }).end();
  page.request('PATCH', '/conversation/C', { title: 'x'.repeat(201) }).end();
  page.request('PATCH', '/conversation/C', { is_archived: true }).end();
  assert.deepEqual(told(page), ['D Newer', `C ${'x'.repeat(200)}`]);
});

test('of the list of chats, only the one on display and what has changed are told', () => {
  const page = new Page();
  answer(askForList(page), { C: 'Shown', D: 'Private', E: 'Old', F: null });
  answer(askForList(page), { C: 'Shown', D: 'Private', E: 'New', F: 7 });
  assert.deepEqual(told(page), ['C Shown', 'E New']);
});

test('a list that a rename has overtaken does not bring the old title back', () => {
  const page = new Page();
  const slow = askForList(page);
  page.request('POST', '/conversation/id/C/rename', { title: 'New' }).end();
  answer(slow, { C: 'Old' });
  page.traffic.titles.report('C');
  assert.deepEqual(told(page), ['C New', 'C New']);
});
