// The settings that are numbers.

import { useLayoutEffect, useRef, useState } from '../../vendor/hooks.js';
import { call } from '../host.js';
import { html } from '../pieces/html.js';
import { t } from '../text.js';
import { Button, bringIntoView, useAction } from './actions.js';
import { Row } from './setting.js';

/** @import { Expiring, Size } from '../../wire.js' */

/** The most that the host stores for a count. */
const MAX_COUNT = 2 ** 32 - 1;

/**
 * @typedef {object} AmountProps
 * @property {string} name
 * @property {string} label
 * @property {string} help It says what 0 means.
 * @property {Size} value
 * @property {number} [least]
 * @property {number} [most]
 * @property {boolean} [auto] It may be left empty, for the host to choose.
 * @property {(value: Size) => Promise<unknown>} [save]
 */

/** @param {HTMLInputElement} input @param {AmountProps} props @returns {Size} */
function read(input, { label, least = 0, most = MAX_COUNT, auto }) {
  if (auto && input.value === '' && !input.validity.badInput) return 'auto';
  const number = input.valueAsNumber;
  if (Number.isInteger(number) && number >= least && number <= most) return number;
  const hasTop = most < MAX_COUNT || number > most;
  throw new Error(hasTop ? t('number_within', label, least, most) : t('number_from', label, least));
}

/** Shows the saved number, but never in the place of one that is being typed. @param {AmountProps} props */
export function Amount(props) {
  const { name, label, help, value, least = 0, most, auto } = props;
  const { save = (/** @type {Size} */ next) => call('settings.set', { key: name, value: next }) } =
    props;
  const { attempt } = useAction();
  const field = useRef(/** @type {HTMLInputElement | null} */ (null));
  const state = useRef({ shown: '', isTyping: false, isDue: false }).current;
  state.shown = value === 'auto' ? '' : String(value);
  function show() {
    if (field.current && !state.isTyping && !state.isDue) field.current.value = state.shown;
  }
  useLayoutEffect(show, [value]);

  /** @param {{currentTarget: HTMLInputElement}} event */
  function onChange({ currentTarget: input }) {
    Object.assign(state, { isTyping: false, isDue: true });
    // An arrow key can change the number again while it is being saved.
    return attempt(async () => {
      try {
        while (state.isDue && !state.isTyping) {
          state.isDue = false;
          await save(read(input, props));
        }
      } catch (error) {
        state.isDue = false;
        show();
        throw error;
      }
    });
  }
  return html`<${Row} label=${label} help=${help}>
    <input
      ref=${field}
      type="number"
      name=${name}
      min=${least}
      max=${most}
      placeholder=${auto ? 'auto' : undefined}
      onInput=${() => (state.isTyping = true)}
      onBlur=${() => (state.isTyping = false)}
      onChange=${onChange}
    />
  <//>`;
}

/** A shorter time deletes, so it is saved only once the user has seen how much. @param {{value: number}} props */
export function DaysToKeep({ value }) {
  const name = 'recording.days';
  const [asked, setAsked] = useState(/** @type {Expiring & {days: number} | null} */ (null));
  /** @param {number} days */
  async function keep(days) {
    await call('settings.set', { key: name, value: days });
    setAsked(null);
  }
  /** @param {Size} next */
  async function save(next) {
    const days = Number(next);
    const isShorter = days > 0 && (value === 0 || days < value);
    if (isShorter) setAsked({ days, ...(await call('record.expiring', { days })) });
    else await keep(days);
  }
  return html`<${Amount}
      name=${name}
      value=${asked?.days ?? value}
      label=${t('recording_days')}
      help=${t('recording_days_help')}
      save=${save}
    />
    ${
      asked &&
      html`<div key=${asked.days} ref=${bringIntoView} class="note bad confirm" role="alert">
        <p>
          ${
            asked.entries > 0
              ? t('recording_days_deletes', asked.days, asked.entries, asked.chats)
              : t('recording_days_later', asked.days)
          }
        </p>
        <${Button} action="cancel" run=${() => setAsked(null)}>${t('cancel')}<//>
        <${Button} action="confirm-days" look="danger" run=${() => keep(asked.days)}>
          ${t(asked.entries > 0 ? 'delete' : 'save')}
        <//>
      </div>`
    }`;
}
