// The program behind tests/replay.
import fs from 'node:fs';
import { Replayer } from './replayer.js';

const replayer = new Replayer();
try {
  const { text, faults } = await replayer.replay(fs.readFileSync(process.argv[2], 'utf8'));
  process.stdout.write(text);
  process.exitCode = faults > 0 ? 1 : 0;
} catch (error) {
  console.error(`tests/replay: ${error.message}`);
  process.exitCode = 2;
} finally {
  await replayer.close();
}
