// The whole product under test: the real binary, set up as a user does it, and Chromium with the
// unmodified extension, facing the stand-in ChatGPT.
import fs from 'node:fs';
import { after, test } from 'node:test';
import { ChatGPT } from '../standin/chatgpt.js';
import { Browser } from './browser.js';
import { kill, processesIn } from './processes.js';
import { Scratch } from './scratch.js';
import { waitFor, within } from './wait.js';

const REPORT_WAIT = { timeout: 5000 };

export class World extends Scratch {
  /** @param settings `{files, config, chatgpt, env, browser}`; the last goes to `Browser` */
  static async start(settings = {}) {
    const world = new World(settings);
    try {
      await world.#start(settings);
      return world;
    } catch (error) {
      console.error(await world.report());
      await world.close();
      throw error;
    }
  }

  async #start(settings) {
    this.chatgpt = await ChatGPT.start(settings.chatgpt);
    this.browser = await this.addBrowser('profile', settings.browser);
    await this.configure(settings.config ?? {});
    await this.paired();
  }

  /** Sets up a profile and starts a browser on it. */
  async addBrowser(name, settings) {
    const profile = this.folder(name).dir;
    await this.setup(profile);
    // A browser started from the desktop has no TABHAND_HOME: the installed binary finds its own.
    const env = { ...this.env, TABHAND_HOME: undefined, TMPDIR: this.folder('tmp').dir };
    const extension = this.home.path('extension');
    const browser = await Browser.launch({
      chatgpt: this.chatgpt,
      profile,
      extension,
      env,
      ...settings,
    });
    // Or it could come to the front in the middle of a test.
    if (!settings?.keepsWelcome) await (await browser.welcomePage()).close();
    return browser;
  }

  /** Readies a used world for another test: no chats or tabs, and a new account, project and config. */
  async reset({ files = {}, config = {}, chatgpt } = {}) {
    await this.tabhand('disarm', '--all');
    await this.browser.closeTabs();
    this.browser.console.length = 0;
    this.chatgpt.reset(chatgpt);
    for (const name of fs.readdirSync(this.project.dir)) {
      fs.rmSync(this.project.path(name), { recursive: true });
    }
    for (const [name, content] of Object.entries(files)) this.project.write(name, content);
    this.home.write('config.toml', '# The defaults.\n');
    await this.configure(config);
    await this.paired();
  }

  /** Like `waitFor`, but fails at once with whatever a scripted model has thrown. */
  async until(what, probe, options) {
    const { errors } = this.chatgpt;
    const value = await waitFor(what, () => errors.length > 0 || probe(), options);
    if (errors.length > 0) throw errors[0];
    return value;
  }

  paired(browsers = 1) {
    return waitFor('the browser to pair', async () => {
      const status = await this.status();
      return status.browsers.length === browsers && status;
    });
  }

  /** Runs `tabhand chat` in the project, and returns the stand-in's chat. */
  async chat(task, { mode = 'auto', flags = [] } = {}) {
    await this.tabhand('chat', '--mode', mode, ...flags, task);
    return this.chatWith(task);
  }

  /** Opens a tab, arms it from the control and sends `task`: `{tab, chat}`. */
  async chatByHand(task, { mode = 'auto', address } = {}) {
    const tab = await this.browser.open(address);
    await tab.control.arm({ mode });
    await tab.send(task);
    return { tab, chat: await this.chatWith(task) };
  }

  chatWith(text) {
    return this.until(`a chat that starts with "${text}"`, () => this.chatgpt.chatWith(text));
  }

  /** Waits for the chat's message number `index`, from 0, and returns it. */
  message(chat, index) {
    return this.until(`message ${index} of the chat`, () => chat.sent[index]);
  }

  /** Waits for a message to the chat that holds `text`, and returns it. */
  told(chat, text) {
    return this.until(`the chat to be told "${text}"`, () =>
      chat.sent.find((send) => send.text.includes(text)),
    );
  }

  /** Waits until the model has finished a reply that holds `text`. */
  replied(chat, text = 'Done.') {
    return this.until(`the reply "${text}"`, () =>
      chat.replies.some((reply) => reply.includes(text)),
    );
  }

  /** What `tabhand status` says of the chat. */
  async view(chat) {
    return (await this.status()).chats.find(({ conversation }) => conversation === chat.id);
  }

  activity(chat, type) {
    return this.until(
      `the chat's activity to be ${type}`,
      async () => (await this.view(chat)).activity.type === type,
    );
  }

  /** Does `cause` while the toolbar shows no trouble, and waits until it says that a chat needs the user. */
  async badgeWarnsAfter(cause) {
    await this.badgeClears();
    await cause();
    await this.until('the badge to show trouble', async () => {
      const { text, title } = await this.browser.badge();
      return text === '!' && /need you/.test(title);
    });
  }

  badgeClears() {
    return this.until('a clear badge', async () => (await this.browser.badge()).text === '');
  }

  /** Kills the process that the browser started as its native host. */
  async killPipe() {
    const pipes = processesIn(this.root).filter(({ args }) => /^chrome-extension:/.test(args[1]));
    await Promise.all(pipes.map(({ pid }) => kill(pid)));
  }

  /** What one needs to see why a test failed. */
  async report() {
    const attempt = (work) =>
      within('an answer', work(), REPORT_WAIT).catch((error) => error.message);
    const describe = async (tab) => {
      const state = await attempt(async () => JSON.stringify(await tab.state()).slice(0, 600));
      return `${tab.page.url()} ${state}\ncontrol: ${await attempt(async () => tab.control.text())}`;
    };
    const tabs = async () =>
      (await Promise.all((await this.browser.tabs()).map(describe))).join('\n');
    return [
      this.logs(),
      `--- status\n${await attempt(async () => JSON.stringify(await this.status()))}`,
      `--- tabs\n${await tabs().catch((error) => error.message)}`,
      `--- browser console\n${this.browser?.console.slice(-30).join('\n')}`,
      `--- service worker\n${await attempt(async () => this.browser.worker.complaints())}`,
      this.chatgpt?.transcript(),
    ].join('\n');
  }

  async close() {
    if (this.browser?.driver.connected) await this.browser.kill();
    this.chatgpt?.close();
    await super.close();
  }
}

/**
 * Returns a `test` whose tests share one world: `it(name, [settings], async (world, t) => …)`.
 * Settings are `files`, `config` and `chatgpt`, over those given here. After a test that fails, or
 * that says `spoils: true`, the next one gets a new world.
 */
export function worldTests(shared = {}) {
  let world;
  const discard = async () => {
    await world?.close();
    world = undefined;
  };
  after(discard);

  return (name, ...rest) => {
    const body = rest.pop();
    const own = rest[0] ?? {};
    const merged = (key) => [key, { ...shared[key], ...own[key] }];
    const settings = {
      ...shared,
      ...Object.fromEntries(['files', 'config', 'chatgpt'].map(merged)),
    };
    test(name, async (t) => {
      try {
        if (world) await world.reset(settings);
        else world = await World.start(settings);
        await body(world, t);
        if (world.chatgpt.errors.length > 0) throw world.chatgpt.errors[0];
        if (own.spoils) await discard();
      } catch (error) {
        if (world) console.error(await world.report());
        await discard();
        throw error;
      }
    });
  };
}
