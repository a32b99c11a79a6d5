// The desktop tools at each stated maximum. The refusals just past them are with the other refusals.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ownDesktop, sharedDesktop } from '../desktop/driver.js';
import { inspect } from '../desktop/screen.js';
import { MINUTE, SECOND } from '../support/clock.js';

const desktop = sharedDesktop();

async function open(t) {
  const form = await desktop.form(t);
  const seen = await desktop.driver.look(form);
  const ref = (role, name) => seen.control(role, name).ref;
  const act = (...actions) => desktop.driver.computer(actions, { frameId: seen.frameId });
  return { form, ref, act, pad: seen.control('panel', 'Pad').at };
}

test('4,000 characters are typed, and 20,000 are set', async (t) => {
  const { form, ref, act } = await open(t);
  const [typed, set] = ['abcdéfghi '.repeat(400), '漢😀'.repeat(10_000)];
  await act(
    { type: 'click_ref', ref: ref('textbox', 'Name') },
    { type: 'type', text: typed },
    { type: 'set_value', ref: ref('textbox', 'Notes'), text: set },
    { type: 'click_ref', ref: ref('button', 'Submit') },
  );
  const { Name, Notes } = await form.printed('submit');
  assert.ok(Name === typed && Notes === set);
});

test('20 actions, 6 keys, 64 points and 100 notches are carried out', async (t) => {
  const { form, act, pad } = await open(t);
  const path = Array.from({ length: 64 }, (_, step) => ({ x: pad.x + step, y: pad.y }));
  const { text } = await act(
    { type: 'drag', path },
    { type: 'keypress', keys: [...'abcdef'] },
    { type: 'scroll', ...pad, scroll_y: 10_000 },
    { type: 'scroll', ...pad, scroll_x: -10_000 },
    ...Array(16).fill({ type: 'keypress', keys: ['z'] }),
  );
  assert.match(text, /^Done 20\/20/);
  await form.printed('key-release', 22);
  const [pressed, released] = [form.all('button-press')[0], form.all('button-release')[0]];
  const notches = (way) => form.all('scroll').filter(({ direction }) => direction === way).length;
  assert.deepEqual([released.x - pressed.x, notches('down'), notches('left')], [63, 100, 100]);
});

test('60 controls are listed, or as many as asked up to 100', async (t) => {
  const form = await desktop.form(t, { env: { EXTRA_BUTTONS: '120' } });
  const listed = async (max_elements) => {
    const { text } = await desktop.driver.look(form, { max_elements });
    return text.match(/^e\d+-\d+ /gm).length;
  };
  assert.deepEqual([await listed(), await listed(100)], [60, 100]);
});

test('a read of the clipboard gives 16,000 characters', async () => {
  for (const [chars, note] of [
    [16_000, /^clipboard: 16000 characters$/m],
    [16_001, /the first 16000 of 16001/],
  ]) {
    const write = { type: 'write_clipboard', text: 'é'.repeat(chars) };
    const { text } = await desktop.driver.computer([write, { type: 'read_clipboard' }]);
    assert.match(text, note);
    assert.match(text, /\né{16000}$/);
  }
});

test('pictures are 320 to 2,560 pixels wide, and up to 8 MiB', async (t) => {
  const { screen, driver } = await ownDesktop(t, { size: '2600x900', manager: false, bus: false });
  for (const max_width of [320, undefined, 2560]) {
    const { png } = await driver.observe({ max_width });
    assert.equal(inspect(png, '%w'), `${max_width ?? 1280}`);
  }
  const noise = 'head -c 7020000 /dev/urandom | display -size 2600x900 -depth 8 -window root rgb:-';
  // `display` exits 1 after it has set the background.
  await screen.run('sh', '-c', `${noise} || true`);
  const { frameId } = await driver.observe({ max_width: 1300 });
  const crop = (height) =>
    driver.call('computer', {
      actions: [{ type: 'wait', ms: 0 }],
      frameId,
      captureCrop: { x: 0, y: 0, width: 1280, height },
      captureMaxWidth: 2560,
    });
  // Noise does not compress, so the limit lies between these two heights.
  const [under, over] = [await crop(405), await crop(410)];
  assert.ok(under.png.toString('base64').length > 0.98 * 2 ** 23);
  assert.match(over.text, /DESKTOP_RESULT_TOO_LARGE.*narrower/);
});

test('each wait ends when the manual says', async (t) => {
  const options = { size: '640x480', manager: false, bus: false, stillClock: true };
  const { driver } = await ownDesktop(t, options);
  const { clock, mcp, scratch } = driver;
  const never = { until: 'window_exists', match: 'never' };
  const wait = (ms) => ({ actions: [{ type: 'wait', ms }] });
  const begin = async (tool, args) => {
    const answer = driver.call(tool, args);
    await mcp.client.ping();
    await clock.pass(0);
    return { answer };
  };
  for (const [tool, args, limit, code] of [
    ['observe', { wait_for: 'never' }, 10 * SECOND, 'WINDOW_NOT_FOUND'],
    ['observe', { wait_for: 'n'.repeat(300), timeout_ms: MINUTE }, MINUTE, 'WINDOW_NOT_FOUND'],
    ['computer', wait(), SECOND],
    ['computer', wait(10_000), 10 * SECOND],
    ['computer', { ...wait(0), verify: never }, 2 * SECOND, 'VERIFY_TIMEOUT'],
    [
      'computer',
      { ...wait(0), verify: { ...never, timeout_ms: 10_000 } },
      10_000,
      'VERIFY_TIMEOUT',
    ],
  ]) {
    const { answer } = await begin(tool, args);
    assert.equal((await clock.expectEnd(`the end of ${tool}`, limit, answer)).code, code);
  }

  const move = { type: 'keypress', keys: ['shift'] };
  const first = await begin('computer', {
    actions: [...wait(10_000).actions, ...wait(10_000).actions, move],
  });
  const second = await begin('computer', wait(0));
  assert.equal((await clock.expectEnd('the refusal', 15 * SECOND, second.answer)).code, 'BUSY');
  await clock.pass(10 * SECOND);
  await first.answer;
  const isAllowed = async () => (await scratch.run(['allow', scratch.project.dir])).code === 0;
  await clock.expect('the thaw', 1500, isAllowed);
});
