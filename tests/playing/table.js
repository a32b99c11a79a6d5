// The folder through which a game is played. `prime-01.message.md` waits for `prime-01.answer.md`.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Folder } from '../support/scratch.js';

export const LOOK_EVERY_MS = 200;
const MESSAGE = '.message.md';
const ANSWER = '.answer.md';
const SUMMARY = 'summary.txt';
/** The player makes this file to end the game. */
export const END = 'end';

export class Table extends Folder {
  /** Shows a message, and gives the path that its answer must have. */
  show(name, text) {
    this.#publish(name + MESSAGE, text);
    return this.answerPath(name);
  }

  answerPath(name) {
    return this.path(name + ANSWER);
  }

  message(name) {
    return this.read(name + MESSAGE);
  }

  /** The answer, once two looks find the same text, since a writer may need several writes. */
  async answer(name, isAwaited) {
    for (let before; isAwaited(); await sleep(LOOK_EVERY_MS)) {
      const now = this.has(name + ANSWER) ? this.read(name + ANSWER) : '';
      if (now.trim() && now === before) return now;
      before = now;
    }
  }

  /** The names of the messages that have no answer. */
  unanswered() {
    return fs
      .readdirSync(this.dir)
      .filter((file) => file.endsWith(MESSAGE))
      .map((file) => file.slice(0, -MESSAGE.length))
      .filter((name) => !this.has(name + ANSWER))
      .sort();
  }

  /** It is there once the game is over. */
  get summary() {
    return this.has(SUMMARY) ? this.read(SUMMARY) : undefined;
  }

  set summary(text) {
    this.#publish(SUMMARY, text);
  }

  /** A reader never sees half of the file. */
  #publish(file, text) {
    this.write('.writing', text);
    fs.renameSync(this.path('.writing'), this.path(file));
  }
}
