// Each action of `computer`, judged by what a real GTK program says it received.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { sharedDesktop } from '../desktop/driver.js';
import { colourAt, GREEN, inspect } from '../desktop/screen.js';
import { waitFor } from '../support/wait.js';

const desktop = sharedDesktop();
const HARD_TEXT = 'Zwölf 漢 😀';

/** Opens a form and observes it. */
async function open(t, args) {
  const form = await desktop.form(t);
  const seen = await desktop.driver.look(form, args);
  const press = (name) => ({ type: 'click_ref', ref: seen.control('button', name).ref });
  const act = (actions, more) =>
    desktop.driver.computer(actions, { frameId: seen.frameId, ...more });
  return { form, seen, press, act };
}

test('a form is filled in by ref', async (t) => {
  const { form, seen, press, act } = await open(t);
  const set = (role, name, text) => ({
    type: 'set_value',
    ref: seen.control(role, name).ref,
    text,
  });
  const { text } = await act(
    [
      set('textbox', 'Name', HARD_TEXT),
      set('textbox', 'Secret', 'hunter2'),
      set('textbox', 'Notes', 'one\ntwo'),
      set('spinbutton', 'Age', '42.0'),
      { type: 'click_ref', ref: seen.control('checkbox', 'Agree').ref },
      { type: 'click_ref', ref: seen.control('textbox', 'City').ref },
      { type: 'type', text: 'Oslo' },
      press('Submit'),
    ],
    { verify: { until: 'ui_disappears', match: 'Unsaved', timeout_ms: 10_000 } },
  );
  assert.match(text, /^Done 8\/8 via accessibility, pointer, keyboard\npointer: .*\nverified$/);
  const values = {
    Name: HARD_TEXT,
    City: 'Oslo',
    Secret: 'hunter2',
    Notes: 'one\ntwo',
    Age: 42,
    Agree: true,
  };
  assert.deepEqual(await form.printed('submit'), values);
});

test('a form is filled in by the coordinates of a scaled picture', async (t) => {
  const { form, seen, act } = await open(t, { max_width: 320 });
  const click = (role, name) => ({ type: 'click', ...seen.control(role, name).at });
  await act([
    click('textbox', 'Name'),
    { type: 'type', text: 'to be replaced' },
    { type: 'keypress', keys: ['CTRL', 'A'] },
    { type: 'type', text: HARD_TEXT },
    click('textbox', 'Notes'),
    { type: 'type', text: 'a\r\n\t<B> & "c"' },
    click('checkbox', 'Agree'),
    click('button', 'Submit'),
  ]);
  const { Name, Notes, Agree } = await form.printed('submit');
  assert.deepEqual([Name, Notes, Agree], [HARD_TEXT, 'a\n\t<B> & "c"', true]);
  assert.equal(form.all('key-press').length, form.all('key-release').length);
});

test('text arrives whole on another layout with Caps Lock on, and both are left as they were', async (t) => {
  const { screen } = desktop;
  const { form, seen, press, act } = await open(t);
  await screen.run('xdotool', 'key', 'Caps_Lock');
  await screen.run('setxkbmap', 'de,ru');
  t.after(async () => {
    await screen.run('setxkbmap', 'us');
    await screen.run('xdotool', 'key', 'Caps_Lock');
  });
  const keyboard = async () => [
    (await screen.run('xset', 'q')).match(/Caps Lock: +(\w+)/)[1],
    await screen.run('xmodmap', '-pke'),
  ];
  const before = await keyboard();
  assert.equal(before[0], 'on');

  // More different characters than the keyboard has unused keys.
  const many = Array.from({ length: 60 }, (_, index) => String.fromCodePoint(0x4e00 + index));
  const ascii = Array.from({ length: 95 }, (_, index) => String.fromCodePoint(32 + index));
  const text = `${HARD_TEXT} Ärger é e\u0301 Жж ${ascii.join('')}${many.join('')}`;
  await act([
    { type: 'click', ...seen.control('textbox', 'Name').at },
    { type: 'type', text },
    press('Submit'),
  ]);
  assert.equal((await form.printed('submit')).Name, text);
  assert.deepEqual(await keyboard(), before);
});

test('a program that is slow to read its keys gets only the text', async (t) => {
  const { screen } = desktop;
  const { form, seen, press, act } = await open(t);
  await act([{ type: 'click', ...seen.control('textbox', 'Name').at }]);
  // With a new layout, the program fetches the meaning of a key only when it comes to the first.
  await screen.run('setxkbmap', 'de');
  t.after(() => screen.run('setxkbmap', 'us'));
  form.child.kill('SIGSTOP');
  const typed = act([{ type: 'type', text: HARD_TEXT }]);
  await waitFor('a key to be borrowed', async () =>
    (await screen.run('xmodmap', '-pke')).includes('U6F22'),
  ).finally(() => form.child.kill('SIGCONT'));
  await typed;
  await act([press('Submit')]);
  assert.equal((await form.printed('submit')).Name, HARD_TEXT);
});

test('no key repeats when Tabhand is held up while it types', async (t) => {
  const { screen, driver } = desktop;
  const { form, press, act } = await open(t);
  await screen.run('xset', 'r', 'rate', 300, 30);
  t.after(() => screen.run('xset', 'r', 'rate'));
  const { pid } = await driver.scratch.status();
  const text = 'abcdefghij'.repeat(30);
  const typed = act([{ type: 'type', text }]);
  await form.printed('key-press', 2);
  for (let stall = 0; stall < 6; stall++) {
    process.kill(pid, 'SIGSTOP');
    await sleep(350);
    process.kill(pid, 'SIGCONT');
    await sleep(1);
  }
  await typed;
  await act([press('Submit')]);
  assert.equal((await form.printed('submit')).Name, text);
});

test('the pointer moves, clicks, drags and scrolls at the very pixel', async (t) => {
  const { form, seen, act } = await open(t);
  const middle = seen.control('panel', 'Pad').at;
  const at = (dx, dy) => ({ x: middle.x + dx, y: middle.y + dy });
  await act([{ type: 'move', ...middle }]);
  const origin = await form.printed('motion-notify');
  assert.equal(origin.y, 50);
  const received = async (actions, kind, count) => {
    form.events.length = 0;
    await act(actions);
    await form.printed(kind, count);
    const buttons = form.events.filter(({ button }) => button);
    return buttons.map(
      ({ event, button, x, y }) => `${event} ${button} ${x - origin.x},${y - origin.y}`,
    );
  };

  const clicks = ['left', 'middle', 'right'].map((button, index) => ({
    type: 'click',
    button,
    ...at(index * 20, 5.5),
  }));
  assert.deepEqual(
    (await received(clicks, 'button-release', 3)).filter((line) => line.includes('press')),
    ['button-press 1 0,5', 'button-press 2 20,5', 'button-press 3 40,5'],
  );
  const doubled = await received([{ type: 'double_click', ...at(-30, 0) }], 'button-release', 2);
  assert.equal(doubled.at(-2), '2button-press 1 -30,0');

  const path = [at(-60, -30), at(0, 30), at(60, 10)];
  assert.deepEqual(await received([{ type: 'drag', path }], 'button-release'), [
    'button-press 1 -60,-30',
    'button-release 1 60,10',
  ]);
  assert.ok(
    form.all('motion-notify').some(({ y }) => y - origin.y > 10),
    'it went by the middle point',
  );

  await received([{ type: 'scroll', ...middle, scroll_x: -100, scroll_y: 200 }], 'scroll', 3);
  assert.deepEqual(
    form.all('scroll').map(({ direction }) => direction),
    ['left', 'down', 'down'],
  );
});

test('no click or notch is lost when one follows another at once', async (t) => {
  const { form, seen, act } = await open(t);
  const { at } = seen.control('panel', 'Pad');
  for (let round = 0; round < 10; round++)
    await act(Array(10).fill({ type: 'double_click', ...at }));
  await act([{ type: 'scroll', ...at, scroll_y: 5000 }]);
  await form.call('present', 'window');
  assert.deepEqual([form.all('button-release').length, form.all('scroll').length], [200, 50]);
});

test('a crop and a picture of the whole screen are frames to click in', async (t) => {
  const { form, seen, act } = await open(t);
  const { x, y } = seen.control('panel', 'Pad').at;
  const wait = [{ type: 'wait', ms: 0 }];
  const crop = await act(wait, { captureCrop: { x: x - 10, y: y - 30, width: 40, height: 20 } });
  assert.equal(inspect(crop.png, '%wx%h %k'), '40x20 1');
  await act([{ type: 'click', x: 10, y: 5 }], { frameId: crop.frameId });
  assert.equal((await form.printed('button-press')).y, 25);

  const full = await act(wait, { captureFull: true, captureMaxWidth: 640 });
  const [left, top] = seen.text
    .match(/^bounds: (\d+),(\d+)/m)
    .slice(1)
    .map(Number);
  const half = { x: (left + x) >> 1, y: (top + y) >> 1 };
  assert.equal(colourAt(full.png, half), GREEN);
  await act([{ type: 'click', ...half }], { frameId: full.frameId });
  assert.ok(Math.abs((await form.printed('button-press', 2)).y - 50) <= 1);
});

test('the clipboard is pasted from and copied to, within its limits', async (t) => {
  const { form, seen, press, act } = await open(t);
  const keys = (...keys) => ({ type: 'keypress', keys });
  const { text } = await act(
    [
      { type: 'write_clipboard', text: HARD_TEXT },
      { type: 'click', ...seen.control('textbox', 'City').at },
      keys('ctrl', 'v'),
    ],
    { verify: { until: 'ui_appears', match: HARD_TEXT, role: 'textbox', timeout_ms: 10_000 } },
  );
  assert.match(text, /^Done 3\/3 via clipboard, pointer, keyboard/);
  const copied = await act([
    { type: 'type', text: '!' },
    keys('ctrl+a'),
    keys('ctrl+c'),
    { type: 'read_clipboard' },
    press('Submit'),
  ]);
  assert.ok(copied.text.endsWith(`clipboard: 10 characters\n${HARD_TEXT}!`), copied.text);
  assert.equal((await form.printed('submit')).City, `${HARD_TEXT}!`);

  const reads = Array(5).fill({ type: 'read_clipboard' });
  const long = await act([{ type: 'write_clipboard', text: 'é'.repeat(100_000) }, ...reads]);
  assert.deepEqual(long.text.match(/(?<=the first )\d+(?= of 100000)/g), [
    '16000',
    '16000',
    '16000',
    '16000',
    '0',
  ]);
});

test('verify knows five conditions, and a dialog is answered by ref', async (t) => {
  const { driver } = desktop;
  const { form, press, act } = await open(t);
  const verified = async (actions, verify) => {
    const result = await act(actions, { verify: { timeout_ms: 10_000, ...verify } });
    assert.match(result.text, /^verified$/m);
    return result;
  };
  await verified([press('Ask')], { until: 'window_exists', match: 'question' });
  const dialog = await driver.observe({ wait_for: 'Question' });
  const yes = { type: 'click_ref', ref: dialog.control('button', 'Yes').ref };
  await verified([yes], { until: 'window_closed', match: 'Question' });
  assert.deepEqual(await form.printed('answer'), { yes: true });

  await desktop.form(t, { title: 'Other' });
  const front = await verified([{ type: 'focus', window: form.id }], {
    until: 'foreground',
    window: form.id,
    capture: 'on_change',
  });
  assert.equal(front.window, form.id);
  assert.equal(await desktop.screen.activeWindow(), form.id);
  await verified([press('Dismiss')], { until: 'ui_disappears', match: 'Dismiss', window: form.id });

  for (const [capture, pictured] of [
    ['always', true],
    ['on_change', false],
    ['never', false],
  ]) {
    const verify = {
      until: 'ui_appears',
      match: 'Submit',
      role: 'checkbox',
      timeout_ms: 0,
      capture,
    };
    const actions = [{ type: 'wait', ms: 1 }];
    const { png } = await driver.expect(
      'computer',
      { actions, verify },
      'VERIFY_TIMEOUT',
      /all actions ran[^]*Done 1\/1/,
    );
    assert.equal(Boolean(png), pictured);
  }
  await verified([press('Quit')], { until: 'window_closed', window: form.id });
});

test('an open menu shows in its window’s picture, and is clicked there', async (t) => {
  const { driver } = desktop;
  const { form, seen, act } = await open(t);
  await act([{ type: 'click', ...seen.control('combobox', 'Size').at }], {
    verify: { until: 'ui_appears', match: 'Large', timeout_ms: 10_000 },
  });
  const opened = await driver.observe();
  const { at } = opened.control('menuitem', 'Large');
  assert.equal(colourAt(seen.png, at), GREEN);
  assert.notEqual(colourAt(opened.png, at), GREEN);
  await act([{ type: 'click', ...at }], { frameId: opened.frameId });
  assert.deepEqual(await form.printed('size'), { text: 'Large' });
});

test('clicks and keys go to the frame’s window, though another program has come in front', async (t) => {
  const { form, seen, press, act } = await open(t);
  const cover = await desktop.form(t, { title: 'Cover' });
  await act([{ type: 'click', ...seen.control('textbox', 'City').at }]);
  await act([{ type: 'focus', window: cover.id }]);
  await act([{ type: 'type', text: 'Oslo' }, press('Submit')]);
  assert.equal((await form.printed('submit')).City, 'Oslo');
  assert.deepEqual(cover.all('key-press', 'button-press'), []);
});
