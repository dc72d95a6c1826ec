// Runs the tests on the newer Nodes in peers/. Each is first on the PATH, so that a child named `node` is the same.
// NODES=24 chooses one.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { node22, node24 } from '../peers/programs.js';
import { root } from './paths.js';

for (const [name, node] of Object.entries({ 'Node 22': node22, 'Node 24': node24 })) {
  if (!name.includes(process.env.NODES ?? '')) continue;
  if (!existsSync(node))
    throw new Error(`${name} is not in peers/node_modules: this platform has no build of it.`);
  console.log(`\n${name}`);
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  const args = [join(root, 'scripts/test.js'), ...process.argv.slice(2)];
  if (spawnSync(node, args, { env, stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
