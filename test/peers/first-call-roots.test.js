import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { App } from 'wakeloop';
import { ClientManager } from 'wakeloop/mcp';
import { stdioProvider } from 'wakeloop/stdio';
import { filesystemServer } from '../../peers/programs.js';
import { desk, rawHost, relayed } from '../plugins/gateway/raw-host.js';
import { test } from '../support/suite.js';
import { until } from '../support/until.js';

const FILES = { 'root/a.txt': 'text', 'other/b.txt': '' };

test('the call that starts a lazy relay’s server-filesystem is bound by the host’s roots', async (t) => {
  const place = desk(t, FILES);
  const roots = [{ uri: pathToFileURL(join(place.cwd, 'root')).href }];
  const outside = join(place.cwd, 'other/new.txt');
  for (const run of ['cold', 'kept']) {
    const args = relayed(['--lazy'], [filesystemServer, 'other']);
    const host = rawHost(t, args, place, { revision: '2025-11-25', roots });
    await host.greet();
    await host.ask('tools/list');
    if (run === 'kept') assert.equal(host.stderr, '');
    const [, read] = await Promise.all([
      host.ask('tools/call', { name: 'write_file', arguments: { path: outside, content: 'x' } }),
      host.ask('tools/call', { name: 'read_text_file', arguments: { path: join(place.cwd, 'root/a.txt') } }),
    ]);
    assert.equal(existsSync(outside), false, run);
    assert.match(JSON.stringify(read), /"text":"text"/, run);
    await host.close();
  }
});

test('server-filesystem has its roots for the first call from a copy, after an idle stop and after a crash', async (t) => {
  const { cwd } = desk(t, FILES);
  const entry = {
    command: process.execPath,
    args: [filesystemServer, 'other'],
    lazy: true,
    idleTimeout: 500,
  };
  writeFileSync(
    join(cwd, 'mcp.config.js'),
    `export default ${JSON.stringify({ mcpServers: { files: entry } })};`,
  );
  const open = async () => {
    const app = new App({ root: cwd }).register(stdioProvider());
    t.after(() => app.close());
    await app.boot();
    const onRoots = () => [{ uri: pathToFileURL(join(cwd, 'root')).href }];
    return [app.get(ClientManager).client('files', { onRoots }), app];
  };
  const [first, firstApp] = await open();
  await first.listTools();
  await firstApp.close();

  const [client] = await open();
  const allowed = async () => (await client.callTool('list_allowed_directories')).content[0].text;
  assert.match(await allowed(), /root$/);
  await until(() => client.status === 'idle');
  assert.match(await allowed(), /root$/);
  process.kill(client.pid, 'SIGKILL');
  await until(() => client.status !== 'connected');
  assert.match(await allowed(), /root$/);
});
