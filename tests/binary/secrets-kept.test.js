// What the defaults keep from chats, commands and plugins, and what deleting takes off the disk.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { patch, refused } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { REPOSITORY, scratch } from '../support/scratch.js';
import { noise, storeBytes } from '../support/secrets.js';

const HIDDEN = `.env .env.local .env~ .env.bak prod.env deploy/PROD.ENV .envrc .npmrc .netrc _netrc
  .pypirc .git-credentials .aws/credentials .kube/config .docker/config.json .pgpass .ssh/work
  infra/terraform.tfstate terraform.tfstate.backup terraform.tfvars credentials.json id_ed25519
  tls/server.pem config/master.key release.jks .env/prod`.split(/\s+/);
const SHOWN =
  `.env.example .env.sample .env.template .env.local.example example.env env.js .environment
  src/org.example.env/A.java .git/config .aws/config id_ed25519.pub certs/cacert.pem main.tf
  node_modules/npm/.npmrc .venv/lib/site-packages/tests/key.pem`.split(/\s+/);
const add = (name, line = 'new') => ['apply_patch', patch(`*** Add File: ${name}`, `+${line}`)];
const run = (cmd) => ['exec_command', { cmd, yield_time_ms: 30_000 }];
const modeOf = (file) => (fs.statSync(file).mode & 0o777).toString(8);

test('credential files are hidden, samples are not, and `hidden` adds and takes away', async (t) => {
  const secret = noise('file', 24);
  const s = scratch(t);
  // `.env` is a file at the top and a folder below.
  const place = (name) => (name.startsWith('.env/') ? `app/${name}` : name);
  for (const name of HIDDEN) s.project.write(place(name), `${secret}\n`);
  for (const name of SHOWN) s.project.write(name, 'plain\n');
  const chat = await PlayedChat.arm(s, { mode: 'read-only' });
  const hiddenOf = async (names) => {
    const results = [];
    for (let at = 0; at < names.length; at += 8) {
      const reads = names.slice(at, at + 8).map((name) => ['read', { paths: [place(name)] }]);
      results.push(...(await chat.round(...reads)));
    }
    return names.filter((_, index) => results[index].text.startsWith('PATH_HIDDEN'));
  };
  assert.deepEqual(await hiddenOf([...HIDDEN, ...SHOWN]), HIDDEN);
  assert.ok(!storeBytes(s).includes(secret));

  await s.configure({ hidden: ['env.js', '!.npmrc', `!${s.project.path('prod.env')}`] });
  assert.deepEqual(await hiddenOf(['.env', 'env.js', '.npmrc', 'prod.env']), ['.env', 'env.js']);

  await s.configure({ toolset: 'catdesk' });
  s.project.write('.venv/lib/site-packages/certifi/cacert.pem', 'public\n');
  await (await connect(t, s)).ok('delete', { path: '.venv', recursive: true });
  assert.ok(!s.project.has('.venv'));
});

test('commands get the login environment and umask, whoever started the daemon', async (t) => {
  const s = scratch(t);
  s.user.write('.profile', `${s.user.read('.profile')}export FROM_LOGIN=yes; umask 027\n`);
  // Like an MCP client, this starter has an agent that it does not pass on.
  const starter = 'umask 000; env -u SSH_AUTH_SOCK "$0" status; true';
  const env = { ...s.env, DATABASE_URL: 'production', SSH_AUTH_SOCK: s.user.path('agent') };
  execFileSync('sh', ['-c', starter, s.binary], { env, cwd: s.root });
  const chat = await PlayedChat.arm(s);
  const [shown] = await chat.round(
    run('echo "<$DATABASE_URL|$FROM_LOGIN|$(umask)|${SSH_AUTH_SOCK:+agent}>"'),
    add('made'),
  );
  assert.match(shown.text, /<\|yes\|0027\|agent>/);
  assert.equal(modeOf(s.project.path('made')), '640');
});

test('a plugin gets few variables beside its own, and import takes a file with comments', async (t) => {
  const s = scratch(t, { env: { NOTES_LEVEL: 'deep', CLOUD_TOKEN: noise('cloud', 24) } });
  const script = JSON.stringify(path.join(REPOSITORY, 'tests/plugins/variables.js'));
  s.project.write(
    'mcp.json',
    `{
      // mine
      "servers": {
        "notes": {
          "command": "node", /* found on the PATH */
          "args": [${script}, "https://a.example//b,}", "\${env:NOTES_LEVEL}",],
          "env": {"LEVEL": "<\${NOTES_LEVEL}>", "PORT": "\${NO_PORT:-80}", "RAW": "$\${HOME}"},
        },
        "off": {"command": "node", "enabled": false},
        "unset": {"command": "node", "env": {"KEY": "\${NOT_SET}"}},
        "asking": {"url": "https://a.example", "headers": {"Key": "\${input:key}"}},
      },
    } // the end`,
  );
  assert.match(
    await s.tabhand('plugin', 'import', 'mcp.json'),
    /^Skipped asking: .*`\$\{input:key\}`.*\nAdded notes, off, unset\./,
  );
  const listed = await s.tabhand('plugin', 'list');
  assert.match(listed, /^off \(disabled\)/m);
  assert.match(listed, /`NOT_SET`, which is not set/);
  const { env, args } = JSON.parse((await (await connect(t, s)).ok('variables')).text);
  const { HOME, LEVEL, PORT, RAW, ...others } = env;
  assert.deepEqual([HOME, LEVEL, PORT, RAW], [s.user.dir, '<deep>', '80', '${HOME}']);
  const usual =
    /^(PATH|SHELL|LANG|TERM|USER|LOGNAME|XDG_RUNTIME_DIR|TABHAND_JOB|UV_CACHE_DIR|npm_config_cache)$/;
  assert.deepEqual(
    Object.keys(others).filter((name) => !usual.test(name)),
    [],
  );
  assert.deepEqual(args, ['https://a.example//b,}', 'deep']);
});

test("a deleted record leaves the store's files, with its workers' records", async (t) => {
  const [asked, read, delegated, byWorker, others] = [...'abcde'].map(
    (seed) => `word-${noise(seed, 9)}`,
  );
  const files = { mine: `${read}\n`.repeat(500), theirs: byWorker, others };
  const s = scratch(t, { files });
  const prime = await PlayedChat.arm(s, { mode: 'read-only' });
  const other = await prime.armAnother(7);
  await other.round(['read', { paths: ['others'] }]);
  await prime.send(asked);
  await prime.round(
    ['read', { paths: ['mine'] }],
    ['agents', { action: 'spawn', workers: [{ task: delegated }] }],
  );
  await (await prime.opened()).round(['read', { paths: ['theirs'] }]);
  const stored = () => {
    const bytes = storeBytes(s);
    return [asked, read, delegated, byWorker, others].filter((word) => bytes.includes(word));
  };
  assert.equal(JSON.parse(await s.tabhand('log', '--json')).length, 3);
  assert.equal(stored().length, 5);
  await s.tabhand('log', prime.conversation, '--delete');
  assert.deepEqual(stored(), [others]);
  assert.equal(JSON.parse(await s.tabhand('log', '--json')).length, 1);
  await s.killDaemon();
  assert.match(await s.tabhand('log', other.conversation), new RegExp(others));
});

test("forget deletes one folder's undo history and its copies", async (t) => {
  const [copied, replaced] = [noise('copied', 40), noise('replaced', 40)];
  const s = scratch(t, { files: { '.env': copied, old: replaced, 'inner/a': '' } });
  await s.configure({ 'recording.enabled': false });
  const beside = s.folder('project2');
  await s.tabhand('allow', beside.dir);
  const chat = await PlayedChat.arm(s);
  await (await connect(t, s)).ok(...add(beside.path('kept')));
  await (await connect(t, s, { cwd: beside.dir })).ok(...add('also'));
  await chat.round(run('echo 1 > old'), add('made'));
  const stored = () => [copied, replaced].filter((word) => storeBytes(s).includes(word));
  assert.equal(stored().length, 2);

  assert.match((await s.run(['forget', 'inner'])).stderr, /part of .*project\. Name that folder/);
  assert.match(await s.tabhand('forget'), /^Deleted the undo history of .*project: \d changes/);
  assert.deepEqual(stored(), []);
  assert.equal((await s.run(['undo'])).code, 1);
  assert.equal((await s.run(['undo'], { cwd: beside.dir })).code, 0);

  await chat.round(run('echo 2 > old'));
  await s.tabhand('undo');
  assert.equal(s.project.read('old'), '1\n');
  await chat.round(run('echo 3 > old'));
  fs.rmSync(s.project.dir, { recursive: true });
  assert.equal((await s.run(['forget', s.project.dir], { cwd: s.root })).code, 0);
  assert.deepEqual(stored(), []);
});

test('no right widens while config.toml is empty, missing or a link to nothing', async (t) => {
  const s = scratch(t);
  const file = s.home.path('config.toml');
  await s.configure({ read_only: true });
  const mcp = await connect(t, s);
  for (const [code, save] of [
    ['TOOL_DISABLED', () => {}],
    ['TOOL_DISABLED', () => fs.writeFileSync(file, '')],
    ['TOOL_DISABLED', () => fs.writeFileSync(file, '\ufeff\r\n')],
    ['TOOL_DISABLED', () => fs.rmSync(file)],
    ['CONFIG_INVALID', () => fs.symlinkSync(s.user.path('unmounted.toml'), file)],
    ['TOOL_DISABLED', () => s.user.write('unmounted.toml', 'read_only = true\n')],
  ]) {
    save();
    await refused(mcp, code, ...add('a'));
  }
  await s.tabhand('config', 'unset', 'read_only');
  await mcp.ok(...add('a'));

  fs.rmSync(s.user.path('unmounted.toml'));
  await s.killDaemon();
  assert.match(await refused(await connect(t, s), 'CONFIG_INVALID', ...add('b')), /leads nowhere/);
  assert.match((await s.run(['config', 'set', 'toolset', 'codex'])).stderr, /leads nowhere/);
});

test('the last settings outlast a blank file across a restart and a `set`, until `stop`', async (t) => {
  const s = scratch(t);
  const file = s.home.path('config.toml');
  fs.mkdirSync(s.home.dir, { recursive: true });
  fs.writeFileSync(file, '# Mine.\nread_only = true\n');
  await refused(await connect(t, s), 'TOOL_DISABLED', ...add('a'));
  await s.killDaemon();
  fs.rmSync(file);
  await refused(await connect(t, s), 'TOOL_DISABLED', ...add('a'));
  fs.writeFileSync(file, '');
  await s.configure({ toolset: 'codex' });
  assert.equal(s.home.read('config.toml'), '# Mine.\nread_only = true\ntoolset = "codex"\n');

  fs.rmSync(file);
  await s.tabhand('stop');
  await (await connect(t, s)).ok(...add('a'));
});

test('a TABHAND_HOME that holds other things keeps its mode', async (t) => {
  const s = scratch(t);
  s.home.write('logs/theirs.txt', '');
  s.home.write('index.html', '');
  for (const dir of ['.', 'logs']) fs.chmodSync(s.home.path(dir), 0o755);
  await s.status();
  const modes = ['.', 'logs', 'store', 'run'].map((dir) => modeOf(s.home.path(dir)));
  assert.deepEqual(modes, ['755', '755', '700', '700']);
});
