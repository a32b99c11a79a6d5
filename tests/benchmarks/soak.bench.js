// After 20,000 calls and 2,000 commands, the daemon should hold what it held before.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as inputs from './inputs.js';
import { figure, memoryMiB, ratio } from './measure.js';
import { inScratch, tabhand } from './servers.js';

/** A round is one command, one edit and nine reads. */
const ROUNDS = 2000;
/** Enough to fill the caches and the table of finished jobs, which are bounded but start empty. */
const WARM_UP_ROUNDS = 200;
/** Idle threads end after ten seconds. */
const SETTLE_MS = 12_000;

async function holdings(pid) {
  await sleep(SETTLE_MS);
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  const childrenOf = (thread) => fs.readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8');
  return {
    memory: memoryMiB(pid),
    descriptors: fs.readdirSync(`/proc/${pid}/fd`).length,
    children: threads.flatMap((thread) => childrenOf(thread).match(/\d+/g) ?? []).length,
  };
}

await inScratch(async (scratch) => {
  const server = await tabhand(scratch);
  const { pid } = await scratch.status();
  scratch.project.write('file.js', inputs.editable(4096));
  let round = 0;
  async function runUntil(last) {
    for (; round < last; round++) {
      const command = { cmd: `echo round ${round}.`, tty: round % 10 === 0 };
      await server.time('exec_command', command, (text) => text.includes(`round ${round}.`));
      await server.time('apply_patch', { patch: inputs.bump(['file.js'], round) }, Boolean);
      const current = (text) => text.includes(inputs.version(round + 1));
      for (let read = 0; read < 9; read++)
        await server.time('read', { paths: ['file.js'] }, current);
    }
    return holdings(pid);
  }
  const before = await runUntil(WARM_UP_ROUNDS);
  const after = await runUntil(WARM_UP_ROUNDS + ROUNDS);
  ratio('Memory after 20,000 calls, 2,000 commands', after.memory, 'before', before.memory, {
    atMost: 1.1,
    unit: 'MiB',
  });
  figure('Descriptors gained', after.descriptors - before.descriptors, {
    atMost: 0,
    unit: `from ${before.descriptors}`,
  });
  figure('Child processes left', after.children, { atMost: 0, unit: '' });
});
