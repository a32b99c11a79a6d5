// Real Chromium with an unpacked extension, and the ways to break it.
import fs from 'node:fs';
import path from 'node:path';
import puppeteer from 'puppeteer-core';
import { ORIGIN } from '../standin/chatgpt.js';
import { kill } from './processes.js';
import { Tab } from './tab.js';
import { PATIENCE_MS, waitFor, within } from './wait.js';

const NAMES = ['chromium', 'chromium-browser'];
/** Puppeteer turns these off, but hidden tabs must be as slow as a user's. */
const THROTTLING_FLAGS = [
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-renderer-backgrounding',
];

const RELOAD_MS = 15_000;
const MOST_REPEATED_RELOADS = 3;

function findChromium() {
  const onPath = process.env.PATH.split(path.delimiter).flatMap((dir) =>
    NAMES.map((name) => path.join(dir, name)),
  );
  const found = process.env.TABHAND_CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!found) throw new Error('No Chromium on PATH. Install it, or set TABHAND_CHROMIUM.');
  return found;
}

/** Without developer mode, an unpacked extension does not come back from a reload. */
function prepareProfile(profile) {
  const preferences = path.join(profile, 'Default/Preferences');
  if (fs.existsSync(preferences)) return;
  fs.mkdirSync(path.dirname(preferences), { recursive: true });
  fs.writeFileSync(preferences, JSON.stringify({ extensions: { ui: { developer_mode: true } } }));
}

export class Browser {
  /** Puppeteer's browser. */
  driver;
  /** Errors and warnings from pages and from the extension's worker. */
  console = [];
  #tabs = new WeakMap();

  /** @param settings `{chatgpt, profile, env, extension?, headless?, args?}` */
  constructor(settings) {
    this.settings = settings;
  }

  static async launch(settings) {
    const browser = new Browser(settings);
    await browser.start();
    return browser;
  }

  async start() {
    const { chatgpt, profile, env, extension, headless = true, args = [] } = this.settings;
    prepareProfile(profile);
    this.driver = await puppeteer.launch({
      executablePath: findChromium(),
      userDataDir: profile,
      headless,
      env,
      enableExtensions: true,
      defaultViewport: null,
      timeout: PATIENCE_MS,
      // Puppeteer would exit at once, and leave the daemon and the scratch folder behind.
      handleSIGINT: !this.settings.outlivesSigint,
      ignoreDefaultArgs: THROTTLING_FLAGS,
      args: [
        ...chatgpt.browserArgs,
        ...(extension
          ? [`--disable-extensions-except=${extension}`, `--load-extension=${extension}`]
          : []),
        ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
        '--disable-gpu',
        '--disable-quic',
        '--disable-component-update',
        '--hide-crash-restore-bubble',
        '--window-size=1200,900',
        ...args,
      ],
    });
    const watch = (target) => this.#watch(target).catch(() => {});
    this.driver.on('targetcreated', watch).targets().forEach(watch);
  }

  /** Opens a tab in front, at a URL or at a path of chatgpt.com. */
  async open(address = '/') {
    const tab = this.#tabOf(await this.driver.newPage());
    await tab.goto(new URL(address, ORIGIN).href);
    return tab;
  }

  /** The open tabs of chatgpt.com. */
  async tabs() {
    const pages = await this.driver.pages();
    return pages.filter((page) => page.url().startsWith(ORIGIN)).map((page) => this.#tabOf(page));
  }

  /** The tab that shows `chat`, once there is one. */
  tabShowing(chat) {
    return waitFor(`a tab that shows ${chat.id}`, async () =>
      (await this.tabs()).find((tab) => tab.page.url().includes(chat.id)),
    );
  }

  /** Puts a blank tab in front of all others. */
  async hideTabs() {
    await (await this.driver.newPage()).bringToFront();
  }

  /** Leaves one blank tab. */
  async closeTabs() {
    const pages = await this.driver.pages();
    const kept =
      pages.find((page) => page.url() === 'about:blank') ?? (await this.driver.newPage());
    await Promise.allSettled(pages.filter((page) => page !== kept).map((page) => page.close()));
  }

  /** The extension's service worker, once it runs. */
  worker() {
    return waitFor("the extension's service worker", async () => {
      const worker = await this.#workerTarget()?.worker();
      return (await worker?.evaluate(() => Boolean(globalThis.chrome?.runtime?.id))) && worker;
    });
  }

  async extensionUrl(file) {
    return new URL(`/${file}`, (await this.worker()).url()).href;
  }

  /** The toolbar button's `{text, title}`. */
  async badge() {
    return (await this.worker()).evaluate(async () => ({
      text: await chrome.action.getBadgeText({}),
      title: await chrome.action.getTitle({}),
    }));
  }

  /**
   * Stops the service worker, as Chrome may at any time. Puppeteer's `close` detaches last, so a
   * worker that is back by then keeps its target, with a session that is dead.
   */
  async stopWorker() {
    const { client } = await this.worker();
    const old = this.#workerTarget();
    const connection = client.connection();
    await client.detach();
    await connection.send('Target.closeTarget', { targetId: old._targetId });
    await waitFor('the worker to stop', () => this.#workerTarget() !== old);
  }

  /**
   * Returns how often it had to be repeated. When tabs are loading, Chromium sometimes starts no
   * worker afterwards, or one whose every call fails with "No SW". A user then presses Reload again.
   */
  async reloadExtension() {
    const worker = await this.worker();
    const id = new URL(worker.url()).host;
    let old = this.#workerTarget();
    await worker.evaluate(() => void setTimeout(() => chrome.runtime.reload()));
    let repeats = 0;
    while (!(await this.#workerReplaces(old))) {
      if (++repeats > MOST_REPEATED_RELOADS) throw new Error('The extension did not come back.');
      old = this.#workerTarget();
      const page = await this.driver.newPage();
      await page.goto('chrome://extensions');
      await page.evaluate((id) => chrome.developerPrivate.reload(id, { failQuietly: true }), id);
      await page.close();
    }
    return repeats;
  }

  /** Whether Chromium starts a worker that it serves, whatever that worker's script does. */
  #workerReplaces(old) {
    const isServed = async () => {
      const target = this.#workerTarget();
      if (target === old) return false;
      const ask = async () => (await target.worker()).evaluate(() => chrome.alarms.getAll());
      return within('an answer', ask(), { timeout: RELOAD_MS });
    };
    return waitFor('a new worker', isServed, { timeout: RELOAD_MS }).catch(() => false);
  }

  /** Ends the browser as a crash would. */
  async kill() {
    const { pid } = this.driver.process();
    await this.driver.disconnect();
    // The browser leads a process group, which holds its renderers and its native host.
    process.kill(-pid, 'SIGKILL');
    await kill(pid);
  }

  async close() {
    if (this.driver?.connected) await this.driver.close();
  }

  /** Quits, or with `crash` is killed, and starts again on the same profile with no tab restored. */
  async restart({ crash = false } = {}) {
    await (crash ? this.kill() : this.close());
    await this.start();
  }

  #workerTarget() {
    return this.driver.targets().findLast((target) => target.type() === 'service_worker');
  }

  #tabOf(page) {
    if (!this.#tabs.has(page)) this.#tabs.set(page, new Tab(page));
    return this.#tabs.get(page);
  }

  /**
   * When two of the extension's frames come at once, Puppeteer 24 can leave one on its parent's
   * session, where every call on it hangs. Version 26 does this itself, but needs Node 22.
   */
  #rebind(frame) {
    const own = this.driver.targets().find((target) => target._targetId === frame._id);
    if (own?._session()) frame.updateClient(own._session());
  }

  async #watch(target) {
    const source = (await target.worker()) ?? (target.type() === 'page' && (await target.page()));
    if (!source) return;
    if (target.type() === 'page') source.on('frameattached', (frame) => this.#rebind(frame));
    source.on('pageerror', (error) => this.console.push(`${target.url()}: ${error.stack}`));
    source.on('console', (message) => {
      if (/error|warn/.test(message.type()))
        this.console.push(`${target.url()}: ${message.text()}`);
    });
  }
}
