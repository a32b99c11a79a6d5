// Finds and ends the processes that belong to one scratch folder (Linux).
import fs from 'node:fs';
import { waitFor } from './wait.js';

/** The letter for the state of a process or a thread; `Z` too for one that is gone. */
function stateOf(task) {
  const stat = orElse(() => fs.readFileSync(`/proc/${task}/stat`, 'utf8'), ') Z');
  return stat[stat.lastIndexOf(')') + 2];
}

function threadStates(pid) {
  const threads = orElse(() => fs.readdirSync(`/proc/${pid}/task`), []);
  return threads.map((thread) => stateOf(`${pid}/task/${thread}`));
}

/** Whether any thread is left. One that waits for the disk keeps a killed process's sockets open. */
export function isAlive(pid) {
  return threadStates(pid).some((state) => state !== 'Z');
}

/** Whether no thread of the process runs, or waits for a core or the disk. */
export function isAsleep(pid) {
  return threadStates(pid).every((state) => 'SZ'.includes(state));
}

/** Signals a process and waits until it is gone. */
export async function kill(pid, signal = 'SIGKILL') {
  orElse(() => process.kill(pid, signal));
  await waitFor(`process ${pid} to end`, () => !isAlive(pid));
}

/**
 * The processes that run a program from `root` or work in it, and the Tabhand and browser processes
 * that hold a file of it open. A daemon detaches itself, so parentage would not find it.
 */
export function processesIn(root) {
  const link = (path) => orElse(() => fs.readlinkSync(path), '');
  const inside = (path) => `${link(path)}/`.startsWith(`${root}/`);
  const holdsFile = (pid) =>
    /\/(tabhand|chrom)[^/]*$/.test(link(`/proc/${pid}/exe`)) &&
    orElse(() => fs.readdirSync(`/proc/${pid}/fd`), []).some((fd) =>
      inside(`/proc/${pid}/fd/${fd}`),
    );
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid)
    .filter((pid) => inside(`/proc/${pid}/exe`) || inside(`/proc/${pid}/cwd`) || holdsFile(pid))
    .map((pid) => ({
      pid,
      args: orElse(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'), '').split('\0'),
    }));
}

/** Ends every process of `root`, including those that start meanwhile. */
export async function killAllIn(root) {
  await waitFor(`the processes of ${root} to end`, async () => {
    const left = processesIn(root);
    await Promise.all(left.map(({ pid }) => kill(pid)));
    return left.length === 0;
  });
}

/** A process may end between any two looks at it. */
function orElse(look, fallback) {
  try {
    return look();
  } catch {
    return fallback;
  }
}
