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
  if (shapes) return [...new Set(shapes.map(typeOf))].join('; or ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items ?? {})}`;
  return schema.type ?? 'any';
}

/** Every argument as its path, its schema and whether it is required, with those inside others. */
export function argumentsOf(schema, above = '') {
  if (schema.type === 'array') return argumentsOf(schema.items ?? {}, `${above}[]`);
  const shapes = schema.oneOf ?? schema.anyOf;
  if (shapes) return shapes.flatMap((shape) => argumentsOf(shape, above));
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const key = above ? `${above}.${name}` : name;
    const required = schema.required?.includes(name) ?? false;
    return [{ key, schema: field, required }, ...argumentsOf(field, key)];
  });
}

function notesOf(schema, required) {
  if (schema.const !== undefined) return ['This kind takes the fields that follow.'];
  const most = schema.maximum ?? schema.maxItems ?? schema.maxLength;
  return [
    required && 'Required.',
    schema.description.replace(/(?<!\.)$/, '.'),
    schema.default !== undefined && `Default: \`${JSON.stringify(schema.default)}\`.`,
    most !== undefined && `At most ${most}.`,
  ].filter(Boolean);
}

function section({ name, description, inputSchema }) {
  const body = TEXT_ARGUMENTS.find((key) => key in inputSchema.properties);
  const rows = argumentsOf(inputSchema).map(({ key, schema, required }) => {
    const notes = notesOf(schema, required).join(' ');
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
