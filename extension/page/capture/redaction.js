// Rewrites the hook's records so that they keep their shape and nothing else. A value is replaced
// unless it is known to be harmless, and the result still decodes to the same kinds of event.

import { isRecord, parseJson } from '../traffic/json.js';
import { SseParser } from '../traffic/sse.js';
import { troubleIn } from '../traffic/troubles.js';
import { TEXT } from './aliases.js';

/** @import { Trouble } from '../../wire.js' */
/** @import { TrafficRecord } from '../records.js' */
/** @import { SseEvent } from '../traffic/sse.js' */
/** @import { Aliases } from './aliases.js' */

/** Fields that hold an id or one of a few fixed names. */
const NAMING_KEY =
  /(^|_)(ids?|node|parent|children|choice|type|role|status|o|channel|recipient|action|model|slug|code|reason|effort|experience|treatment|encodings?|marker|event)$/;
const COUNTING_KEY = /^(c|offset|max_tokens|num_variants_in_stream|(\w*_)?async_status)$/;
/** Above any window or offset, and below a card or phone number. */
const MAX_COUNT = 10_000_000;
const ERROR_KEY = /^(error|detail|message)$/;
/** A delta may leave out the path that would say what its value is. */
const STATUS = /^(in_progress|finished_successfully)$/;
/** Of a longer list or map, as a history is, the newest entries are kept. */
const MAX_ENTRIES = 100;
const MAX_DEPTH = 24;

/** What stands in for an error's words, so that it is still recognised. @type {Partial<Record<Trouble, string>>} */
const CODES = {
  allowance: 'usage_limit',
  chat_full: 'conversation_too_large',
  deleted: 'conversation_deleted',
  logged_out: 'token_expired',
  rate_limit: 'rate_limit',
  safety_block: 'content_policy',
  too_long: 'input_too_large',
};

export class Redaction {
  #aliases;
  /** What has come of each response: its events, or its text. @type {Map<number, {parser: SseParser, text: string}>} */
  #responses = new Map();

  /** @param {Aliases} aliases */
  constructor(aliases) {
    this.#aliases = aliases;
  }

  /** @param {TrafficRecord} record @returns {TrafficRecord[]} A chunk waits until it can be parsed. */
  of(record) {
    if (record.kind === 'route') {
      return [{ kind: 'route', path: this.#path(record.path), replaced: record.replaced }];
    }
    if (record.kind === 'socket') return [{ kind: 'socket', text: this.#json(record.text) }];
    const { id } = record;
    if (record.kind === 'request') {
      this.#responses.set(id, { parser: new SseParser(), text: '' });
      const [method, path] = [this.#method(record.method), this.#path(record.path)];
      return [{ kind: 'request', id, method, path, body: record.body && this.#json(record.body) }];
    }
    const response = this.#responses.get(id);
    if (!response) return [];
    if (record.kind === 'response') return [{ kind: 'response', id, status: record.status }];
    /** @param {string} text @returns {TrafficRecord[]} */
    const chunk = (text) => (text ? [{ kind: 'chunk', id, text }] : []);
    if (record.kind === 'chunk') {
      const events = response.parser.push(record.text);
      response.text = events.length > 0 ? '' : response.text + record.text;
      return chunk(this.#events(events));
    }
    const rest =
      this.#events(response.parser.flush()) || (response.text && this.#json(response.text));
    return [...chunk(rest), { kind: 'end', id, how: record.how }];
  }

  /** @param {string} method */
  #method(method) {
    return /^(GET|POST|PUT|PATCH|DELETE)$/.test(method) ? method : 'OTHER';
  }

  /** @param {string} address A path with its query. */
  #path(address) {
    const [path, ...query] = address.split('?');
    const segments = path
      .split('/')
      .map((segment) => (/:|%3a/i.test(segment) ? 'WEB:' : '') + this.#aliases.of(segment));
    const pairs = [...new URLSearchParams(query.join('?'))].map(
      ([key, value]) => `${this.#aliases.of(key)}=${/^(true|false)$/.test(value) ? value : TEXT}`,
    );
    return segments.join('/') + (pairs.length > 0 ? `?${pairs.join('&')}` : '');
  }

  /** @param {SseEvent[]} events */
  #events(events) {
    const lines = events.map(({ name, data }) => {
      const kept =
        data === '[DONE]' ? data : this.#json(data, name === 'delta_encoding' ? 'encoding' : '');
      return `${name && `event: ${this.#aliases.of(name)}\n`}data: ${kept}\n\n`;
    });
    return lines.join('');
  }

  /** @param {string} text */
  #json(text, key = '') {
    const value = parseJson(text);
    return value === undefined ? TEXT : JSON.stringify(this.#value(value, key, MAX_DEPTH));
  }

  /** @param {unknown} value @param {string} key The field that holds it. @param {number} depth @returns {unknown} */
  #value(value, key, depth) {
    if (typeof value === 'string') return this.#string(value, key);
    if (typeof value === 'number') return this.#number(value, key);
    if (typeof value !== 'object' || value === null) return value;
    if (depth === 0) return null;
    if (!isRecord(value)) {
      return Object.values(value)
        .slice(-MAX_ENTRIES)
        .map((item) => this.#value(item, key, depth - 1));
    }
    const edited = typeof value.p === 'string' ? value.p.slice(value.p.lastIndexOf('/') + 1) : '';
    const entries = Object.entries(value)
      .slice(-MAX_ENTRIES)
      .map(([name, inner]) => [
        this.#aliases.of(name),
        this.#value(inner, name === 'v' ? edited : name, depth - 1),
      ]);
    return Object.fromEntries(entries);
  }

  /** @param {number} value @param {string} key */
  #number(value, key) {
    if (key.endsWith('_id')) return this.#aliases.of(String(value));
    return COUNTING_KEY.test(key) && Number.isInteger(value) && Math.abs(value) < MAX_COUNT
      ? value
      : 0;
  }

  /** @param {string} value @param {string} key */
  #string(value, key) {
    if (value === '' || STATUS.test(value)) return value;
    if (key === 'encoded_item') {
      const parser = new SseParser();
      return this.#events([...parser.push(value), ...parser.flush()]);
    }
    if (key === 'p' && value.startsWith('/')) {
      return value
        .split('/')
        .map((step) => this.#aliases.of(step))
        .join('/');
    }
    const trouble = ERROR_KEY.test(key) && troubleIn(value);
    if (trouble) return `${TEXT} ${CODES[trouble]}`;
    return NAMING_KEY.test(key) && !/\s/.test(value) ? this.#aliases.of(value) : TEXT;
  }
}
