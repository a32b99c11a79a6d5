// Lets the user end the wait for a long command.

import { useEffect, useState } from '../../vendor/hooks.js';
import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { t } from '../text.js';
import { Button } from './actions.js';

/** Most calls end sooner, and the offer would only flash. */
const OFFER_AFTER_MS = 3000;

/** @param {{chat: import('../../wire.js').ChatView}} props */
export function SendNow({ chat }) {
  const running = chat.activity.type === 'running';
  const [long, setLong] = useState(false);
  useEffect(() => {
    setLong(false);
    if (!running) return undefined;
    const timer = setTimeout(() => setLong(true), OFFER_AFTER_MS);
    return () => clearTimeout(timer);
  }, [running, chat.id]);
  if (!running || !long) return null;
  return html`<div class="note">
    <p>${t('send_now_help')}</p>
    <${Button} action="send-now" grants run=${() => call('chat.send_now', { chat: chat.id })}>
      ${t('send_now')}
    <//>
  </div>`;
}
