// A user with no TABHAND_HOME, whose browsers and builds a test chooses.
import fs from 'node:fs';
import path from 'node:path';
import { BINARY } from './scratch.js';

export const MANIFEST = 'NativeMessagingHosts/dev.tabhand.host.json';

/** Moves a Scratch to the usual folders, in a home folder with a space and Chinese in its name. */
export function withUsualFolders(scratch) {
  scratch.user = scratch.folder('王 小明', { '.profile': scratch.user.read('.profile') });
  scratch.home = scratch.folder('王 小明/.local/share/tabhand');
  Object.assign(scratch.env, { HOME: scratch.user.dir, TABHAND_HOME: undefined });
  return scratch;
}

/** Leaves on the PATH only browsers of these names, which note their arguments in `opened`. */
export function withBrowsers(scratch, ...names) {
  const programs = scratch.folder('programs');
  for (const name of names) {
    programs.write(name, `#!/bin/sh\nprintf '%s\\n' "$@" >'${programs.path('opened')}'\n`);
    fs.chmodSync(programs.path(name), 0o755);
  }
  scratch.env.PATH = programs.dir;
  return programs;
}

/** A binary that works the same and has other bytes, as a newer download has. */
export function anotherBuild(scratch) {
  const file = scratch.folder('download').path('tabhand');
  fs.copyFileSync(BINARY, file);
  fs.appendFileSync(file, 'another build');
  return file;
}

/** The files and links under a folder, by relative path. */
export function filesUnder(folder) {
  return fs
    .readdirSync(folder.dir, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => path.relative(folder.dir, path.join(entry.parentPath, entry.name)))
    .sort();
}

/** Each line of `tabhand doctor` as `{name: verdict}`. */
export function verdicts(output) {
  const lines = [...output.matchAll(/^(ok|note|warn|FAIL) +(.{16})/gm)];
  return Object.fromEntries(lines.map(([, verdict, name]) => [name.trim(), verdict]));
}
