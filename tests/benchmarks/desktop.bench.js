// `observe` with a screenshot of a 1920×1080 screen, beside ImageMagick making the same picture.
import assert from 'node:assert/strict';
import { Driver } from '../desktop/driver.js';
import { inspect, Screen } from '../desktop/screen.js';
import { waitFor } from '../support/wait.js';
import { interleave, ratio } from './measure.js';

const screen = await Screen.start({ size: '1920x1080' });
const driver = await Driver.start(screen.env);
try {
  // A photograph-like background, since a plain one costs next to nothing to compress.
  await screen.run('sh', '-c', 'display -size 1920x1080 -seed 1 -window root plasma: || true');
  await compare('Screenshot of the screen');

  const form = await screen.form();
  await form.call('fullscreen', 'window');
  await waitFor('the full screen', async () =>
    /0,0 1920x1080/.test((await driver.look(form)).text),
  );
  await compare('Full-screen window, with its controls');
} finally {
  await driver.close();
  await screen.close();
}

async function compare(label) {
  let seen;
  const ms = await interleave(
    {
      ours: async () => void (seen = await driver.observe()),
      peer: () => screen.run('import', '-window', 'root', '-resize', 1280, 'screen.png'),
    },
    { rounds: 10, warmUp: 2 },
  );
  assert.equal(inspect(seen.png, '%wx%h'), '1280x720');
  assert.doesNotMatch(seen.text, /all black/);
  ratio(label, ms.ours, 'ImageMagick import', ms.peer, { atMost: 1 });
}
