// An extension whose service worker the browser does not start.
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ChatGPT } from '../standin/chatgpt.js';
import { Browser } from '../support/browser.js';
import { ExtensionPage } from '../support/panel.js';
import { REPOSITORY, Scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';

test('the panel and the control say so, and Try again reloads the extension', async (t) => {
  const [s, chatgpt] = [new Scratch(), await ChatGPT.start()];
  const extension = s.folder('extension');
  fs.cpSync(path.join(REPOSITORY, 'extension'), extension.dir, { recursive: true });
  // To a page, a worker that listens to nothing is the same as none.
  extension.write('background/main.js', '');
  const profile = s.folder('profile').dir;
  const browser = await Browser.launch({ chatgpt, profile, extension: extension.dir, env: s.env });
  t.after(async () => {
    await browser.close();
    chatgpt.close();
    await s.close();
  });
  const panel = await ExtensionPage.open(browser, 'panel/panel.html');
  await panel.shows('The browser did not start', '[role=alert]');
  await (await browser.open()).control.shows('link_stuck');
  await panel.page.bringToFront();
  // The page goes away under the click.
  await panel.page.click('[data-action=retry]').catch(() => {});
  await waitFor('the reload to close the panel', () => panel.page.isClosed());
});
