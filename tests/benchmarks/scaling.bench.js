// Each kind of work at a usual size and at ten times that, in a daemon of its own for each size.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { MiB } from '../support/files.js';
import { PlayedChat } from '../support/played-chat.js';
import * as inputs from './inputs.js';
import { interleave, memoryMiB, ratio } from './measure.js';
import { inScratch, tabhand } from './servers.js';

const PATCHES_A_SAMPLE = 16;

function patchesOf({ project }, server, count, bytes) {
  const paths = Array.from({ length: count }, (_, index) => `file${index}.js`);
  for (const path of paths) project.write(path, inputs.editable(bytes));
  let from = 0;
  const applied = () => project.read(paths.at(-1)).endsWith(`${inputs.version(from)}\n`);
  return () => server.time('apply_patch', { patch: inputs.bump(paths, from++) }, applied);
}

/** SQLite folds its log in at every 4 MiB, which the median of single small patches would leave out. */
const meanOf = (patch) => async () => {
  let ms = 0;
  for (let done = 0; done < PATCHES_A_SAMPLE; done++) ms += await patch();
  return ms / PATCHES_A_SAMPLE;
};

/** Each prepares work of `scale` times the usual size, and returns the call to time. */
const KINDS = {
  async 'Search, 1,000 files'(scale, scratch, server) {
    inputs.writeTree(scratch.project, 'tree', 1000 * scale);
    await scratch.configure({ 'capabilities.command': false });
    return () => server.time('find', { query: inputs.NEEDLE, mode: 'content' }, inputs.findsAll);
  },
  'Read the end of 1 MiB'(scale, { project }, server) {
    project.write('long.js', inputs.source(MiB * scale));
    const last = (MiB * scale) / 64;
    const args = { paths: ['long.js'], start_line: last - 100 };
    return () => server.time('read', args, (text) => text.includes(inputs.line(last)));
  },
  'Patch 15 files': (scale, scratch, server) =>
    meanOf(patchesOf(scratch, server, 15 * scale, 4096)),
  'Patch a file of 256 KiB': (scale, scratch, server) =>
    meanOf(patchesOf(scratch, server, 1, (MiB / 4) * scale)),
  'Patch 500 chunks, and undo around an edit'(scale, scratch, server) {
    const numbers = Array.from({ length: 500 * scale }, (_, index) => 8 * index + 4);
    const text = inputs.source(numbers.length * 8 * 64);
    const chunks = numbers.map((number) => `@@\n-${inputs.line(number)}\n+changed ${number}\n`);
    const patch = `*** Begin Patch\n*** Update File: a.js\n${chunks.join('')}*** End Patch\n`;
    return async () => {
      scratch.project.write('a.js', text);
      await server.time('apply_patch', { patch }, (result) => result.includes('a.js'));
      fs.appendFileSync(scratch.project.path('a.js'), 'later\n');
      await scratch.tabhand('undo');
      assert.ok(scratch.project.read('a.js') === `${text}later\n`);
    };
  },
  'A command that prints 2 MiB'(scale, _, server) {
    const cmd = `yes '${inputs.line(1)}' | head -c ${2 * MiB * scale}; echo; echo finished`;
    return () => server.time('exec_command', { cmd }, (text) => /^finished$/m.test(text));
  },
  async 'Edit after 300 stored changes'(scale, scratch, server) {
    const edit = patchesOf(scratch, server, 1, 4096);
    for (let stored = 0; stored < 300 * scale; stored++) await edit();
    return edit;
  },
  async 'A round after 500 calls'(scale, scratch) {
    scratch.project.write('a.txt', 'one line\n');
    await scratch.configure({ 'relay.max_auto_messages': 1000, 'compact.at_tokens': 0 });
    const chat = await PlayedChat.arm(scratch);
    const reads = Array(50).fill(['read', { paths: ['a.txt'] }]);
    const round = async () => assert.match((await chat.round(...reads))[49].text, /one line/);
    for (let done = 0; done < 10 * scale; done++) await round();
    return round;
  },
};

async function prepare(kind, scale, scratch) {
  const call = await kind(scale, scratch, await tabhand(scratch));
  const { pid } = await scratch.status();
  // Resets the peak to what is in use now.
  fs.writeFileSync(`/proc/${pid}/clear_refs`, '5');
  return { call, peak: () => memoryMiB(pid, 'VmHWM') };
}

for (const [label, kind] of Object.entries(KINDS)) {
  await inScratch((one) =>
    inScratch(async (ten) => {
      const [usual, large] = [await prepare(kind, 1, one), await prepare(kind, 10, ten)];
      const ms = await interleave({ usual: usual.call, large: large.call }, { rounds: 11 });
      ratio(`${label}: ten times`, ms.large, 'once', ms.usual, { atMost: 10 });
      ratio('  peak memory', large.peak(), 'once', usual.peak(), { atMost: 10, unit: 'MiB' });
    }),
  );
}
