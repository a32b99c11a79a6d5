// What `computer` refuses, and how a batch that fails reports it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sharedDesktop } from '../desktop/driver.js';
import { Mcp } from '../support/mcp.js';
import { waitFor } from '../support/wait.js';

const desktop = sharedDesktop();
const key = (name) => ({ type: 'keypress', keys: [name] });
const pressed = (form) =>
  form
    .all('key-press')
    .map(({ key }) => key)
    .filter((key) => key?.length === 1);

async function open(t, settings) {
  const { driver } = desktop;
  const form = await desktop.form(t, settings);
  const seen = await driver.look(form);
  const { frameId } = seen;
  /** Sends `action` as a second step, and checks that not even the first one ran. */
  const refuses = async (action, code, says, more) => {
    await driver.expect('computer', { actions: [key('x'), action], frameId, ...more }, code, says);
    await form.call('show', 'Pad');
    assert.deepEqual(pressed(form), []);
  };
  const ref = (role, name) => seen.control(role, name).ref;
  return {
    form,
    seen,
    frameId,
    refuses,
    ref,
    click: { type: 'click', ...seen.control('panel', 'Pad').at },
  };
}

test('a bad batch is refused before step one', async (t) => {
  const { refuses, click } = await open(t);
  await refuses(click, 'FRAME_REQUIRED', /actions\[1\].*Nothing ran/, { frameId: undefined });
  await refuses(click, 'STALE_FRAME', /frame 1 /, { frameId: 1 });
  for (const x of [-1, 5000, 1e30])
    await refuses({ ...click, x }, 'OUT_OF_FRAME', /which is \d+x\d+/);
  await refuses(
    {
      type: 'drag',
      path: [
        { x: 1, y: 1 },
        { x: 1, y: 5000 },
      ],
    },
    'OUT_OF_FRAME',
  );
  await refuses(click, 'OUT_OF_FRAME', /outside/, {
    captureCrop: { x: 300, y: 0, width: 300, height: 9 },
  });
  for (const ref of ['Submit', 'e1-1', 'e1-0', ''])
    await refuses({ type: 'click_ref', ref }, 'UNKNOWN_UI_REF');
  await refuses({ type: 'focus', window: 1 }, 'WINDOW_NOT_FOUND');
  await refuses(click, 'WINDOW_NOT_FOUND', /Nothing ran/, { captureWindow: 1 });

  for (const [action, says, more] of [
    [key('hyper'), /no key "hyper".*pagedown/],
    [key('f21'), /no key "f21"/],
    [{ type: 'keypress', keys: [] }, /1 to 6/],
    [{ type: 'keypress', keys: [...'abcdefg'] }, /1 to 6/],
    [{ type: 'type', text: 'a'.repeat(4001) }, /0 to 4000/],
    [{ type: 'type', text: 'a\u001b' }, /control character/],
    [{ type: 'set_value', ref: 'e1-1', text: 'a'.repeat(20_001) }, /0 to 20000/],
    [{ type: 'write_clipboard', text: 'a'.repeat(100_001) }, /0 to 100000/],
    [{ type: 'drag', path: [{ x: 1, y: 1 }] }, /2 to 64/],
    [{ type: 'drag', path: Array(65).fill({ x: 1, y: 1 }) }, /2 to 64/],
    [{ type: 'scroll', x: 1, y: 1, scroll_x: 10_001 }, /-10000 to 10000/],
    [{ type: 'scroll', x: 1, y: 1, scroll_y: -10_001 }, /-10000 to 10000/],
    [{ type: 'wait', ms: 10_001 }, /0 to 10000/],
    [{ type: 'click', x: 1 }, /actions\[1\] \(click\) needs `y`/],
    [{ ...click, text: 'a' }, /`text` does not apply to actions\[1\]/],
    [{ type: 'fly' }, /fly/],
    [click, /1 to 20/, { actions: Array(21).fill(key('x')) }],
    [click, /1 to 20/, { actions: [] }],
    [click, /only one of/, { captureFull: true, captureWindow: 1 }],
    [click, /320 to 2560/, { captureAfter: true, captureMaxWidth: 2561 }],
    [click, /needs `window`/, { verify: { until: 'foreground' } }],
    [click, /needs `match`/, { verify: { until: 'ui_appears' } }],
    [click, /0 to 10000/, { verify: { until: 'window_exists', match: 'a', timeout_ms: 10_001 } }],
  ]) {
    await refuses(action, 'INVALID_ARGUMENTS', says, more);
  }
});

test('a frame is stale once its window has moved, while a ref still holds', async (t) => {
  const { driver } = desktop;
  const { form, refuses, click, ref } = await open(t);
  const whole = await driver.computer([{ type: 'wait', ms: 0 }], {
    captureFull: true,
    captureMaxWidth: 320,
  });
  await form.moveTo(20, 30);
  await refuses(click, 'STALE_FRAME', /moved/);
  await refuses({ type: 'click', x: 160, y: 100 }, 'STALE_FRAME', /moved/, {
    frameId: whole.frameId,
  });
  await driver.computer([{ type: 'click_ref', ref: ref('panel', 'Pad') }]);
  assert.equal((await form.printed('button-press')).y, 50);
});

test('a ref is stale once its control has gone, hidden or changed, and no twin stands in', async (t) => {
  const { form, refuses, ref, click, frameId } = await open(t);
  const press = (name) => ({ type: 'click_ref', ref: ref('button', name) });
  await form.call('destroy', 'Dismiss');
  await form.call('set_label', 'Submit', 'Dismiss');
  await form.call('hide', 'Ask');
  await refuses(press('Dismiss'), 'STALE_REF', /gone|no longer shown/);
  await refuses(press('Submit'), 'STALE_REF', /different name/);
  await refuses(press('Ask'), 'STALE_REF', /no longer shown/);
  assert.deepEqual(form.all('submit'), []);

  await form.close();
  await desktop.driver.look(await desktop.form(t));
  await desktop.driver.expect('computer', { actions: [press('Quit')] }, 'STALE_REF', /closed/);
  await desktop.driver.expect('computer', { actions: [click], frameId }, 'STALE_FRAME', /closed/);
});

test('sixteen frames and snapshots are kept', async (t) => {
  const { driver } = desktop;
  const { refuses, click, ref, frameId } = await open(t);
  for (let count = 1; count < 16; count++) await driver.observe({ max_elements: 1 });
  const pad = { type: 'click_ref', ref: ref('panel', 'Pad') };
  await driver.computer([click, pad], { frameId });
  await driver.observe();
  await refuses(click, 'STALE_FRAME', /kept/);
  await refuses(pad, 'STALE_REF', /kept/);
});

test('a batch that fails says how far it came, and by what route', async (t) => {
  const { driver } = desktop;
  const { form, ref } = await open(t);
  await form.call('set_sensitive', 'Quit', false);
  const dismiss = { type: 'click_ref', ref: ref('button', 'Dismiss') };
  const vanished = await driver.expect(
    'computer',
    { actions: [key('a'), dismiss, dismiss, key('b')], captureAfter: true },
    'PARTIAL_BATCH',
    /completed_count=2 failed_index=2\. actions\[2\] \(click_ref\) failed via accessibility.*STALE_REF.*\nDone 2\/4 via keyboard, pointer/,
  );
  assert.ok(vanished.png);

  for (const [action, says] of [
    [{ type: 'click_ref', ref: ref('button', 'Quit') }, /INPUT_FAILED: the control is disabled/],
    [{ type: 'set_value', ref: ref('button', 'Ask'), text: 'a' }, /takes no such value/],
    [{ type: 'set_value', ref: ref('spinbutton', 'Age'), text: 'old' }, /takes no such value/],
    [{ type: 'set_value', ref: ref('textbox', 'Code'), text: 'Zwölf' }, /now holds "Zwö"/],
  ]) {
    await driver.expect('computer', { actions: [action, key('b')] }, 'PARTIAL_BATCH', says);
  }
  assert.deepEqual(pressed(form), ['a']);
});

test('a window that stays on top is not clicked through', async (t) => {
  const { form, click, frameId } = await open(t);
  const cover = await desktop.form(t, { title: 'Cover' });
  await cover.call('set_keep_above', 'window', true);
  await form.moveTo(10, 10);
  await cover.moveTo(10, 10);
  const moved = await desktop.driver.look(form);
  assert.notEqual(moved.frameId, frameId);
  await desktop.driver.expect(
    'computer',
    { actions: [click], frameId: moved.frameId },
    'PARTIAL_BATCH',
    /via pointer.*stays in front/,
  );
  assert.deepEqual(
    [form, cover].flatMap((each) => each.all('button-press')),
    [],
  );
});

test('tab chords are refused in a browser’s window', async (t) => {
  const { refuses } = await open(t, { program: 'Google-chrome' });
  await refuses(key('ctrl+w'), 'BROWSER_TAB_CHORD', /ctrl\+w .*"Sign-up"/);
  await desktop.driver.computer([key('ctrl+a')]);
});

test('each capability is its own, and read-only keeps observe', async (t) => {
  const { driver } = desktop;
  const { refuses } = await open(t);
  const without = async (setting, value, check) => {
    await driver.scratch.configure({ [setting]: value });
    await check(new RegExp(`\`${setting}\``)).finally(() =>
      driver.scratch.configure({ [setting]: !value }),
    );
  };
  const [read, write] = [{ type: 'read_clipboard' }, { type: 'write_clipboard', text: 'a' }];
  await without('capabilities.clipboard_read', false, (named) =>
    refuses(read, 'TOOL_DISABLED', named),
  );
  await without('capabilities.clipboard_write', false, (named) =>
    refuses(write, 'TOOL_DISABLED', named),
  );
  await without('capabilities.control', false, async (named) => {
    await refuses(write, 'TOOL_DISABLED', named);
    await driver.computer([write, read]);
  });
  await without('capabilities.screen', false, async (named) => {
    await driver.expect('observe', {}, 'TOOL_DISABLED', named);
    await refuses(read, 'TOOL_DISABLED', named, { captureAfter: true });
    await refuses(read, 'TOOL_DISABLED', named, { verify: { until: 'window_exists', match: 'a' } });
  });
  await without('read_only', true, async (named) => {
    await refuses(read, 'TOOL_DISABLED', named);
    await driver.expect('computer', { actions: [write] }, 'TOOL_DISABLED', named);
    assert.ok((await driver.observe()).png);
  });
});

/** Twenty steps that take long enough to be cut short, on however slow a machine. */
const slowly = (name) =>
  Array(10)
    .fill([key(name), { type: 'wait', ms: 2000 }])
    .flat();

test('a capability that is revoked during a batch ends it', async (t) => {
  const { driver } = desktop;
  const { form } = await open(t);
  t.after(() => driver.scratch.configure({ 'capabilities.control': true }));
  const says = /\(keypress\) failed via keyboard.*TOOL_DISABLED: `capabilities.control` is off\. /;
  const ended = driver.expect('computer', { actions: slowly('a') }, 'PARTIAL_BATCH', says);
  await waitFor('the first key', () => pressed(form).length);
  await driver.scratch.configure({ 'capabilities.control': false });
  const completed = (await ended).text.match(/completed_count=(\d+)/)[1];
  assert.equal(pressed(form).length, completed / 2);
});

test('batches take turns, observing does not, and cancelling ends one between steps', async (t) => {
  const { driver } = desktop;
  const { form } = await open(t);
  const other = await Mcp.stdio(driver.scratch);
  t.after(() => other.close());
  const stop = new AbortController();
  const first = other.call('computer', { actions: slowly('a') }, { signal: stop.signal });
  await waitFor('the first key', () => pressed(form).length);
  const second = driver.computer([key('b')]);
  await driver.observe();
  await waitFor('the first batch to go on', () => pressed(form).length > 1);
  stop.abort();
  await assert.rejects(first);
  await second;
  await waitFor('the second batch’s key', () => pressed(form).includes('b'));
  assert.match(pressed(form).join(''), /^a{2,9}b$/);
});
