import assert from 'node:assert/strict';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { StdioConnection } from 'wakeloop/stdio';
import { environmentOf } from '../../../dist/plugins/stdio/connection/environment.js';
import { maskWords } from '../../../dist/src/base/secrets/written-secrets.js';
import { runNode, startNode } from '../../support/child.js';
import { host, recordingLogger } from '../../support/host.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import { until } from '../../support/until.js';

const ARGS = [
  ['--api-key', 'hush-01'],
  ['--key=hush-02'],
  ['-e', 'ANY=hush-03'],
  ['--env=ANY=hush-04'],
  ['--header', 'Authorization: Bearer hush-05'],
  ['-H', 'X-Tenant:hush-06'],
  ['postgres://me:hush%2D07@127.0.0.1/db'],
  ['http://127.0.0.1/mcp?a=1&code=hush-08'],
  ['run --accessToken "hush-09" --quiet'],
  ['{"apiKey":"hush-10"}'],
  ['Server=db;Password=hush-11;'],
  ['ghp_hush-12'],
].flat();

/** A server that prints its arguments, and each secret on its own, and dies. */
function dying(t) {
  const root = tempFolder(t, {
    'dies.js': `const all = [...process.argv.slice(2), process.env.DB].join(' ');
      console.error(all, '\\nrefused:', ...decodeURIComponent(all).match(/(ghp_)?hush-\\d+/g));
      process.exitCode = 1;`,
  });
  const env = { DB: 'mysql://me:hush-13@127.0.0.1' };
  return { root, entry: { command: process.execPath, args: [join(root, 'dies.js'), ...ARGS], env } };
}

function assertMasked(text) {
  assert.match(text, /refused: \$\{api-key\} \$\{key\}/);
  assert.doesNotMatch(text, /hush/);
}

test('a bare connection masks written-out secrets in its command, its stderr and its log', async (t) => {
  const logger = recordingLogger();
  const connection = new StdioConnection(dying(t).entry, { logger });
  t.after(() => connection.close());
  await connection.start();
  await until(() => connection.state === 'closed');
  assertMasked(JSON.stringify([connection.details, logger.lines]));
});

test("a client's error and a router's result mask written-out secrets", async (t) => {
  const { clients, logs } = await host(t, { a: { ...dying(t).entry, restart: false } });
  const routed = await clients
    .router()
    .callTool('a__tool', {})
    .catch((error) => error);
  const error = await clients
    .client('a')
    .ready()
    .catch((failure) => failure);
  assertMasked(inspect([routed, error, logs], { depth: 9 }));
});

test('mcp:list, the doctor and the gateway mask written-out secrets', async (t) => {
  const cwd = tempFolder(t, { 'mcp.json': { mcpServers: { a: { ...dying(t).entry, restart: false } } } });
  const options = { cwd, env: { ...process.env, HOME: cwd, WAKELOOP_HOME: join(cwd, '.wakeloop') } };
  const bin = repoPath('dist/plugins/cli/bin.js');
  for (const args of [['mcp:list'], ['mcp:doctor', 'a']]) {
    const { stdout, stderr } = await runNode([bin, ...args], options);
    assertMasked(stdout + stderr);
  }
  const { child, ended } = startNode(t, [bin, 'mcp:gateway'], options);
  const hello = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  for (const message of [
    { id: 1, method: 'initialize', params: hello },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'a__tool' } },
  ])
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  child.stdin.end();
  const { stdout, stderr } = await ended;
  assertMasked(stdout + stderr);
});

test('a command line hides a short secret and a default, and keeps what is no secret', () => {
  assert.deepEqual(maskWords(['--password', 'a b', '--token=${T:-hush}']), [
    '--password',
    '${password}',
    '--token=${token}',
  ]);
  const plain =
    '--key-file /a/b.pem --no-auth ./folder --max-tokens 100000 --auth --verbose -e DEBUG=1 -e TOKEN --user 1000:1000 --token ${T} @scope/sk-tools http://127.0.0.1:80/a@b';
  assert.deepEqual(maskWords(plain.split(' ')), plain.split(' '));
});

test('a server inherits what it needs to open a browser', () => {
  const names = ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS'];
  const env = Object.fromEntries([...names, 'API_KEY'].map((name) => [name, 'x']));
  assert.deepEqual(Object.keys(environmentOf(undefined, [], { env, platform: 'linux' })), names);
});

test('a secret is masked under a varied name and in a connection string, and a script keeps its command', () => {
  for (const flag of ['api-keys', 'apiKeys', 'api-key-v2', 'token-value', 'jwt', 'pw']) {
    assert.equal(maskWords([`--${flag}`, 'hush'])[1], `\${${flag}}`);
    assert.equal(maskWords([`--${flag}=hush`])[0], `--${flag}=\${${flag}}`);
  }
  for (const [word, masked] of [
    ['root:hush@tcp(localhost)/db', 'root:${password}@tcp(localhost)/db'],
    ['postgres://u:ab/cd@h/db', 'postgres://u:${password}@h/db'],
    ['sqlserver://h;password={ab;cd};a=1', 'sqlserver://h;password={${password}};a=1'],
    ['file://C:/a/@scope/b', 'file://C:/a/@scope/b'],
  ])
    assert.deepEqual(maskWords([word]), [masked]);
  assert.equal(
    maskWords(['sh', '-c', 'NODE_KEY=abc exec node server.js'])[2],
    'NODE_KEY=${NODE_KEY} exec node server.js',
  );
});
