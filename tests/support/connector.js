// The connector and the plugins of a Scratch.
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { REPOSITORY } from './scratch.js';

export const JSON_HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

/** Runs `tabhand connector`, and returns the URLs. */
export async function turnOnAsking(scratch, ...flags) {
  return JSON.parse(await scratch.tabhand('connector', '--json', ...flags));
}

/** The same, for a test whose calls come from no armed chat and are not to be asked about. */
export async function turnOn(scratch, ...flags) {
  await scratch.configure({ 'connector.mode': 'auto' });
  return turnOnAsking(scratch, ...flags);
}

/** One HTTP request with any headers, `Host` included: `{status, headers, body}`. */
export function exchange(url, { method = 'POST', headers, body, signal } = {}) {
  return new Promise((resolve, reject) => {
    const options = { method, headers: { ...JSON_HEADERS, ...headers }, signal, agent: false };
    const request = http.request(url, options, async (response) => {
      const { statusCode: status, headers } = response;
      resolve(text(response).then((body) => ({ status, headers, body })));
    });
    request.on('error', reject);
    if (typeof body === 'function') body(request);
    else request.end(body);
  });
}

/** One JSON-RPC request with no session: `{status, headers, result, error}`. */
export async function rpc(url, method, params, options) {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
  const answer = await exchange(url, { ...options, body });
  return { ...answer, ...JSON.parse(answer.body) };
}

export const textOf = (result) => result.content.map((block) => block.text ?? '').join('\n');

/** Calls a tool with no session, and returns its text. */
export async function call(url, name, args, options) {
  return textOf((await rpc(url, 'tools/call', { name, arguments: args }, options)).result);
}

/** Adds tests/plugins/FIXTURE.js as a plugin. Its diary is `NAME.diary` in the user's folder. */
export function addPlugin(scratch, fixture, { name = fixture, flags = [], args = [] } = {}) {
  const script = path.join(REPOSITORY, 'tests/plugins', `${fixture}.js`);
  const diary = `DIARY=${scratch.user.path(`${name}.diary`)}`;
  return scratch.tabhand('plugin', 'add', name, '--env', diary, ...flags, 'node', script, ...args);
}

/** What the plugin `unruly` has noted, of the entries that start with `start`. */
export function diary(scratch, start) {
  return scratch.user.lines('unruly.diary').filter((line) => line.startsWith(start));
}

/** The entry script of a program that package.json installs. */
export const installed = (program) => path.join(REPOSITORY, 'node_modules/.bin', program);
