// No tunnel can be reached from a test. These run on fake programs that print what cloudflared's
// source prints, and what ngrok's JSON log is reported to hold.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { rpc, turnOn } from '../support/connector.js';
import { isAlive, kill } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const CLOUDFLARED = `
say() { echo "2026-01-02T03:04:05Z $*" >&2; }
say 'INF Thank you for trying Cloudflare Tunnel. (https://www.cloudflare.com/website-terms/)'
say 'INF Requesting new quick Tunnel on trycloudflare.com...'
say 'INF +------------------------------------------------+'
say 'INF |  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |'
say "INF |  https://quick-$$.trycloudflare.com       |"
say 'INF +------------------------------------------------+'
say 'INF Registered tunnel connection connIndex=0'
exec sleep 600`;

const NGROK = `
echo '{"addr":"127.0.0.1:4040","lvl":"info","msg":"starting web service","obj":"web"}'
echo '{"addr":"http://127.0.0.1:1","lvl":"info","msg":"started tunnel","obj":"tunnels","url":"https://mine.ngrok-free.app"}'
exec sleep 600`;

/** A scratch whose login PATH holds only these fakes, and the system's own programs. */
function withPrograms(t, programs) {
  const s = scratch(t);
  const bin = s.folder('bin');
  for (const [name, script] of Object.entries(programs)) {
    bin.write(name, `#!/bin/sh\necho "$$ $*" >> ~/starts\n${script}\n`);
    fs.chmodSync(bin.path(name), 0o755);
  }
  fs.symlinkSync('/bin/sleep', bin.path('sleep'));
  s.user.write('.profile', `export PATH='${bin.dir}'\n`);
  return s;
}

const lastPid = (s) => Number.parseInt(s.user.lines('starts').at(-1));

test('cloudflared gives the public URLs, is started again, and ends with the connector', async (t) => {
  const s = withPrograms(t, { cloudflared: CLOUDFLARED });
  const { core, local } = await turnOn(s, '--tunnel', 'cloudflared');
  const [first, { origin, pathname }] = [lastPid(s), new URL(local.core)];
  assert.equal(core, `https://quick-${first}.trycloudflare.com${pathname}`);
  assert.deepEqual(s.user.lines('starts'), [`${first} tunnel --no-autoupdate --url ${origin}`]);
  const through = async (url) =>
    (await rpc(local.core, 'ping', {}, { headers: { host: new URL(url).host } })).status;
  assert.equal(await through(core), 200);

  await turnOn(s, '--rotate');
  assert.equal(lastPid(s), first);
  await kill(first);
  await waitFor('a second start', () => lastPid(s) !== first);
  assert.match((await turnOn(s)).core, new RegExp(`quick-${lastPid(s)}`));

  const beforeCrash = lastPid(s);
  await s.killDaemon();
  assert.match((await turnOn(s)).core, new RegExp(`quick-${lastPid(s)}`));
  await waitFor('the orphan to end', () => !isAlive(beforeCrash));

  await s.tabhand('connector', '--off');
  assert.ok(!isAlive(lastPid(s)));
  assert.match((await turnOn(s)).core, /^http:\/\/127/);
});

test('ngrok is given the configured domain', async (t) => {
  const s = withPrograms(t, { ngrok: NGROK });
  await s.configure({ 'connector.public_url': 'https://mine.ngrok-free.app' });
  assert.match(
    await s.tabhand('connector', '--tunnel', 'ngrok'),
    /^core +https:\/\/mine\.ngrok-free\.app\//,
  );
  assert.match(s.user.read('starts'), /--inspect=false --url=https:\/\/mine\.ngrok-free\.app$/m);
  await s.tabhand('stop');
  assert.ok(!isAlive(lastPid(s)));
});

test('a tunnel that is missing or fails says why', async (t) => {
  const failure = async (s, program) => {
    const { code, stderr } = await s.run(['connector', '--tunnel', program]);
    assert.equal(code, 1);
    return stderr;
  };
  assert.match(await failure(withPrograms(t, {}), 'ngrok'), /`ngrok` was not found.*Install it/);
  const s = withPrograms(t, {
    cloudflared: `echo 'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": no such host' >&2; exit 1`,
    ngrok: `printf '%s\\n' '{"err":"authentication failed:\\n\\nERR_NGROK_4018\\r\\n","lvl":"eror","msg":"session closing"}'; exit 1`,
  });
  assert.match(
    await failure(s, 'cloudflared'),
    /cloudflared ended: failed to request.*no such host/,
  );
  assert.match(await failure(s, 'ngrok'), /ngrok ended: authentication failed: ERR_NGROK_4018/);
  assert.match((await turnOn(s, '--tunnel', 'none')).core, /^http:\/\/127/);
});
