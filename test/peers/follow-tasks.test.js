import assert from 'node:assert/strict';
import { createClients } from 'wakeloop/agent';
import { everythingServer } from '../../peers/programs.js';
import { BIN } from '../plugins/gateway/peer.js';
import { runNode } from '../support/child.js';
import { host, recordingLogger, textOf } from '../support/host.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';
import { tempFolder } from '../support/temp-folder.js';
import { until } from '../support/until.js';

const node = (...args) => ({ command: process.execPath, args });
const jobs = node(repoPath('peers/sdk-task-server.js'));

async function clientOf(t, entry) {
  const clients = await createClients({ mcpServers: { peer: entry }, logger: recordingLogger() });
  t.after(() => clients.close());
  return clients.client('peer');
}

test('a task of server-everything is followed directly and through the relay, with its question', async (t) => {
  const everything = node(everythingServer);
  const cwd = tempFolder(t, { 'mcp.json': { mcpServers: { everything } } });
  const onElicit = () => ({ action: 'accept', content: { interpretation: 'historical' } });
  const { clients } = await host(t, { relay: { ...node(BIN, 'mcp:cli', 'everything'), cwd } });
  const following = await createClients({ mcpServers: { everything }, onElicit, logger: recordingLogger() });
  t.after(() => following.close());
  const research = async (client) => {
    const seen = [];
    const onProgress = ({ message }) => seen.push(message);
    const result = await client.callTool(
      'simulate-research-query',
      { topic: 'x', ambiguous: true },
      { onProgress },
    );
    assert.match(textOf(result), /Research Report: x \(historical\)/);
    assert.ok(seen.length > 1, String(seen));
  };
  await Promise.all([
    research(following.client('everything')),
    research(clients.client('relay', { onElicit })),
  ]);
});

test('a task of the official SDK is followed, and cancelled when it times out', async (t) => {
  const client = await clientOf(t, jobs);
  assert.equal(textOf(await client.callTool('job', { ends: true })), 'built');
  await assert.rejects(client.callTool('job', { ends: false }, { timeout: '1s' }), { code: 'TIMEOUT' });
  await until(async () => textOf(await client.callTool('states')) !== 'completed,working');
  assert.equal(textOf(await client.callTool('states')), 'completed,cancelled');
});

test('mcp:call prints the result of a task', async (t) => {
  const cwd = tempFolder(t, { 'mcp.json': { mcpServers: { jobs } } });
  const { stdout } = await runNode([BIN, 'mcp:call', 'jobs', 'job', 'ends=true'], { cwd });
  assert.equal(stdout, 'built\n');
});
