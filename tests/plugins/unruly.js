// A plugin with a tool for each way to go wrong. It notes what happens to it in the file $DIARY.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PIXEL, send, serve, text } from './server.js';

const note = (line) => fs.appendFileSync(process.env.DIARY, `${line}\n`);
const never = () => new Promise(() => {});

/** The diary's line follows once the answer has been written. */
async function appearanceOf(file) {
  while (!fs.existsSync(file)) await sleep(20);
  setImmediate(() => process.stdout.write('', () => note('waited')));
}

const tools = {
  echo: {
    title: 'Echo',
    description: 'Says it back. This second sentence is only in the whole description.',
    inputSchema: {
      type: 'object',
      properties: { loudly: { type: 'boolean' }, say: { type: 'string', minLength: 1 } },
      required: ['say'],
    },
    annotations: { readOnlyHint: true, idempotentHint: true },
    run: ({ say }) => text(say),
  },
  picture: {
    run: ({ count = 1 } = {}) => ({
      content: [...Array(count).fill(PIXEL), ...text('A red pixel.').content],
    }),
  },
  rows: {
    outputSchema: { type: 'object', properties: { rows: { type: 'array' } } },
    run({ count }) {
      const structuredContent = { rows: Array.from({ length: count }, (_, row) => `row ${row}`) };
      return { ...text(JSON.stringify(structuredContent)), structuredContent };
    },
  },
  wait: {
    async run({ file }) {
      await appearanceOf(file);
      return text('The file is there.');
    },
  },
  grow: {
    run() {
      tools.grown = { run: () => text('New.') };
      send({ method: 'notifications/tools/list_changed' });
      return text('Grown.');
    },
  },
  family: {
    run() {
      const child = spawn('sleep', ['600'], { stdio: 'inherit' });
      return text(JSON.stringify([process.pid, child.pid]));
    },
  },
  chatter: { run: () => (console.log('debug: about to answer'), text('Answered.')) },
  refuse: { run: () => Promise.reject(new Error('No such row')) },
  hang: { run: never },
  die: { run: () => (console.error('Out of memory'), process.exit(3)) },
  rubbish: { run: () => (process.stdout.write('<html>\xff\n', () => note('strayed')), never()) },
  huge: { run: ({ bytes = 100 << 20 }) => text('x'.repeat(bytes)) },
  poster: {
    async run({ bytes, file = '.' }) {
      await appearanceOf(file);
      return { content: [{ ...PIXEL, data: Buffer.alloc(bytes).toString('base64') }] };
    },
  },
};

note(`start ${process.pid}`);
serve(tools, {
  modern: process.argv.includes('--modern'),
  onMessage({ method, params }) {
    if (method === 'tools/call') note(`call ${params.name}`);
    if (method === 'notifications/cancelled') note('cancelled');
  },
});
