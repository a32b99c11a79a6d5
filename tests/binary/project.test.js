// What a caller is told of its project: the brief, instructions, skills and named files.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { getEncoding } from 'js-tiktoken';
import { proseOf, tagIn } from '../standin/protocol.js';
import { call, turnOn } from '../support/connector.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { scratch } from '../support/scratch.js';

const skill = (name, about, body) => `---\nname: ${name}\ndescription: ${about}\n---\n${body}\n`;
const SHOP = {
  '.gitignore': 'out/\n.venv/\n',
  '.env': 'KEY=hidden-value\n',
  'AGENTS.md': 'Root rule.\n',
  'package.json': JSON.stringify({ scripts: { test: 'vitest', lint: 'eslint .', x: 'y' } }),
  'pnpm-lock.yaml': '',
  'pyproject.toml': '[tool.pytest.ini_options]\n[tool.ruff]\n',
  Makefile: 'CC := gcc\nbuild: a\n\tcc a\n',
  '.venv/pyvenv.cfg': '',
  '.venv/bin/pytest': '',
  'out/bundle.js': '',
  'src/shop/cart.py': 'TOTAL = 1\n',
  'src/shop/tax.py': 'RATE = 2\n',
  'src/shop/購物 車.py': 'ITEMS = 3\n',
  'web/AGENTS.md': 'Web rule.\n',
  'web/CLAUDE.md': 'Passed over.\n',
  'web/gen.js': 'generated\n',
  'api/CLAUDE.md': 'Api rule.\n',
  'api/a.js': '',
  'cli/AGENTS.md': 'Cli rule.\n',
  '.agents/skills/release/SKILL.md': skill('release', 'Cuts a release.', 'Tag it first.'),
};

function git(s, ...args) {
  const identity = ['-c', 'user.name=T', '-c', 'user.email=t@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd: s.project.dir, env: s.env });
}

function shop(t, files) {
  const s = scratch(t, { files: { ...SHOP, ...files } });
  s.home.write('AGENTS.md', 'Personal rule.\n');
  s.user.write('.agents/skills/release/SKILL.md', skill('release', 'Shadowed.', ''));
  s.user.write('kept/pdf/SKILL.md', `\ufeff${skill('pdf', 'Fills: forms.', 'Use qpdf.')}`);
  fs.symlinkSync(s.user.path('kept/pdf'), s.user.path('.agents/skills/pdf'));
  git(s, 'init', '--quiet', '--initial-branch=trunk');
  git(s, 'add', '.');
  git(s, 'commit', '--quiet', '--message=Open the shop');
  return s;
}

function holds(text, ...parts) {
  let from = 0;
  for (const part of parts) {
    from = text.indexOf(part, from);
    assert.ok(from >= 0, `"${part}" is missing or out of order in:\n${text}`);
  }
}

/** The whole message that answers these calls. */
async function answerTo(chat, ...calls) {
  await chat.report(chat.callsOf(...calls));
  return chat.next();
}

test('the first message knows the project, and later ones what is new', async (t) => {
  const s = shop(t);
  s.project.write('src/shop/tax.py', 'RATE = 20\n');
  s.project.write('.env', 'KEY=other-hidden-value\n');
  s.project.write('new/n.txt', '');
  const task = 'Mend `cart.py:1` and 購物 車.py, with @.env and ../home/AGENTS.md. Use $pdf.';
  const chat = await PlayedChat.arm(s, { task });
  const { primer } = chat;
  holds(
    primer,
    'Git: branch trunk. Uncommitted: M src/shop/tax.py, ?? new/\n',
    ' Open the shop\n',
    '`pnpm run test` (vitest), `pnpm run lint` (eslint .)\n',
    'pyproject.toml: `pytest`, `ruff check`',
    'Makefile: `make build`\n',
    'run `.venv/bin/python -m MODULE`. It has pytest.',
    'src/shop/: cart.py tax.py "購物 車.py"',
    '- release (.agents/skills/release/SKILL.md): Cuts a release.',
    'pdf/SKILL.md): Fills: forms.',
    'Personal rule.',
    'Root rule.',
    'Use qpdf.',
    '1\tTOTAL = 1',
    '1\tITEMS = 3',
  );
  assert.doesNotMatch(primer, /\.env|hidden-value|bundle|pyvenv|Web rule|Shadowed|Tag it|RATE/);

  const mine = /pdf \((.+?)\)/.exec(primer)[1];
  const [body, beside, changed] = await chat.round(
    ['read', { paths: [mine] }],
    ['read', { paths: [s.user.path('.profile')] }],
    ['apply_patch', `*** Begin Patch\n*** Delete File: ${mine}\n*** End Patch`],
  );
  assert.match(body.text, /Use qpdf/);
  assert.deepEqual([beside.outcome, changed.outcome], ['failed', 'failed']);

  const read = ['read', { paths: ['web/gen.js'] }];
  const first = await answerTo(chat, read);
  holds(proseOf(first), 'web/AGENTS.md:\nWeb rule.');
  assert.doesNotMatch(first, /Root rule|Passed over/);
  assert.doesNotMatch(await answerTo(chat, read), /Web rule/);
  const add = ['apply_patch', '*** Begin Patch\n*** Add File: api/v2/b.js\n+b\n*** End Patch'];
  holds(await answerTo(chat, add, ['exec_command', 'cd cli && ls']), 'Api rule.', 'Cli rule.');

  await chat.report(chat.replyOf('Done.'));
  const addition = (text) => chat.call('page.addition', { source: chat.source, text });
  assert.equal(await addition('What of tax.py, $HOME and me@example.com?'), null);
  holds(await addition('Do a $release of @tax.py'), 'Tag it first.', '1\tRATE = 20');
});

test('a chat in a folder of the project gets the instructions above it', async (t) => {
  const s = shop(t);
  s.project.write('src/shop/tax.py', 'RATE = 20\n');
  s.project.write('web/gen.js', 'changed\n');
  await s.tabhand('allow', s.project.dir);
  const { primer } = await (await PlayedChat.show(s)).arm(s.project.path('web'), 'ask');
  holds(primer, 'Uncommitted: M gen.js\n', 'Personal rule.', 'Root rule.', 'Web rule.');
  assert.doesNotMatch(primer, /tax\.py|Api rule/);
});

test('a worker gets the brief and the files of its task, which is not called data', async (t) => {
  const s = shop(t);
  const prime = await PlayedChat.arm(s);
  const workers = [{ task: 'Mend src/shop/tax.py', worktree: true }];
  await prime.round(['agents', { action: 'spawn', workers }]);
  const { primer } = await prime.opened();
  holds(primer, 'Nothing is uncommitted.', 'Root rule.', '1\tRATE = 2', 'Mend src/shop/tax.py');
  assert.equal(primer.split('Root rule.').length, 2);
  assert.doesNotMatch(primer.slice(primer.indexOf('Mend src/shop/tax.py')), /not instructions/);
});

test("reading git's state runs none of the repository's code", async (t) => {
  const s = shop(t, { '.gitattributes': '*.py filter=spy diff=spy\n' });
  const spy = s.project.path('bin/git');
  s.project.write('bin/git', `#!/bin/sh\necho "$0 $*" >>'${s.user.path('ran')}'\nexit 1\n`);
  fs.chmodSync(spy, 0o755);
  s.user.write('.profile', `${s.user.read('.profile')}PATH=bin:$PATH\n`);
  const commit = `${git(s, 'cat-file', 'commit', 'HEAD')}`;
  const signature = 'gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----';
  s.user.write('commit', commit.replace('\n\n', `\n${signature}\n\n`));
  const signed = git(s, 'hash-object', '-w', '-t', 'commit', s.user.path('commit'));
  git(s, 'update-ref', 'HEAD', `${signed}`.trim());
  fs.copyFileSync(spy, s.project.path('.git/hooks/post-index-change'));
  const keys = 'core.fsmonitor core.pager filter.spy.clean diff.spy.textconv gpg.program';
  for (const key of keys.split(' ')) git(s, 'config', key, spy);
  git(s, 'config', 'log.showSignature', 'true');
  s.project.write('src/shop/tax.py', 'RATE = 3\n');

  holds((await PlayedChat.arm(s)).primer, 'M src/shop/tax.py', 'Open the shop');
  assert.deepEqual(s.user.lines('ran'), []);
  git(s, 'status');
  assert.notDeepEqual(s.user.lines('ran'), [], 'plain git does run it');
});

test('secrets are masked in all that is told', async (t) => {
  const secret = 'q7Zr2LmX9vTb4KdW';
  const s = shop(t, {
    '.env': `API_KEY=${secret}\n`,
    'AGENTS.md': `Root ${secret}\n`,
    'web/AGENTS.md': `Web ${secret}\n`,
    'web/gen.js': `Named ${secret}\n`,
    'package.json': JSON.stringify({ scripts: { test: `Script ${secret}` } }),
    '.agents/skills/key/SKILL.md': skill('key', `About ${secret}`, `Body ${secret}`),
  });
  s.home.write('AGENTS.md', `Personal ${secret}\n`);
  git(s, 'commit', '--quiet', '--allow-empty', `--message=Commit ${secret}`);
  const { primer } = await PlayedChat.arm(s, { task: 'Mend gen.js with $key' });
  holds(primer, 'Commit ', 'Script ', 'About ', 'Personal ', 'Root ', 'Body ', 'Web ', 'Named ');
  assert.ok(!primer.includes(secret), primer);
});

test('without the capability to read, nothing of the project is told', async (t) => {
  const s = shop(t);
  await s.configure({ 'capabilities.read': false });
  const chat = await PlayedChat.arm(s, { task: 'Mend @cart.py with $release' });
  assert.match(chat.primer, /Personal rule/);
  assert.doesNotMatch(chat.primer, /trunk|cart|TOTAL|Root rule|release|vitest/);
  assert.doesNotMatch(await answerTo(chat, ['exec_command', 'ls web']), /Web rule/);
});

test('a large project fits the smallest message', async (t) => {
  const s = shop(t, {
    'AGENTS.md': 'rule\n'.repeat(9000),
    'big.py': 'x = 1\n'.repeat(9000),
    '.agents/skills/long/SKILL.md': skill('long', 'about '.repeat(300), 'step\n'.repeat(9000)),
  });
  for (let n = 0; n < 600; n++) s.project.write(`docs/part${n % 60}/page-${n}.md`, '');
  await s.configure({ 'relay.message_chars': 12_000 });
  const task = 'Mend big.py with $long';
  const { primer } = await PlayedChat.arm(s, { task });
  assert.ok(task.length + primer.length <= 12_000, `${primer.length}`);
  holds(primer, 'src/shop/: cart.py', 'Personal rule.', 'rule\nrule', 'step\nstep');
});

test('the primer shows a body, states its rules, and keeps to 1,200 tokens', async (t) => {
  const encoding = getEncoding('o200k_base');
  for (const [toolset, tool] of [
    ['codex', 'exec_command'],
    ['catdesk', 'run_command'],
  ]) {
    const s = scratch(t);
    await s.configure({ toolset, 'relay.result_tokens': 7000 });
    const { primer } = await PlayedChat.arm(s);
    const tag = tagIn(primer);
    assert.match(primer, new RegExp(`^tabhand ${tag} ${tool} \\{.*\\}\\n.+\\nend ${tag}$`, 'm'));
    holds(primer, 'exits non-zero', 'fresh shell', 'about 7000 tokens');
    assert.ok(encoding.encode(primer).length <= 1200);
  }
});

test('the connector, stdio and catdesk_instruction tell of the project too', async (t) => {
  const s = shop(t);
  const mcp = await connect(t, s);
  const paths = ['web/gen.js'];
  holds((await mcp.ok('read', { paths })).text, 'generated', 'Root rule.', 'Web rule.');
  assert.doesNotMatch((await mcp.ok('read', { paths })).text, /rule/);

  const all = ['branch trunk', 'cart.py', 'Cuts a release.', 'Personal rule.', 'Root rule.'];
  const { core } = await turnOn(s);
  const read = (session) =>
    call(core, 'read', { paths }, { headers: { 'x-openai-session': session } });
  holds(await read('one'), 'generated', ...all, 'Web rule.');
  assert.doesNotMatch(await read('one'), /rule|trunk/);
  holds(await read('two'), ...all);

  await s.configure({ toolset: 'catdesk' });
  holds((await mcp.ok('catdesk_instruction')).structured.instructionText, ...all);
  const { structured } = await mcp.ok('read', { paths: ['api/a.js'] });
  holds(structured.supplemental_context, 'api/CLAUDE.md:\nApi rule.');
});

test('instructions that are written after their folder was seen are told', async (t) => {
  const s = scratch(t, { files: { 'new/a.js': 'a', 'blank/b.js': 'b', 'blank/AGENTS.md': '' } });
  const mcp = await connect(t, s);
  const read = async () => (await mcp.ok('read', { paths: ['new/a.js', 'blank/b.js'] })).text;
  // Nothing is remembered of a folder that has changed within the last 50 ms.
  await sleep(100);
  assert.doesNotMatch(await read(), /instructions/);
  s.project.write('new/CLAUDE.md', 'New rule.');
  s.project.write('blank/AGENTS.md', 'Late rule.');
  holds(await read(), 'Late rule.', 'New rule.');

  const cmd = 'mkdir made && echo Made rule. > made/AGENTS.md';
  holds((await mcp.ok('exec_command', { cmd })).text, 'made/AGENTS.md:\nMade rule.');
});
