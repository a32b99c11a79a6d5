/** The one origin that Tabhand works with. `manifest.json` names it too. */
export const CHATGPT = 'https://chatgpt.com';
