// The content script's end of the hook.

/** @import { FromHook, ToHook, TrafficRecord } from './records.js' */

const FROM_HOOK = 'tabhand:from-hook';
const TO_HOOK = 'tabhand:to-hook';

export class Tap {
  /** Whether the hook was in place before the page's scripts ran. */
  early = false;
  /** The newest record taken. */
  serial = 0;
  /** The newest record that an earlier content script had reported in full. */
  #reported = 0;
  /** @type {Set<string>} */
  #clicked = new Set();
  /** @type {(body: string) => string | null} */
  #mend = () => null;

  /** Whether the record now being taken is only replayed to rebuild state. */
  get repeating() {
    return this.serial > 0 && this.serial <= this.#reported;
  }

  /**
   * Hands over the backlog at once, and then each record as it happens.
   * @param {(record: TrafficRecord) => void} take
   * @param {AbortSignal} signal
   */
  open(take, signal) {
    const listener = (/** @type {Event} */ event) => {
      /** @type {FromHook} */
      const message = JSON.parse(/** @type {CustomEvent} */ (event).detail);
      if (message.type === 'hello') {
        this.early = !message.late;
        this.#reported = message.reported;
        for (const delivery of message.clicked) this.#clicked.add(delivery);
      } else if (message.type === 'leaving') {
        const body = this.#mend(message.body);
        if (body !== null) tell({ type: 'mended', body });
      } else if (message.serial > this.serial) {
        this.serial = message.serial;
        take(message.record);
      }
    };
    addEventListener(FROM_HOOK, listener, { signal });
    tell({ type: 'replay' });
    this.#reported = 0;
  }

  /** @param {number} serial */
  markReported(serial) {
    tell({ type: 'reported', serial });
  }

  /** @param {string} delivery */
  wasClicked(delivery) {
    return this.#clicked.has(delivery);
  }

  /** @param {string} delivery */
  markClicked(delivery) {
    if (this.#clicked.has(delivery)) return;
    this.#clicked.add(delivery);
    tell({ type: 'clicked', delivery });
  }

  /** @param {(body: string) => string | null} mend Gives the body that a send should have instead. */
  mendSends(mend) {
    this.#mend = mend;
    tell({ type: 'mend' });
  }

  /** Makes sure that the next request is seen, whatever the page has done to `fetch`. */
  rewrap() {
    tell({ type: 'rewrap' });
  }
}

/** @param {ToHook} message */
function tell(message) {
  dispatchEvent(new CustomEvent(TO_HOOK, { detail: JSON.stringify(message) }));
}
