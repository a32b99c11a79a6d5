// What the user's own words bring along, and the reminder in the control.
import assert from 'node:assert/strict';
import { steps } from '../standin/chatgpt.js';
import { worldTests } from '../support/world.js';

const it = worldTests({
  files: {
    'src/cart.py': 'TOTAL = 1\n',
    '.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Ships.\n---\nTag it.\n',
  },
});

it('adds what the user names, and reminds a model on one click', async (world) => {
  world.chatgpt.model = steps(
    async (turn) => {
      await turn.useBuiltInTool('open("cart.py")', 'FileNotFoundError');
      return 'There is no such file.';
    },
    'Mended.',
    'Shipped.',
  );
  const { tab, chat } = await world.chatByHand('mend cart.py');
  assert.match(chat.sent[0].text, /1\tTOTAL = 1/);

  await tab.control.shows('reminder_own_sandbox');
  await tab.control.click('remind');
  assert.match((await world.message(chat, 1)).text, /Your own sandbox/);

  await world.replied(chat, 'Mended.');
  await tab.send('now $release');
  assert.match((await world.message(chat, 2)).text, /^now \$release\s[^]*Tag it\./);
  await world.replied(chat, 'Shipped.');
  await tab.send('what is $HOME');
  assert.equal((await world.message(chat, 3)).text, 'what is $HOME');
});
