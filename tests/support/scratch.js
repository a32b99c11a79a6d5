// A throwaway Tabhand installation: its own home, user folder and project, and the real binary.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { kill, killAllIn } from './processes.js';
import { within } from './wait.js';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
export const BINARY = path.resolve(
  process.env.TABHAND_BINARY ?? path.join(REPOSITORY, 'target/debug/tabhand'),
);
const LOG_LINES_SHOWN = 60;

/** A folder of files that a test writes and inspects. */
export class Folder {
  constructor(dir, files = {}) {
    this.dir = dir;
    fs.mkdirSync(dir, { recursive: true });
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name) {
    return path.join(this.dir, name);
  }

  write(name, content) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  /** The file's lines; none if it does not exist. */
  lines(name) {
    return this.has(name) ? this.read(name).split('\n').filter(Boolean) : [];
  }
}

export class Scratch {
  /**
   * @param options.files the project's files, by relative path
   * @param options.project a folder to work in, in place of a scratch one
   */
  constructor({ files, env, project, binary = BINARY } = {}) {
    /** The program that `run` starts. `setup` points it at the installed copy. */
    this.binary = binary;
    // A short name, since the daemon's socket lies below and such paths are limited to 108 bytes.
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'th-')));
    this.home = this.folder('home');
    this.user = this.folder('user');
    this.project = project ? new Folder(project, files) : this.folder('project', files);
    // A login shell resets PATH; like a real user's, this one's profile brings the tools back.
    // It also sets the user's own variables, since commands get none from the daemon's starter.
    const exported = Object.entries({ ...env, PATH: process.env.PATH })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `export ${name}='${value}'\n`);
    this.user.write('.profile', exported.join(''));
    this.env = {
      PATH: process.env.PATH,
      LANG: 'C.UTF-8',
      SHELL: '/bin/bash',
      HOME: this.user.dir,
      TABHAND_HOME: this.home.dir,
      ...env,
    };
  }

  /** Another folder beside the project. */
  folder(name, files) {
    return new Folder(path.join(this.root, name), files);
  }

  /** Starts `tabhand ARGS` with piped stdio, in the project unless `cwd` says otherwise. */
  spawn(args, { cwd = this.project.dir, env } = {}) {
    return spawn(this.binary, args, { cwd, env: { ...this.env, ...env } });
  }

  /** Runs `tabhand ARGS` to its end, whatever its exit code: `{code, stdout, stderr}`. */
  async run(args, { input = '', timeout, ...options } = {}) {
    const child = this.spawn(args, options);
    child.stdin.on('error', () => {}).end(input);
    const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    const [[code], stdout, stderr] = await within(`tabhand ${args.join(' ')}`, ended, { timeout });
    return { code, stdout, stderr };
  }

  /** Runs `tabhand ARGS`, which must succeed, and returns what it printed. */
  async tabhand(...args) {
    const { code, stdout, stderr } = await this.run(args);
    if (code !== 0) throw new Error(`tabhand ${args.join(' ')} exited ${code}\n${stdout}${stderr}`);
    return stdout;
  }

  /** Installs into the home, registers the host with `profile`, and approves the project. */
  async setup(profile) {
    await this.tabhand('setup', this.project.dir, '--user-data-dir', profile, '--no-open');
    this.binary = this.home.path('bin/tabhand');
  }

  /** `tabhand config set` for each dotted key. */
  async configure(settings) {
    for (const [key, value] of Object.entries(settings)) {
      const written = typeof value === 'string' ? value : JSON.stringify(value);
      await this.tabhand('config', 'set', key, written);
    }
  }

  async status() {
    return JSON.parse(await this.tabhand('status', '--json'));
  }

  /** Ends the daemon as a crash would. */
  async killDaemon() {
    const { pid } = await this.status();
    if (pid) await kill(pid);
  }

  /** The end of each log file in the home. */
  logs() {
    return fs
      .readdirSync(this.home.dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && /\.log\b/.test(entry.name))
      .map((entry) => path.join(entry.parentPath, entry.name))
      .map((file) => {
        const lines = fs.readFileSync(file, 'utf8').split('\n').slice(-LOG_LINES_SHOWN);
        return [`--- ${path.relative(this.root, file)}`, ...lines].join('\n');
      })
      .join('\n');
  }

  /** Ends every process of this installation and removes its files. */
  async close() {
    await killAllIn(this.root);
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A scratch installation that lasts for the test `t`, and prints its logs if the test fails. */
export function scratch(t, options) {
  const made = new Scratch(options);
  t.after(async () => {
    if (t.passed === false) console.error(made.logs());
    await made.close();
  });
  return made;
}
