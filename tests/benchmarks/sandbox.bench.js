// A command in the sandbox, beside the least that bubblewrap can be asked to do for it.
import { interleave, ratio } from './measure.js';
import { bare, inScratch, tabhand } from './servers.js';

await inScratch(async (scratch) => {
  // Each cache that exists is one more mount.
  for (const cache of ['.cache', '.cargo/registry', '.npm'])
    scratch.user.write(`${cache}/file`, '');
  await scratch.configure({ sandbox: 'workspace' });
  const [ours, peer] = [await tabhand(scratch), bare(scratch)];
  const { dir } = scratch.project;
  const bwrap = [
    'bwrap',
    '--ro-bind',
    '/',
    '/',
    '--dev',
    '/dev',
    '--proc',
    '/proc',
    '--bind',
    dir,
    dir,
    '--unshare-pid',
  ];
  // The second process of a new namespace: proof that it ran inside one.
  const cmd = 'echo hi $$';
  const confined = (text) => /^hi 2$/m.test(text);
  const sides = {
    ours: () => ours.time('exec_command', { cmd }, confined),
    peer: () => peer.time([...bwrap, 'bash', '-c', cmd], confined),
  };
  const ms = await interleave(sides, { rounds: 200, warmUp: 10 });
  ratio('echo in the sandbox', ms.ours, 'bwrap around bash -c', ms.peer, { atMost: 1.5 });
});
