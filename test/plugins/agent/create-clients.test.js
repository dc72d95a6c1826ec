import assert from 'node:assert/strict';
import { join } from 'node:path';
import { createClients } from 'wakeloop/agent';
import { createHttpHandler } from 'wakeloop/http';
import { createServer } from 'wakeloop/mcp';
import { runNode } from '../../support/child.js';
import { recordingLogger, scripted, textOf } from '../../support/host.js';
import { isAlive } from '../../support/processes.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';

test('createClients has every transport, gives its options to all clients, and ends its servers', async (t) => {
  const [first, later] = [scripted(t), scripted(t)];
  const handler = createHttpHandler(
    createServer({ name: 'web', version: '1' }).tool('hi', {}, () => 'hello'),
  );
  t.after(() => handler.close());
  const clients = await createClients({
    mcpServers: {
      first: first.entry,
      web: { url: 'http://127.0.0.1/mcp', fetch: (url, init) => handler(new Request(url, init)) },
      local: { socket: join(tempFolder(t), 'none.sock') },
      absent: undefined,
    },
    logger: recordingLogger(),
    onRoots: () => [],
  });
  t.after(() => clients.close());
  assert.deepEqual([clients.names, first.pids()], [['first', 'web', 'local'], []]);
  await clients.client('first').ready();
  await clients
    .set('later', later.entry)
    .client('later', { onSample: () => ({}) })
    .ready();
  const declared = ({ received }) => Object.keys(received('initialize')[0].params.capabilities).toSorted();
  assert.deepEqual([first, later].map(declared), [['roots'], ['roots', 'sampling']]);
  assert.equal(textOf(await clients.client('web').callTool('hi')), 'hello');
  await assert.rejects(clients.client('local').ready(), /none\.sock/);
  await clients[Symbol.asyncDispose]();
  assert.deepEqual([...first.pids(), ...later.pids()].map(isAlive), [false, false]);
});

test('a handler that all clients share is told which entry asks, in either era and from middleware', async (t) => {
  const asking = { command: process.execPath, args: ['asking.mjs'] };
  const program = `import { createServer } from 'wakeloop/mcp';
    import { runStdio } from 'wakeloop/stdio';
    const question = { message: 'Who am I?', schema: { type: 'object', properties: { name: { type: 'string' } } } };
    const who = async (_, ctx) => (await ctx.elicit(question)).content.name;
    await runStdio(createServer({ name: 'its-own-name', version: '1' }).tool('who', {}, who));`;
  const cwd = tempFolder(t, { 'asking.mjs': program }, { link: ['wakeloop'] });
  const clients = await createClients({
    mcpServers: {
      old: { ...asking, cwd, protocol: 'legacy' },
      new: { ...asking, cwd, protocol: '2026-07-28' },
    },
    onElicit: (_, { server }) => ({ action: 'accept', content: { name: server } }),
    onRoots: ({ server, signal }) => (signal.aborted ? [] : [{ uri: `file:///${server}` }]),
  });
  t.after(() => clients.close());
  const router = clients.router();
  const answers = await Promise.all(['old__who', 'new__who'].map((name) => router.callTool(name)));
  assert.deepEqual(answers.map(textOf), ['old', 'new']);

  clients.use('tools/call', async (_request, _next, ctx) => ({
    content: [{ type: 'text', text: (await ctx.answer('roots/list', {}, ctx)).roots[0].uri }],
  }));
  assert.equal(textOf(await clients.client('old').callTool('who')), 'file:///old');
  await clients.close();
});

test('createClients reads no file that it was not given', async (t) => {
  const files = {
    '.env': 'FROM_DOT_ENV=1',
    '.mcp.json': '{',
    'mcp.config.json': '{',
    'stdio.config.json': '{',
    'main.mjs': `import { createClients } from 'wakeloop/agent';
      const clients = await createClients();
      console.log(clients.names.length, process.env.FROM_DOT_ENV);
      try { clients.client('a'); } catch (error) { console.log(error.message); }`,
  };
  const { stdout, stderr } = await runNode(['main.mjs'], {
    cwd: tempFolder(t, files, { link: ['wakeloop'] }),
  });
  assert.match(stdout, /^0 undefined\nUnknown MCP server .*set\(\)/, stderr);
});

test("variables are expanded in another client's configFile, and never in a given entry", async (t) => {
  const entry = { command: 'x', args: ['${NO_SUCH_VARIABLE:-filled}'] };
  const folder = tempFolder(t, {
    'mcp.json': { servers: { filed: entry, given: { ...entry, cwd: 'old' } } },
  });
  const clients = await createClients({ configFile: join(folder, 'mcp.json'), mcpServers: { given: entry } });
  t.after(() => clients.close());
  clients.set('set', entry);
  const read = clients.names.map((name) => clients.entry(name));
  assert.deepEqual(
    read.map(({ args, isLiteral, cwd }) => [args, isLiteral, cwd]),
    [
      [['filled'], undefined, undefined],
      [entry.args, true, undefined],
      [entry.args, true, undefined],
    ],
  );
});

test('createClients names the option, the entry or the file that is wrong', async (t) => {
  await assert.rejects(createClients({ mcpServer: {} }), /Did you mean "mcpServers"/);
  await assert.rejects(createClients({ onElicit: true }), /onElicit must be a function/);
  await assert.rejects(createClients({ mcpServers: { a: {} } }), /createClients\(\): mcpServers\.a needs/);
  await assert.rejects(createClients({ configFile: join(tempFolder(t), 'none.json') }), /none\.json/);
});
