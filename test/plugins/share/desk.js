// A folder with a server in it, a WAKELOOP_HOME of its own, and the ways to use both.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createClients } from '../../../dist/plugins/agent/index.js';
import { askAll } from '../../../dist/plugins/share/client/control.js';
import { Loop } from '../../../dist/src/index.js';
import { runNode, startNode } from '../../support/child.js';
import { isAlive } from '../../support/processes.js';
import { repoPath } from '../../support/repo-path.js';
import { tempFolder } from '../../support/temp-folder.js';
import { until } from '../../support/until.js';

/** A legacy server. Its tool tells all about its process, and `roots` asks for roots whether or not they were offered. */
const SERVER = `
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
appendFileSync(new URL('starts', import.meta.url), process.pid + '\\n');
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const answer = (id, value) => send({ id, result: { content: [{ type: 'text', text: JSON.stringify(value) }] } });
let offered, asking;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (id === 'roots') answer(asking, result ?? 'refused');
  else if (method === 'initialize') {
    offered = params.capabilities;
    send({ id, result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } } });
  } else if (method === 'tools/list') send({ id, result: { tools: [{ name: 'about', inputSchema: { type: 'object' } }] } });
  else if (params?.name === 'crash') process.stderr.write('out of luck ' + process.env.TOKEN + '\\n', () => process.exit(7));
  else if (params?.name === 'spill') process.stderr.write('got ' + process.argv[2] + '\\n', () => process.exit(7));
  else if (params?.name === 'roots') (asking = id), send({ id: 'roots', method: 'roots/list' });
  else if (method === 'tools/call') answer(id, { pid: process.pid, parent: process.ppid, env: process.env, offered });
  else if (id !== undefined) send({ id, error: { code: -32601, message: 'No such method.' } });
}`;

/** Calls once, and again for each line of input. */
const CLIENT = `
import { createInterface } from 'node:readline';
import { createClients } from ${JSON.stringify(pathToFileURL(repoPath('dist/plugins/agent/index.js')).href)};
const clients = await createClients({ mcpServers: { s: JSON.parse(process.argv[2]) } });
const client = clients.client('s');
const call = async (round) => console.log(round, (await client.callTool('about')).content[0].text);
client.on('status', (status) => console.log('status', status));
await call('first');
for await (const round of createInterface({ input: process.stdin })) await call(round);
await clients.close();`;

export const about = async (client, tool = 'about') =>
  JSON.parse((await client.callTool(tool)).content[0].text);
export const gone = (...pids) => until(() => !pids.some(isAlive));

/** Does what `mcp:status` or `mcp:stop` does, without the time that a process takes to start. */
export const askHere = async (request) => (await askAll({ request }, new Loop(), (reply) => reply)).replies;

export function addressIn(share) {
  const record = readdirSync(share).find((name) => name.endsWith('.json'));
  return JSON.parse(readFileSync(join(share, record), 'utf8')).address;
}

export function desk(t, { home: name = 'home', files } = {}) {
  const folder = tempFolder(t, { 'server.mjs': SERVER, 'client.mjs': CLIENT, ...files });
  const home = join(folder, name);
  setVariable(t, 'WAKELOOP_HOME', home);
  const cli = (...args) => runNode([repoPath('dist/plugins/cli/bin.js'), ...args], { cwd: folder });
  const status = async () => JSON.parse((await cli('mcp:status', '--json')).stdout);
  // A test may leave the folder unfit on purpose, and then no process was started in it.
  t.after(() => askHere('stop').catch((error) => assert.match(error.message, /must be yours alone/)));
  const entry = (keys) => ({
    command: process.execPath,
    args: [join(folder, 'server.mjs')],
    cwd: folder,
    shared: true,
    ...keys,
  });
  return {
    folder,
    home,
    cli,
    status,
    entry,
    share: join(home, 'state/share'),
    async client(keys, options) {
      const clients = await createClients({ mcpServers: { s: entry(keys) }, ...options });
      t.after(() => clients.close());
      return clients.client('s');
    },
    process: (keys, env) => startNode(t, [join(folder, 'client.mjs'), JSON.stringify(entry(keys))], { env }),
  };
}

export function setVariable(t, name, value) {
  const before = process.env[name];
  process.env[name] = value;
  t.after(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
}
