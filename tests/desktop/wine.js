// The Windows build drives Wine's Notepad. `tests/wine` runs this, with TABHAND_BINARY set to the
// .exe. Wine has no UI Automation and cannot draw another program's window, so refs and the capture
// of covered windows are not tried.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Mcp } from '../support/mcp.js';
import { Scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';
import { Driver } from './driver.js';
import { colourAt, Screen } from './screen.js';

const SHIMS = { bcryptprimitives: '../platform/process-prng.c', dwmapi: 'dwmapi.c' };
const TEXT = 'Zwölf 漢 😀';

async function startWine(t) {
  const [screen, driver, scratch] = [
    await Screen.start({ bus: false }),
    new Driver(),
    new Scratch(),
  ];
  t.after(async () => {
    await driver.mcp?.close();
    await screen.run('sh', '-c', 'wineserver --kill; wineserver --wait');
    await screen.close();
    await scratch.close();
  });
  const prefix = scratch.folder('wine');
  Object.assign(screen.env, {
    WINEPREFIX: prefix.dir,
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml=;dwmapi=n',
    TABHAND_HOME: `Z:${scratch.home.dir.replaceAll('/', '\\')}`,
  });
  await screen.run('sh', '-c', '{ wineserver --persistent; wineboot; } >/dev/null 2>&1');
  for (const [name, source] of Object.entries(SHIMS)) {
    const dll = prefix.path(`drive_c/windows/system32/${name}.dll`);
    const file = fileURLToPath(new URL(source, import.meta.url));
    await screen.run('x86_64-w64-mingw32-gcc', '-shared', file, '-o', dll);
  }
  scratch.project.write('mcp', `exec wine '${scratch.binary}' mcp\n`);
  driver.mcp = await Mcp.stdio({ ...scratch, binary: '/bin/bash' }, { env: screen.env });
  return { screen, driver, scratch };
}

test('with its default settings, the Windows build sees Notepad, types in it and saves', async (t) => {
  const { screen, driver, scratch } = await startWine(t);
  const open = async (name) => {
    scratch.project.write(name, Buffer.from('\ufeffold', 'utf16le'));
    screen.spawn('wine', ['notepad', scratch.project.path(name)]);
    return driver.observe({ wait_for: name, timeout_ms: 60_000, screenshot: false });
  };
  const { window, text } = await open('first.txt');
  assert.match(text, /program="notepad"/);
  await open('second.txt');
  const verify = { until: 'foreground', window, timeout_ms: 10_000 };
  await driver.computer([{ type: 'focus', window }], { verify });

  const at = { x: 200, y: 150 };
  const { frameId } = await waitFor('Notepad to be drawn', async () => {
    const seen = await driver.observe({ window, max_width: 400 });
    return colourAt(seen.png, at) === 'FFFFFF' && seen;
  });
  const keys = (chord) => ({ type: 'keypress', keys: [chord] });
  await driver.computer(
    [
      { type: 'click', ...at },
      keys('ctrl+a'),
      { type: 'type', text: `${TEXT}\n` },
      keys('?'),
      { type: 'write_clipboard', text: TEXT },
      keys('ctrl+v'),
      keys('ctrl+s'),
    ],
    { frameId },
  );
  const saved = () => screen.run('iconv', '-f', 'utf16', scratch.project.path('first.txt'));
  await waitFor('the file to be saved', async () => (await saved()).endsWith(`?${TEXT}`));
  assert.equal(await saved(), `${TEXT}\r\n?${TEXT}`);
});
