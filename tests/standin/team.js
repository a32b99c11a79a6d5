// A scripted prime and its workers, who each mend one file.
import { parts, steps } from './chatgpt.js';

export const TEAM_TASK = 'have your workers mend the parts';
export const TEAM_VERDICT = 'Every part is mended.';

export const spawn = (turn, ...workers) => turn.call('agents', { action: 'spawn', workers });
export const tell = (turn, to, text) => turn.call('agents', { action: 'message', to, text });
export const finish = (turn, result) => turn.call('agents', { action: 'finish' }, result);

export function replace(turn, file, before, after) {
  const patch = `*** Update File: ${file}\n@@\n-${before}\n+${after}`;
  return turn.call('apply_patch', `*** Begin Patch\n${patch}\n*** End Patch`);
}

const numbers = (size) => Array.from({ length: size }, (_, index) => index + 1);

export function brokenParts(size) {
  return Object.fromEntries(numbers(size).map((number) => [`part-${number}.txt`, 'broken\n']));
}

/**
 * The prime spawns `size` workers and waits. When all have reported, it wakes the first for a
 * follow-up. Each worker awaits `beforeWork(turn)` in its first reply.
 */
export function team(size, beforeWork = () => {}) {
  const task = (number) => `Mend the file part-${number}.txt`;

  const prime = (turn) => {
    if (turn.index === 0) return spawn(turn, ...numbers(size).map((n) => ({ task: task(n) })));
    const heard = turn.heard.join('\n');
    if (heard.includes('Polished part 1.')) return TEAM_VERDICT;
    const allReported = (text) => numbers(size).every((n) => text.includes(`Mended part ${n}.`));
    const justNow = allReported(heard) && !allReported(turn.heard.slice(0, -1).join('\n'));
    return justNow ? tell(turn, 'worker-1', 'Polish it too.') : 'I am waiting for the workers.';
  };

  const worker = (number) => {
    const file = `part-${number}.txt`;
    const mend = steps(
      async (turn) => {
        await beforeWork(turn);
        return replace(turn, file, 'broken', 'mended');
      },
      // Both ways to report: by `finish`, and by an answer with no call.
      (turn) => (number % 2 ? finish(turn, `Mended part ${number}.`) : `Mended part ${number}.`),
    );
    return (turn) => {
      if (!turn.text.includes('Polish it too.')) return mend(turn);
      return replace(turn, file, 'mended', 'polished') + finish(turn, `Polished part ${number}.`);
    };
  };

  const workers = numbers(size).map((number) => [task(number), worker(number)]);
  return parts({ [TEAM_TASK]: prime, ...Object.fromEntries(workers) });
}
