// Calls with a visible side effect: most add their name to the project's file `ledger`.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { steps } from '../standin/chatgpt.js';

const LAST_REQUEST = 'One more thing';

export function mark(turn, name) {
  return turn.call('exec_command', `echo ${name} | tee -a ledger`);
}

export function addFile(turn, name) {
  return turn.call('apply_patch', `*** Begin Patch\n*** Add File: ${name}\n+new\n*** End Patch`);
}

/** A shell command that waits until the test calls `release(world, name)`. */
export function untilReleased(name) {
  return `until [ -e released-${name} ]; do sleep 0.05; done`;
}

/** A call that marks the ledger and then runs until it is released. */
export function markAndWait(turn, name, args) {
  return turn.call('exec_command', args, `echo ${name} | tee -a ledger; ${untilReleased(name)}`);
}

export function release(world, name) {
  world.project.write(`released-${name}`, '');
}

export function ledger(world) {
  return world.project.lines('ledger');
}

export function marked(world, name) {
  return world.until(`the call "${name}" to run`, () => ledger(world).includes(name));
}

/** Starts a chat whose first call runs until it is released. */
export async function inMidCall(world, name = 'work') {
  world.chatgpt.model = steps((turn) => markAndWait(turn, name));
  const chat = await world.chat(`start ${name}`);
  await marked(world, name);
  return { chat, tab: await world.browser.tabShowing(chat) };
}

export function outcomes(message) {
  return message.results.map(({ outcome }) => outcome);
}

/**
 * The ledger, once all that the tab has seen is dealt with. A tab's events reach the host in order,
 * so when a later call has run and been answered, an earlier one has had its chance.
 */
export async function settledLedger(world, tab) {
  const { sends } = world.chatgpt;
  world.chatgpt.model = (turn) => (turn.text.includes(LAST_REQUEST) ? mark(turn, 'last') : 'Done.');
  await tab.send(LAST_REQUEST);
  await world.until('the result of a last call', () =>
    sends.some(({ results }) => results.some(({ text }) => /^last$/m.test(text))),
  );
  const lines = ledger(world);
  assert.equal(lines.pop(), 'last');
  return lines;
}

/**
 * Gives something that must not happen the time to. Only for where no later event can prove that it
 * had its chance; on a slow machine this may miss a fault, but cannot fail a sound product.
 */
export function grace() {
  return sleep(1000);
}
