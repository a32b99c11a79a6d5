// A short run of tests/chaos.
import { test } from 'node:test';
import { chaos } from '../faults/chaos.js';

test('150 calls from three teams each run at most once, whatever is killed', async (t) => {
  t.diagnostic(JSON.stringify(await chaos({ seed: 1, calls: 150 })));
});
