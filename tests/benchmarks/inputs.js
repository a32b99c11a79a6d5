// The files and patches that the benchmarks work on. They are the same in every run.

const LINE_BYTES = 64;
export const NEEDLE = 'createBrotliDecompress';
export const NEEDLES = 10;

/** Line `number` of every generated file. */
export const line = (number) =>
  `export const value${number} = compute(${number * 7919}, 'text');`.padEnd(LINE_BYTES - 1, '/');

/** Source-like text in lines of 64 bytes. */
export function source(bytes) {
  return Array.from({ length: bytes / LINE_BYTES }, (_, index) => `${line(index + 1)}\n`).join('');
}

/** Whether `text` shows a generated file of that size from its first line to its last. */
export const showsAll = (bytes) => (text) =>
  text.includes(line(1)) && text.includes(line(bytes / LINE_BYTES));

/** Writes `count` files of 8 KiB under `name`, 100 to a folder. Ten of them hold the needle. */
export function writeTree(folder, name, count) {
  const text = source(8192);
  for (let index = 0; index < count; index++) {
    const needle = index % (count / NEEDLES) === 7 ? `${NEEDLE}();\n` : '';
    folder.write(`${name}/part${Math.floor(index / 100)}/file${index}.js`, text + needle);
  }
}

export const findsAll = (text) => text.split(`${NEEDLE}();`).length - 1 === NEEDLES;

/** A generated file that ends in the line `version(0)`. */
export const editable = (bytes) => `${source(bytes - LINE_BYTES)}${version(0)}\n`;

export const version = (number) => `export const version = ${number};`;

/** A patch that takes each of the editable files from one version to the next. */
export function bump(paths, from) {
  const update = (path) =>
    `*** Update File: ${path}\n@@\n-${version(from)}\n+${version(from + 1)}\n`;
  return `*** Begin Patch\n${paths.map(update).join('')}*** End Patch\n`;
}
