import assert from 'node:assert/strict';
import { connect, InMemoryTransport, serve } from 'wakeloop/mcp';
import { host, textOf } from '../../../support/host.js';
import { repoPath } from '../../../support/repo-path.js';
import { test } from '../../../support/suite.js';

test('a script with no app serves on stdio, prints to stderr, and leaves at the end of its input', async (t) => {
  const source = `
    import { createServer, serve } from 'wakeloop/mcp';
    import { StdioServerTransport } from 'wakeloop/stdio';
    const server = createServer({ name: 'bare', version: '1' }).tool('hi', {}, () => (console.log('noise'), 'hello'));
    process.on('exit', (code) => console.log('left with', code));
    await serve(server, new StdioServerTransport());`;
  const entry = { command: process.execPath, args: ['--input-type=module', '-e', source], cwd: repoPath() };
  const client = (await host(t, { bare: entry })).clients.client('bare');
  assert.equal(textOf(await client.callTool('hi')), 'hello');
  await client.close();
  assert.match(client.stderrTail, /^noise\nleft with 0/);
});

test('what is no server is refused by name', async () => {
  await assert.rejects(
    serve({}, InMemoryTransport.pair()[0]),
    /serve\(\) takes the result of createServer\(\), not an object/,
  );
  await assert.rejects(connect(undefined), /connect\(\) takes/);
});
