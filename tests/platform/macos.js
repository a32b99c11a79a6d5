// What only macOS has: the process that answers for a permission, and the Seatbelt sandbox.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { Installation } from './installation.js';

const RESPONSIBLE_FOR =
  'import ctypes, sys; print(ctypes.CDLL(None).responsibility_get_pid_responsible_for_pid(int(sys.argv[1])))';

const s = new Installation();
before(() => s.tabhand('allow', s.project.dir));
after(async () => {
  await s.tabhand('stop');
  s.remove();
});

test('a daemon that a terminal starts answers for its own permissions', async () => {
  const { pid } = await s.status();
  assert.equal(Number(s.output('python3', ['-c', RESPONSIBLE_FOR, String(pid)])), pid);
});

test("Apple's git works in the sandbox, which may write the user's temporary folder", async (t) => {
  await s.configure({ sandbox: 'workspace' });
  const call = await s.connect(t);
  const cmd =
    'rm "$(mktemp "$(getconf DARWIN_USER_TEMP_DIR)tabhand.XXXXXX")" && /usr/bin/git --version';
  const output = await call('exec_command', { cmd });
  assert.match(output, /^git version/m);
  assert.doesNotMatch(output, /not permitted/);
});
