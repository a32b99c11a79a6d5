// Tabhand and its peers, all driven by one small MCP client, so that none pays for a heavier one.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Scratch } from '../support/scratch.js';
import { memoryMiB } from './measure.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** A child process that answers one line of JSON with another. */
class Lines {
  #waiting;

  constructor(program, args, scratch, env) {
    const options = { cwd: scratch.project.dir, env: { ...scratch.env, ...env } };
    this.child = spawn(program, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] });
    this.exited = once(this.child, 'exit');
    this.exited.then(() => this.#waiting?.reject(new Error(`${program} exited`)));
    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      if (!message.method) this.#waiting.resolve(message);
    });
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  ask(message) {
    this.send(message);
    return new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
  }

  async close() {
    this.child.kill();
    await this.exited;
  }
}

class Server extends Lines {
  #id = 0;

  async request(method, params) {
    const { result, error } = await this.ask({ jsonrpc: '2.0', id: ++this.#id, method, params });
    assert.ifError(error);
    return result;
  }

  async greet() {
    const clientInfo = { name: 'bench', version: '1' };
    await this.request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo,
    });
    this.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    this.tools = (await this.request('tools/list', {})).tools;
    assert.ok(this.tools.length > 0);
    return this;
  }

  /** Calls a tool and returns the milliseconds that it took. `check` then gets the result's text. */
  async time(name, args, check) {
    const start = performance.now();
    const result = await this.request('tools/call', { name, arguments: args });
    const elapsed = performance.now() - start;
    const text = result.content.map((part) => part.text).join('\n');
    assert.ok(!result.isError, text);
    assert.ok(check(text), `${name} gave a wrong answer: ${text.slice(0, 500)}`);
    return elapsed;
  }
}

/** Runs `work` in a new installation with default settings whose project is approved. */
export async function inScratch(work) {
  const scratch = new Scratch();
  try {
    await scratch.tabhand('allow', scratch.project.dir);
    return await work(scratch);
  } finally {
    await scratch.close();
  }
}

export const tabhand = (scratch) => new Server(scratch.binary, ['mcp'], scratch).greet();

export function filesystem(scratch) {
  const script = here('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  return new Server(process.execPath, [script, scratch.project.dir], scratch).greet();
}

/** With telemetry off and no network, since it would also fetch flags and a browser. */
export function desktopCommander(scratch) {
  const script = here('node_modules/@wonderwhy-er/desktop-commander/dist/index.js');
  const offline = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
  const env = { DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1', DC_FLAG_URL: 'data:application/json,{}' };
  const args = [...offline, process.execPath, script, '--no-onboarding'];
  return new Server('bwrap', args, scratch, env).greet();
}

/** Times bare programs: `time(argv, check)`. Node's own way to start one would flatter Tabhand. */
export function bare(scratch) {
  const timer = new Lines('python3', [here('time_program.py')], scratch);
  return {
    close: () => timer.close(),
    async time(argv, check) {
      const { ms, output } = await timer.ask(argv);
      assert.ok(check(output), `${argv[0]} gave a wrong answer: ${output.slice(0, 500)}`);
      return ms;
    },
  };
}

/** The resident memory of the daemon and of the pipe to it, in MiB. */
export async function tabhandMemory(scratch, server, field) {
  return memoryMiB((await scratch.status()).pid, field) + memoryMiB(server.child.pid, field);
}
