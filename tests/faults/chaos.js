// The chaos run. The seed fixes the choice of faults and calls; when each lands is up to the machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { Random } from '../standin/random.js';
import { ledger } from '../support/ledger.js';
import { World } from '../support/world.js';
import { Books } from './books.js';

const PRIMES = 3;
/** Faults are paced by progress, so that a slow machine gets as many as a fast one. */
const MOST_CALLS_BETWEEN_FAULTS = 36;
/** How far the model may run ahead of the next fault, so that the fault meets work under way. */
const CALLS_AHEAD = 15;
const LONGEST_AIM_MS = 600;
/** Longer than the host's longest wait for a worker's tab. */
const STALL_MS = 240_000;
/** How long the user looks at a question of Tabhand's before answering it. */
const HESITATION_MS = 3000;

const anyTab = (act) => async (world, random) => {
  const tabs = await world.browser.tabs();
  if (tabs.length > 0) await act(random.pick(tabs));
};

const FAULTS = {
  'daemon killed': (world) => world.killDaemon(),
  'pipe killed': (world) => world.killPipe(),
  'service worker stopped': (world) => world.browser.stopWorker(),
  async 'extension reloaded'(world, _, count) {
    if (await world.browser.reloadExtension()) count('reloads that Chromium lost');
  },
  'tab reloaded': anyTab((tab) => tab.reload()),
  'tab closed': anyTab((tab) => tab.close()),
  'browser killed': (world) => world.browser.restart({ crash: true }),
};

/** Does what a user would: reopens a prime's tab, and reloads one that asks whether a message arrived. */
class User {
  #askedSince = new Map();

  constructor(world, primes, count) {
    Object.assign(this, { world, primes, count });
  }

  async look() {
    const { browser } = this.world;
    const tabs = await browser.tabs();
    const { chats } = await this.world.status();
    for (const prime of this.primes) {
      const tab = tabs.find(({ page }) => page.url().includes(prime.id));
      const view = chats.find(({ conversation }) => conversation === prime.id);
      if (!tab) await browser.open(`/c/${prime.id}`);
      else if (this.#keepsAsking(prime, view.activity.type === 'unconfirmed')) {
        this.count('reloads by the user');
        await tab.reload();
      }
    }
  }

  #keepsAsking(prime, asking) {
    const since = (asking && this.#askedSince.get(prime)) || performance.now();
    const long = performance.now() - since > HESITATION_MS;
    this.#askedSince.set(prime, asking && !long && since);
    return long;
  }
}

/**
 * Throws if a call ran twice, was misreported or was never answered, and else returns counts of what
 * happened. `say` is given a line for each fault.
 */
export async function chaos({ seed, calls, say = () => {} }) {
  const config = { 'relay.max_auto_messages': 100_000, 'compact.at_tokens': 0 };
  const world = await World.start({ config, chatgpt: { seed } });
  const { sends, chats } = world.chatgpt;
  const books = new Books(calls, new Random(`calls ${seed}`));
  const random = new Random(`faults ${seed}`);
  const history = [];
  const counts = {};
  const count = (name) => (counts[name] = (counts[name] ?? 0) + 1);
  try {
    world.chatgpt.model = books.model;
    const primes = [];
    for (let number = 1; number <= PRIMES; number++) {
      primes.push(await world.chat(`Play in team${number}`));
    }
    for (const prime of primes) await world.browser.tabShowing(prime);
    const user = new User(world, primes, count);
    const until = (what, reached) =>
      world.until(what, () => user.look().then(reached), { timeout: STALL_MS });

    for (let round = [], due = 0; due < calls;) {
      due += 1 + random.below(MOST_CALLS_BETWEEN_FAULTS);
      books.allow(due + CALLS_AHEAD);
      await until('the chats to go on', () => books.calls.length >= due || books.spent);
      // Each kind of fault comes once before any comes again.
      if (round.length === 0) round = Object.keys(FAULTS);
      const [fault] = round.splice(random.below(round.length), 1);
      await sleep(random.below(LONGEST_AIM_MS));
      history.push(`${new Date().toISOString()} after ${books.calls.length} calls: ${fault}`);
      say(history.at(-1));
      count(fault);
      await FAULTS[fault](world, random, count);
    }
    await until('every call to be answered', () => books.closed);

    books.checkLedger(ledger(world));
    for (const { outcome } of books.calls)
      count(`calls ${outcome ?? 'of a failed worker, not run'}`);
    const totals = { chats: chats.length, messages: sends.length, notes: books.notes.length };
    return { seed, ...totals, 'workers failed': books.failed.size, ...counts };
  } catch (error) {
    const open = books.open.map(({ what, to }) => `${what} to ${to}`);
    console.error(
      [await world.report(), '--- faults', ...history, '--- awaited', ...open].join('\n'),
    );
    throw error;
  } finally {
    await world.close();
  }
}
