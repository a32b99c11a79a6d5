// `tests/play --next`: all that a player needs to see.
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOK_EVERY_MS, Table } from './table.js';

const [folder, chat] = process.argv.slice(2);
if (!folder) {
  console.error('error: name the folder of the game; see tests/play --help');
  process.exit(2);
}
const table = new Table(folder);
const waiting = () => table.unanswered().find((name) => !chat || name.startsWith(`${chat}-`));

while (!table.summary && !waiting()) await sleep(LOOK_EVERY_MS);
if (table.summary) {
  console.log(`=== The game is over\n${table.summary}`);
} else {
  const name = waiting();
  console.log(`=== ${name}: write your answer to ${table.answerPath(name)}`);
  console.log(table.message(name));
}
