// The game that tests/play runs. Only the model is played; everything else is the real product.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { workerNameIn } from '../standin/protocol.js';
import { World } from '../support/world.js';
import { score } from './score.js';
import { END, Table } from './table.js';

/** A turn that shows no sign of life is given up, and a player may think for minutes. */
const THINK_EVERY_MS = 20_000;
const STATUS_EVERY_MS = 1000;
/** A chat is idle for a moment between the end of a job and the message that tells of it. */
const IDLE_LOOKS = 3;
const AT_WORK = ['answering', 'running', 'sending', 'compacting', 'checking', 'blocked', 'no_tab'];
const BUSY_WORKER = ['invited', 'active', 'waking'];
/** The home folder is a scratch one, so these tell a task's installs where packages come from. */
const INHERITED = /^(npm_config_|pip_|uv_|ssl_cert_|node_extra_ca_certs$|(https?|no)_proxy$)/i;
const GIT_IDENTITY = '[user]\nname = Player\nemail = player@example.com\n';

function refuse(cause) {
  console.error(`error: ${cause}; see tests/play --help`);
  process.exit(2);
}

function readArguments() {
  const text = { type: 'string' };
  const options = { out: text, binary: text, model: text, set: { ...text, multiple: true } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (positionals.length !== 2) refuse('give a folder and a task');
    const [project, task] = positionals;
    if (!fs.statSync(project).isDirectory()) refuse(`${project} is no folder`);
    const setting = (pair) => /^([^=]+)=(.*)$/s.exec(pair)?.slice(1) ?? refuse(`${pair} has no =`);
    return {
      ...values,
      task,
      project: fs.realpathSync(project),
      binary: values.binary && fs.realpathSync(values.binary),
      config: Object.fromEntries((values.set ?? []).map(setting)),
    };
  } catch (error) {
    return refuse(error.message);
  }
}

const { task, project, binary, config, model, out } = readArguments();
const table = new Table(path.resolve(out ?? fs.mkdtempSync(path.join(os.tmpdir(), 'play-'))));
if (fs.readdirSync(table.dir).length > 0) refuse(`${table.dir} is not empty`);
console.log(`The game is in ${table.dir}. Make a file named ${END} there to end it early.`);

/** The name of each of the stand-in's chats. */
const names = new Map();

function nameOf({ chat, heard }) {
  if (!names.has(chat)) {
    const worker = workerNameIn(heard[0]);
    const isFree = worker && ![...names.values()].includes(worker);
    names.set(chat, names.size === 0 ? 'prime' : isFree ? worker : `chat${names.size + 1}`);
  }
  return names.get(chat);
}

async function player(turn) {
  const name = `${nameOf(turn)}-${String(turn.chat.sent.length).padStart(2, '0')}`;
  const attached = turn.attachments.map((file) => {
    const saved = `${name}.${path.basename(file.name)}`;
    table.write(saved, file.bytes);
    return `\n(Attached: ${table.path(saved)})`;
  });
  console.log(`Waiting for ${table.show(name, turn.text + attached.join(''))}`);
  const { reply } = turn.chat;
  const thinking = setInterval(() => turn.think(' …'), THINK_EVERY_MS);
  return table.answer(name, () => reply.running).finally(() => clearInterval(thinking));
}

/** Waits until no further message can come, and says why. */
async function ending(world) {
  let [idleLooks, hasToldOfJobs] = [0, false];
  for (; !table.has(END); await sleep(STATUS_EVERY_MS)) {
    if (world.chatgpt.errors.length > 0) throw world.chatgpt.errors[0];
    const { chats, jobs } = await world.status();
    const isBusy = ({ activity, workers }) =>
      AT_WORK.includes(activity.type) || workers.some(({ state }) => BUSY_WORKER.includes(state));
    idleLooks = chats.some(isBusy) || table.unanswered().length > 0 ? 0 : idleLooks + 1;
    if (idleLooks < IDLE_LOOKS) continue;
    const halted = chats.find(({ activity }) => !['idle', 'worker'].includes(activity.type));
    if (halted) return `A chat waits for the user: ${JSON.stringify(halted.activity)}`;
    if (jobs.length === 0) return 'The task has ended.';
    if (!hasToldOfJobs) console.log(`Only jobs still run. Their end may wake a chat.`);
    hasToldOfJobs = true;
  }
  return 'The player ended the game.';
}

const world = await World.start({
  project,
  binary,
  config,
  env: Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
  browser: { outlivesSigint: true },
});
process.on('SIGINT', () => table.write(END, ''));
let verdict = 'The game failed.';
try {
  world.user.write('.gitconfig', GIT_IDENTITY);
  world.chatgpt.model = player;
  await world.tabhand('chat', '--mode', 'auto', ...(model ? ['--model', model] : []), '--', task);
  verdict = await ending(world);
} catch (error) {
  console.error(await world.report());
  throw error;
} finally {
  table.write('transcript.md', world.chatgpt.transcript({ longest: Infinity }));
  table.summary = `${verdict}\n${score(names)}\n`;
  console.log(table.summary);
  // The jobs work in the project, where closing the world would not find them.
  await world.run(['stop']).finally(() => world.close());
}
