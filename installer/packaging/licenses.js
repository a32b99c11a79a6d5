// Prints the licence notices of all that is built into the binary, on any of its systems.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const TARGETS = ['x86_64-unknown-linux-gnu', 'x86_64-pc-windows-msvc', 'aarch64-apple-darwin'];
const NOTICE = /licen[cs]e|copying|copyright|notice/i;
const VENDOR = 'extension/vendor';
const FORMATS = 'host/secrets/formats';
const RULE = '='.repeat(78);

const cargo = (...args) =>
  execFileSync('cargo', [...args, '--locked'], { encoding: 'utf8', maxBuffer: Infinity });

/** Unlike `cargo metadata`, the tree leaves out what only tests or unused features need. */
function shippedCrates() {
  const targets = TARGETS.map((target) => `--target=${target}`);
  const tree = cargo('tree', '--package=tabhand', '--edges=normal', '--prefix=none', ...targets);
  const shipped = new Set(tree.match(/^\S+ v\S+/gm));
  const { packages } = JSON.parse(cargo('metadata', '--format-version=1'));
  return packages.filter((crate) => crate.source && shipped.has(`${crate.name} v${crate.version}`));
}

/** Folders are searched too, since a crate may bundle another project's code. */
function noticesIn(dir) {
  return fs
    .readdirSync(dir, { recursive: true })
    .filter((name) => NOTICE.test(path.basename(name)) && !/\.(rs|js|py|sh|toml)$/.test(name))
    .sort()
    .map((name) => path.join(dir, name))
    .filter((file) => fs.statSync(file).isFile());
}

const holders = new Map();
function note(holder, file) {
  const text = fs.readFileSync(file, 'utf8').replaceAll('\r\n', '\n').trim();
  holders.set(text, (holders.get(text) ?? new Set()).add(holder));
}

console.log('Tabhand is built from the software below. The notices follow the list.\n');
for (const { name, version, license, repository, authors, manifest_path } of shippedCrates()) {
  const notices = noticesIn(path.dirname(manifest_path));
  for (const file of notices) note(`${name} ${version}`, file);
  console.log(`${name} ${version}: ${license}; source: ${repository ?? 'the crate of that name'}`);
  if (notices.length === 0) {
    const by = authors.join(', ') || 'its contributors';
    console.log(`  By ${by}. The crate ships no notice; its licence's standard text applies.`);
  }
}
for (const file of noticesIn(VENDOR)) note(`the extension's ${path.relative(VENDOR, file)}`, file);
for (const file of noticesIn(FORMATS)) note('the token formats of gitleaks', file);
for (const [text, names] of holders) {
  console.log(`\n${RULE}\n${[...names].join(', ')}\n${RULE}\n\n${text}`);
}
