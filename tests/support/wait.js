// Waiting on conditions, so that no test depends on how fast the machine is.
import { setTimeout as sleep } from 'node:timers/promises';

/** Generous, because it only ever elapses in a test that fails. */
export const PATIENCE_MS = Number(process.env.TABHAND_TEST_PATIENCE_MS ?? 90_000);
/** For tens of megabytes through Chromium's native port, which a busy machine slows twentyfold. */
export const BULK_WAIT = { timeout: 3 * PATIENCE_MS };
const LONGEST_PAUSE_MS = 200;

/**
 * Polls `probe` until it returns something truthy, and returns that. A probe that throws counts as
 * "not yet"; its last error is the cause of the timeout.
 */
export async function waitFor(what, probe, { timeout = PATIENCE_MS } = {}) {
  const deadline = performance.now() + timeout;
  let cause;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    try {
      const value = await probe();
      if (value) return value;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      throw new Error(`Waited ${timeout / 1000} s for ${what}`, { cause });
    }
    await sleep(pause);
  }
}

/** Awaits `promise`, or fails with a message that says what never happened. */
export async function within(what, promise, { timeout = PATIENCE_MS } = {}) {
  const late = new Error(`Waited ${timeout / 1000} s for ${what}`);
  let timer;
  const expiry = new Promise((_, reject) => (timer = setTimeout(reject, timeout, late)));
  try {
    return await Promise.race([promise, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** A gate that one side awaits (`opened`) and the other opens. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
