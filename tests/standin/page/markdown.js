// How the app shell writes text once a draft goes as Markdown.

export const BARE_URL = /https?:\/\/[^\s<>"'`]*[^\s<>"'`.,;:!?)\]]/;

export function escape(text, startsLine) {
  const escaped = text.replace(/[\\`*_{}[\]()<>#+!|~&\n-]/g, '\\$&');
  return startsLine ? escaped.replace(/^ /, '&#x20;') : escaped;
}

export function linkTo(url) {
  return `[${escape(url)}](${url.replace(/[\\()&]/g, '\\$&')})`;
}
