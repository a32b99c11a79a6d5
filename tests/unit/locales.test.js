// The type checker refuses a key that English lacks wherever `t` is called, built keys included.
// These tests hold the other language, the manifest and the direct calls to the same list.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const root = new URL('../../extension/', import.meta.url);
const read = (name) => fs.readFileSync(new URL(name, root), 'utf8');
const messages = (language) => JSON.parse(read(`_locales/${language}/messages.json`));
const [english, chinese] = [messages('en'), messages('zh_TW')];
const source = fs
  .readdirSync(root, { recursive: true })
  .filter((name) => /^(manifest\.json|(background|page|panel)\b.*\.js)$/.test(name))
  .map(read)
  .join('\n');
const captured = (pattern) => [...source.matchAll(pattern)].map((match) => match[1]);

test('both languages have the same keys, with the same substitutions', () => {
  const slots = (all) =>
    Object.entries(all).map(([key, { message }]) => [key, message.match(/\$\d/g)?.sort()]);
  assert.deepEqual(Object.fromEntries(slots(chinese)), Object.fromEntries(slots(english)));
});

test('Chinese leaves only names untranslated', () => {
  const untranslated = Object.keys(chinese).filter(
    (key) => !/\p{Script=Han}/u.test(chinese[key].message),
  );
  assert.deepEqual(untranslated, ['extName', 'language', 'role_assistant', 'role_tabhand']);
});

test('every key that is asked for by name exists', () => {
  const used = [...captured(/\b(?:t|getMessage)\(\s*'(\w+)'/g), ...captured(/__MSG_(\w+)__/g)];
  assert.ok(used.length > 100);
  assert.deepEqual(
    used.filter((key) => !(key in english)),
    [],
  );
});

test('no key is left unused', () => {
  const named = new Set([...captured(/'(\w+)'/g), ...captured(/__MSG_(\w+)__/g)]);
  const prefixes = captured(/`(\w+_)\$\{/g);
  const unused = (key) => !named.has(key) && !prefixes.some((prefix) => key.startsWith(prefix));
  assert.deepEqual(Object.keys(english).filter(unused), []);
});

test('no page turns text into markup', () => {
  assert.doesNotMatch(source, /innerHTML\s*=|dangerouslySetInnerHTML|insertAdjacentHTML/);
});
