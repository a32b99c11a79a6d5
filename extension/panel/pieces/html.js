import htm from '../../vendor/htm.js';
import { h } from '../../vendor/preact.js';

/** @typedef {import('../../vendor/preact.js').ComponentChildren} Children */

/** JSX-like templates. What is interpolated becomes a text node or an attribute, never markup. */
export const html = htm.bind(h);
