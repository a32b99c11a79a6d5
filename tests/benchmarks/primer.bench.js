// What Tabhand adds to a chat's first message, as the page really sends it.
import assert from 'node:assert/strict';
import { getEncoding } from 'js-tiktoken';
import { tagIn } from '../standin/protocol.js';
import { World } from '../support/world.js';
import { figure } from './measure.js';

const TASK = 'Say hello';

const world = await World.start();
try {
  for (const toolset of ['codex', 'catdesk']) {
    await world.reset({ config: { toolset } });
    const { text } = await world.message(await world.chat(TASK, { mode: 'ask' }), 0);
    assert.ok(tagIn(text), text);
    const tokens = getEncoding('o200k_base').encode(text.replace(TASK, '')).length;
    figure(`Primer without AGENTS.md, ${toolset}`, tokens, { atMost: 1200, unit: 'o200k tokens' });
  }
} finally {
  await world.close();
}
