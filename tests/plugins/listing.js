// A plugin that lists the tools defined in a JSON file, seven to a page.
import fs from 'node:fs';
import { serve, text } from './server.js';

const defined = Object.entries(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')));
const tools = defined.map(([name, tool]) => [name, { ...tool, run: () => text(name) }]);
serve(Object.fromEntries(tools), { pageSize: 7 });
