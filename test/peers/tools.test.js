import assert from 'node:assert/strict';
import { everythingServer } from '../../peers/programs.js';
import * as sdk1 from '../../peers/sdk1.js';
import * as sdk2 from '../../peers/sdk2.js';
import { host, textOf } from '../support/host.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';

const concept = { command: process.execPath, args: [repoPath('examples/host/app.js'), 'mcp:cli', 'concept'] };

const CLIENTS = [
  ['1.x', sdk1, {}],
  ['2.x in the legacy era', sdk2, {}, '2025-11-25'],
  ['2.x pinned to 2026-07-28', sdk2, { versionNegotiation: { mode: { pin: '2026-07-28' } } }, '2026-07-28'],
];

for (const [name, sdk, options, revision] of CLIENTS) {
  test(`the official client ${name} lists and calls our tools`, async (t) => {
    const client = new sdk.Client({ name: 'official', version: '1.0.0' }, options);
    t.after(() => client.close());
    await client.connect(new sdk.StdioClientTransport(concept));
    assert.equal(client.getNegotiatedProtocolVersion?.(), revision);
    assert.deepEqual(
      (await client.listTools()).tools.map((tool) => tool.name),
      ['echo', 'add'],
    );
    assert.equal(textOf(await client.callTool({ name: 'echo', arguments: { message: 'hi' } })), 'hi');
    assert.deepEqual((await client.callTool({ name: 'add', arguments: { a: 1, b: 2 } })).structuredContent, {
      sum: 3,
    });
  });
}

test('our client lists and calls the tools of server-everything', async (t) => {
  const { clients } = await host(t, { everything: { command: process.execPath, args: [everythingServer] } });
  const client = clients.client('everything');
  assert.ok((await client.listTools()).some(({ name }) => name === 'echo'));
  assert.equal(textOf(await client.callTool('echo', { message: 'hi' })), 'Echo: hi');
});

test('our client lists and calls the tools of an official 2.x server in the modern era', async (t) => {
  const source = `
    import { McpServer, serveStdio } from './sdk2.js';
    import { z } from 'zod';
    serveStdio(() => {
      const server = new McpServer({ name: 'official', version: '2.0.0' });
      server.registerTool('echo', { inputSchema: z.object({ message: z.string() }) },
        ({ message }) => ({ content: [{ type: 'text', text: message }] }));
      return server;
    });`;
  const entry = {
    command: process.execPath,
    args: ['--input-type=module', '-e', source],
    cwd: repoPath('peers'),
  };
  const client = (await host(t, { official: entry })).clients.client('official');
  assert.deepEqual(
    (await client.listTools()).map(({ name }) => name),
    ['echo'],
  );
  assert.equal(textOf(await client.callTool('echo', { message: 'hi' })), 'hi');
  assert.equal(client.protocolVersion, '2026-07-28');
});
