// A plugin with the tools that the MCP conformance suite calls.
import { setTimeout as sleep } from 'node:timers/promises';
import { PIXEL, send, serve, text } from './server.js';

const SILENCE = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==';
const NOTE = {
  type: 'resource',
  resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note.' },
};

const giving = (...content) => ({ description: 'Gives fixed content.', run: () => ({ content }) });
const words = text('Some words.').content[0];

serve({
  test_simple_text: giving(words),
  test_image_content: giving(PIXEL),
  test_audio_content: giving({ type: 'audio', mimeType: 'audio/wav', data: SILENCE }),
  test_embedded_resource: giving(NOTE),
  test_multiple_content_types: giving(words, PIXEL, NOTE),
  test_error_handling: {
    description: 'Fails.',
    run: () => ({ ...text('The fixture fails on purpose.'), isError: true }),
  },
  test_tool_with_progress: {
    description: 'Reports its progress.',
    async run(_, { _meta: { progressToken } }) {
      for (const progress of [0, 50, 100]) {
        send({ method: 'notifications/progress', params: { progressToken, progress, total: 100 } });
        await sleep(300);
      }
      return text('Done.');
    },
  },
  test_custom_headers: {
    ...giving(words),
    inputSchema: {
      type: 'object',
      properties: { region: { type: 'string', 'x-mcp-header': 'Region' } },
      required: ['region'],
    },
  },
  json_schema_2020_12_tool: {
    ...giving(words),
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { $anchor: 'addressDef', type: 'object' } },
      properties: { address: { $ref: '#/$defs/address' }, phone: { type: 'string' } },
      allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['address'] }] }],
      if: { required: ['phone'] },
      then: { maxProperties: 1 },
      else: { required: ['address'] },
      additionalProperties: false,
    },
  },
});
