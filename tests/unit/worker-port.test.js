// The content script's port, when the extension is reloaded under it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WorkerPort } from '../../extension/page/worker-port.js';

test('a script that is an orphan by the time it connects is told that its port is closed', (t) => {
  Object.assign(globalThis, { chrome: { runtime: {} }, addEventListener() {} });
  const closed = t.mock.fn();
  new WorkerPort({ closed }, new AbortController().signal).connect();
  assert.equal(closed.mock.callCount(), 1);
});
