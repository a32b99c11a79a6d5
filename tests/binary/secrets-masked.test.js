// Masks on every route, checked in what the page or the client got and in the store's bytes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { addPlugin, rpc, turnOn } from '../support/connector.js';
import { EDITORS, patch, refused } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { PlayedChat } from '../support/played-chat.js';
import { Scratch, scratch } from '../support/scratch.js';
import { githubToken, noise, privateKey, storeBytes } from '../support/secrets.js';

const [inShell, inDotenv, inDeep, inOld, inUrl, inHome, inUtf16] = [...'1234567'].map((seed) =>
  noise(seed, 18),
);
const [inCache, inQuery, inHomeTop] = [...'890'].map((seed) => noise(seed, 18));
const [token, otherToken, key] = [githubToken('a'), githubToken('b'), privateKey('a')];
const SECRETS = [
  inShell,
  inDotenv,
  inDeep,
  inOld,
  inUrl,
  inHome,
  inUtf16,
  inCache,
  inQuery,
  inHomeTop,
  token,
  otherToken,
  ...key.body,
];
const MASK = /\[masked:[\w.-]+:[0-9a-f]{6}\]/g;
const PLAIN = 'production true 5432 postgres 9fceb02d0ae598e95dc970b74767f19372d61af8';
const run = EDITORS.codex.command;

/** No piece of any secret is in the text, however it was cut. */
function assertClean(text, where = text.slice(0, 2000)) {
  for (const secret of SECRETS) {
    for (let at = 0; at + 10 <= secret.length; at += 1) {
      assert.ok(!text.includes(secret.slice(at, at + 10)), `${secret} at ${at} in: ${where}`);
    }
  }
}

let s;
before(async () => {
  const files = {
    '.env': `DB_PASSWORD=${inOld}\n`,
    'api/.env.local': `export SESSION_SECRET="${inDeep}" # mine\r\n`,
    'win.env': Buffer.from(`\ufeffMAIL_PASS=${inUtf16}\r\n`, 'utf16le'),
    'AGENTS.md': `Log in with ${inDotenv}, or ${token}.\n`,
    'notes.txt': `${[inShell, inDotenv, inDeep, inUtf16, token].join('\n')}\n${PLAIN}\n`,
    'app.properties': `url=jdbc:postgresql://db.example/app?user=app&password=${inQuery}\n`,
    'key.txt': `A key:\n${key.text}`,
  };
  s = new Scratch({ files, env: { DEPLOY_TOKEN: inShell, DEPLOY_CACHE_PASSWORD: inCache } });
  s.user.write('.s3cfg', `[default]\nsecret_key = ${inHomeTop}\n`);
  s.user.write('.aws/credentials', `[default]\naws_secret_access_key = ${inHome}\n`);
  const git = (...args) => execFileSync('git', args, { cwd: s.project.dir, env: s.env });
  git('init', '-q');
  git('add', '.env');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
  git('remote', 'add', 'origin', `https://me:${inUrl}@git.example/a.git`);
  s.project.write(
    '.env',
    `DB_PASSWORD=${inDotenv}\nMODE=production\nAUTH=true\nPORT=5432\nPG_PASSWORD=postgres\n`,
  );
});
after(() => s.close());

test('no result, primer or record holds a secret, on any route', async (t) => {
  const chat = await PlayedChat.arm(s);
  assertClean(chat.primer);
  assert.match(chat.primer, /with \[masked:DB_PASSWORD:\w{6}\], or \[masked:github-pat:\w{6}\]\./);
  const [mcp, urls, headers] = [await connect(t, s), await turnOn(s), await chat.prove()];
  const routes = {
    connector: async (name, args) =>
      JSON.stringify(
        (await rpc(urls.core, 'tools/call', { name, arguments: args }, { headers })).result,
      ),
    stdio: async (...call) => JSON.stringify(await mcp.call(...call)),
    relay: async (...call) => (await chat.round(call))[0].text,
  };
  const cases = [
    [['read', { paths: ['notes.txt'] }], new RegExp(`SESSION_SECRET[^]*MAIL_PASS[^]*${PLAIN}`)],
    [['read', { paths: ['.git/config'] }], /me:\[masked:url-password:\w{6}\]@git\.example/],
    [['find', { query: 'q7Z', mode: 'content', path: 'notes.txt' }], /masked:DEPLOY_TOKEN/],
    [run('env | grep DEPLOY'), /DEPLOY_TOKEN=\[masked:DEPLOY_TOKEN:/],
    [run('git diff'), /-DB_PASSWORD=\[masked:[^]*\+PORT=5432[^]*PG_PASSWORD=\[masked:/],
    [run('grep -rI -e PASS -e SECRET -e url . ; cut -d= -f2 ~/.aws/*'), /masked:aws_secret/],
    [['read', { paths: ['app.properties'] }], /user=app&password=\[masked:password:/],
    [run('cat ~/.s3cfg'), /masked:secret_key/],
    [run('cat key.txt'), /BEGIN PRIVATE KEY-----(\s|\\n)\[masked:private-key:/],
    [run(`[ \${#DEPLOY_TOKEN} = ${inShell.length} ] && echo it works`), /it works/],
  ];
  for (const [route, call] of Object.entries(routes)) {
    for (const [made, expected] of cases) {
      const text = await call(...made);
      assertClean(text);
      assert.match(text, expected, route);
    }
  }
  await chat.report(chat.replyOf(`I guess that it is ${inDeep}.`));
  assert.match(await s.tabhand('log', chat.conversation), /guess that it is \[masked:SESSION/);
  await s.tabhand('connector', '--off');

  // The undo history has the files themselves. All else of the store is checked, byte for byte.
  const rest = s.user.path('rest.db');
  const copy = `import sqlite3, sys
store, rest = (sqlite3.connect(name) for name in sys.argv[1:])
store.backup(rest)
rest.executescript('DELETE FROM contents; VACUUM')`;
  execFileSync('python3', ['-c', copy, s.home.path('store/tabhand.db'), rest]);
  assertClean(fs.readFileSync(rest, 'latin1') + s.logs(), 'the store');
});

test('nothing of a secret is ever written to the store of a chat that only reads', async (t) => {
  const own = scratch(t, {
    files: { '.env': `A_KEY=${inDotenv}`, a: `${inDotenv} ${token} seen` },
  });
  const chat = await PlayedChat.arm(own, { mode: 'read-only' });
  await chat.round(['read', { paths: ['a', '.env'] }]);
  assert.match(await own.tabhand('log', chat.conversation), /\] seen/);
  assertClean(storeBytes(own), 'the store');
});

test('a cut or a pause in the middle of a secret shows nothing of it', async (t) => {
  const mcp = await connect(t, s);
  const seen = async (...call) => {
    const result = await mcp.call(...call);
    assertClean(JSON.stringify(result));
    return result;
  };
  s.project.write(
    'long',
    `${'x '.repeat(110)}${token} ${'y '.repeat(10)}${otherToken} ${'z '.repeat(40)}needle ${'w '.repeat(200)}\n`,
  );
  assert.match((await seen('read', { paths: ['long'], max_bytes: 245 })).text, /masked:github/);
  assert.match((await seen('read', { paths: ['key.txt:4-5'] })).text, /5\t\[masked:private-key/);
  for (const query of ['x x', 'needle'])
    await seen('find', { query, mode: 'content', path: 'long' });
  const missed = await seen(...EDITORS.codex.replace('long', `${'x '.repeat(110)}!\n`, 'new\n'));
  assert.match(missed.text, /^NO_MATCH[^]*x x …/);

  const flood = { cmd: 'yes $DEPLOY_TOKEN | head -n 5000', max_output_tokens: 101 };
  const { structured } = await seen('exec_command', { ...flood, yield_time_ms: 30_000 });
  const session_id = structured.completed_session_id;
  await seen('write_stdin', { session_id, offset: 7, max_output_tokens: 101 });

  for (const [line, name] of [
    [1, 'DEPLOY_TOKEN'],
    [5, 'github-pat'],
  ]) {
    const cmd = `stty -echo; v=$(sed -n ${line}p notes.txt); printf "first \${v:0:14}"; read; echo "\${v:14} last"`;
    const first = await seen('exec_command', {
      cmd,
      tty: true,
      wait_for: 'first ',
      yield_time_ms: 30_000,
    });
    assert.equal(first.structured.output, 'first ');
    const rest = {
      session_id: first.structured.session_id,
      chars: '\n',
      wait_for: 'last',
      yield_time_ms: 30_000,
    };
    assert.match(
      (await seen('write_stdin', rest)).structured.output,
      new RegExp(`^\\[masked:${name}:\\w{6}\\] last`),
    );
  }
});

test('a login that a command makes in the home folder is masked in its own output', async (t) => {
  const fresh = scratch(t);
  const mcp = await connect(t, fresh);
  await mcp.ok(...run('true'));
  const login = '~/.config/gh/hosts.yml';
  const write = `mkdir -p ~/.config/gh && echo "oauth_token: ${inHome}" > ${login}`;
  assert.match((await mcp.ok(...run(`${write} && cat ${login}`))).text, /masked:oauth_token/);
});

test('a secret is masked from the call that creates its file, and in what a plugin says', async (t) => {
  await addPlugin(s, 'variables', {
    flags: ['--env', 'OWN=${DEPLOY_TOKEN}', '--env', `API_KEY=${otherToken.slice(4)}`],
  });
  const mcp = await connect(t, s);
  const { text } = await mcp.ok('variables');
  assertClean(text);
  assert.match(text, /"OWN":"\[masked:DEPLOY_TOKEN/);
  const cmd =
    'mkdir -p new/er; v=$(date +x%N%NY); echo "pin_password: $v" > new/er/.env; echo "<$v>"';
  assert.match((await mcp.ok(...run(cmd))).text, /<\[masked:pin_password:\w{6}\]>/);
  await s.tabhand('plugin', 'remove', 'variables');
});

for (const [toolset, { write, replace, command }] of Object.entries(EDITORS)) {
  test(`${toolset}: an edit around a mask keeps the secret, and no mask is written`, async (t) => {
    await s.configure({ toolset });
    t.after(() => s.configure({ toolset: 'codex' }));
    const [name, old] = [
      `${toolset}.py`,
      `a = "${token}"\nb = "${otherToken}"\nc = 1\n${key.text}`,
    ];
    s.project.write(name, old.replaceAll('\n', '\r\n'));
    let mcp = await connect(t, s);
    const { text } = await mcp.ok('read', { paths: [name] });
    assertClean(text);
    const [a, b, ...lines] = text.match(MASK);
    await s.killDaemon();
    mcp = await connect(t, s);
    const holds = (expected) =>
      assert.equal(s.project.read(name).replaceAll('\r\n', '\n'), expected);

    await mcp.ok(...replace(name, `b = "${b}"\nc = 1\n`, `c = 2\nd = "${b}"\n`));
    holds(`a = "${token}"\nc = 2\nd = "${otherToken}"\n${key.text}`);
    const shownKey = key.body.reduce((all, line, at) => all.replace(line, lines[at]), key.text);
    await mcp.ok(...write(name, `${shownKey}x = "${b}", "${a}"\n`));
    const whole = `${key.text}x = "${otherToken}", "${token}"\n`;
    holds(whole);

    const made = `${a.slice(0, -7)}000000]`;
    for (const call of [
      write('copy', `${a}\n`),
      write(name, `${made}\n`),
      command(`echo '${a}' > copy`),
    ]) {
      assert.match(await refused(mcp, 'INVALID_ARGUMENTS', ...call), /stands for a secret/);
    }
    assert.ok(!s.project.has('copy'));
    const edit = patch(`*** Update File: ${name}`, '@@', ` x = "${b}", "${a}"`, '+y = 1');
    await mcp.ok(...command(`true; apply_patch <<'EOF'\n${edit.patch}\nEOF`));
    holds(`${whole}y = 1\n`);
    assertClean(JSON.stringify(await mcp.ok(...command(`cat ${name} notes.txt >&2`))));
  });
}

test('`mask_secrets = false` turns masks off, and hidden files stay hidden', async (t) => {
  await s.configure({ mask_secrets: false });
  const mcp = await connect(t, s);
  assert.ok((await mcp.ok('read', { paths: ['notes.txt'] })).text.includes(token));
  assert.ok((await mcp.ok(...run('echo $DEPLOY_TOKEN'))).text.includes(inShell));
  await refused(mcp, 'PATH_HIDDEN', 'read', { paths: [path.join('api', '.env.local')] });
});
