// How the stand-in behaves. Wherever chatgpt.com has been seen to be awkward, that is the default.
export const DEFAULTS = Object.freeze({
  // The page. It reads these when it loads.

  /** 'app' or 'classic'. */
  shell: 'app',
  /** Of every label and notice: 'cs' or 'en'. */
  language: 'cs',
  /** The app shell's Send: 'slot' (one button for voice, send and stop) or 'submit'. */
  sendButton: 'slot',
  sendEnablesAfterMs: 120,
  /** How long the editor is read-only after a reply, and after it mounts. */
  readOnlyMs: 150,
  /** How long a new chat keeps a provisional URL after the stream has named it. */
  provisionalUrlMs: 400,
  uploadMs: 300,
  dropsFirstPaste: true,
  /** False: text gets into the editor by paste alone. */
  acceptsInsertion: true,
  /** False: an app's chip that is inserted as markup becomes its label, as plain text. */
  readsMentions: true,
  /** The editor silently drops what lies past this many characters. */
  editorLimit: null,
  /** Older turns leave the DOM, and long code blocks are cut. */
  virtualises: true,
  /** The page wraps `fetch` late: 'chained' calls the one it found, 'pristine' bypasses it. */
  fetchWrapper: 'chained',
  honoursEffortInUrl: false,
  /** Of a new chat. */
  startsInWorkMode: false,
  /** The switch between Chat and Work: 'chat-first', 'work-first', 'dead' or 'absent'. */
  modeSwitch: 'chat-first',
  /** How long after the editor that switch mounts. */
  switchMountsAfterMs: 300,
  /** Whether React's fibers lead to the composer's controller, and so to its plain-text mode. */
  controller: true,
  /** Words above the editor that keep Send disabled. */
  sendNotice: null,
  /** Send stays disabled, with no notice, past this many characters. */
  sendLimit: null,
  /** False: Enter starts a new line. */
  enterSends: true,
  /** The page focuses its editor after each send. */
  refocuses: false,
  /** How long Stop stays on display after a reply has ended. */
  stopLingersMs: 0,
  /** True: every attribute of the composer that is known has another name. Or a list of some. */
  redesigned: false,
  /** Another visible editor, which only the composer's own attributes tell from it. */
  secondEditor: false,
  /** Under /backend-api: '/f/conversation', or the older '/conversation'. */
  sendPath: '/f/conversation',
  /** 'mapping', 'paged', or 'alternate' from one page load to the next. */
  historyShape: 'alternate',
  /** The page loads the history again after each turn. */
  reloadsHistory: false,
  /** After a reload, the page resumes a stream at the 'offset' that it had reached, or the 'start'. */
  rejoinsAt: 'offset',
  /** What shows which of two answers was chosen: the page's 'request', or only the next 'history'. */
  choiceShowsIn: 'request',
  models: ['gpt-6', 'gpt-6-thinking', 'gpt-6-pro', 'gpt-5-6-thinking'],
  /** The picker's steps. */
  efforts: ['low', 'medium', 'high', 'xhigh', 'pro'],

  // The server. It reads these at each request.

  /** Whether a turn moves to the WebSocket: true, false, or 'alternate' within each chat. */
  handOff: 'alternate',
  /** False: a page that reloads in mid-reply gets 404, and loads the history once the reply ends. */
  resumes: true,
  /** How a Pro model's answer comes: by 'history', 'socket', 'alternate', or in its stream (false). */
  background: 'alternate',
  /** Each answer has a rendition, and the app shell draws it as components. */
  compilesAnswers: true,
  /** An answer is marked as hidden until its first words. */
  hidesAnswersAtFirst: true,
  /** How `turn.call` wraps a call: a name from markup.js, or each in turn ('alternate'). */
  wrapsCalls: 'alternate',
  /** `turn.call` puts a citation mark at the end of a call's body. */
  citesInCalls: true,
  /** The model that answers, whichever was asked for. Only `server_ste_metadata` names it. */
  servedModel: null,
  /** The `max_tokens` of each model in `GET /models`. One that is left out states none. */
  windows: {
    'gpt-6': 52_815,
    'gpt-6-mini': 137_000,
    'gpt-6-thinking': 262_144,
    'gpt-6-pro': 410_000,
    'gpt-5-6-thinking': 262_144,
  },
  /** Writes the stream in pieces that end anywhere, even inside a character. */
  splitsChunks: true,
  /** The stream's declared encoding. Any other than 'v1' renames the fields of its deltas. */
  encoding: 'v1',
  /** The request id stays out of the stream until the model calls `sendEvidence` or speaks. */
  lateEvidence: false,
  maxMessageChars: 211_000,
  /** Sends and history loads get 429. */
  rateLimited: false,
  loggedOut: false,
  /** Of every random choice but ids. */
  seed: 1,
});
