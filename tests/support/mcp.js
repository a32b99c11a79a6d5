// The official MCP client, on `tabhand mcp` or on a connector URL.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const CALL_TIMEOUT_MS = 120_000;

export class Mcp {
  /** What `tabhand mcp` has printed there. */
  stderr = '';
  client = new Client({ name: 'tabhand-tests', version: '1.0.0' });

  /** Starts `tabhand mcp` of a Scratch, in its project unless `cwd` says otherwise. */
  static async stdio(scratch, { cwd = scratch.project.dir, env } = {}) {
    const mcp = new Mcp();
    const transport = new StdioClientTransport({
      command: scratch.binary,
      args: ['mcp'],
      cwd,
      env: { ...scratch.env, ...env },
      stderr: 'pipe',
    });
    transport.stderr.on('data', (chunk) => (mcp.stderr += chunk));
    await mcp.client.connect(transport);
    mcp.pid = transport.pid;
    return mcp;
  }

  static async http(url, { headers } = {}) {
    const mcp = new Mcp();
    const options = { requestInit: { headers } };
    await mcp.client.connect(new StreamableHTTPClientTransport(new URL(url), options));
    return mcp;
  }

  async tools() {
    return (await this.client.listTools()).tools;
  }

  async names() {
    return (await this.tools()).map((tool) => tool.name);
  }

  /** The result, with its `text`, `images`, `structured` content and, on an error, its `code`. */
  async call(name, args = {}, { meta, ...options } = {}) {
    const result = await this.client.callTool({ name, arguments: args, _meta: meta }, undefined, {
      timeout: CALL_TIMEOUT_MS,
      ...options,
    });
    const blocks = (type) => result.content.filter((block) => block.type === type);
    const text = blocks('text')
      .map((block) => block.text)
      .join('\n');
    const isError = result.isError === true;
    const code = isError ? /^[A-Z_]+(?=:)/.exec(text)?.[0] : undefined;
    const structured = result.structuredContent;
    return { ...result, text, images: blocks('image'), structured, isError, code };
  }

  /** As `call`, but throws if the result is an error. */
  async ok(name, args, options) {
    const result = await this.call(name, args, options);
    if (result.isError) throw new Error(`${name} failed: ${result.text}`);
    return result;
  }

  close() {
    return this.client.close();
  }
}

/** Approves the project and connects over stdio, for as long as the test `t` lasts. */
export async function connect(t, scratch, { allow = true, ...options } = {}) {
  if (allow) await scratch.tabhand('allow', scratch.project.dir);
  const mcp = await Mcp.stdio(scratch, options);
  t.after(() => mcp.close());
  return mcp;
}
