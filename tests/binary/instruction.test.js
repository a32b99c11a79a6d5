import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect } from '../support/mcp.js';
import { Port } from '../support/port.js';
import { scratch } from '../support/scratch.js';

test('catdesk_instruction gives advice that fits the settings, AGENTS.md and the mascot', async (t) => {
  const installation = scratch(t, { files: { 'AGENTS.md': 'Use tabs.\n' } });
  await installation.configure({ toolset: 'catdesk' });
  const mcp = await connect(t, installation);
  const port = new Port(installation);
  await port.hello((await installation.status()).version);
  const { mascot } = (await port.call('mascot.get')).result;

  const { text, structured } = await mcp.ok('catdesk_instruction', {});
  assert.equal(structured.instructionText, text);
  for (const part of [
    'start_command',
    installation.project.dir,
    `is ${mascot.name}:`,
    '███',
    'Use tabs.',
  ]) {
    assert.ok(text.includes(part), part);
  }

  await port.call('mascot.set', { kept: false, hidden: true });
  await installation.configure({ read_only: true });
  installation.project.write('AGENTS.md', 'Use spaces.\n');
  const later = (await mcp.ok('catdesk_instruction', {})).text;
  assert.match(later, /Use spaces/);
  assert.doesNotMatch(later, /start_command|mascot/);
});

test('each start draws a new mascot unless it is kept', async (t) => {
  const installation = scratch(t);
  async function mascotOfOneRun(kept) {
    await installation.tabhand('log');
    const port = new Port(installation);
    await port.hello((await installation.status()).version);
    const { mascot } = (await port.call('mascot.get')).result;
    await port.call('mascot.set', { kept, hidden: false });
    await installation.tabhand('stop');
    return mascot;
  }
  const first = await mascotOfOneRun(true);
  assert.deepEqual(await mascotOfOneRun(false), first);
  assert.notDeepEqual(await mascotOfOneRun(false), first);
});
