// A tab of the stand-in, used as a person uses it: with real key presses and clicks.
import { click, tryClick } from './click.js';
import { Control } from './control.js';
import { PATIENCE_MS, gate, waitFor } from './wait.js';

export class Tab {
  /** @param page Puppeteer's page */
  constructor(page) {
    this.page = page;
    this.control = new Control(page);
    page.setDefaultTimeout(PATIENCE_MS);
  }

  async goto(url) {
    await this.page.goto(url);
  }

  async reload() {
    await this.page.reload();
  }

  close() {
    return this.page.close();
  }

  /** `{chatId, draft, editable, answering, hidden}` of the chat that is shown. */
  state() {
    return this.page.evaluate(() => {
      const { id, composer, answering } = window.standin.page;
      const { text: draft, view } = composer;
      return { chatId: id, draft, editable: view.editable, answering, hidden: document.hidden };
    });
  }

  /** How many messages the shown chat has sent from this tab. */
  posts() {
    return this.page.evaluate(() => window.standin.page.posts);
  }

  /** A field of the shown chat's composer: `written`, `pressedByScript` or `controller.plainTextMode`. */
  composer(path) {
    return this.page.evaluate(
      (path) => path.split('.').reduce((value, key) => value[key], window.standin.page.composer),
      path,
    );
  }

  /** Puts `text` on the real clipboard. */
  async copy(text) {
    await this.page.bringToFront();
    await this.page.evaluate((text) => {
      const fill = (event) => {
        event.clipboardData.setData('text/plain', text);
        event.preventDefault();
        event.stopImmediatePropagation();
      };
      addEventListener('copy', fill, { capture: true, once: true });
      document.execCommand('copy');
    }, text);
  }

  /** Pastes into the editor with the keyboard. */
  async paste() {
    await waitFor('the editor to take the focus', () => this.#focusEditor());
    await this.#chord('v');
  }

  async draft() {
    return (await this.state()).draft;
  }

  /** Waits until the chat is not answering and its editor takes text. */
  async idle() {
    await waitFor('the chat to be idle', async () => {
      const { editable, answering } = await this.state();
      return editable && !answering;
    });
  }

  /** Adds one line of text at the end of the draft. */
  async type(text) {
    await this.page.bringToFront();
    // The editor may be rebuilt or turn read-only under the user's hands, who then types again.
    await waitFor(`the editor to take "${text}"`, async () => {
      if ((await this.draft()).includes(text)) return true;
      if (!(await this.#focusEditor())) return false;
      await this.#chord('End');
      await this.page.keyboard.sendCharacter(text);
      return (await this.draft()).includes(text);
    });
  }

  async clearDraft() {
    await this.page.bringToFront();
    await waitFor('the draft to go', async () => {
      if (!(await this.#focusEditor())) return false;
      await this.#chord('a');
      await this.page.keyboard.press('Backspace');
      return (await this.draft()) === '';
    });
  }

  /**
   * Types `text` and clicks Send or presses Enter. Like a user, it does that again if Send was
   * disabled, or the editor was being rebuilt.
   */
  async send(text, { byKey = false } = {}) {
    await this.idle();
    await this.type(text);
    const before = await this.posts();
    await waitFor('the message to leave', async () => {
      if ((await this.posts()) > before) return true;
      if (!byKey) await tryClick(this.page, '[data-standin=send]');
      else if (await this.#focusEditor()) await this.page.keyboard.press('Enter');
    });
  }

  /**
   * Sends `text`, and has `chatgpt` answer with `fault`. That waits until the pressing is over, since
   * a refused message comes back as a draft, which a late press would send again.
   */
  async sendInVain(text, chatgpt, fault) {
    const pressed = gate();
    chatgpt.failNextSend(pressed.opened.then(() => fault));
    await this.send(text);
    pressed.open();
  }

  /** Clicks 'stop', 'regenerate', 'branch', or 'close' in a dialog. */
  press(name) {
    return this.click(`[data-standin=${name}]`);
  }

  /** Edits the last question and sends it. */
  async edit(text) {
    await this.press('edit');
    await this.press('edited');
    await this.page.keyboard.sendCharacter(text);
    await this.press('send-edited');
  }

  /** Goes to `chat` by the sidebar, with no page load; to a new chat if there is none. */
  async switchTo(chat) {
    await this.click(`nav a[href="${chat ? `/c/${chat.id}` : '/'}"]`);
    await waitFor('the other chat to show', async () => (await this.state()).chatId === chat?.id);
  }

  async click(selector) {
    await this.page.bringToFront();
    await click(() => this.page, selector);
  }

  #focusEditor() {
    return this.page.evaluate(() => {
      const { view } = window.standin.page.composer;
      view.focus();
      return view.editable;
    });
  }

  async #chord(key) {
    await this.page.keyboard.down('Control');
    await this.page.keyboard.press(key);
    await this.page.keyboard.up('Control');
  }
}
