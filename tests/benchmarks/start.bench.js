// From no process at all to the list of tools, and the memory in use before the first call.
import { setTimeout as sleep } from 'node:timers/promises';
import { killAllIn } from '../support/processes.js';
import { figure, interleave, memoryMiB, onDist, ratio } from './measure.js';
import { filesystem, inScratch, tabhand, tabhandMemory } from './servers.js';

/** Time for whatever a server does in the background after its start. */
const SETTLE_MS = 3000;

await inScratch(async (scratch) => {
  const coldStart = (start) => async () => {
    await killAllIn(scratch.root);
    const before = performance.now();
    await start(scratch);
    return performance.now() - before;
  };
  const ms = await interleave(
    { ours: coldStart(tabhand), peer: coldStart(filesystem) },
    { rounds: 15 },
  );
  ratio('Cold start to tools/list', ms.ours, 'server-filesystem', ms.peer, { atMost: 0.15 });

  await killAllIn(scratch.root);
  const [ours, peer] = [await tabhand(scratch), await filesystem(scratch)];
  await sleep(SETTLE_MS);
  const [used, peerUsed] = [await tabhandMemory(scratch, ours), memoryMiB(peer.child.pid)];
  ratio('Memory before any call, daemon and pipe', used, 'server-filesystem', peerUsed, {
    atMost: onDist(0.25),
    unit: 'MiB',
  });
  const heap = [
    await tabhandMemory(scratch, ours, 'RssAnon'),
    memoryMiB(peer.child.pid, 'RssAnon'),
  ];
  ratio('  not backed by a file', heap[0], 'server-filesystem', heap[1], { unit: 'MiB' });
  figure('The daemon alone', memoryMiB((await scratch.status()).pid), {
    atMost: onDist(16),
    unit: 'MiB',
  });
});
