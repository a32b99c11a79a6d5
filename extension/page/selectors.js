// Every selector for chatgpt.com, for its classic shell and its app shell. `selectors.json` can
// replace any of them by name, so the names are public. None may depend on the interface language.

const APP_FORM = 'form:is([data-chatgpt-composer], [data-thread-find-composer])';

/** @param {string} role */
const appUnit = (role) =>
  `[data-chatgpt-search-unit-key$=":${role}"], [data-content-search-unit-key$=":${role}"]`;

export const SELECTORS = Object.freeze({
  /** Matched against the editor and its ancestors. */
  appShell: APP_FORM,
  editor: `div#prompt-textarea[contenteditable], ${APP_FORM} [contenteditable][role=textbox]`,
  /** The fallback, on a page where `editor` has never matched. A code block is a text box too. */
  anyEditor:
    '[contenteditable]:is([role=textbox], [contenteditable=true], .ProseMirror):not(.cm-content)',
  /** The editor's nearest such ancestor. */
  composer: 'form',
  /** The app shell may have one slot for voice, Send and Stop. A match of `stop` is never Send. */
  send: [
    'button[data-testid=send-button]',
    `${APP_FORM} button[type=submit]`,
    `${APP_FORM} button.size-token-button-composer.bg-composer-primary:not([data-state])`,
  ].join(', '),
  stop: `button[data-testid=stop-button], ${APP_FORM} button:has(svg path[d^="M4.5 5.75"]:only-of-type)`,
  fileInput: `input#upload-files, ${APP_FORM} input[type=file]:not([accept])`,
  imageInput: `input#upload-photos, ${APP_FORM} input[type=file][accept*="image/"]`,
  /** Inside the composer. */
  uploading: '[role=progressbar], [aria-busy=true], [data-inline-file-uploading]',
  /** Inside the composer: the box of the attached files. */
  attachments: '[data-composer-attachments]',
  /** Inside the composer: the preview of an attached image. */
  thumbnail: 'img[src^="blob:"]',
  /** Inside the editor: the chip that attaches a user's own connector app to the message. */
  appMention: '[app-mention-path^="app://asdk_app_"]',
  /** While this is open, Enter picks from it and sends nothing. */
  suggestions: '[role=listbox]',

  /** Near the composer: a banner that may say why Send is disabled. */
  notice: ':is([role=alert], [role=status], aside):not(.sr-only)',

  /** Both are matched against the editor's ancestors. Work's form has no mark of its own. */
  chatForm: 'form[data-chatgpt-composer]',
  workForm: 'form[data-thread-find-composer]:not([data-chatgpt-composer])',
  /** Where the next two match nothing: a group of two toggles, of which Chat is the first. */
  modeSwitch: '[role=group]:has([aria-pressed]), [role=radiogroup]',
  chatMode: '[role=radio][data-tpp-toggle-value=chatgpt]',
  workMode: '[role=radio][data-tpp-toggle-value=work]',
  effortTrigger: '[data-codex-intelligence-trigger]',
  effortPanel: '[data-model-picker-view], [data-testid=composer-intelligence-picker-content]',

  /** In the app shell one turn holds both roles. */
  turn: '[data-testid^=conversation-turn-], [data-turn-key]',
  userMessage: `[data-message-author-role=user], ${appUnit('user')}`,
  assistantMessage: `[data-message-author-role=assistant], ${appUnit('assistant')}`,
  userText:
    '[data-message-author-role=user] .whitespace-pre-wrap, [data-user-message-bubble] .whitespace-pre-wrap',
  assistantText:
    '.markdown, [data-markdown-text-style=assistant-message], [data-dil-source-message-id]',
  /** Inside an answer. */
  codeBlock: 'pre, div[data-markdown-copy=code-block], [data-d-component=code_block]',
  /** Inside a code block. CodeMirror holds only part of a long text, one `codeLine` a line. */
  codeBody: '.cm-content, code',
  codeLine: '.cm-line',
  doneRow: '[data-testid=copy-turn-action-button], .turn-action-controls',

  /** Only a visitor who is logged out is offered this. */
  logIn: 'button[data-testid=login-button]',
  recovering: '[role=status] .text-chatgpt-recovery',
  toolApproval: '[data-codex-approval-surface=true]',
  failure: 'aside[role=alert]:not(.sr-only), .text-token-text-error',
  /** Also menus: like a dialog, an open one can keep the focus from the editor. */
  dialog: '[role=dialog], [role=alertdialog], [role=menu], dialog[open]',
});

/** @typedef {keyof typeof SELECTORS} SelectorName */
