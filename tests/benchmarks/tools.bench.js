// Each tool over stdio beside its peer, then the memory that the run has left in use.
import { getEncoding } from 'js-tiktoken';
import * as inputs from './inputs.js';
import { figure, interleave, memoryMiB, onDist, ratio } from './measure.js';
import * as servers from './servers.js';

await servers.inScratch(async (scratch) => {
  const { project } = scratch;
  const ours = await servers.tabhand(scratch);
  const filesystem = await servers.filesystem(scratch);
  const bare = servers.bare(scratch);

  for (const [kib, rounds] of [
    [4, 500],
    [256, 100],
  ]) {
    const path = project.path(`read-${kib}.js`);
    project.write(`read-${kib}.js`, inputs.source(kib * 1024));
    const whole = inputs.showsAll(kib * 1024);
    const sides = {
      ours: () => ours.time('read', { paths: [path], max_bytes: 512 * 1024 }, whole),
      peer: () => filesystem.time('read_text_file', { path }, whole),
    };
    const ms = await interleave(sides, { rounds, warmUp: 20 });
    ratio(`read, ${kib} KiB`, ms.ours, 'server-filesystem', ms.peer, { atMost: 0.7 });
  }

  const commander = await servers.desktopCommander(scratch);
  for (const name of ['ours.js', 'peer.js']) project.write(name, inputs.editable(4096));
  const bumped = (name, round) => () =>
    project.read(name).endsWith(`${inputs.version(round + 1)}\n`);
  const edits = {
    ours: (round) =>
      ours.time(
        'apply_patch',
        { patch: inputs.bump(['ours.js'], round) },
        bumped('ours.js', round),
      ),
    peer: (round) => {
      const change = { old_string: inputs.version(round), new_string: inputs.version(round + 1) };
      return commander.time(
        'edit_block',
        { file_path: project.path('peer.js'), ...change },
        bumped('peer.js', round),
      );
    },
  };
  const edit = await interleave(edits, { rounds: 100, warmUp: 10 });
  ratio('One-line edit, durable and undoable', edit.ours, 'desktop-commander', edit.peer, {
    atMost: 0.7,
  });
  await commander.close();

  const saysHi = (text) => /^hi$/m.test(text);
  const echoes = {
    ours: () => ours.time('exec_command', { cmd: 'echo hi' }, saysHi),
    peer: () => bare.time(['bash', '-c', 'echo hi'], saysHi),
  };
  const echo = await interleave(echoes, { rounds: 300, warmUp: 20 });
  ratio('echo', echo.ours, 'bash -c', echo.peer, { atMost: 1.5 });

  inputs.writeTree(project, 'tree', 10_000);
  // `find` is offered where commands are not.
  await scratch.configure({ 'capabilities.command': false });
  const query = { query: inputs.NEEDLE, mode: 'content', path: 'tree', case_sensitive: true };
  const searches = {
    ours: () => ours.time('find', query, inputs.findsAll),
    peer: () => bare.time(['rg', '-nF', inputs.NEEDLE, 'tree'], inputs.findsAll),
  };
  const search = await interleave(searches, { rounds: 21 });
  ratio('Content search, 10,000 files', search.ours, 'rg', search.peer, { atMost: 1.1 });

  const [used, peerUsed] = [
    await servers.tabhandMemory(scratch, ours),
    memoryMiB(filesystem.child.pid),
  ];
  ratio('Memory after the run, daemon and pipe', used, 'server-filesystem', peerUsed, {
    atMost: onDist(1),
    unit: 'MiB',
  });

  const listed = getEncoding('o200k_base').encode(JSON.stringify({ tools: ours.tools })).length;
  figure('tools/list, default toolset', listed, { atMost: 1600, unit: 'o200k tokens' });
  await Promise.all([ours, filesystem, bare].map((server) => server.close()));
});
