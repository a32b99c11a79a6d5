// The only words that a capture may hold. A name is made of words, so a field or an attribute that
// is new still shows most of its name, while nothing that a user wrote can show whole.

import { SELECTORS } from '../selectors.js';

const TRAFFIC = `
  a aborted action add ads agent all analysis anon answer api app append args asset assistant async
  at attachments auth author auto backend banner batch before block blocked blocks branch broken c
  call can cap catchups channel chat check children choice chosen citation citations client closed
  code commentary complete completed completion component components connector constants content
  context continue conversation conversations count create created current cursor data default
  deleted delta detail details dil disabled display displayed done edit editable effort enabled
  encoded encoding encodings end error event exceeded exceeds exchange execution experience expired
  extended f failed failure fallback feature file files final finish finished first flagged free
  from function g generation genui gizmo go gpt group groups handoff has heartbeat height hidden high
  hints history id ids image in include index info input instant internal interrupted invalid is
  item items json key kind large last length limit limits local login low markdown marker mapping
  max medium message messages meta metadata mime min mini mode model models moderation multimodal
  name names new next node not num o of offset ok on options origin out output p page paragen parent
  partial parts patch payload pending plan plus pointer policy position preferred prepare previous
  pro product progress project prompt python query rate reason reasoning recap recipient references
  remaining remove rename replace reply request required reset resolved response result results resume
  review role root run running safe safety search selected server set settings share size skippable
  slug slugs source sse standard start state status ste step stop stopped stream streaming
  submission subscribe successfully summary supported system task team temporary text thinking
  thought thoughts time timestamp timezone title to token tokenless tokens too tool tools topic
  training treatment truncate turn turns type unavailable update updates url urls usage user v
  value variant variants version versions violation visible visually web weight width with wm work
  ws xhigh after and by for`;

const PAGE = `
  accept active actions alert area aria article aside attach attachment bar body bottom box busy
  button caret center checked circle class col column combobox container controls describedby
  dialog dictate dictation dir div draft dropdown editor empty expanded false field fieldset flex
  focus focused footer form grid haspopup header html icon img inner label labelledby layout leading
  left li line link list live loading main menu mic mirror multiline multiple nav open outer panel
  path picker pill placeholder popover pressed prose radiogroup rect right row section select send
  shell slot span speech spellcheck style submit surface svg switch tab tabindex textarea thread
  tile tiles toggle toolbar top trailing translate trigger true ul upload use view voice wrapper`;

/** Each word of a name: `finish_details`, `fallbackMarkdown` and `data-testid` have two. */
export const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;

const KNOWN = new Set(
  [TRAFFIC, PAGE, ...Object.values(SELECTORS)]
    .join(' ')
    .match(WORD)
    ?.map((word) => word.toLowerCase()),
);

/** @param {string} word */
export function isKnown(word) {
  return KNOWN.has(word.toLowerCase());
}
