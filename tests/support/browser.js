// Real Chromium with an unpacked extension, and the ways to break it.
import fs from 'node:fs';
import path from 'node:path';
import puppeteer from 'puppeteer-core';
import { ORIGIN } from '../standin/chatgpt.js';
import { kill } from './processes.js';
import { ServiceWorker } from './service-worker.js';
import { Tab } from './tab.js';
import { PATIENCE_MS, waitFor } from './wait.js';

const NAMES = ['chromium', 'chromium-browser'];
/** Puppeteer turns these off, but hidden tabs must be as slow as a user's. */
const THROTTLING_FLAGS = [
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-renderer-backgrounding',
];

/** Drawing is done in software here, so these spare the time that goes into what nobody looks at. */
const THRIFTY_FLAGS = [
  '--force-prefers-reduced-motion',
  '--animation-duration-scale=0',
  '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI,SegmentationPlatform,SpareRendererForSitePerProcess',
];

const MOST_REPEATED_RELOADS = 5;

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
  /** The extension's service worker. */
  worker;
  /** Errors and warnings from pages. */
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
      // Each tab loads a hundred modules of the extension, and no test watches them.
      networkEnabled: false,
      issuesEnabled: false,
      // Shared memory on the disk is slow. Debian's launcher asks for it where /dev/shm is small.
      ignoreDefaultArgs: [...THROTTLING_FLAGS, '--disable-dev-shm-usage'],
      args: [
        ...chatgpt.browserArgs,
        ...(extension
          ? [`--disable-extensions-except=${extension}`, `--load-extension=${extension}`]
          : []),
        ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
        ...(headless ? THRIFTY_FLAGS : []),
        '--disable-gpu',
        '--disable-quic',
        '--disable-component-update',
        '--hide-crash-restore-bubble',
        '--window-size=1200,900',
        ...args,
      ],
    });
    this.worker = await ServiceWorker.of(this.driver);
    const watch = (target) => this.#watch(target).catch(() => {});
    this.driver.on('targetcreated', watch).targets().forEach(watch);
  }

  /** The page with which the extension greets a new profile, once it has opened. */
  async welcomePage() {
    const isWelcome = (target) => target.url().endsWith('/panel/welcome.html');
    const target = await waitFor('the welcome page', () => this.driver.targets().find(isWelcome));
    const page = await target.page();
    page.setDefaultTimeout(PATIENCE_MS);
    return page;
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

  /**
   * Keeps the driver off new tabs for good. A discarded tab counts as a new one, and Chromium loads
   * it as soon as a driver attaches.
   */
  async ignoreNewTabs() {
    const session = await this.driver.target().createCDPSession();
    await session.connection().send('Target.setAutoAttach', {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      filter: [{ type: 'page', exclude: true }, { type: 'tab', exclude: true }, {}],
    });
  }

  /** Leaves one blank tab. */
  async closeTabs() {
    const pages = await this.driver.pages();
    const kept =
      pages.find((page) => page.url() === 'about:blank') ?? (await this.driver.newPage());
    await Promise.allSettled(pages.filter((page) => page !== kept).map((page) => page.close()));
  }

  async extensionUrl(file) {
    return new URL(file, await this.worker.origin()).href;
  }

  /** The toolbar button's `{text, title}`. */
  badge() {
    return this.worker.evaluate(async () => ({
      text: await chrome.action.getBadgeText({}),
      title: await chrome.action.getTitle({}),
    }));
  }

  stopWorker() {
    return this.worker.stop();
  }

  /**
   * Presses Reload, and returns how often the user had to press it again. The control's frames can
   * keep the extension's old process alive, and Chromium may then lose the new worker: see
   * docs/troubleshooting.md. Only that is made good here, never a worker that runs and fails.
   */
  async reloadExtension() {
    const id = new URL(await this.worker.origin()).host;
    let reload = () =>
      this.worker.evaluate(() => void setTimeout(() => chrome.runtime.reload(), 100));
    for (let repeats = 0; repeats <= MOST_REPEATED_RELOADS; repeats++) {
      if (await this.worker.isReplacedAfter(reload)) return repeats;
      reload = () => this.#pressReload(id);
    }
    throw new Error('The extension did not come back.');
  }

  async #pressReload(id) {
    const page = await this.driver.newPage();
    await page.goto('chrome://extensions');
    await page.evaluate((id) => chrome.developerPrivate.reload(id, { failQuietly: true }), id);
    await page.close();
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
    if (target.type() !== 'page') return;
    const source = await target.page();
    source.on('frameattached', (frame) => this.#rebind(frame));
    source.on('pageerror', (error) => this.console.push(`${target.url()}: ${error.stack}`));
    source.on('console', (message) => {
      if (/error|warn/.test(message.type()))
        this.console.push(`${target.url()}: ${message.text()}`);
    });
  }
}
