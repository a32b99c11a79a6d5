/** Characters that draw nothing or rearrange their neighbours, but for tab and newline. */
const UNSEEN = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;

/** A whole emoji comes first, since its joiners and selectors are part of the picture. */
const EMOJI_OR_UNSEEN = new RegExp(`(\\p{RGI_Emoji})|${UNSEEN.source}`, 'gv');

const CONTROL_PICTURES = 0x2400;

/**
 * Spells out what would not be seen, so that a command or a name cannot pass for another.
 * @param {string} text
 */
export function visible(text) {
  if (!UNSEEN.test(text)) return text;
  return text.replace(EMOJI_OR_UNSEEN, (character, emoji) => {
    if (emoji) return emoji;
    const code = character.codePointAt(0) ?? 0;
    if (code < 0x20) return String.fromCodePoint(CONTROL_PICTURES + code);
    return `⟨U+${code.toString(16).toUpperCase().padStart(4, '0')}⟩`;
  });
}

/**
 * The same for a name or a path, where a line break or a tab would hide what follows.
 * @param {string} text
 */
export const visibleLine = (text) => visible(text).replaceAll('\n', '␊').replaceAll('\t', '␉');
