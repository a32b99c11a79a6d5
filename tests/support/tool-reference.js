// Writes docs/tools.md from what `tools/list` answers.
const TEXT_ARGUMENTS = ['patch', 'cmd', 'command', 'content', 'query', 'pattern', 'chars', 'text'];

const INTRO = `# Tools

<!-- Generated from the schemas: UPDATE=1 tests/run tests/binary/promises.test.js -->

The setting \`toolset\` chooses between two sets on the same engines. Paths are native, or relative to the caller's folder. An unknown argument is refused. On the [relay](relay.md), the argument marked † can follow the JSON unescaped.
`;

const SETS = {
  codex: `## The \`codex\` set

\`find\` is listed while commands are off, and always on the relay. \`update_plan\` is listed while recording is on. It and \`agents\` need an armed chat. See also [file changes](undo.md), [commands](commands.md) and [teams](teams.md).`,
  catdesk: `## The \`catdesk\` set

In read-only, only the tools that change nothing are listed. The relay offers \`agents\` with this set too.`,
  desktop: `## Desktop

They are offered once a capability of [the desktop](desktop.md) is on.`,
};

function typeOf(schema) {
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (choices) return choices.map((choice) => `\`${choice}\``).join(' or ');
  const shapes = schema.oneOf ?? schema.anyOf;
  if (shapes) return shapes.map(typeOf).join('; or ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items ?? {})}`;
  if (!schema.properties) return schema.type ?? 'any';
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    const optional = schema.required?.includes(name) ? '' : '?';
    const plain =
      ['string', 'integer', 'number', 'boolean'].includes(field.type) &&
      !field.enum &&
      !field.const;
    return `${name}${optional}${plain ? '' : `: ${typeOf(field)}`}`;
  });
  return `{${fields.join(', ')}}`;
}

function notesOf(schema, required) {
  const most = schema.maximum ?? schema.maxItems ?? schema.maxLength;
  return [
    required && 'Required.',
    schema.description.replace(/(?<!\.)$/, '.'),
    schema.default !== undefined && `Default: \`${JSON.stringify(schema.default)}\`.`,
    most !== undefined && `At most ${most}.`,
  ].filter(Boolean);
}

function section({ name, description, inputSchema: { properties, required = [] } }) {
  const body = TEXT_ARGUMENTS.find((key) => key in properties);
  const rows = Object.entries(properties).map(([key, schema]) => {
    const notes = notesOf(schema, required.includes(key)).join(' ');
    const cells = [`\`${key}\`${key === body ? ' †' : ''}`, typeOf(schema), notes];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |\n`;
  });
  const table = rows.length
    ? `\n| Argument | Type | Notes |\n| --- | --- | --- |\n${rows.join('')}`
    : '';
  const [summary, ...example] = description.split('\n');
  const block = example.length ? `\n\`\`\`text\n${example.join('\n')}\n\`\`\`\n` : '';
  return `### ${name}\n\n${summary.replace(/[*<]/g, '\\$&')}\n${block}${table}`;
}

export function toolReference(sets) {
  const parts = Object.entries(sets).flatMap(([name, tools]) => [
    `${SETS[name]}\n`,
    ...tools.map(section),
  ]);
  return [INTRO, ...parts].join('\n');
}
