// A small project with a failing test, for the tests that look at the side panel.
import fs from 'node:fs';

export const FILES = {
  'cart.js': 'exports.total = (items) =>\n  items.reduce((sum, item) => sum + item.price, 0);\n',
  'test.js': `const got = require('./cart.js').total([{ price: 5, count: 4 }, { price: 10, count: 1 }]);
console.log(got === 30 ? '1 passed' : 'expected 30, got ' + got);
process.exit(got === 30 ? 0 : 1);
`,
  'logo.png': fs.readFileSync(new URL('../../extension/icons/128.png', import.meta.url)),
};

export const PATCH = `*** Begin Patch
*** Update File: cart.js
@@
 exports.total = (items) =>
-  items.reduce((sum, item) => sum + item.price, 0);
+  items.reduce((sum, item) => sum + item.price * item.count, 0);
*** End Patch`;

export const PLAN = [
  { step: 'Run the test', status: 'completed' },
  { step: 'Fix the total', status: 'in_progress' },
  { step: 'Run the test again', status: 'pending' },
];
