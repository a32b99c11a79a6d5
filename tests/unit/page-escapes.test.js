// Putting a text of Tabhand's back where the app shell has escaped it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { restoreIn, restoreInBody } from '../../extension/page/composer/escapes.js';
import { BARE_URL, escape, linkTo } from '../standin/page/markdown.js';
import { forAll } from '../support/property.js';

const MARKER = '[tabhand abcdefabcdef]';
const PIECES = [...'\\`*_[]()<>&#;!- \n\ta漢😀', '&#x20;', 'https://e.com/a_(b)', '[x](y)', '\\n'];
const words = fc.array(fc.constantFrom(...PIECES), { maxLength: 40 }).map((all) => all.join(''));

function asMarkdown(text) {
  const line = (one) =>
    one
      .split(new RegExp(`(${BARE_URL.source})`))
      .map((piece, index) => (index % 2 ? linkTo(piece) : escape(piece, index === 0)))
      .join('');
  return text.split('\n').map(line).join('\\\n');
}

test('any text comes back whole', () => {
  forAll(fc.tuple(words, words), ([before, after]) => {
    const text = `${before}${MARKER}${after}`;
    assert.equal(restoreIn(asMarkdown(text), text), text);
  });
});

test("the user's words and chips beside it stay as the page wrote them", () => {
  forAll(fc.tuple(words, words), ([users, ours]) => {
    const [before, chip] = [`${asMarkdown(`${users}.`)}\n\n`, ' [Tabhand](app://asdk_app_1)'];
    const text = `${MARKER}${ours}.`;
    assert.equal(restoreIn(before + asMarkdown(text) + chip, text), before + text + chip);
  });
});

test('other ways to write Markdown are undone too', () => {
  const text = `${MARKER}\n\ta_b \\d www.e.com https://e.com \`c\\_\`\nend`;
  const sent = `\\${MARKER}\n\n&#x9;a\\_b \\d [www.e.com](http://www.e.com) <https://e.com> \`c\\_\`\n\nend`;
  assert.equal(restoreIn(sent, text), text);
});

test('a text that is verbatim, cut or changed is left alone', () => {
  const text = `${MARKER}\na_b  c`;
  for (const sent of [`mine\\_ ${text}`, text.replace(' c', '\u00a0c'), 'a\\_b  c']) {
    assert.equal(restoreIn(sent, text), sent);
  }
  for (const sent of [text.slice(0, -1), text.replace('a_', 'x_')].map(asMarkdown)) {
    assert.equal(restoreIn(sent, text), sent);
  }
});

test('no other byte of a request changes', () => {
  const text = `${MARKER} $& a_b`;
  const copy = JSON.stringify(asMarkdown(text));
  const body = (part) =>
    `{"title":${copy}, "n":1.0,"messages":[{"content":{"parts":[{"x":12345678901234567890},${part}]}}]}`;
  assert.equal(restoreInBody(body(copy), [text]), body(JSON.stringify(text)));
  for (const other of [body('"mine\\\\_"'), '', '[', '{"messages":[null,{"content":7}]}']) {
    assert.equal(restoreInBody(other, [text]), null);
  }
});
