// The scripted model of the chaos run. It keeps books of every call it writes and every result and
// note it is sent, and throws at the first that is doubled or in the wrong chat.
import assert from 'node:assert/strict';
import { reportsIn, workerNameIn } from '../standin/protocol.js';
import { spawn, tell } from '../standin/team.js';
import { gate } from '../support/wait.js';

const MOST_CALLS_IN_A_REPLY = 7;
const WORKERS_EACH = 2;
/** A worker stops for the prime after one reply in this many. */
const REST_EVERY = 6;

export class Books {
  /** Every call with a side effect: `{name, by, outcome}`. */
  calls = [];
  /** Every message between agents: `{text, to, sent, arrived}`. */
  notes = [];
  /** The workers whose prime was told that they failed. They hear nothing more. */
  failed = new Set();
  #chats = new Map();
  #deliveries = new Set();
  #allowance = 0;
  #raised = gate();

  constructor(total, random) {
    this.total = total;
    this.random = random;
  }

  get spent() {
    return this.calls.length >= this.total;
  }

  /** The calls without a result, and the notes that were sent and have not arrived. */
  get open() {
    return [
      ...this.calls
        .filter(({ outcome }) => !outcome)
        .map(({ name, by }) => ({ what: name, to: by })),
      ...this.notes
        .filter(({ sent, arrived }) => sent && !arrived)
        .map(({ text, to }) => ({ what: text, to })),
    ].filter(({ to }) => !this.failed.has(to));
  }

  get closed() {
    return this.spent && this.open.length === 0;
  }

  /** Lets the model write about this many calls in all. Past that it holds its replies open. */
  allow(calls) {
    this.#allowance = calls;
    this.#raised.open();
    this.#raised = gate();
  }

  /** Answers one turn. */
  model = async (turn) => {
    const chat = this.#chatOf(turn);
    this.#checkMessage(chat, turn.chat.sent.at(-1));
    if (chat.awaited) return 'I am waiting for my results.';
    while (this.calls.length >= this.#allowance && !this.spent) await this.#raised.opened;
    const batch = chat.name === chat.team ? this.#lead(chat, turn) : this.#work(chat, turn);
    if (batch.length === 0) return 'That is all for now.';
    chat.awaited = batch;
    return batch.map(({ text }) => text).join('');
  };

  /** Checks what the chats were told against what really ran. */
  checkLedger(lines) {
    assert.deepEqual(
      lines.filter((line, at) => lines.indexOf(line) !== at),
      [],
      'calls ran twice',
    );
    const ran = new Set(lines);
    for (const { name, outcome } of this.calls.filter(({ outcome }) => outcome !== 'unknown')) {
      assert.equal(ran.has(name), outcome === 'ok', `${name} was reported as ${outcome}`);
    }
  }

  #chatOf(turn) {
    if (!this.#chats.has(turn.chat)) {
      const [, team] = /Play in (team\d+)/.exec(turn.heard[0]);
      const name = [team, workerNameIn(turn.heard[0])].filter(Boolean).join('.');
      const twin = [...this.#chats.values()].find((chat) => chat.name === name);
      assert.ok(!twin, `${name} was opened twice`);
      this.#chats.set(turn.chat, {
        name,
        team,
        toWake: new Set(),
        vacancies: WORKERS_EACH,
        hired: 0,
        count: 0,
      });
    }
    return this.#chats.get(turn.chat);
  }

  #checkMessage(chat, { deliveryId, results, prose }) {
    assert.ok(!this.#deliveries.has(deliveryId), `${chat.name} was sent ${deliveryId} twice`);
    this.#deliveries.add(deliveryId);
    for (const { from, failed } of reportsIn(prose)) {
      chat.toWake[failed ? 'delete' : 'add'](from);
      if (failed) this.failed.add(`${chat.team}.${from}`);
      chat.vacancies += Number(failed);
    }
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
    if (chat.vacancies > 0 && !this.spent) return [this.#hire(chat, turn)];
    const wanted = (to) => !this.spent || this.open.some((item) => item.to === to);
    const orders = [...chat.toWake].flatMap((worker) => {
      const to = `${chat.team}.${worker}`;
      chat.toWake.delete(worker);
      return wanted(to) ? this.#note(turn, to, worker, () => chat.toWake.add(worker)) : [];
    });
    return [...orders, ...this.#marks(chat, turn)];
  }

  /** A spawn whose outcome is unknown is repeated word for word, which must make no second worker. */
  #hire(chat, turn) {
    const settle = ({ outcome }) => {
      if (outcome === 'unknown' || outcome === 'not-run') return;
      chat.vacancies--;
      chat.hired++;
    };
    const text = spawn(turn, { task: `Play in ${chat.team}, as hire ${chat.hired}` });
    return { tool: 'agents', text, settle };
  }

  #work(chat, turn) {
    const dice = this.random.below(REST_EVERY);
    if (this.spent || dice === 0) return [];
    return [
      ...(dice === 1 ? [this.#note(turn, chat.team, 'prime')] : []),
      ...this.#marks(chat, turn),
    ];
  }

  #note(turn, to, agent, onDoubt) {
    const note = { text: `note-${this.notes.length}`, to };
    this.notes.push(note);
    const settle = ({ outcome }) => {
      note.sent = outcome === 'ok';
      if (outcome === 'unknown' || outcome === 'not-run') onDoubt?.();
    };
    return { tool: 'agents', text: tell(turn, agent, note.text), settle };
  }

  #marks(chat, turn) {
    const count = Math.min(
      1 + this.random.below(MOST_CALLS_IN_A_REPLY),
      this.total - this.calls.length,
    );
    return Array.from({ length: count }, () => {
      const call = { name: `${chat.name}.call-${++chat.count}`, by: chat.name };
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
