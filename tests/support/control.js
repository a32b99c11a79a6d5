// Tabhand's control beside the composer: an extension page in a frame.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { click } from './click.js';
import { waitFor } from './wait.js';

const MESSAGES = new URL('../../extension/_locales/en/messages.json', import.meta.url);

export class Control {
  constructor(page) {
    this.page = page;
  }

  /** Puppeteer's frame, if the control is in the page. */
  get frame() {
    return this.page
      .frames()
      .findLast((frame) => frame.url().includes('/panel/control.html?composer'));
  }

  text() {
    return this.frame.evaluate(() => document.body.innerText);
  }

  /** The actions whose buttons show now. */
  actions() {
    return this.frame.$$eval('[data-action]', (buttons) =>
      buttons.filter((button) => button.checkVisibility()).map((button) => button.dataset.action),
    );
  }

  async offers(action) {
    await waitFor(`the control to offer "${action}"`, async () =>
      (await this.actions()).includes(action),
    );
  }

  /** Waits until the control's text matches, and returns the text. */
  says(pattern) {
    return waitFor(`the control to say ${pattern}`, async () => {
      const text = await this.text();
      assert.match(text, pattern);
      return text;
    });
  }

  /** Waits until the control shows the extension's message of that name. */
  async shows(name) {
    const { message } = JSON.parse(fs.readFileSync(MESSAGES))[name];
    await waitFor(`the control to say "${message}"`, async () =>
      (await this.text()).includes(message),
    );
  }

  async click(action) {
    await this.page.bringToFront();
    await click(() => this.frame, `[data-action="${action}"]`);
  }

  async arm({ folder, mode } = {}) {
    await this.page.bringToFront();
    await this.offers('arm');
    for (const [name, value] of Object.entries({ folder, mode })) {
      if (!value) continue;
      await waitFor(`the ${name} ${value} to be offered`, async () =>
        (await this.frame.select(`select[name="${name}"]`, value)).includes(value),
      );
    }
    await this.click('arm');
    await this.offers('disarm');
  }
}
