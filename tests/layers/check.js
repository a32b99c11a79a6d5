#!/usr/bin/env node
// Fails if modules of a Rust crate import each other in a circle, or if a layer of the daemon
// imports a higher one. Cargo does the same between crates.
//
//   tests/layers/check.js [REPOSITORY]
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { importsIn } from './imports.js';

const DAEMON = 'host/daemon';
/** The lowest first. A module that is not named here lies below them all. */
const LAYERS = ['store', 'services', 'tools', 'routes', 'daemon', 'control', 'run', 'shared'];
/** The members of these stand apart from each other, so no circle may join them either. */
const GROUPS = ['services', 'routes'];

const describe = ({ file, to }) => `${file} imports ${to.join('::')}`;

/** The imports of one shortest circle among the children of `parent`, or null. */
function circleAmong(imports, parent) {
  const child = (module) =>
    parent.every((name, depth) => module[depth] === name) ? module[parent.length] : undefined;
  const edges = imports.filter(({ from, to }) => child(from) && child(from) !== child(to));
  const circles = [];
  for (const start of new Set(edges.map(({ from }) => child(from)))) {
    // A map yields what is added while it is read, which makes this a search by breadth.
    const ways = new Map([[start, []]]);
    for (const [module, way] of ways) {
      for (const edge of edges.filter(({ from }) => child(from) === module)) {
        const next = child(edge.to);
        if (next === start) circles.push([...way, edge]);
        else if (next && !ways.has(next)) ways.set(next, [...way, edge]);
      }
    }
  }
  return circles.sort((one, other) => one.length - other.length)[0] ?? null;
}

function faultsIn(repository, crate) {
  const imports = importsIn(path.join(repository, crate, 'src'));
  const parents = [[], ...(crate === DAEMON ? GROUPS.map((group) => [group]) : [])];
  const circles = parents.map((parent) => circleAmong(imports, parent)).filter(Boolean);
  const climbs = ({ from, to }) => from[0] && LAYERS.indexOf(to[0]) > LAYERS.indexOf(from[0]);
  const upward = crate === DAEMON ? imports.filter(climbs) : [];
  return [
    ...circles.map((circle) => `${crate}: a circle: ${circle.map(describe).join(', and ')}`),
    ...upward.map((each) => `${crate}: ${describe(each)}, which is in a higher layer`),
  ];
}

const repository = process.argv[2] ?? fileURLToPath(new URL('../..', import.meta.url));
const crates = fs
  .readdirSync(path.join(repository, 'host'))
  .map((name) => `host/${name}`)
  .concat('installer')
  .filter((crate) => fs.existsSync(path.join(repository, crate, 'src')));
const faults = crates.flatMap((crate) => faultsIn(repository, crate));
if (faults.length > 0) {
  console.error(faults.join('\n'));
  console.error('Move what both need to a lower module, or publish an event in place of the call.');
  process.exitCode = 1;
}
