// `observe`, on real GTK programs under Xvfb and openbox.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sharedDesktop } from '../desktop/driver.js';
import { colourAt, GREEN, inspect } from '../desktop/screen.js';
import { turnOn } from '../support/connector.js';
import { Mcp } from '../support/mcp.js';
import { waitFor } from '../support/wait.js';

const desktop = sharedDesktop();
const RED = 'C80000';

test('with no window it shows the main monitor, and says that it is black', async () => {
  const { text, png } = await desktop.driver.observe({ max_width: 320 });
  assert.match(text, /^window: none is active\nframe: \d+ 320x200 of the screen at 0,0 1280x800/);
  assert.match(text, /all black/);
  assert.equal(inspect(png, '%wx%h'), '320x200');
  await desktop.driver.expect('observe', { what: 'ui' }, 'WINDOW_NOT_FOUND');
});

test('the active window comes with its picture, and controls that lie where it says', async (t) => {
  const { driver } = desktop;
  const form = await desktop.form(t, { title: 'Zwölf "漢"' });
  await form.call('set_text', 'Name', 'two\nlines');
  await form.call('set_text', 'Secret', 'hunter2');
  await form.call('set_active', 'Agree', true);
  await form.call('set_sensitive', 'Quit', false);
  await form.call('hide', 'Dismiss');
  await driver.look(form);

  const seen = await driver.observe();
  assert.equal(
    seen.text.split('\n')[0],
    `window: ${form.id} "Zwölf \\"漢\\"" program="Form" active`,
  );
  assert.equal(colourAt(seen.png, seen.control('panel', 'Pad').at), GREEN);
  assert.match(seen.control('textbox', 'Name').line, /value="two\\nlines" focused/);
  assert.doesNotMatch(seen.control('textbox', 'Secret').line, /value/);
  assert.match(seen.control('checkbox', 'Agree').line, / checked/);
  assert.match(seen.control('button', 'Quit').line, / disabled/);
  assert.doesNotMatch(seen.text, /Dismiss/);

  const small = await driver.observe({ max_width: 320 });
  assert.equal(inspect(small.png, '%w'), '320');
  assert.equal(colourAt(small.png, small.control('panel', 'Pad').at), GREEN);
  assert.equal((await driver.observe({ screenshot: false })).png, undefined);
});

test('match and max_elements narrow the windows and the controls', async (t) => {
  const { driver } = desktop;
  const [back, front] = [await desktop.form(t), await desktop.form(t, { title: 'ÜBER' })];
  await driver.look(back);
  const ids = async (args) =>
    (await driver.observe({ what: 'windows', ...args })).text.match(/^\d+/gm)?.map(Number);
  assert.deepEqual(await ids(), [front.id, back.id]);
  assert.deepEqual(await ids({ match: 'über' }), [front.id]);
  assert.deepEqual(await ids({ max_elements: 1 }), [front.id]);
  assert.equal(await ids({ match: 'nothing' }), undefined);

  const ui = (args) => driver.observe({ what: 'ui', window: back.id, ...args });
  assert.match((await ui({ match: 'SUBMIT' })).text, /controls: 1\ne\d+-1 button "Submit"\n?$/);
  assert.match((await ui({ max_elements: 2 })).text, /controls: 2, and not all were read/);
});

test('a covered window is seen as it is now, and the focus stays', async (t) => {
  const { driver, screen } = desktop;
  const [back, front] = [await desktop.form(t), await desktop.form(t, { colour: RED })];
  await back.moveTo(10, 10);
  await front.moveTo(10, 10);
  await driver.look(front);

  const seen = await driver.look(back);
  assert.equal(colourAt(seen.png, seen.control('panel', 'Pad').at), GREEN);
  assert.doesNotMatch(seen.text, /note:/);
  assert.equal(await screen.activeWindow(), front.id);

  // A hung program cannot draw what is covered.
  back.child.kill('SIGSTOP');
  const wait = { actions: [{ type: 'wait', ms: 0 }], captureWindow: back.id };
  const hung = await driver.expect('computer', wait, undefined, /note: .* a crop of the screen/);
  assert.equal(colourAt(hung.png, seen.control('panel', 'Pad').at), RED);
  await driver.expect('observe', { what: 'ui', window: back.id }, 'TIMEOUT', /does not respond/);
});

test('a window that hangs over the screen’s edge is seen whole', async (t) => {
  const form = await desktop.form(t);
  await form.moveTo(100, 700);
  const seen = await desktop.driver.look(form);
  const { at } = seen.control('panel', 'Pad');
  assert.equal(colourAt(seen.png, at), GREEN);
  const click = { actions: [{ type: 'click', ...at }], frameId: seen.frameId };
  await desktop.driver.expect('computer', click, 'OUT_OF_FRAME', /on no monitor/);
});

test('a minimised window gives no picture, until it is focused', async (t) => {
  const { driver } = desktop;
  const form = await desktop.form(t);
  await form.call('iconify', 'window');
  await waitFor('it to hide', async () =>
    / hidden/.test((await driver.observe({ what: 'windows' })).text),
  );
  await driver.expect('observe', { window: form.id }, 'WINDOW_HIDDEN', /focus/);
  const back = await driver.computer([{ type: 'focus', window: form.id }], { captureAfter: true });
  assert.equal(back.window, form.id);
});

test('wait_for waits for a title, or says that none came', async (t) => {
  const { driver } = desktop;
  const waiting = driver.observe({ wait_for: 'late', timeout_ms: 60_000, screenshot: false });
  await driver.expect(
    'observe',
    { wait_for: 'never', timeout_ms: 50 },
    'WINDOW_NOT_FOUND',
    /"never".* 50 ms/,
  );
  const form = await desktop.form(t, { title: 'A Late One' });
  assert.equal((await waiting).window, form.id);
});

test('controls of a program drawn at 200% lie where they are seen', async (t) => {
  const form = await desktop.form(t, { env: { GDK_SCALE: '2' } });
  const seen = await desktop.driver.look(form, { max_width: 400 });
  const { at } = seen.control('panel', 'Pad');
  assert.equal(colourAt(seen.png, at), GREEN);
  await desktop.driver.computer([{ type: 'click', ...at }], { frameId: seen.frameId });
  const { y } = await form.printed('button-press');
  assert.ok(Math.abs(y - 50) <= 2, `clicked at height ${y} of 100`);
});

test('a program without accessibility is still pictured', async (t) => {
  const form = await desktop.form(t, { title: 'Mute', env: { NO_AT_BRIDGE: '1' } });
  const seen = await desktop.driver.observe({ window: form.id });
  assert.match(seen.text, /controls: none, since the program does not publish/);
  assert.ok(seen.png);
  await desktop.driver.expect('observe', { what: 'ui', window: form.id }, 'CONTROLS_UNAVAILABLE');
});

test('the connector serves both tools at its Desktop URL, pictures included', async (t) => {
  // Just after a batch the command is refused, since the batch could have typed it.
  const urls = await waitFor('the connector', () => turnOn(desktop.driver.scratch));
  const mcp = await Mcp.http(urls.desktop);
  t.after(() => mcp.close());
  assert.deepEqual(await mcp.names(), ['observe', 'computer']);
  const { images } = await mcp.ok('observe', { max_width: 320 });
  assert.equal(inspect(Buffer.from(images[0].data, 'base64'), '%m %w'), 'PNG 320');
});

test('options that do not apply are refused by name', async () => {
  for (const [args, says] of [
    [{ what: 'window' }, /`window`/],
    [{ what: 'active', window: 1 }, /`window` does not apply/],
    [{ match: 'a' }, /`match` does not apply/],
    [{ what: 'windows', screenshot: true }, /`screenshot` does not apply/],
    [{ what: 'ui', max_width: 800 }, /`max_width` does not apply/],
    [{ wait_for: 'a', window: 1 }, /`window` does not apply/],
    [{ timeout_ms: 5 }, /`timeout_ms` does not apply/],
    [{ wait_for: 'a', timeout_ms: 60_001 }, /0 to 60000/],
    [{ wait_for: 'a'.repeat(301) }, /0 to 300/],
    [{ max_width: 319 }, /320 to 2560/],
    [{ max_width: 2561 }, /320 to 2560/],
    [{ max_elements: 101 }, /1 to 100/],
    [{ zoom: 2 }, /zoom/],
  ]) {
    await desktop.driver.expect('observe', args, 'INVALID_ARGUMENTS', says);
  }
  await desktop.driver.expect('observe', { window: 1 }, 'WINDOW_NOT_FOUND');
});
