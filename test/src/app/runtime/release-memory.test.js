import assert from 'node:assert/strict';
import { runNode } from '../../../support/child.js';
import { test } from '../../../support/suite.js';

const FACE = new URL('../../../../dist/src/app/index.js', import.meta.url).href;
const run = (script, ...flags) =>
  runNode([...flags, '--input-type=module', '-e', `import { releaseMemory } from '${FACE}';\n${script}`]);

test('releasing memory collects the garbage, prints nothing and lets the process end', async () => {
  const { stdout, stderr } = await run(`
    const alive = setInterval(() => {}, 1000);
    globalThis.registry = new FinalizationRegistry(() => (clearInterval(alive), console.log('collected')));
    registry.register({});
    releaseMemory();`);
  assert.deepEqual({ stdout, stderr }, { stdout: 'collected\n', stderr: '' });
});

test('a process that may not use the inspector carries on without releasing memory', async () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  const { stdout } = await run(`releaseMemory(); console.log('alive');`, flag, '--allow-fs-read=*');
  assert.equal(stdout, 'alive\n');
});
