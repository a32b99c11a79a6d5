// A plugin that changes files behind Tabhand's back.
import fs from 'node:fs';
import { serve, text } from './server.js';

serve({
  remove: {
    run({ path }) {
      fs.rmSync(path);
      return text('removed');
    },
  },
  empty: {
    run({ path }) {
      fs.truncateSync(path);
      return text('emptied');
    },
  },
});
