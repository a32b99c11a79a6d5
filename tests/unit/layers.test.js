// The check of imports, on a copy of the daemon's real source with one line added.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { REPOSITORY } from '../support/scratch.js';

const SOURCE = 'host/daemon/src';

function checkWith(t, file, line) {
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'th-layers-'));
  t.after(() => fs.rmSync(copy, { recursive: true }));
  fs.cpSync(path.join(REPOSITORY, SOURCE), path.join(copy, SOURCE), { recursive: true });
  fs.appendFileSync(path.join(copy, SOURCE, file), `${line}\n`);
  const check = path.join(REPOSITORY, 'tests/layers/check.js');
  return spawnSync(process.execPath, [check, copy], { encoding: 'utf8' });
}

for (const [what, file, line, fault] of [
  [
    'a service that imports the daemon',
    'services/approvals.rs',
    'use crate::daemon::Daemon;',
    /approvals\.rs imports daemon::Daemon, which is in a higher layer/,
  ],
  [
    'a circle of two services, by way of `super`',
    'services/events.rs',
    'use super::{browsers::Browsers as B, chats::{self, Chats}};',
    /a circle: services\/chats\/.* imports services::events.*, and services\/events\.rs imports services::chats/,
  ],
  [
    'a circle of two helpers, by a path inside a function',
    'stamp.rs',
    `fn f() { let _ = ('"', crate::config_file::read_text("x")); }`,
    /a circle: config_file\.rs imports stamp::Stamp, and stamp\.rs imports config_file::read_text/,
  ],
]) {
  test(`it fails on ${what}`, (t) => {
    const { status, stderr } = checkWith(t, file, line);
    assert.match(stderr, fault);
    assert.equal(status, 1);
  });
}

test('a path in a comment or a string is no import', (t) => {
  const line = 'const A: [&str; 2] = ["crate::run::a", r#""crate::run::b"#]; // crate::run::c';
  const { status, stderr } = checkWith(t, 'store/mod.rs', line);
  assert.deepEqual([status, stderr], [0, '']);
});
