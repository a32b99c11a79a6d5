// Tabhand over stdio, facing a Screen.
import assert from 'node:assert/strict';
import { after, before } from 'node:test';
import { Clock } from '../support/clock.js';
import { Mcp } from '../support/mcp.js';
import { Scratch } from '../support/scratch.js';
import { waitFor } from '../support/wait.js';
import { ALL_CAPABILITIES, Screen, view } from './screen.js';

export class Driver {
  /** @param env the desktop's variables, or whatever stands in their place */
  static async start(env, { stillClock } = {}) {
    const driver = new Driver();
    driver.scratch = new Scratch({ env });
    await driver.scratch.configure(ALL_CAPABILITIES);
    if (stillClock) driver.clock = await Clock.daemon(driver.scratch);
    driver.mcp = await Mcp.stdio(driver.scratch);
    return driver;
  }

  async call(name, args) {
    const { text, images, code } = await this.mcp.call(name, args);
    return { ...view(text, images[0] && Buffer.from(images[0].data, 'base64')), code };
  }

  /** Calls a tool, and checks that it fails with `code`, or not at all, and `says` something. */
  async expect(name, args, code, says = /./) {
    const result = await this.call(name, args);
    assert.equal(result.code, code, `${JSON.stringify(args).slice(0, 300)} gave ${result.text}`);
    assert.match(result.text, says);
    return result;
  }

  observe(args = {}) {
    return this.expect('observe', args, undefined);
  }

  computer(actions, more) {
    return this.expect('computer', { actions, ...more }, undefined, /^Done/);
  }

  /** Observes a form once it is drawn and has joined the accessibility bus. */
  async look(form, args) {
    const controls = { what: 'ui', window: form.id, match: 'Pad' };
    await waitFor('the form’s controls', async () =>
      (await this.observe(controls)).text.includes('"Pad"'),
    );
    return this.observe({ window: form.id, ...args });
  }

  async close() {
    await this.mcp?.close();
    await this.scratch.close();
  }
}

/** One screen and one Tabhand for a whole file. `form(t)` opens a form for one test. */
export function sharedDesktop(options) {
  const shared = {
    async form(t, settings) {
      const form = await shared.screen.form(settings);
      t.after(() => form.close());
      return form;
    },
  };
  before(async () => {
    shared.screen = await Screen.start(options);
    shared.driver = await Driver.start(shared.screen.env);
  });
  after(async () => {
    await shared.driver?.close();
    await shared.screen?.close();
  });
  return shared;
}

/** A screen and a Tabhand for the test `t` alone. */
export async function ownDesktop(t, options) {
  const screen = await Screen.start(options);
  t.after(() => screen.close());
  const driver = await Driver.start(screen.env, options);
  t.after(() => driver.close());
  return { screen, driver };
}
