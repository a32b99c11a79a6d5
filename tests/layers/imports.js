// Reads from a crate's source which of its modules import which.
import fs from 'node:fs';
import path from 'node:path';

const TEST_CODE = /(^|\/)(\w+_tests\.rs|testing\.rs|simulation\/)/;
/** Raw strings, strings, characters and comments. A path inside one of them is no import. */
const NOT_CODE = /\br(#*)"[^]*?"\1|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\.)'|\/\/.*|\/\*[^]*?\*\//g;

/** Every path that the tree at the start of `tokens` spells: `a::{b, c}` gives `a::b` and `a::c`. */
function takePaths(tokens, stem = []) {
  if (tokens[0] !== '{') {
    const longer = [...stem, tokens.shift()];
    if (tokens[0] !== '::') return [longer];
    tokens.shift();
    return takePaths(tokens, longer);
  }
  tokens.shift();
  const paths = [];
  while (tokens.length > 0 && tokens[0] !== '}') {
    if (tokens[0] === ',') tokens.shift();
    else if (tokens[0] === 'as') tokens.splice(0, 2);
    else paths.push(...takePaths(tokens, stem));
  }
  tokens.shift();
  return paths;
}

/** The path from the crate's root that `written` means inside `module`. */
function resolve(written, module) {
  const resolved = [...module];
  for (const name of written) {
    if (name === 'crate') resolved.length = 0;
    else if (name === 'super') resolved.pop();
    else if (name !== 'self') resolved.push(name);
  }
  return resolved;
}

/**
 * Each path that starts with `crate` or `super` in a crate's code, tests left out, as
 * `{file, from, to}`. `from` is the module of the file, and both are lists of names.
 */
export function importsIn(source) {
  const files = fs
    .readdirSync(source, { recursive: true })
    .map((file) => file.replaceAll(path.sep, '/'))
    .filter((file) => file.endsWith('.rs') && !TEST_CODE.test(file));
  return files.sort().flatMap((file) => {
    const from = file
      .replace(/(^(lib|main)|\/mod)?\.rs$/, '')
      .split('/')
      .filter(Boolean);
    const code = fs.readFileSync(path.join(source, file), 'utf8').replace(NOT_CODE, ' "" ');
    const tokens = code.match(/\w+|::|\S/g) ?? [];
    const written = [];
    while (tokens.length > 0) {
      const startsPath = ['crate', 'super'].includes(tokens[0]) && tokens[1] === '::';
      if (startsPath) written.push(...takePaths(tokens));
      else tokens.shift();
    }
    return written.map((each) => ({ file, from, to: resolve(each, from) }));
  });
}
