// The desktop tools on machines that are set up in other ways, or not at all.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Driver, ownDesktop } from '../desktop/driver.js';
import { ALL_CAPABILITIES, colourAt, GREEN, Screen } from '../desktop/screen.js';
import { connect } from '../support/mcp.js';
import { scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

const NOTHING = [{ type: 'wait', ms: 0 }];

async function doctor(driver) {
  return (await driver.scratch.run(['doctor'])).stdout.replaceAll(/\s+/g, ' ');
}

test('the tools are not listed until the user turns them on', async (t) => {
  const names = await (await connect(t, scratch(t, { env: { DISPLAY: '' } }))).names();
  assert.deepEqual(
    names.filter((name) => ['observe', 'computer'].includes(name)),
    [],
  );
});

for (const [name, env, says] of [
  ['no display', { DISPLAY: '' }, /there is no display.*`tabhand stop`/],
  [
    'a display that cannot be opened',
    { DISPLAY: 'nonsense' },
    /display nonsense cannot be opened.*XAUTHORITY/,
  ],
  ['Wayland', { DISPLAY: '', WAYLAND_DISPLAY: 'wayland-0' }, /Wayland session.*X11 \(Xorg\)/],
]) {
  test(`with ${name}, both tools and doctor say what to do`, async (t) => {
    const driver = await Driver.start(env);
    t.after(() => driver.close());
    await driver.expect('observe', {}, 'DESKTOP_UNAVAILABLE', says);
    await driver.expect('computer', { actions: NOTHING }, 'DESKTOP_UNAVAILABLE', says);
    assert.match(await doctor(driver), says);
  });
}

test('with no accessibility bus and no window manager, pixels and keys still work', async (t) => {
  const { screen, driver } = await ownDesktop(t, { bus: false, manager: false });
  const form = await screen.form();
  const says = /no accessibility bus.*at-spi2-core/;
  await driver.expect('observe', { what: 'ui', window: form.id }, 'CONTROLS_UNAVAILABLE', says);
  assert.match(await doctor(driver), says);

  const at = { x: 150, y: 280 };
  const { frameId } = await waitFor('the form to be drawn', async () => {
    const seen = await driver.expect('observe', { window: form.id }, undefined, says);
    return colourAt(seen.png, at) === GREEN && seen;
  });
  await driver.computer(
    [
      { type: 'click', ...at },
      { type: 'type', text: '漢' },
    ],
    { frameId },
  );
  await form.printed('button-press');
  await waitFor('the key', () => form.all('key-press').some(({ key }) => key === 'U+6F22'));
});

test('a client that passes on none of the desktop’s variables still gets its display', async (t) => {
  const screen = await Screen.start({ size: '640x480' });
  t.after(() => screen.close());
  const form = await screen.form();
  const thin = scratch(t);
  await thin.configure(ALL_CAPABILITIES);
  // `bash mcp` stands for the client: it has the variables, and starts Tabhand without them.
  const unset = Object.keys(screen.env)
    .map((name) => `-u ${name}`)
    .join(' ');
  thin.project.write('mcp', `env ${unset} '${thin.binary}' mcp; exit\n`);
  const mcp = await connect(t, { ...thin, binary: '/bin/bash' }, { allow: false, env: screen.env });
  await waitFor('the form’s controls', async () =>
    (await mcp.ok('observe', { what: 'ui', window: form.id })).text.includes('"Submit"'),
  );
});

test('several monitors make one picture, with nothing to click between them', async (t) => {
  const { screen, driver } = await ownDesktop(t, { size: '1280x600' });
  await screen.run('xrandr', '--setmonitor', 'left', '480/120x360/90+0+0', 'screen');
  await screen.run('xrandr', '--setmonitor', '*right', '800/100x600/75+480+0', 'none');
  assert.match((await driver.observe({ max_width: 320 })).text, /of the screen at 480,0 800x600/);

  const form = await screen.form();
  await form.moveTo(700, 100);
  const seen = await driver.look(form);
  const [left, top] = seen.text
    .match(/^bounds: (\d+),(\d+)/m)
    .slice(1)
    .map(Number);
  const { x, y } = seen.control('panel', 'Pad').at;
  const at = { x: (left + x) >> 2, y: (top + y) >> 2 };
  const { png, frameId } = await driver.computer(NOTHING, {
    captureFull: true,
    captureMaxWidth: 320,
  });
  assert.equal(colourAt(png, at), GREEN);
  await driver.computer([{ type: 'click', ...at }], { frameId });
  assert.ok(Math.abs((await form.printed('button-press')).y - 50) <= 2);
  await driver.expect(
    'computer',
    { actions: [{ type: 'click', x: 9, y: 140 }], frameId },
    'OUT_OF_FRAME',
    /no monitor/,
  );
});

test('a picture too large to send is refused', async (t) => {
  const { screen, driver } = await ownDesktop(t, { size: '2048x1200', manager: false, bus: false });
  const noise =
    'head -c 7372800 /dev/urandom | display -size 2048x1200 -depth 8 -window root rgb:-';
  // `display` exits 1 after it has set the background.
  await screen.run('sh', '-c', `${noise} || true`);
  await driver.expect('observe', { max_width: 2560 }, 'DESKTOP_RESULT_TOO_LARGE', /narrower/);
});

test('a batch waits only so long for another, and one whose display goes away says so', async (t) => {
  const { screen, driver } = await ownDesktop(t, { size: '640x480', bus: false });
  const form = await screen.form();
  const step = [
    { type: 'keypress', keys: ['a'] },
    { type: 'wait', ms: 4000 },
  ];
  const actions = [{ type: 'focus', window: form.id }, ...Array(9).fill(step).flat()];
  const first = driver.expect('computer', { actions }, 'PARTIAL_BATCH', /DESKTOP_FAILED/);
  await form.printed('key-press');
  await driver.expect('computer', { actions: NOTHING }, 'BUSY', /Nothing ran/);
  await screen.close();
  await first;
});
