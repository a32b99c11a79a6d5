import { useHost } from '../host.js';
import { html } from '../pieces/html.js';
import { Mascot } from '../pieces/mascot.js';

/**
 * The mascot, or the plain icon while it is hidden or the host that draws it is away.
 * @param {{mood: import('../../wire.js').Mood}} props
 */
export function Face({ mood }) {
  const view = useHost('mascot.get', {}, ['settings']).value;
  return view && !view.hidden
    ? html`<${Mascot} mascot=${view.mascot} mood=${mood} />`
    : html`<img class="emblem" src="../icons/128.png" alt="" />`;
}
