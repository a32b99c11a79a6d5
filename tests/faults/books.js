// The scripted model of the chaos run. It keeps books of every call it writes and every result,
// order and report it is sent, and throws at the first that is doubled or in the wrong chat.
import assert from 'node:assert/strict';
import { spawn, tell } from '../standin/team.js';

const MOST_CALLS_IN_A_REPLY = 7;
const WORKERS_EACH = 2;

export class Books {
  /** Every call with a side effect: `{name, outcome}`. */
  calls = [];
  /** Every order and report: `{text, to, sent, arrived}`. */
  notes = [];
  #chats = new Map();
  #deliveries = new Set();

  constructor(total, random) {
    this.total = total;
    this.random = random;
  }

  /** Whether every call has been written and answered, and every note sent has arrived. */
  get closed() {
    return this.calls.length >= this.total && this.open.length === 0;
  }

  /** What is still awaited. */
  get open() {
    return [
      ...this.calls.filter(({ outcome }) => !outcome).map(({ name }) => name),
      ...this.notes.filter(({ sent, arrived }) => sent && !arrived).map(({ text }) => text),
    ];
  }

  /** Answers one turn. */
  model = (turn) => {
    const chat = this.#chatOf(turn);
    this.#checkMessage(chat, turn.chat.sent.at(-1));
    if (chat.awaited) return 'I am waiting for my results.';
    const batch = chat.leads ? this.#lead(chat, turn) : this.#work(chat, turn);
    if (batch.length === 0) return 'I have nothing more to do.';
    chat.awaited = batch;
    return batch.map(({ text }) => text).join('');
  };

  /** Checks the outcomes that the chats were told against what really ran. */
  checkLedger(lines) {
    assert.deepEqual(
      lines.filter((line, at) => lines.indexOf(line) !== at),
      [],
      'calls ran twice',
    );
    const ran = new Set(lines);
    for (const { name, outcome } of this.calls) {
      if (outcome !== 'unknown')
        assert.equal(ran.has(name), outcome === 'ok', `${name} was ${outcome}`);
    }
  }

  #chatOf(turn) {
    if (!this.#chats.has(turn.chat)) {
      const [, name, team] = /Play ((team\d+)(?:-hand\d+)?)\b/.exec(turn.heard[0]);
      assert.ok(!this.#named(name), `${name} was opened twice`);
      this.#chats.set(turn.chat, { name, team, leads: name === team, toWake: new Set(), count: 0 });
    }
    return this.#chats.get(turn.chat);
  }

  #named(name) {
    return [...this.#chats.values()].find((chat) => chat.name === name);
  }

  #checkMessage(chat, { deliveryId, results, prose }) {
    assert.ok(!this.#deliveries.has(deliveryId), `${chat.name} was sent ${deliveryId} twice`);
    this.#deliveries.add(deliveryId);
    for (const [worker] of prose.matchAll(/worker-\d+/g)) chat.toWake.add(worker);
    for (const [text] of prose.matchAll(/note-\d+/g)) {
      const note = this.notes.find((candidate) => candidate.text === text);
      assert.equal(note.to, chat.name, `${text} reached the wrong chat`);
      assert.ok(!note.arrived, `${text} arrived twice`);
      note.arrived = true;
    }
    if (results.length === 0) return;
    const tools = (list = []) => list.map(({ tool }) => tool);
    assert.deepEqual(
      tools(results),
      tools(chat.awaited),
      `${chat.name} got results it did not await`,
    );
    results.forEach((result, index) => chat.awaited[index].settle(result));
    chat.awaited = undefined;
  }

  #lead(chat, turn) {
    const hands = Array.from(
      { length: WORKERS_EACH },
      (_, index) => `${chat.name}-hand${index + 1}`,
    );
    if (!chat.spawned) {
      const text = spawn(turn, ...hands.map((name) => ({ task: `Play ${name}` })));
      const started = () => hands.some((name) => this.#named(name));
      const settle = ({ outcome }) => (chat.spawned = outcome === 'ok' || started());
      return [{ tool: 'agents', text, settle }];
    }
    const orders = [...(this.closed ? [] : chat.toWake)].flatMap((worker) => {
      const hand = worker.replace('worker-', `${chat.name}-hand`);
      const owed = this.#named(hand)?.awaited || this.#notesOwedTo(hand);
      chat.toWake.delete(worker);
      if (this.calls.length >= this.total && !owed) return [];
      return this.#note(
        hand,
        (text) => tell(turn, worker, text),
        () => chat.toWake.add(worker),
      );
    });
    return [...orders, ...this.#marks(chat, turn)];
  }

  #notesOwedTo(name) {
    return this.notes.some(({ to, sent, arrived }) => to === name && sent && !arrived);
  }

  #work(chat, turn) {
    const marks = this.#marks(chat, turn);
    if (marks.length === 0 || this.random.below(4) > 0) return marks;
    return [this.#note(chat.team, (text) => tell(turn, 'prime', text)), ...marks];
  }

  #note(to, write, onDoubt) {
    const note = { text: `note-${this.notes.length}`, to };
    this.notes.push(note);
    const settle = ({ outcome }) => {
      note.sent = outcome === 'ok';
      if (outcome === 'unknown' || outcome === 'not-run') onDoubt?.();
    };
    return { tool: 'agents', text: write(note.text), settle };
  }

  #marks(chat, turn) {
    const count = Math.min(
      1 + this.random.below(MOST_CALLS_IN_A_REPLY),
      this.total - this.calls.length,
    );
    return Array.from({ length: count }, () => {
      const call = { name: `${chat.name}-call${++chat.count}` };
      this.calls.push(call);
      // Some calls linger, so that faults also strike while one runs.
      const command = `echo ${call.name} | tee -a ledger${this.random.below(3) ? '' : '; sleep 0.3'}`;
      const settle = ({ outcome, text }) => {
        const proof = { ok: `\n${call.name}\n`, unknown: 'OUTCOME_UNKNOWN', 'not-run': '' }[
          outcome
        ];
        assert.ok(proof !== undefined && text.includes(proof), `${call.name} got: ${text}`);
        call.outcome = outcome;
      };
      return { tool: 'exec_command', text: turn.call('exec_command', command), settle };
    });
  }
}
