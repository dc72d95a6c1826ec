import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { jsonLines, run } from '../../../support/child.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { lines, MODERN, textOf } from '../../stdio/server/driver.js';
import { desk } from './desk.js';

const CURSOR = '.cursor/mcp.json';
const PROJECT = {
  'mcp.config.json': { serve: { hello: 'hello.js' }, mcpServers: { other: { command: 'a' } } },
};

test('it makes a missing file, with an entry that starts from any folder', async (t) => {
  const { wakeloop, json, env, home } = desk(t, {}, { link: ['wakeloop'] });
  await wakeloop('init');
  await wakeloop('mcp:install', 'hello', '--harness', 'cursor', '--dry-run');
  assert.ok(!existsSync(join(home, '.cursor')));
  assert.equal((await wakeloop('mcp:install', 'hello', '--harness', 'cursor')).code, 0);
  const { command, args } = json(CURSOR).mcpServers.hello;
  const input = lines([MODERN.call(1, 'greet', { name: 'Ada' })]);
  const { stdout } = await run(command, args, { cwd: tempFolder(t), input, env });
  assert.deepEqual(jsonLines(stdout).map(textOf), ['Hello, Ada!']);
});

test("each file gets its harness's own shape, and keeps what it had", async (t) => {
  const { wakeloop, json, text } = desk(t, { ...PROJECT, '.codex/config.toml': '# Mine.\nmodel = "m"\n' });
  const flags = [
    '--harness',
    'all',
    '--harness',
    'opencode',
    '--config',
    '.vscode/mcp.json',
    '--config',
    'new.json',
  ];
  const { code, stdout } = await wakeloop('mcp:install', 'hello', ...flags);
  assert.equal(code, 0, stdout);
  assert.equal(stdout.match(/added/g).length, 4);
  assert.match(text('.codex/config.toml'), /^# Mine\.\nmodel = "m"\n+\[mcp_servers\.hello\]\ncommand = /);
  assert.equal(json('.config/opencode/opencode.json').mcp.hello.command[2], 'mcp:cli');
  assert.equal(json('.vscode/mcp.json').servers.hello.type, 'stdio');
  assert.equal(json('new.json').mcpServers.hello.args[1], 'mcp:cli');
});

test('another entry of the name needs --force, and the same one stays as it is, wrapped or not', async (t) => {
  const theirs = { mcpServers: { hello: { command: 'theirs' } } };
  const { wakeloop, json } = desk(t, { ...PROJECT, [CURSOR]: theirs });
  const install = (...flags) => wakeloop('mcp:install', 'hello', '--harness', 'cursor', ...flags);
  const refused = await install();
  assert.equal(refused.code, 1);
  assert.match(refused.stdout, /another entry named "hello".*--force/);
  assert.deepEqual(json(CURSOR), theirs);
  assert.match((await install('--force')).stdout, /replaced +hello/);
  await wakeloop('mcp:wrap', '--harness', 'cursor');
  assert.match((await install()).stdout, /already installed/);
});

test('--config may name the config that has the serve entry, and other names are refused', async (t) => {
  const { wakeloop, json, home } = desk(t, { 'app/mcp.config.json': PROJECT['mcp.config.json'] });
  const install = (name) =>
    wakeloop('mcp:install', name, '--config', 'app/mcp.config.json', '--harness', 'cursor');
  assert.match((await install('helo')).stderr, /Did you mean "hello"/);
  assert.match((await install('other')).stderr, /only serve entries/);
  await install('hello');
  assert.deepEqual(json(CURSOR).mcpServers.hello.args.slice(-2), [
    '--config',
    join(home, 'app/mcp.config.json'),
  ]);
});
