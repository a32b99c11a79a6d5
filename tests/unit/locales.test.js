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
  assert.deepEqual(untranslated, [
    'extName',
    'language',
    'cause_about',
    'role_assistant',
    'role_tabhand',
  ]);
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

/** The right side of a type in wire.d.ts, which a Rust test holds to the host's own. */
const wireType = (name) =>
  new RegExp(`^export type ${name} = (.*);$`, 'm').exec(read('wire.d.ts'))[1];

/** Each variant of a tagged type, with the slots that its details need. */
const variants = (name, prefix) =>
  [...wireType(name).matchAll(/"type": "(\w+)"(?:, "details": ([^}]+))? }/g)].map(
    ([, type, details]) => [
      prefix + type,
      details?.split(',').map((_, index) => `$${index + 1}`) ?? [],
    ],
  );

for (const [language, all] of Object.entries({ English: english, Chinese: chinese })) {
  const worded = (prefix) =>
    Object.fromEntries(
      Object.entries(all)
        .filter(([key]) => key.startsWith(prefix))
        .map(([key, { message }]) => [key, [...new Set(message.match(/\$\d/g))].sort()]),
    );

  test(`${language} words every error code, the host's and the extension's`, () => {
    const codes = [...wireType('ErrorCode').match(/\w+/g), ...captured(/RpcError\(\s*'(\w+)'/g)];
    assert.ok(codes.includes('APPROVAL_DENIED') && codes.includes('NO_PAGE'));
    assert.deepEqual(
      worded('error_'),
      Object.fromEntries(codes.map((code) => [`error_${code}`, []])),
    );
  });

  test(`${language} words every cause, with all of its details`, () => {
    // The second slot of this one takes the words of the code.
    const about = { cause_about: ['$1', '$2'] };
    assert.deepEqual(worded('cause_'), {
      ...Object.fromEntries(variants('Cause', 'cause_')),
      ...about,
    });
  });

  test(`${language} words all that doctor finds, with its details and its remedy`, () => {
    const findings = variants('DoctorFinding', 'finding_');
    assert.deepEqual(worded('finding_'), Object.fromEntries(findings));
    for (const [key] of findings) {
      assert.equal(all[key].message.split('\n').length, key.endsWith('_ok') ? 1 : 2, key);
    }
  });
}

test('no page turns text into markup', () => {
  assert.doesNotMatch(source, /innerHTML\s*=|dangerouslySetInnerHTML|insertAdjacentHTML/);
});
