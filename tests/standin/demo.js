// The run that tests/demo shows. The model is a script; everything else is the real product.
import { setTimeout as sleep } from 'node:timers/promises';
import { World } from '../support/world.js';
import { BROKEN_PROJECT, VERDICT, fixer } from './fixer.js';

const TASK = 'fix the failing test';
const WORD_MS = 60;
const READING_MS = 2000;

const { DISPLAY, WAYLAND_DISPLAY, XDG_RUNTIME_DIR, HOME } = process.env;
const XAUTHORITY = process.env.XAUTHORITY ?? `${HOME}/.Xauthority`;
const headless = process.argv.includes('--headless') || !(DISPLAY || WAYLAND_DISPLAY);

const world = await World.start({
  files: BROKEN_PROJECT,
  chatgpt: { language: 'en', virtualises: false },
  env: { DISPLAY, WAYLAND_DISPLAY, XDG_RUNTIME_DIR, XAUTHORITY },
  browser: { headless, outlivesSigint: true },
});
process.on('SIGINT', () => world.close().then(() => process.exit(130)));

world.chatgpt.model = async (turn) => {
  for (const { tool, outcome } of turn.results) console.log(`[${tool}: ${outcome}]`);
  const answer = fixer(turn);
  console.log(`\nModel: ${answer}`);
  if (headless) return answer;
  await sleep(READING_MS);
  for (const word of answer.split(/(?<=\s)/)) {
    await turn.say(word);
    await sleep(WORD_MS);
  }
};

try {
  console.log(`$ tabhand chat --mode auto "${TASK}"`);
  await world.replied(await world.chat(TASK), VERDICT);
  console.log(`\n$ tabhand diff\n${await world.tabhand('diff')}`);
  world.chatgpt.model = () => 'I am only a script, and that was the one task I know.';
  if (!headless) {
    console.log('Look around, then close the browser to end the demo.');
    await new Promise((resolve) => world.browser.driver.once('disconnected', resolve));
  }
} catch (error) {
  console.error(await world.report());
  throw error;
} finally {
  await world.close();
}
