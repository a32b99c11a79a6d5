// The side panel beside a chat of 5,000 calls, against one of 50. Both chats are really relayed.
import { openPanel } from '../support/panel.js';
import { World } from '../support/world.js';
import { interleave, ratio } from './measure.js';

const CALLS = { long: 5000, short: 50 };
const CALLS_A_REPLY = 50;
const ROUNDS = { rounds: 15, warmUp: 2 };

/** In the panel: waits until its timeline holds `text`, and gives the time then. */
function timelineHolds(text) {
  return new Promise((resolve) => {
    const look = () =>
      document.querySelector('.timeline')?.textContent.includes(text) && resolve(Date.now());
    new MutationObserver(look).observe(document, { subtree: true, childList: true });
    look();
  });
}

const world = await World.start({
  files: { 'a.txt': 'one line\n' },
  config: { 'relay.max_auto_messages': 1000, 'compact.at_tokens': 0 },
  chatgpt: { sendEnablesAfterMs: 0, readOnlyMs: 0, handOff: false, splitsChunks: false },
});
try {
  const tabs = {};
  const read = (turn) => turn.call('read', { paths: ['a.txt'] });
  for (const [size, calls] of Object.entries(CALLS)) {
    world.chatgpt.model = (turn) =>
      turn.index < calls / CALLS_A_REPLY ? read(turn).repeat(CALLS_A_REPLY) : 'Done.';
    const chat = await world.chat(`A ${size} chat`);
    await world.until('the calls', () => chat.replies.includes('Done.'), { timeout: 900_000 });
    const [recorded] = JSON.parse(await world.tabhand('log', '--json'));
    if (recorded.calls !== calls)
      throw new Error(`${recorded.calls} of ${calls} calls are recorded`);
    tabs[size] = await world.browser.tabShowing(chat);
  }
  const panel = await openPanel(world.browser);
  const both = (measure) =>
    interleave(
      Object.fromEntries(
        Object.entries(tabs).map(([size, tab]) => [
          size,
          async (round) => {
            await tab.page.bringToFront();
            await panel.page.reload();
            return measure(tab, round);
          },
        ]),
      ),
      ROUNDS,
    );

  const opening = await both(async () => {
    const shown = await panel.page.evaluate(timelineHolds, 'Done.');
    return shown - (await panel.page.evaluate(() => performance.timeOrigin));
  });
  ratio('Opening the panel, 5,000 calls', opening.long, '50 calls', opening.short, { atMost: 1.5 });

  const message = await both(async (tab, round) => {
    const name = `new-${round}.txt`;
    world.project.write(name, 'new\n');
    let answered;
    world.chatgpt.model = (turn) => {
      if (turn.results.length > 0) return `Read ${round}.`;
      answered = Date.now();
      return turn.call('read', { paths: [name] });
    };
    await panel.has('.timeline');
    const shown = panel.page.evaluate(timelineHolds, name);
    await tab.send(`Once more ${round}`);
    await panel.shows(`Read ${round}.`, '.timeline');
    return (await shown) - answered;
  });
  ratio('A new call in the timeline, 5,000 calls', message.long, '50 calls', message.short, {
    atMost: 1.5,
  });
} finally {
  await world.close();
}
