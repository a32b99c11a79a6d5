// The forms in which an answer's text reaches the page: component tags, citation marks, and the
// server's rendition.

/** The ways in which a model wraps a call, whatever it was asked for. */
export const WRAPPINGS = {
  fence: (call) => `\`\`\`\`text\n${call}\n\`\`\`\``,
  'short fence': (call) => `\`\`\`text\n${call}\n\`\`\``,
  CodeBlock: (call) => `<CodeBlock language="text">${call}</CodeBlock>`,
  'CodeBlock on its own lines': (call) => `<CodeBlock language="text">\n${call}\n</CodeBlock>`,
  WritingBlock: (call) => `<WritingBlock id="58314" variant="standard">${call}</WritingBlock>`,
};

export const CITATION = '\ue200cite\ue202turn0search0\ue202turn0search3\ue201';

const BLOCK =
  /^(?<fence>`{3,})(?<language>\w*)\n(?<fenced>[^]*?)(?:\n\k<fence>`*$|(?![^]))|<(?<tag>CodeBlock|WritingBlock)\b[^>]*>\n?(?<tagged>[^]*?)\n?<\/\k<tag>>/gm;

/** Cuts an answer into `{kind, text, source}`, where `kind` is 'prose', 'fence' or a tag's name. */
export function blocksOf(answer) {
  const blocks = [];
  let at = 0;
  const prose = (source) => ({ kind: 'prose', text: source, source });
  for (const { 0: source, index, groups } of answer.matchAll(BLOCK)) {
    const { tag = 'fence', language = 'text', fenced, tagged } = groups;
    blocks.push(prose(answer.slice(at, index)));
    blocks.push({ kind: tag, language, text: fenced ?? tagged, source });
    at = index + source.length;
  }
  return [...blocks, prose(answer.slice(at))];
}

/** `fallbackMarkdown`: it keeps fenced and inline code, escapes the rest, and drops components. */
export function renditionOf(answer) {
  const escape = (text) =>
    text.replace(/(`[^`\n]+`)|(\{[^{}\n]*\})|[\\*_[\]<>#~|]/g, (found, code, expression) =>
      expression ? '' : (code ?? `\\${found}`),
    );
  return blocksOf(answer)
    .map(({ kind, text, source }) => ({ fence: source, CodeBlock: '' })[kind] ?? escape(text))
    .join('');
}
