// A `tabhand` command that runs while the test goes on, with pipes or in a pseudo-terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { waitFor, within } from './wait.js';

const TERMINAL = fileURLToPath(new URL('terminal.py', import.meta.url));
const ERASE_LINE = '\x1b[2K';

export class Command {
  stdout = '';
  stderr = '';
  #closed;

  /** With `input: null`, standard input stays open. */
  static start(scratch, args, { input = '', ...options } = {}) {
    const command = new Command(scratch.spawn(args, options));
    if (input !== null) command.child.stdin.end(input);
    return command;
  }

  /** Runs a shell's line, in which `$T` is the program. All that it shows is in `stdout`. */
  static inTerminal(scratch, line, variables) {
    const env = { ...scratch.env, TERM: 'xterm', T: scratch.binary, ...variables };
    const options = { cwd: scratch.project.dir, env };
    return new Command(spawn('python3', [TERMINAL, 'bash', '-c', line], options));
  }

  constructor(child) {
    this.child = child;
    this.#closed = once(child, 'close');
    child.stdin.on('error', () => {});
    child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
  }

  /** The lines that stay on the terminal, without colour and without the progress line. */
  get screen() {
    const lines = this.stdout.split('\r\n').map((line) => line.split(ERASE_LINE).at(-1));
    return stripVTControlCharacters(lines.join('\n')).replaceAll('\r', '');
  }

  /** The whole lines that `--json` has printed so far. */
  get events() {
    return (this.stdout.match(/.*\n/g) ?? []).map((line) => JSON.parse(line));
  }

  type(keys) {
    this.child.stdin.write(keys);
  }

  /** Waits until either output matches, and gives the match. */
  async shows(pattern) {
    const all = () => this.screen + this.stderr;
    return waitFor(`the command to show ${pattern}`, () => pattern.exec(all())).catch((error) => {
      throw new Error(`${error.message}. It showed:\n${all()}`);
    });
  }

  /** Waits for the end, which must come with this exit code. */
  async exits(expected) {
    const ending = within('the command to end', this.#closed);
    const [code] = await ending.catch((error) => [error.message]);
    if (code === expected) return this;
    throw new Error(
      `Expected exit code ${expected}, and got: ${code}\n${this.stdout}${this.stderr}`,
    );
  }

  /** The last event of `--json`, once the command has ended with this exit code. */
  async outcome(code) {
    return (await this.exits(code)).events.at(-1);
  }
}
