// A call runs exactly as the model wrote it, in whatever form and by whatever way its answer comes.
import assert from 'node:assert/strict';
import { CITATION, steps } from '../standin/chatgpt.js';
import { textOf } from '../standin/conversation.js';
import { WRAPPINGS } from '../standin/markup.js';
import { bareCall } from '../standin/protocol.js';
import { ledger, mark, outcomes } from '../support/ledger.js';
import { cardsIn } from '../support/panel.js';
import { gate } from '../support/wait.js';
import { worldTests } from '../support/world.js';

const it = worldTests();

/** What a rendition escapes or drops, and what could end a fence or a tag. */
const AWKWARD = `# Notes

\`\`\`py
first = my_list[0]
\`\`\`

my_list[0] = {a: *b*} <i>&amp;</i> https://example.com/a_b
<CodeBlock language="js">inner()
`;

for (const shell of ['app', 'classic']) {
  it(
    `calls run verbatim and fold, however they are wrapped (${shell})`,
    { chatgpt: { shell } },
    async (world) => {
      const wrappings = Object.values(WRAPPINGS);
      const write = (turn, wrap, index) => {
        const body = `cat > ${index}.md <<'E'${CITATION}\n${AWKWARD.replace('Notes', `Notes${CITATION}`)}E`;
        return `Step ${index}.\n\n${wrap(bareCall(turn.tag, 'exec_command', body))}\n\n`;
      };
      world.chatgpt.model = steps(
        (turn) =>
          `${wrappings.map((wrap, index) => write(turn, wrap, index)).join('')}That is all.`,
      );
      const chat = await world.chat('go');
      assert.deepEqual(
        outcomes(await world.message(chat, 1)),
        wrappings.map(() => 'ok'),
      );
      for (const index of wrappings.keys())
        assert.equal(world.project.read(`${index}.md`), AWKWARD);

      const answer = chat.thread().find((message) => message.end_turn);
      assert.match(textOf(answer), /\ue200cite/);
      assert.match(answer.metadata.model_dil_v2.fallbackMarkdown, /my\\_list\\\[0\\\]/);

      const tab = await world.browser.tabShowing(chat);
      await world.until('a card with each call', async () =>
        (await cardsIn(tab)).some((text) => text.match(/✓ Done/g)?.length === wrappings.length),
      );
      const shown = await world.until('the page to rest', async () => {
        const text = await tab.page.evaluate(() => document.body.innerText);
        return !/tabhand \w{6}|my_list/.test(text) && text;
      });
      assert.match(shown, /Step 0\.[^]*Step 4\.[^]*That is all\./);
    },
  );
}

it('a closing tag inside a body stays', async (world) => {
  const text = '<CodeBlock>\na\n</CodeBlock>\n</WritingBlock>\n';
  world.chatgpt.model = steps((turn) =>
    WRAPPINGS.CodeBlock(bareCall(turn.tag, 'exec_command', `cat > a.mdx <<'E'\n${text}E`)),
  );
  assert.deepEqual(outcomes(await world.message(await world.chat('go'), 1)), ['ok']);
  assert.equal(world.project.read('a.mdx'), text);
});

it(
  'a stream that breaks twice in a call is resumed at its offset',
  { chatgpt: { handOff: false } },
  async (world) => {
    const resumes = () => world.chatgpt.requests.filter(({ path }) => path.endsWith('/resume'));
    world.chatgpt.model = steps(async (turn) => {
      const tab = await world.browser.tabShowing(turn.chat);
      const pieces = mark(turn, 'one-two-three').split(/(?=-t[wh])/);
      for (const [index, piece] of pieces.slice(0, -1).entries()) {
        await turn.say(piece.slice(0, -1));
        await turn.say(piece.slice(-1));
        await world.until('the page to have the piece', () =>
          tab.page.evaluate(
            (end) => window.standin.page.messages.at(-1).content.parts[0].endsWith(end),
            piece,
          ),
        );
        turn.cutConnection();
        await world.until('the page to resume', () => resumes().length > index);
      }
      return pieces.at(-1);
    });
    assert.deepEqual(outcomes(await world.message(await world.chat('go'), 1)), ['ok']);
    assert.deepEqual(ledger(world), ['one-two-three']);
  },
);

it(
  'a page that loads the history after each turn runs nothing twice',
  { chatgpt: { reloadsHistory: true } },
  async (world) => {
    world.chatgpt.model = steps(...['a', 'b', 'c'].map((name) => (turn) => mark(turn, name)));
    const chat = await world.chat('go');
    await world.replied(chat);
    await world.activity(chat, 'idle');
    assert.deepEqual([ledger(world), chat.sent.length], [['a', 'b', 'c'], 4]);
  },
);

for (const [background, reloads] of [
  ['history', false],
  ['socket', false],
  ['socket', true],
]) {
  const name = `a Pro answer comes in the background, by ${background}${reloads ? ', after a reload' : ''}`;
  it(name, { chatgpt: { background } }, async (world) => {
    const ready = gate();
    world.chatgpt.model = steps(async (turn) => {
      await turn.hold(ready.opened);
      return mark(turn, 'late');
    });
    const chat = await world.chat('go', { flags: ['--model', 'gpt-6-pro'] });
    const tab = await world.browser.tabShowing(chat);
    if (reloads) await tab.reload();
    await tab.idle();
    await world.activity(chat, 'answering');
    ready.open();
    assert.deepEqual(outcomes(await world.message(chat, 1)), ['ok']);
    await world.replied(chat);
    await world.activity(chat, 'idle');
    assert.deepEqual(ledger(world), ['late']);
  });
}
