// A frame in ChatGPT can load no file of ours, so the widget and the pieces that it shares with the
// panel are checked in as one page. UPDATE=1 writes that page again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { REPOSITORY } from '../support/scratch.js';

const inWidget = (name) => path.join(REPOSITORY, 'widget', name);

function bundle(name) {
  const options = { entryPoints: [inWidget(name)], bundle: true, minify: true, write: false };
  return buildSync(options).outputFiles[0].text;
}

test('widget/bundled.html is built from the present sources', () => {
  const page = `<!doctype html>
<!-- Generated: UPDATE=1 node --test tests/unit/widget-bundle.test.js
     It holds Preact (MIT) and htm (Apache-2.0); their licences are in extension/vendor. -->
<html lang="en"><head><meta charset="utf-8"><title>Tabhand</title>
<style>${bundle('widget.css')}</style>
<script type="module">${bundle('widget.js')}</script>
</head><body></body></html>
`;
  if (process.env.UPDATE) fs.writeFileSync(inWidget('bundled.html'), page);
  const stored = fs.readFileSync(inWidget('bundled.html'), 'utf8');
  assert.ok(stored === page, 'It is out of date: run this test with UPDATE=1');
});
