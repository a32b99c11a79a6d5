import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { visible, visibleLine } from '../../extension/panel/pieces/visible.js';

test('escapes, direction marks and characters of no width are spelt out', () => {
  assert.equal(visible('\x1b[2Krm\r\x7f\x9b'), '␛[2Krm␍⟨U+007F⟩⟨U+009B⟩');
  assert.equal(
    visible('a\u202egnp.sh\u2066\u200b\u3164'),
    'a⟨U+202E⟩gnp.sh⟨U+2066⟩⟨U+200B⟩⟨U+3164⟩',
  );
  assert.equal(visible('ls\u{e0041}\u2028r\u200dm'), 'ls⟨U+E0041⟩⟨U+2028⟩r⟨U+200D⟩m');
});

test('ordinary text of any script, and whole emoji, are left alone', () => {
  const text = 'Zwölf\t漢 שלום 👩‍👩‍👧 ❤️ <b>\n';
  assert.equal(visible(text), text);
});

test('a name stays on one line', () => {
  assert.equal(visibleLine('a\nb\tc'), 'a␊b␉c');
});

test('no control or direction mark survives, wherever it stands', () => {
  const unit = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('\u202e', '\x1b', '👩', '\u200d'),
  );
  const steers = /[\p{Cc}\p{Bidi_Control}]/u;
  fc.assert(
    fc.property(fc.array(unit), (parts) => !steers.test(visibleLine(parts.join('')))),
    { seed: 1 },
  );
});
