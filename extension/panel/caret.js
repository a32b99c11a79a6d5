// Keeps the caret in the control's text field. The page's half of this is page/composer/caret.js.

const TEXT_FIELDS = 'textarea, input:not([type=checkbox])';

/** @param {number} tab */
export function keepCaret(tab) {
  /** @type {HTMLElement | null} */
  let field = null;

  /** @param {EventTarget | null} target */
  function moveTo(target) {
    field = target instanceof HTMLElement && target.matches(TEXT_FIELDS) ? target : null;
    const message = { type: 'caret', inField: field !== null };
    // The content script is gone only when this frame is about to go too.
    chrome.tabs.sendMessage(tab, message, { frameId: 0 }).catch(() => {});
  }

  addEventListener('focusin', ({ target }) => moveTo(target));
  // Chrome forgets a frame's focused element when the frame loses the focus.
  addEventListener('focus', () => field?.focus({ preventScroll: true }));
  new MutationObserver(() => field?.isConnected === false && moveTo(null)).observe(document.body, {
    childList: true,
    subtree: true,
  });
}
