// The official MCP conformance suite against the connector. Its tool calls reach a fixture plugin.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { addPlugin, call, installed, turnOn } from '../support/connector.js';
import { scratch } from '../support/scratch.js';

const NODE22 = process.env.TABHAND_NODE22;
const skip =
  !NODE22 && !process.env.CI && 'NOT RUN: set TABHAND_NODE22 to Node 22, as tests/run does';

/** Scenarios, or single checks as SCENARIO:CHECK, by the feature that Tabhand does not declare. */
const UNDECLARED = {
  logging: /^(logging-set-level|tools-call-with-logging):/,
  completion: /^completion-complete:/,
  sampling:
    /^tools-call-sampling:|^server-stateless:sep-2575-(server-rejects-undeclared-capability|missing-capability-http-400)$/,
  elicitation: /^(tools-call-elicitation|elicitation-sep1034-defaults|elicitation-sep1330-enums):/,
  'requests for input': /^input-required-result-/,
  tasks: /^tasks-/,
  'prompts (the list is empty)': /^prompts-get-/,
  'resources other than the widget': /^resources-(read-text|read-binary|templates-read):/,
  'subscriptions to resources': /^resources-(un)?subscribe:/,
};

const EVERY_REVISION = [
  'tools-list',
  'resources-list',
  'prompts-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
  'json-schema-2020-12',
  ...[
    'simple-text',
    'image',
    'audio',
    'embedded-resource',
    'mixed-content',
    'error',
    'with-progress',
  ].map((kind) => `tools-call-${kind}`),
];

/** Each must have a check that passed: a scenario that the suite skips proves nothing. */
const REQUIRED = {
  '2025-11-25': ['server-initialize', 'ping', 'server-session-lifecycle'],
  '2026-07-28': [
    'server-stateless',
    'caching',
    'http-header-validation',
    'http-custom-header-server-validation',
    'sep-2164-resource-not-found',
  ],
};

/** Runs the suite, and returns each check as `{name: 'SCENARIO:CHECK', status, errorMessage}`. */
async function checksOf(s, url, ...flags) {
  const results = s.folder(`results-${flags[0]}`);
  const args = [installed('conformance'), 'server', '--url', url, '-o', results.dir, ...flags];
  await once(spawn(NODE22, args, { stdio: 'ignore' }), 'exit');
  return fs.readdirSync(results.dir).flatMap((folder) => {
    const [, scenario] = /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder);
    const checks = JSON.parse(results.read(`${folder}/checks.json`));
    return checks.map((check) => ({ ...check, name: `${scenario}:${check.id}` }));
  });
}

const isFault = ({ status }) => status === 'FAILURE' || status === 'WARNING';

for (const [revision, required] of Object.entries(REQUIRED)) {
  test(`revision ${revision}`, { skip }, async (t) => {
    const s = scratch(t);
    await addPlugin(s, 'conformance');
    await s.tabhand('plugin', 'list');
    const urls = await turnOn(s);
    // Two of the suite's scenarios would also pass on "no such tool".
    assert.equal(await call(urls.plugins, 'test_simple_text', {}), 'Some words.');
    assert.equal(
      await call(urls.plugins, 'test_error_handling', {}),
      'The fixture fails on purpose.',
    );

    const checks = await checksOf(s, urls.plugins, '--requirements', revision);
    const expected = ({ name }) => Object.values(UNDECLARED).some((names) => names.test(name));
    const faults = checks.filter((check) => isFault(check) && !expected(check));
    assert.deepEqual(
      faults.map(({ name, errorMessage }) => `${name}: ${errorMessage}`),
      [],
    );
    const passed = checks.filter(({ status }) => status === 'SUCCESS');
    const unproven = [...EVERY_REVISION, ...required].filter(
      (scenario) => !passed.some(({ name }) => name.startsWith(`${scenario}:`)),
    );
    assert.deepEqual(unproven, []);
    t.diagnostic(
      `${passed.length} checks passed; ${checks.filter(isFault).length} failed as listed`,
    );
  });
}

test('the widget, the one resource, carries caching hints', { skip }, async (t) => {
  const s = scratch(t);
  const checks = await checksOf(s, (await turnOn(s)).core, '--scenario', 'caching');
  assert.ok(checks.some(({ id }) => id === 'sep-2549-resources-read-caching-hints'));
  assert.deepEqual(
    checks.filter(({ status }) => status !== 'SUCCESS'),
    [],
  );
});
