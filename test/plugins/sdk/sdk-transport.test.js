import assert from 'node:assert/strict';
import { sdkTransport } from 'wakeloop/sdk';
import { StdioConnection } from 'wakeloop/stdio';
import * as sdk1 from '../../../peers/sdk1.js';
import * as sdk2 from '../../../peers/sdk2.js';
import { recordingLogger, textOf } from '../../support/host.js';
import { test } from '../../support/suite.js';
import { BIN, project } from '../stdio/server/driver.js';
import { official } from './official.js';

for (const [name, { Client }, options] of [
  ['1.x', sdk1],
  ['2.x legacy', sdk2],
  ['2.x modern', sdk2, { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
]) {
  const connect = async (t, args, command = process.execPath) => {
    const connection = new StdioConnection({ command, args }, { logger: recordingLogger() });
    t.after(() => connection.close());
    const client = new Client({ name: 'test', version: '1' }, options);
    await client.connect(sdkTransport(connection));
    return { client, connection };
  };
  const served = (t) => connect(t, [BIN, '--root', project(t, official(2)), 'mcp:cli', 'served']);

  test(`the ${name} client calls a tool, and its close leaves no server`, async (t) => {
    const { client, connection } = await served(t);
    assert.equal(textOf(await client.callTool({ name: 'noisy' })), 'said');
    await client.close();
    assert.throws(() => process.kill(connection.pid, 0), { code: 'ESRCH' });
  });

  test(`the ${name} client is told why a server died in a call`, async (t) => {
    const { client } = await served(t);
    await assert.rejects(client.callTool({ name: 'crash' }), /code 3[^]*out of luck/);
  });

  test(`the ${name} client is told why a server did not start`, async (t) => {
    await assert.rejects(
      connect(t, ['-e', 'console.error("no", "key"); process.exit(4)']),
      /code 4[^]*no key/,
    );
    await assert.rejects(connect(t, [], 'wakeloop-no-such-command'), /MCP server "wakeloop-no-such-command"/);
  });
}
