// Plays a bug report's captures to the extension's own decoder, and to its selectors in Chromium.
import path from 'node:path';
import { build } from 'esbuild';
import { Traffic } from '../../extension/page/traffic/traffic.js';
import { Browser } from '../support/browser.js';
import { REPOSITORY, Scratch } from '../support/scratch.js';

/** The report may have been saved on Windows, or indented by a mail program. */
const CAPTURE = /^\s*Capture, for tests\/replay\s*?\n((?:[ \t]*\{.*\r?\n?)*)/gm;
const COMPOSER_SELECTORS = ['appShell', 'editor', 'send', 'stop', 'fileInput', 'imageInput'];
/** The capture does not hold the page's turns, so a turn that its traffic left open stays so. */
const NOTHING_SHOWN = { doneRow: false, failure: false, overdue: false };

export class Replayer {
  #scratch;
  #browser;

  /** Gives `{text, faults}`. Each line of the text that names a fault starts with `FAULT`. */
  async replay(report) {
    const lines = [];
    for (const [index, capture] of capturesIn(report).entries()) {
      const composer = capture.find(({ kind }) => kind === 'composer');
      lines.push(
        `Page ${index + 1}`,
        ...decode(capture.filter((record) => record !== composer)),
        ...(composer ? await this.#search(composer) : ['FAULT the page had no composer']),
      );
    }
    const faults = lines.filter((line) => line.startsWith('FAULT')).length;
    return { text: `${lines.join('\n')}\n`, faults };
  }

  async close() {
    await this.#browser?.close();
    await this.#scratch?.close();
  }

  async #search(structure) {
    this.#scratch ??= new Scratch();
    this.#browser ??= await Browser.launch({
      chatgpt: { browserArgs: ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND'] },
      profile: this.#scratch.folder('profile').dir,
      env: this.#scratch.env,
    });
    const entryPoints = [path.join(REPOSITORY, 'extension/page/dom.js')];
    const bundle = await build({ entryPoints, bundle: true, write: false, globalName: 'adapter' });
    const page = await this.#browser.driver.newPage();
    // A report comes from a stranger, so nothing in it may run or load.
    await page.setContent(
      `<meta http-equiv="content-security-policy" content="default-src 'none'">`,
    );
    await page.evaluate(`${bundle.outputFiles[0].text}; window.adapter = adapter`);
    await page.evaluate(rebuild, structure);
    const { shell, hits } = await page.evaluate(count, COMPOSER_SELECTORS);
    await page.close();
    const missing = [hits.editor !== 1 && 'editor', hits.send + hits.stop === 0 && 'send'];
    return [
      `  ${shell} shell:${COMPOSER_SELECTORS.map((name) => ` ${name} ${hits[name]}`)}`,
      ...missing
        .filter(Boolean)
        .map((name) => `FAULT the selector ${name} does not find its element`),
    ];
  }
}

function capturesIn(report) {
  const captures = [...report.matchAll(CAPTURE)].map(([, lines]) =>
    (lines.match(/\{.*/g) ?? []).map((line) => {
      try {
        return JSON.parse(line);
      } catch {
        throw new Error(
          `a line of the capture is cut or wrapped: ${JSON.stringify(line.slice(0, 60))}`,
        );
      }
    }),
  );
  if (captures.length > 0) return captures;
  throw new Error(
    'the file holds no capture. Run `tabhand doctor --report` with a ChatGPT tab open.',
  );
}

function decode(records) {
  const lines = [];
  const traffic = new Traffic((event) => lines.push(`  ${summary(event)}`));
  for (const record of records) traffic.take(record);
  traffic.settle(NOTHING_SHOWN);
  const { openTurn, understood } = traffic;
  if (understood === false) lines.push('FAULT the traffic is not understood');
  else if (openTurn?.flowing) lines.push('  the last turn is still under way');
  else if (openTurn) lines.push('FAULT the traffic does not show how the last turn ended');
  return lines;
}

function summary({ type, reply, trouble, status, models }) {
  const details = [reply?.ending, reply?.model, status, trouble, models?.length];
  return [type, ...details]
    .filter(Boolean)
    .join(' ')
    .replace(/[^ -~]/g, '?');
}

/** Runs in the browser. */
function rebuild({ ancestors, composer }) {
  const make = (node) => {
    if (typeof node === 'string') return node;
    const element = document.createElement(node.tag);
    for (const [name, value] of Object.entries(node.attributes)) element.setAttribute(name, value);
    if (node.hidden) element.style.display = 'none';
    element.append(...(node.children ?? []).map(make));
    return element;
  };
  [...ancestors, composer].reduce((parent, node) => parent.appendChild(make(node)), document.body);
}

/** Runs in the browser. */
function count(names) {
  const dom = new window.adapter.Dom(new AbortController().signal);
  const hits = names.map((name) => [
    name,
    (name.endsWith('Input') ? dom.all(name) : dom.visible(name)).length,
  ]);
  return { shell: dom.shell(), hits: Object.fromEntries(hits) };
}
