import assert from 'node:assert/strict';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { desk } from './desk.js';

test('mcp:call --shared shares the command behind a relay, and the log names that command', async (t) => {
  const { folder, cli, status } = desk(t);
  const server = [process.execPath, join(folder, 'server.mjs')];
  const args = [repoPath('dist/plugins/cli/bin.js'), 'mcp:relay', '--lazy', '--shared', '--', ...server];
  const mcpServers = { s: { command: process.execPath, args } };
  writeFileSync(join(folder, 'mcp.config.json'), JSON.stringify({ mcpServers }));
  const pidOf = async (...flags) => JSON.parse((await cli('mcp:call', 's', 'about', ...flags)).stdout).pid;
  const pid = await pidOf();
  assert.equal(await pidOf('--shared'), pid);
  const { servers, processes } = await status();
  assert.deepEqual(
    servers.map((each) => each.pid),
    [pid],
  );
  await until(() => readFileSync(processes[0].log, 'utf8').includes(`server.mjs" (${pid})`));
});

test('a background process that is killed at every start fails with the name of the signal', async (t) => {
  if (process.platform === 'win32') return;
  const { folder, client } = desk(t, { files: { runtime: '#!/bin/sh\nkill -KILL $$\n' } });
  const shared = await client({ restart: false });
  const { execPath } = process;
  process.execPath = join(folder, 'runtime');
  t.after(() => (process.execPath = execPath));
  chmodSync(process.execPath, 0o700);
  await assert.rejects(shared.callTool('about'), /3 starts, last by SIGKILL/);
});
