// Copies the extension to the folder given, as the Chrome Web Store wants it.
import fs from 'node:fs';
import path from 'node:path';

const PRIVACY = 'docs/privacy.md';
const [out] = process.argv.slice(2);
const manifest = JSON.parse(fs.readFileSync('extension/manifest.json', 'utf8'));

// The store's form asks for a reason for each permission, and users deserve one.
const statement = fs.readFileSync(PRIVACY, 'utf8');
const unexplained = Object.entries(manifest)
  .flatMap(([key, names]) => (key.endsWith('permissions') ? names : []))
  .filter((permission) => !statement.includes(`| \`${permission}\` |`));
if (unexplained.length > 0) {
  console.error(`error: add a row to ${PRIVACY} that gives the reason for ${unexplained}`);
  process.exit(1);
}

fs.cpSync('extension', out, { recursive: true, filter: (file) => !file.endsWith('.d.ts') });
// The store signs with a key of its own, so its build has another id.
delete manifest.key;
fs.writeFileSync(path.join(out, 'manifest.json'), `${JSON.stringify(manifest, null, 2)}\n`);
fs.copyFileSync(PRIVACY, path.join(out, 'PRIVACY.md'));
fs.copyFileSync('LICENSE', path.join(out, 'LICENSE'));
