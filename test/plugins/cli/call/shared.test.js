import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '../../../support/suite.js';
import { project } from '../login/guarded.js';

const MCP = new URL('../../../../dist/plugins/mcp/index.js', import.meta.url);
const SERVER = `import { createServer } from '${MCP}';
const server = createServer({ name: 'own', version: '1.0.0' });
server.tool('pid', {}, () => String(process.pid));
export default server;`;

test('two calls with --shared meet the same process of a serve entry', async (t) => {
  const { root, run } = project(t, {});
  writeFileSync(join(root, 'own.mjs'), SERVER);
  writeFileSync(join(root, 'mcp.config.mjs'), "export default { serve: { own: './own.mjs' } };");
  try {
    const first = await run('mcp:call', 'own', 'pid', '--shared');
    assert.match(first.stdout, /^\d+\n$/, first.stderr);
    assert.equal((await run('mcp:call', 'own', 'pid', '--shared')).stdout, first.stdout);
  } finally {
    await run('mcp:stop');
  }
});
