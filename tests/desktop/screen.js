// A desktop of its own for a test: Xvfb, a window manager, a session bus, and GTK programs on it.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Scratch } from '../support/scratch.js';
import { waitFor, within } from '../support/wait.js';

const FORM = fileURLToPath(new URL('form.py', import.meta.url));
/** Debian's GTK bindings are for this Python, whichever is first on the PATH. */
const PYTHON = '/usr/bin/python3';

export const GREEN = '00C800';
export const ALL_CAPABILITIES = Object.fromEntries(
  ['screen', 'control', 'clipboard_read', 'clipboard_write'].map((name) => [
    `capabilities.${name}`,
    true,
  ]),
);

export class Screen {
  /** What a program needs in its environment to use this desktop. */
  env = {};
  #scratch = new Scratch();
  #children = [];

  static async start({ size = '1280x800', manager = true, bus = true, serverArgs = [] } = {}) {
    const screen = new Screen();
    try {
      const args = ['-displayfd', '1', '-noreset', '-screen', '0', `${size}x24`, ...serverArgs];
      screen.env.DISPLAY = `:${await firstLine(screen.spawn('Xvfb', args))}`;
      // A bus of the machine's own session must not stand in for a missing one.
      screen.env.XDG_RUNTIME_DIR = screen.#scratch.root;
      if (bus) {
        const daemon = screen.spawn('dbus-daemon', ['--session', '--nofork', '--print-address']);
        screen.env.DBUS_SESSION_BUS_ADDRESS = await firstLine(daemon);
      } else {
        screen.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${screen.#scratch.root}/no-bus`;
      }
      if (manager) await firstLine(screen.spawn('openbox', ['--startup', 'echo ready']));
      return screen;
    } catch (error) {
      await screen.close();
      throw error;
    }
  }

  #options(env) {
    return { cwd: this.#scratch.root, env: { ...this.#scratch.env, ...this.env, ...env } };
  }

  /** Starts a program, in a process group of its own, that lasts until `close`. */
  spawn(program, args, env) {
    const stdio = ['pipe', 'pipe', 'ignore'];
    const child = spawn(program, args, { ...this.#options(env), stdio, detached: true });
    this.#children.unshift(child);
    return child;
  }

  /** Runs a program to its end, and returns what it printed. */
  async run(program, ...args) {
    const { stdout } = await promisify(execFile)(program, args.map(String), this.#options());
    return stdout.trim();
  }

  async activeWindow() {
    return Number(await this.run('xdotool', 'getwindowfocus'));
  }

  /** Opens form.py, and waits until it shows. */
  async form({ title = 'Sign-up', colour = GREEN, program = 'Form', env } = {}) {
    const child = this.spawn(PYTHON, [FORM, title, `#${colour}`, program], env);
    const search = ['search', '--all', '--onlyvisible', '--pid', child.pid, '--name', '.'];
    const id = await waitFor(`the window ${title}`, () => this.run('xdotool', ...search));
    return new Form(this, child, Number(id));
  }

  async close() {
    for (const child of this.#children) await end(child);
    await this.#scratch.close();
  }
}

class Form {
  /** All that the program has printed. */
  events = [];

  constructor(screen, child, id) {
    Object.assign(this, { screen, child, id });
    createInterface(child.stdout).on('line', (line) => this.events.push(JSON.parse(line)));
  }

  all(...kinds) {
    return this.events.filter(({ event }) => kinds.includes(event));
  }

  /** Waits for the `count`th event of a kind, and returns its details. */
  async printed(kind, count = 1) {
    const { event, ...details } = await waitFor(
      `the form to print ${kind}`,
      () => this.all(kind)[count - 1],
    );
    return event && details;
  }

  /** Has the program call a method of one of its widgets, or of its `window`. */
  async call(method, widget, ...args) {
    const count = this.all('obeyed').length + 1;
    this.child.stdin.write(`${JSON.stringify([method, widget, ...args])}\n`);
    await this.printed('obeyed', count);
  }

  async moveTo(x, y) {
    const place = () => this.screen.run('xdotool', 'getwindowgeometry', this.id);
    const before = await place();
    await this.screen.run('xdotool', 'windowmove', this.id, x, y);
    await waitFor('the window to move', async () => (await place()) !== before);
  }

  async close() {
    if (this.closed) return;
    this.closed = true;
    await end(this.child);
    const windows = () => this.screen.run('xprop', '-root', '_NET_CLIENT_LIST');
    const listed = new RegExp(`0x${this.id.toString(16)}\\b`);
    await waitFor('the window to close', async () => !listed.test(await windows()));
  }
}

async function firstLine(child) {
  const [line] = await within(
    `${child.spawnfile} to start`,
    Promise.race([
      once(createInterface(child.stdout), 'line'),
      once(child, 'exit').then(([code]) =>
        Promise.reject(new Error(`${child.spawnfile} exited ${code}`)),
      ),
    ]),
  );
  return line;
}

async function end(child) {
  if (!child.pid || child.exitCode !== null || child.signalCode !== null) return;
  const ended = once(child, 'exit');
  process.kill(-child.pid, 'SIGTERM');
  process.kill(-child.pid, 'SIGCONT');
  await within(`${child.spawnfile} to end`, ended);
}

/** Asks ImageMagick about a PNG, with one of its format strings. */
export function inspect(png, format) {
  return execFileSync('convert', ['png:-', '-format', format, 'info:'], { input: png }).toString();
}

export function colourAt(png, { x, y }) {
  return inspect(png, `%[hex:p{${x},${y}}]`);
}

/** Reads a result of `observe` or `computer` as a model would. */
export function view(text, png) {
  const number = (name) => Number(text.match(new RegExp(`^${name}: (\\d+)`, 'm'))?.[1]);
  return {
    text,
    png,
    frameId: number('frame'),
    window: number('window'),
    /** The ref and the middle of the control whose line starts with `role "name"`. */
    control(role, name) {
      const line = text
        .split('\n')
        .find((line) => line.includes(` ${role} ${JSON.stringify(name)}`));
      if (!line) throw new Error(`No ${role} "${name}" in:\n${text}`);
      const [x, y] =
        line
          .match(/image_center=(\d+),(\d+)$/)
          ?.slice(1)
          .map(Number) ?? [];
      return { line, ref: line.split(' ')[0], at: { x, y } };
    },
  };
}
