// The extension between the stand-in and a scripted host: one browser for a file of tests.
import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { ChatGPT } from '../standin/chatgpt.js';
import { Browser } from './browser.js';
import { REPOSITORY, Scratch } from './scratch.js';
import { ScriptedHost } from './scripted-host.js';

class Rig {
  scratch = new Scratch();

  async start() {
    const profile = this.scratch.folder('profile').dir;
    const extension = path.join(REPOSITORY, 'extension');
    this.chatgpt = await ChatGPT.start();
    this.host = new ScriptedHost(this.scratch, profile);
    const { chatgpt, scratch } = this;
    this.browser = await Browser.launch({ chatgpt, profile, extension, env: scratch.env });
    this.extensionId = new URL(await this.browser.worker.origin()).host;
    await this.browser.welcomePage();
    await this.host.pairAgain(() => this.host.register(this.extensionId));
  }

  async closeTabs() {
    this.host.pastTabs.push(...(await this.host.order('tab.list', {})));
    await this.browser.closeTabs();
  }

  async close() {
    await this.browser?.close();
    this.chatgpt?.close();
    await this.host?.close();
    await this.scratch.close();
  }

  /** Opens a tab and waits for its first report. The tab gains the `source` that Chrome attests. */
  async open(address = '/') {
    const known = await this.host.order('tab.list', {});
    const tab = await this.browser.open(address);
    tab.source = (await this.host.event('shown', (one) => !known.includes(one.source.tab))).source;
    return tab;
  }

  /** A `page.send` order for a new chat, or for `chat`. */
  message(tab, words, { chat, ...more } = {}) {
    const delivery = randomBytes(6).toString('hex');
    return {
      tab: tab.source.tab,
      document: tab.source.document,
      delivery,
      place: chat ? { type: 'chat', conversation: chat.id } : { type: 'new' },
      text: `[tabhand ${delivery}]\n${words}`,
      attachments: [],
      effort: null,
      ...more,
    };
  }

  send(order) {
    return this.host.order('page.send', order);
  }

  /** The reply to the message that holds `words`. */
  async replyTo(words) {
    const sent = await this.host.event('sent', ({ text }) => text.includes(words));
    return (await this.host.event('reply', ({ reply }) => reply.answers === sent.message)).reply;
  }

  /** Tells the extension that the tab is armed. */
  arm(tab, more) {
    const armed = { tab: tab.source.tab, chat: 'c1', tag: 'k7f2qa', addition_due: false, ...more };
    this.host.notify('standing', { tabs: [armed], approvals: 0, troubled: 0 });
  }
}

/** Returns `it(name, standInOptions, body)`. */
export function adapterTests() {
  const rig = new Rig();
  before(() => rig.start());
  after(() => rig.close());
  return (name, options, body) =>
    test(name, async () => {
      await rig.closeTabs();
      rig.chatgpt.reset(options);
      Object.assign(rig.host, { requests: [], answers: {} });
      rig.host.notify('standing', { tabs: [], approvals: 0, troubled: 0 });
      rig.host.notify('selectors', {});
      try {
        await body(rig);
      } catch (error) {
        const heard = rig.host.requests.map(({ method, params }) =>
          `${method} ${JSON.stringify(params?.event ?? params)}`.slice(0, 300),
        );
        console.error([...heard, ...rig.browser.console.splice(0)].join('\n'));
        throw error;
      }
    });
}
