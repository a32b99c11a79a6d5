// Waiting that stays quick in a hidden tab. There Chrome draws no frames, and lets a timer that was
// set by other timers fire once a minute; messages and mutations are not slowed.

/** @returns {Promise<void>} */
export function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/**
 * A timer that calls back from a message, so that no chain of timers forms.
 * @param {number} ms @param {() => void} callback
 * @returns {() => void} Cancels it.
 */
export function after(ms, callback) {
  let cancelled = false;
  const timer = setTimeout(() => nextTask().then(() => cancelled || callback()), ms);
  return () => {
    cancelled = true;
    clearTimeout(timer);
  };
}

/** @param {number} ms @returns {Promise<void>} */
export function pause(ms) {
  return new Promise((resolve) => after(ms, resolve));
}

/** Announces that something may have changed: in the DOM, in the traffic or by the user's hand. */
export class Changes {
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  announce() {
    for (const listener of [...this.#listeners]) listener();
  }

  /**
   * @template T
   * @param {() => T} probe Tried now, on each change, and last when the time is up.
   * @param {number} limitMs
   * @returns {Promise<T>} Its first truthy answer, or its last.
   */
  async until(probe, limitMs) {
    const first = probe();
    if (first) return first;
    return new Promise((resolve) => {
      const attempt = (isLast = false) => {
        const found = probe();
        if (!found && !isLast) return;
        stopListening();
        cancel();
        resolve(found);
      };
      const stopListening = this.listen(attempt);
      const cancel = after(limitMs, () => attempt(true));
    });
  }
}
