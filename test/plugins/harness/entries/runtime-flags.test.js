import assert from 'node:assert/strict';
import { planUnwrap, planWrap } from '../../../../dist/plugins/harness/entries/wrap.js';
import { test } from '../../../support/suite.js';

const FLAGS = {
  Deno: ['run', '--allow-all'],
  Yarn: ['--require', '/app/.pnp.cjs', '--experimental-loader', 'file:///app/.pnp.loader.mjs'],
};

for (const [name, flags] of Object.entries(FLAGS)) {
  test(`a relay with the flags of ${name} is known as wrapped, and can be unwrapped`, async () => {
    const launcher = { node: '/bin/runtime', flags, script: '/app/bin.js', warnings: [] };
    const args = [...flags, '/app/bin.js', 'mcp:relay', '--lazy', '--', 'server'];
    const values = { mcpServers: { it: { command: '/bin/runtime', args } } };
    const [again] = await planWrap('/app/mcp.json', values, { launcher });
    assert.equal(again.detail, 'already wrapped');
    const [undone] = await planUnwrap('/app/mcp.json', values);
    assert.deepEqual([undone.outcome, undone.detail], ['unwrapped', 'server']);
  });
}
