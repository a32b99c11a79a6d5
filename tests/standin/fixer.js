// A small project with a failing test, and a scripted model that mends it from what it is told.

export const BROKEN_PROJECT = {
  'AGENTS.md': 'Run the tests with `node --test`.\n',
  'package.json': '{ "name": "stats", "type": "module" }\n',
  'src/median.js': `// The middle of a list of numbers (中位數).
export function median(values) {
  const sorted = [...values].sort();
  const middle = sorted.length >> 1;
  return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
}
`,
  'test/median.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { median } from '../src/median.js';

test('the median of numbers of different lengths', () => {
  assert.equal(median([10, 9, 100]), 10);
});
`,
};

export const VERDICT = 'The tests pass now.';

const CALLS = {
  codex: {
    run: (turn, command) => turn.call('exec_command', command),
    replace: (turn, file, before, after) =>
      turn.call(
        'apply_patch',
        `*** Begin Patch\n*** Update File: ${file}\n@@\n-${before}\n+${after}\n*** End Patch`,
      ),
  },
  catdesk: {
    run: (turn, command) => turn.call('run_command', command),
    replace: (turn, path, old_string, new_string) =>
      turn.call('edit', { path, edits: [{ type: 'replace', old_string, new_string }] }),
  },
};

function found(pattern, text, what) {
  const match = pattern.exec(text);
  if (!match) throw new Error(`The model cannot find ${what} in:\n${text}`);
  return match[1];
}

/** Runs the tests, reads the failing one and what it tests, patches, and runs the tests again. */
export function fixer(turn) {
  const [first] = turn.heard;
  const { run, replace } = CALLS[first.includes('apply_patch') ? 'codex' : 'catdesk'];
  const testCommand = found(/Run the tests with `(.+?)`/, first, 'how to run the tests');
  const told = turn.results.map(({ text }) => text).join('\n');

  if (turn.index === 0) return `I'll run the tests first.\n${run(turn, testCommand)}`;
  if (/[#ℹ] fail 0/.test(told)) {
    return `${VERDICT} \`sort()\` compared the numbers as text, so 100 came before 9.`;
  }
  if (turn.results.some(({ tool }) => tool === 'read')) {
    const source = found(/from '\.\.\/(src\/[\w.]+)'/, told, 'what the test imports');
    const line = found(/( *const \w+ = \S+\.sort\(\);)/, told, 'a sort with no comparison');
    const patch = replace(turn, source, line, line.replace('sort()', 'sort((a, b) => a - b)'));
    return `The numbers are sorted as text. I'll mend that.\n${patch}${run(turn, testCommand)}`;
  }
  const name = found(/test\/(\w+)\.test\.js/, told, 'the failing test');
  const paths = [`test/${name}.test.js`, `src/${name}.js`];
  return `One test fails. Let me read it.\n${turn.call('read', { paths })}`;
}
