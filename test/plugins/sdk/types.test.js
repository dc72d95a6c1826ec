import assert from 'node:assert/strict';
import { startNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';

test('both official clients accept the type that sdkTransport gives', async (t) => {
  const tsc = repoPath('node_modules/typescript/bin/tsc');
  const { code, stdout } = await startNode(t, [tsc, '-p', repoPath('fixtures/official')]).ended;
  assert.deepEqual([stdout, code], ['', 0]);
});
