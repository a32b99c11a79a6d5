// A scratch installation that needs no /proc and no Chromium, so it works on every system and
// under Wine.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { BINARY, Scratch } from '../support/scratch.js';

export const WINE = process.env.TABHAND_WINE;
export const ON_WINDOWS = Boolean(WINE) || process.platform === 'win32';
export const EXE = ON_WINDOWS ? '.exe' : '';

/** A path as the binary spells it. */
export const native = (file) => (WINE ? `Z:${file.replaceAll('/', '\\')}` : file);

export class Installation extends Scratch {
  constructor() {
    super();
    // Windows may name the temporary folder by its short name.
    this.root = fs.realpathSync.native(this.root);
    this.home = this.folder('王 home');
    this.project = this.folder('project', { 'notes.txt': 'first\r\n漢字\r\n' });
    this.binary = BINARY.replace(/(\.exe)?$/, EXE);
    // Windows programs, and Wine, need the system's variables.
    this.env = { ...(ON_WINDOWS ? process.env : this.env), TABHAND_HOME: native(this.home.dir) };
  }

  /** Wine hands its Unix stderr down to every process, the daemon too, so it must be no pipe. */
  command(program, args) {
    return WINE
      ? ['sh', ['-c', 'exec "$@" 2>>"$0"', this.home.path('../stderr'), WINE, program, ...args]]
      : [program, args];
  }

  spawn(args) {
    return spawn(...this.command(this.binary, args), { cwd: this.project.dir, env: this.env });
  }

  /** Runs any program to its end, and returns what it printed. */
  output(program, args, env = this.env) {
    return execFileSync(...this.command(program, args), { encoding: 'utf8', stdio: 'pipe', env });
  }

  /** Connects the official client for the test `t`. Returns a function that calls a tool. */
  async connect(t, { env } = this) {
    const [command, args] = this.command(this.binary, ['mcp']);
    const client = new Client({ name: 'platform', version: '1.0.0' });
    t.after(() => client.close());
    await client.connect(new StdioClientTransport({ command, args, cwd: this.project.dir, env }));
    return async (name, given) =>
      (await client.callTool({ name, arguments: given })).content[0].text;
  }

  remove() {
    if (WINE) console.error(this.home.read('../stderr'));
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}
