// Tabhand's own pages, used with real clicks and keys: the side panel and the welcome page.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { click, pageOf } from './click.js';
import { PATIENCE_MS, waitFor } from './wait.js';

const AXE = createRequire(import.meta.url).resolve('axe-core/axe.min.js');

export class ExtensionPage {
  /** @param page Puppeteer's page or frame */
  constructor(page) {
    this.page = page;
  }

  /** Opens one of the extension's pages in a tab. */
  static async open(browser, file) {
    const page = await browser.driver.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    await page.goto(await browser.extensionUrl(file));
    return new ExtensionPage(page);
  }

  /** The text of each match. */
  texts(selector) {
    return this.page.$$eval(selector, (all) => all.map((element) => element.innerText));
  }

  /** Waits until the text of a match holds `wanted`, a string or a pattern, and returns that text. */
  shows(wanted, selector = 'body') {
    const holds = (text) => (wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted));
    return waitFor(`${selector} to show ${wanted}`, async () =>
      (await this.texts(selector)).find(holds),
    );
  }

  has(selector, count) {
    return waitFor(`${count ?? 'some'} of ${selector}`, async () => {
      const found = await this.page.$$eval(selector, (all) => all.length);
      return count === undefined ? found > 0 : found === count;
    });
  }

  click(selector) {
    return click(() => this.page, selector);
  }

  press(action, within = '') {
    return this.click(`${within} [data-action="${action}"]`);
  }

  /** Opens a folded section or line. */
  async unfold(selector) {
    await this.has(selector);
    const open = await this.page.$eval(selector, (details) => details.open);
    if (!open) await this.click(`${selector} > summary`);
  }

  /** Replaces what a field holds. */
  async fill(selector, text) {
    await this.click(selector);
    await this.page.$eval(selector, (field) => field.select());
    await this.keyboard.sendCharacter(text);
  }

  get keyboard() {
    return pageOf(this.page).keyboard;
  }

  async view(name) {
    await this.click(`[data-view=${name}]`);
    await this.has(`main[data-shows=${name}]`);
  }

  /** Goes to one of the pages under Settings. */
  async settingsPage(name) {
    await this.view('settings');
    if (await this.page.$('[data-subview]')) await this.press('back');
    await this.click(`[data-page=${name}]`);
  }

  /** What axe-core finds serious or critical, and whether anything is wider than the page. */
  async faults() {
    if (!(await this.page.evaluate(() => 'axe' in window))) {
      await this.page.evaluate(fs.readFileSync(AXE, 'utf8'));
    }
    return this.page.evaluate(async () => {
      const { violations } = await window.axe.run({ resultTypes: ['violations'] });
      const faults = violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 150)}`));
      const wide = [...document.querySelectorAll('html, main')].filter(
        (box) => box.scrollWidth > box.clientWidth,
      );
      return [...faults, ...wide.map((box) => `${box.localName} scrolls sideways`)];
    });
  }
}

/** Chrome's real side panel, opened by a click as Chrome demands. Open it before the chat's tab. */
export async function openPanel(browser) {
  const find = () =>
    browser.driver.targets().find((target) => target.url().endsWith('/panel/panel.html'));
  const welcome = await ExtensionPage.open(browser, 'panel/welcome.html');
  const used = find();
  await welcome.press('open-panel');
  const page = await (await waitFor('the side panel', find)).asPage();
  await welcome.page.close();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => browser.console.push(`panel: ${error.stack}`));
  if (used) {
    // An earlier test's drafts would come back.
    await page.evaluate(async () => {
      const keys = Object.keys(await chrome.storage.session.get(null));
      await chrome.storage.session.remove(keys.filter((key) => key.startsWith('draft ')));
    });
    await page.reload();
  }
  const panel = new ExtensionPage(page);
  await panel.has('main');
  return panel;
}

/** Opens a new chat and waits until the host has heard of its tab. */
export async function openReported(world) {
  const tab = await world.browser.open();
  const id = await world.browser.worker.evaluate(
    async () => (await chrome.tabs.query({ active: true }))[0].id,
  );
  await world.until('the tab to report', async () =>
    (await world.status()).browsers[0].tabs.includes(id),
  );
  return tab;
}

/** Sends the page's downloads to `folder`, and gives a function that waits for one by its ending. */
export async function catchDownloads(browser, folder) {
  const session = await browser.driver.target().createCDPSession();
  await session.send('Browser.setDownloadBehavior', {
    behavior: 'allow',
    downloadPath: folder.dir,
  });
  return (ending) =>
    waitFor(`a download that ends in ${ending}`, () =>
      folder.read(fs.readdirSync(folder.dir).find((name) => name.endsWith(ending))),
    );
}

/** The text of each card in a chat. Only the browser's own tools can look into one. */
export async function cardsIn(tab) {
  const session = await tab.page.createCDPSession();
  const { root } = await session.send('DOM.getDocument', { depth: -1, pierce: true });
  await session.detach();
  const within = (node) => [...(node.shadowRoots ?? []), ...(node.children ?? [])];
  const text = (node) => (node.nodeType === 3 ? [node.nodeValue] : within(node).flatMap(text));
  const cards = (node) =>
    node.localName === 'tabhand-card' ? [node] : within(node).flatMap(cards);
  return cards(root).map((card) => text(card).join(' '));
}
