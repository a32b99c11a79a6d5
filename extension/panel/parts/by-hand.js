// The way on when the page can no longer be read or typed into.

import { useState } from '../../vendor/hooks.js';
import { call, useHost } from '../host.js';
import { html } from '../pieces/html.js';
import { t } from '../text.js';
import { Button, Field, Form } from './actions.js';
import { CopyButton, Output } from './layout.js';

/** @typedef {import('../../wire.js').ChatView} ChatView */
/** @typedef {string | null | undefined} Copied Null if no message waits. */

/**
 * @param {string} chat
 * @param {(text: Copied) => void} [show] Called even if the clipboard then refuses.
 */
async function copyMessage(chat, show) {
  const asked = call('chat.copy_message', { chat });
  // The clipboard needs the focus, which the control otherwise leaves in the composer, and a click
  // that is recent. So the write begins now, and gets its text when the host has answered.
  window.focus();
  const blob = asked.then((text) =>
    text === null ? Promise.reject(new Error()) : new Blob([text], { type: 'text/plain' }),
  );
  const written = navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })]);
  void Promise.allSettled([blob, written]);
  const text = await asked;
  show?.(text);
  if (text !== null) await written;
  return text;
}

/** @param {ChatView} chat */
export function sendIsBroken({ activity, can_send }) {
  if (activity.type !== 'blocked') return !can_send && /^(paused|unconfirmed)$/.test(activity.type);
  return activity.obstacle === 'no_send' || activity.obstacle === 'send_disabled';
}

/** The short form, for the control. @param {{chat: ChatView}} props */
export function CopyInstead({ chat: { id } }) {
  const [message, setMessage] = useState(/** @type {Copied} */ (undefined));
  return html`<div class="buttons">
    <${Button} action="copy-message" run=${() => copyMessage(id).then(setMessage)}>
      ${t('hand_copy')}
    <//>
    ${
      message !== undefined &&
      html`<small role="status">${t(message === null ? 'hand_nothing' : 'hand_copied')}</small>`
    }
  </div>`;
}

/** @param {{chat: ChatView}} props */
export function ByHand({ chat: { id } }) {
  const [message, setMessage] = useState(/** @type {Copied} */ (undefined));
  const [ended, setEnded] = useState(false);
  const last = useHost('chat.last_copied', { chat: id }, ['chats']).value;
  function copy() {
    setEnded(false);
    return copyMessage(id, setMessage);
  }
  /** @param {Record<string, string>} fields */
  async function paste({ reply }) {
    setEnded((await call('chat.paste_reply', { chat: id, text: reply })) === 0);
    setMessage(undefined);
  }
  return html`<details class="fold" data-fold="by-hand">
    <summary>${t('hand_title')}</summary>
    <div class="stack">
      <small>${t('hand_help')}</small>
      <div class="buttons"><${Button} action="copy-message" run=${copy}>${t('hand_copy')}<//></div>
      ${message === null && html`<small role="status">${t('hand_nothing')}</small>`}
      ${
        last &&
        html`<small role="status">${t(last === message ? 'hand_copied' : 'hand_last')}</small>
          <${Output} label=${t('hand_last')} text=${last} />
          <div class="buttons">
            <${CopyButton} action="copy-again" label=${t('hand_copy_again')} text=${last} />
          </div>`
      }
      <${Form} action="paste-reply" label=${t('hand_run')} submit=${paste}>
        <${Field} label=${t('hand_reply')} help=${t('hand_reply_help')}>
          <textarea name="reply" class="code" rows="3" required spellcheck=${false} />
        <//>
      <//>
      ${ended && html`<small role="status">${t('hand_final')}</small>`}
    </div>
  </details>`;
}
