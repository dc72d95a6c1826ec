import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClients } from '../../../dist/plugins/agent/index.js';
import { ClientManager } from '../../../dist/plugins/mcp/index.js';
import { fileLogger } from '../../../dist/plugins/share/background/file-logger.js';
import { stdioProvider } from '../../../dist/plugins/stdio/index.js';
import { App } from '../../../dist/src/index.js';
import { isAlive } from '../../support/processes.js';
import { test } from '../../support/suite.js';
import { about, askHere, desk, gone, setVariable } from './desk.js';

test('one launch is one server in either era, with the variables of whoever asked, and any other launch has its own', async (t) => {
  const { client, folder } = desk(t, { files: { 'a.env': 'TOKEN=first-token' } });
  setVariable(t, 'PRIVATE', 'not for servers');
  setVariable(t, 'TZ', 'Etc/GMT+1');
  const first = await about(await client({ env: { TOKEN: 'first-token' }, inheritEnv: true }));
  assert.equal(first.env.PRIVATE, undefined);
  if (process.platform === 'linux')
    assert.doesNotMatch(readFileSync(`/proc/${first.parent}/environ`, 'utf8'), /PRIVATE|TOKEN|HOME=/);
  process.env.TZ = 'Etc/GMT+2';
  assert.equal(
    (await about(await client({ envFile: join(folder, 'a.env'), protocol: 'legacy' }))).pid,
    first.pid,
  );
  const others = [];
  for (const keys of [
    { env: { TOKEN: 'other-token' } },
    { inheritEnv: ['PRIVATE'] },
    {},
    { cwd: join(folder, 'home') },
  ])
    others.push(await about(await client(keys)));
  assert.equal(new Set([first, ...others].map(({ pid }) => pid)).size, 5);
  for (const { parent, env } of others) assert.deepEqual([parent, env.TZ], [first.parent, 'Etc/GMT+2']);
  assert.equal(others[1].env.PRIVATE, 'not for servers');
});

test('a command that is another program on the PATH of another client is another launch', async (t) => {
  if (process.platform === 'win32') t.skip('It needs symbolic links.');
  const { client, folder } = desk(t);
  const path = process.env.PATH;
  const pidWith = async (...names) => {
    setVariable(t, 'PATH', [...names.map((name) => join(folder, name)), path].join(':'));
    return (await about(await client({ command: 'runtime' }))).pid;
  };
  for (const name of ['a', 'b']) {
    mkdirSync(join(folder, name));
    symlinkSync(process.execPath, join(folder, name, 'runtime'));
  }
  const first = await pidWith('a');
  assert.equal(await pidWith('none', 'a', 'b'), first);
  assert.notEqual(await pidWith('b', 'a'), first);
});

test('a legacy server is offered no roots, and gets none if it asks all the same', async (t) => {
  const client = await desk(t).client({ protocol: 'legacy' }, { onRoots: () => [{ uri: 'file:///mine' }] });
  assert.deepEqual(Object.keys((await about(client)).offered).toSorted(), ['elicitation', 'sampling']);
  assert.equal(await about(client, 'roots'), 'refused');
});

test('a failed start and a crash read as those of an unshared server', async (t) => {
  const { client } = desk(t);
  const env = { TOKEN: 'a-long-secret' };
  const dying =
    "console.log('banner'); console.error('no key in', process.env.HOME, process.env.TOKEN); process.exit(3)";
  for (const keys of [{ command: 'no-such-program' }, { args: ['-e', dying], protocol: 'legacy' }, {}]) {
    const failure = async (shared) => {
      const { code, exitCode, stderr, message } = await (
        await client({ ...keys, env, shared })
      )
        .callTool('crash')
        .then(assert.fail, (error) => error);
      return { code, exitCode, stderr, message };
    };
    assert.deepEqual(await failure(true), await failure(false));
  }
});

test('a value that only a later client takes for a secret is hidden from that client, and no stderr is logged', async (t) => {
  const { client, entry, folder } = desk(t);
  setVariable(t, 'PHRASE', 'open-sesame');
  const { pid } = await about(await client({ args: [join(folder, 'server.mjs'), 'open-sesame'] }));
  const configFile = join(folder, 'later.json');
  const s = entry({ args: [join(folder, 'server.mjs'), '${PHRASE}'] });
  writeFileSync(configFile, JSON.stringify({ mcpServers: { s } }));
  const later = await client({}, { configFile, mcpServers: {} });
  assert.equal((await about(later)).pid, pid);
  const [{ log }] = await askHere('status');
  const lines = [];
  later.on('stderr', (line) => lines.push(line));
  const error = await later.callTool('spill').then(assert.fail, (failure) => failure);
  assert.deepEqual(lines, ['got ${PHRASE}']);
  assert.match(error.message, /stderr: +got \$\{PHRASE\}/);
  await gone(pid);
  assert.doesNotMatch(readFileSync(log, 'utf8'), /got /);
});

test('a server outlives its client, mcp:status shows it with no secret, and mcp:stop ends only what is shared', async (t) => {
  const { client, cli, status, folder, home } = desk(t);
  assert.equal((await cli('mcp:status')).stdout, 'No shared server is running.\n');
  assert.equal(existsSync(home), false);
  const left = await client({ args: [join(folder, 'server.mjs'), '--token', 'a-long-secret', '\u001b[2J'] });
  const [idle, busy] = [await about(left), await about(await client())];
  assert.equal(left.pid, idle.pid);
  await left.close();
  const {
    processes: [{ log }],
    servers,
  } = await status();
  assert.deepEqual(
    servers.map(({ pid, clients, idleMs }) => [pid, clients, idleMs === null]),
    [
      [idle.pid, 0, false],
      [busy.pid, 1, true],
    ],
  );
  assert.ok(servers[0].memoryBytes > 2 ** 20);
  const { stdout } = await cli('mcp:status');
  assert.ok(stdout.includes(`  ${folder}  `), stdout);
  assert.match(stdout, new RegExp(`${idle.pid} +\\d+ MiB +0 +\\d+s +.*--token`));
  for (const text of [stdout, readFileSync(log, 'utf8')])
    assert.ok(!text.includes('a-long-secret') && !text.includes('\u001b'), text);

  assert.match((await cli('mcp:stop', String(process.pid))).stderr, /No shared server has the pid/);
  assert.equal((await cli('mcp:stop', String(idle.pid))).code, 0);
  assert.deepEqual([idle.pid, busy.pid].map(isAlive), [false, true]);
  assert.match((await cli('mcp:stop')).stdout, new RegExp(`^Stopped ${busy.pid}: `));
  await gone(busy.pid, busy.parent);
});

test('a lazy shared entry lists from disk with no background process', async (t) => {
  const { client } = desk(t);
  const first = await client({ lazy: true, idleTimeout: 1 });
  await first.listTools();
  const { parent } = await about(first);
  await first.close();
  await gone(parent);
  const second = await client({ lazy: true, idleTimeout: 1 });
  assert.equal((await second.listTools())[0].name, 'about');
  assert.deepEqual(await askHere('status'), []);
  assert.notEqual((await about(second)).parent, parent);
});

test('sharing a url, or sharing with no provider, is an error that names the fix', async (t) => {
  const { entry, folder } = desk(t);
  const clients = await createClients({
    mcpServers: { web: { url: 'http://127.0.0.1:1/mcp', shared: true } },
  });
  t.after(() => clients.close());
  await assert.rejects(clients.client('web').ready(), /only one with a "command" can be "shared"/);
  const app = new App({ root: folder, config: { mcp: { mcpServers: { s: entry() } } } });
  t.after(() => app.close());
  await app.register(stdioProvider()).boot();
  await assert.rejects(app.get(ClientManager).client('s').ready(), /Register shareProvider\(\)/);
});

test('the log never grows past its limit', (t) => {
  const file = join(desk(t).folder, 'log');
  const logger = fileLogger(file);
  for (let line = 0; line < 800; line++) logger.info('x'.repeat(3900));
  for (const each of [file, `${file}.old`]) assert.ok(statSync(each).size <= 2 ** 20);
});
