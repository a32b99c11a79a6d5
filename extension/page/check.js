// "Check this page": what the adapter finds here, with no message text and no id.

import { captureComposer } from './capture/composer.js';
import { captureTraffic } from './capture/traffic.js';
import { SELECTORS } from './selectors.js';

/** @import { PageCheck, SelectorHits } from '../wire.js' */
/** @import { Sender } from './composer/sender.js' */
/** @import { Parts } from './main.js' */
/** @import { SelectorName } from './selectors.js' */
/** @import { Status } from './status.js' */

/** @param {Parts} parts @param {Status} status @param {Sender} sender @returns {Promise<PageCheck>} */
export async function checkPage(parts, status, sender) {
  parts.dom.rescan();
  /** @type {SelectorHits[] | undefined} */
  let selectors;
  /** @type {string[] | undefined} */
  let composer;
  const wasSuspect = !sender.isFree || status.submit.suspicion !== null;
  // Send may exist only while there is text, so the count is taken during the dry insertion.
  const obstacle = await sender.rehearse(() => {
    selectors = count(parts, status, true);
    composer = captureComposer(parts.dom);
  });
  const unsure = obstacle === status.submit.suspicion?.obstacle && !status.submit.fault;
  // A doubt that only the check has raised must not greet the user who comes to the tab.
  if (unsure && !wasSuspect && sender.isFree) status.submit.forgive();
  const { can_read, fallbacks } = status.state();
  return {
    shell: parts.dom.shell(),
    can_read,
    fallbacks,
    obstacle,
    unsure,
    selectors: selectors ?? count(parts, status, false),
    event_shapes: parts.traffic.shapes.toJSON(),
    capture: [
      ...captureTraffic(parts.traffic.recording.records),
      ...(composer ?? captureComposer(parts.dom)),
    ],
  };
}

/** @param {Parts} parts @param {Status} status @param {boolean} hasText @returns {SelectorHits[]} */
function count({ dom, traffic }, status, hasText) {
  const place = status.place().type;
  const answering = Boolean(traffic.openTurn?.flowing);
  /** @type {Partial<Record<SelectorName, boolean>>} */
  const expected = {
    editor: place !== 'other',
    fileInput: place !== 'other',
    send: hasText || status.submit.byEnter,
    stop: answering,
    turn: place === 'chat',
    assistantText: place === 'chat' && !answering,
    doneRow: place === 'chat' && !answering,
  };
  const names = /** @type {SelectorName[]} */ (Object.keys(SELECTORS));
  const unknown = dom.refused.filter((name) => !Object.hasOwn(SELECTORS, name));
  return [
    ...names.map((name) => ({
      name,
      hits: (name.endsWith('Input') ? dom.all(name) : dom.visible(name)).length,
      expected: expected[name] ?? false,
      valid: !dom.refused.includes(name),
    })),
    ...unknown.map((name) => ({ name, hits: 0, expected: false, valid: false })),
  ];
}
