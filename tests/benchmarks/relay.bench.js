// What the relay adds to a round of calls, and what a team costs in ChatGPT messages.
import assert from 'node:assert/strict';
import { TEAM_TASK, TEAM_VERDICT, brokenParts, team } from '../standin/team.js';
import { gate } from '../support/wait.js';
import { World } from '../support/world.js';
import { figure, interleave, ratio } from './measure.js';

const ROUNDS = 30;
/** The page's own waits are not Tabhand's time. */
const PROMPT_PAGE = {
  sendEnablesAfterMs: 0,
  readOnlyMs: 0,
  provisionalUrlMs: 0,
  splitsChunks: false,
};
const TEXT = 'the text of the file';

const world = await World.start({
  files: { 'a.txt': `${TEXT}\n` },
  config: { 'relay.max_auto_messages': 1000 },
  chatgpt: PROMPT_PAGE,
});

const cues = new Map();

/** Opens when the chat's model is to answer its message of that index. */
function cue(chat, index) {
  const key = `${chat.id} ${index}`;
  if (!cues.has(key)) cues.set(key, gate());
  return cues.get(key);
}

/** One `read`, timed by the page from the end of the reply to the click on Send. */
async function round(chat, hidden) {
  const index = chat.sent.length;
  cue(chat, index - 1).open();
  const { results, body } = await world.message(chat, index);
  assert.ok(results[0].text.includes(TEXT));
  assert.equal(body.standin.hidden, hidden);
  return body.standin.sinceReplyMs;
}

async function measureRounds() {
  world.chatgpt.model = async (turn) => {
    await turn.hold(cue(turn.chat, turn.index).opened);
    return turn.call('read', { paths: ['a.txt'] });
  };
  const hidden = await world.chat('read, out of sight');
  const visible = await world.chat('read, in front');
  const ms = await interleave(
    { hidden: () => round(hidden, true), visible: () => round(visible, false) },
    { rounds: ROUNDS },
  );
  figure('End of a reply to Send, one read', ms.visible, { unit: 'ms', atMost: 100 });
  ratio('End of a reply to Send, hidden tab', ms.hidden, 'visible tab', ms.visible, {
    atMost: 1.5,
  });
}

async function measureTeam() {
  await world.reset({ files: brokenParts(2) });
  world.chatgpt.model = team(2);
  const prime = await world.chat(TEAM_TASK);
  await world.replied(prime, TEAM_VERDICT);
  const messages = { unit: 'messages' };
  figure('Two workers and a follow-up, in all', world.chatgpt.sends.length, messages);
  figure('Of those, to the prime', prime.sent.length, messages);
  const polls = prime.replies.filter((reply) => reply.includes('"status"'));
  figure('Of those, polls', polls.length, { ...messages, atMost: 0 });
}

try {
  await measureRounds();
  await measureTeam();
} finally {
  await world.close();
}
