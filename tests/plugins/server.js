// The smallest MCP server over stdio. It uses no SDK, so that a plugin built on it can misbehave.
import readline from 'node:readline';

export const send = (message, bytes = 0) =>
  console.log(JSON.stringify({ jsonrpc: '2.0', ...message }).padEnd(bytes));
export const text = (words) => ({ content: [{ type: 'text', text: words }] });
export const PIXEL = {
  type: 'image',
  mimeType: 'image/png',
  data: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==',
};

/**
 * A call's argument `answer_bytes` pads the answer's line to that size.
 * @param tools by name: `{run(args, request), …its definition}`; it may change while this serves
 * @param options.modern it speaks revision 2026-07-28 and no other
 */
export function serve(tools, { pageSize = Infinity, modern = false, onMessage } = {}) {
  const capabilities = { tools: { listChanged: true } };
  const serverInfo = { name: 'fixture', version: '1' };
  const hints = { ttlMs: 0, cacheScope: 'private' };
  const define = ([name, tool]) => ({ name, inputSchema: { type: 'object' }, ...tool });
  const methods = {
    ...(modern
      ? { 'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities, ...hints }) }
      : { initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo }) }),
    'tools/list': ({ cursor = 0 }) => {
      const [all, end] = [Object.entries(tools).map(define), Number(cursor) + pageSize];
      const nextCursor = end < all.length ? String(end) : undefined;
      return { tools: all.slice(cursor, end), nextCursor, ...(modern && hints) };
    },
    'tools/call': (params) => tools[params.name].run(params.arguments, params),
  };
  readline.createInterface({ input: process.stdin }).on('line', async (line) => {
    const message = JSON.parse(line);
    const { id, method, params = {} } = message;
    onMessage?.(message);
    if (id === undefined) return;
    try {
      if (!methods[method]) throw new Error('Method not found');
      const result = await methods[method](params);
      const complete = { ...(modern && { resultType: 'complete' }), ...result };
      send({ id, result: complete }, params.arguments?.answer_bytes);
    } catch (error) {
      send({ id, error: { code: methods[method] ? -32603 : -32601, message: error.message } });
    }
  });
}
