// extension/vendor/ holds copies from npm packages. UPDATE_VENDOR=1 refreshes them.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';

const COPIES = {
  'preact.js': 'preact/dist/preact.mjs',
  'hooks.js': 'preact/hooks/dist/hooks.mjs',
  'preact.LICENSE': 'preact/LICENSE',
  'htm.js': 'htm/dist/htm.mjs',
  'htm.LICENSE': 'htm/LICENSE',
};

/** A browser cannot resolve a bare package name, and the source maps are not copied. */
const adapted = (source) =>
  source.replace('from"preact"', 'from"./preact.js"').replace(/\/\/# sourceMappingURL=.*\n?/, '');

for (const [name, origin] of Object.entries(COPIES)) {
  test(`vendor/${name} is the package's ${origin}`, () => {
    const copy = new URL(`../../extension/vendor/${name}`, import.meta.url);
    const source = readFileSync(new URL(`../../node_modules/${origin}`, import.meta.url), 'utf8');
    if (process.env.UPDATE_VENDOR) writeFileSync(copy, adapted(source));
    assert.equal(readFileSync(copy, 'utf8'), adapted(source));
  });
}
