// A round of one call beside 1,000 armed chats whose tabs are closed, and beside none.
import assert from 'node:assert/strict';
import { PlayedChat } from '../support/played-chat.js';
import { interleave, ratio } from './measure.js';
import { inScratch } from './servers.js';

const CLOSED_CHATS = 1000;

async function roundBeside(scratch, closed) {
  scratch.project.write('a.txt', 'one line\n');
  await scratch.configure({ 'relay.max_auto_messages': 1000 });
  const first = await PlayedChat.arm(scratch);
  for (let tab = 2; tab < 2 + closed; tab++) {
    const other = await first.armAnother(tab);
    await other.report(other.replyOf('Done.'));
    await other.closeTab();
    first.port.forgetMessages();
  }
  assert.equal((await scratch.status()).closed_chats, closed);
  return async () => {
    assert.match((await first.round(['read', { paths: ['a.txt'] }]))[0].text, /one line/);
    first.port.forgetMessages();
  };
}

await inScratch((empty) =>
  inScratch(async (crowded) => {
    const sides = {
      none: await roundBeside(empty, 0),
      many: await roundBeside(crowded, CLOSED_CHATS),
    };
    const ms = await interleave(sides, { rounds: 100 });
    ratio('A round beside 1,000 closed chats', ms.many, 'none', ms.none, { atMost: 1.2 });
  }),
);
