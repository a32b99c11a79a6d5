// A plugin that tells what it was started with.
import { serve, text } from './server.js';

const started = JSON.stringify({ env: process.env, args: process.argv.slice(2) });
serve({ variables: { run: () => text(started) } });
