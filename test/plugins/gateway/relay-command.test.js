import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runNode } from '../../support/child.js';
import { isAlive } from '../../support/processes.js';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { desk, MODERN, rawHost, relayed } from './raw-host.js';

/** It speaks only 2025-03-26, outlives its stdin if told to, and answers a call with all that it knows. */
const SERVER = `
const got = [];
require('node:fs').appendFileSync('starts', '.');
process.stderr.write(Buffer.from(process.env.NOISE ?? '', 'hex'));
if (process.argv.includes('stay')) setInterval(() => {}, 1000);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  got.push({ method, params });
  if (method === 'tools/call') send({ method: 'notifications/message', params: { level: 'debug', data: 'called' } });
  const { pid, ppid, env, argv } = process;
  const results = {
    initialize: { protocolVersion: '2025-03-26', capabilities: { tools: {}, logging: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': { tools: [{ name: 'tell', description: process.env.TOKEN, inputSchema: { type: 'object' } }] },
    'tools/call': { content: [], told: { got, pid, ppid, env, args: argv.slice(2), cwd: process.cwd() } },
  };
  if (id !== undefined) send({ id, result: results[method] ?? {} });
});`;
const deskWith = (t, files, env) => desk(t, { 'server.cjs': SERVER, ...files }, env);
const tell = async (host) => (await host.ask('tools/call', { name: 'tell' })).told;
const startsIn = ({ cwd }) => readFileSync(join(cwd, 'starts'), 'utf8').length;

async function greeted(t, args, place, options) {
  const host = rawHost(t, args, place, options);
  return Object.assign(host, { greeting: await host.greet() });
}

test('mcp:relay reads no file of the folder, and takes the words after -- as they are', async (t) => {
  const trap = 'throw new Error("A config was read.");';
  const configs = ['mcp', 'stdio', 'gateway', 'http'].map((name) => [`${name}.config.js`, trap]);
  const place = deskWith(t, { ...Object.fromEntries(configs), '.mcp.json': '{', '.env': 'FROM_FILE=1' });
  const words = ['--root', '/none', '--help', '--config', 'none', '${HOME}', '', '--', '-v'];
  const script = ['server.cjs', ...words];
  const nested = relayed([], relayed(['--env', 'UNSET_NAME'], script));
  const [direct, wrapped] = await Promise.all(
    [script, nested].map(async (args) => tell(await greeted(t, args, place))),
  );
  assert.deepEqual([wrapped.args, wrapped.cwd], [words, place.cwd]);
  assert.deepEqual(wrapped.env, direct.env);
});

test("the server gets its host's greeting and log level, and the host gets the server's revision", async (t) => {
  const host = await greeted(t, relayed([], ['server.cjs']), deskWith(t), { revision: '2025-06-18' });
  assert.equal(host.greeting.protocolVersion, '2025-03-26');
  const { got } = await tell(host);
  const clientInfo = { name: 'editor', version: '3.1.0' };
  const params = {
    protocolVersion: '2025-06-18',
    capabilities: { roots: { listChanged: true } },
    clientInfo,
  };
  assert.deepEqual(got[0], { method: 'initialize', params });
  assert.deepEqual(host.heard, [
    { method: 'notifications/message', params: { level: 'debug', data: 'called' } },
  ]);
  await host.ask('logging/setLevel', { level: 'error' });
  const levels = (await tell(host)).got.filter(({ method }) => method === 'logging/setLevel');
  assert.deepEqual(
    levels.map((each) => each.params.level),
    ['error'],
  );
});

test('a host that speaks late, or declares more after its probe, is still the one that its server knows', async (t) => {
  const place = deskWith(t);
  const [late, probing] = [place, deskWith(t)].map((each) => rawHost(t, relayed([], ['server.cjs']), each));
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  assert.deepEqual(await probing.ask('server/discover', { _meta }), { error: -32601 });
  await until(() => existsSync(join(place.cwd, 'starts')));
  for (const host of [late, probing]) {
    await host.greet();
    const { params } = (await tell(host)).got.find(({ method }) => method === 'initialize');
    assert.deepEqual(
      [params.clientInfo.name, params.capabilities],
      ['editor', { roots: { listChanged: true } }],
    );
  }
});

test("the server's stderr is passed on byte for byte", async (t) => {
  const noise = Buffer.from(`\x1b[31mred\r\n\n  \xff\0 sesame-1234 ${'x'.repeat(5000)} no end`, 'latin1');
  const place = deskWith(t, {}, { NOISE: noise.toString('hex'), TOKEN: 'sesame-1234' });
  const host = rawHost(t, relayed(['--env', 'TOKEN'], ['server.cjs']), place);
  host.child.stderr.setEncoding('latin1');
  await host.greet();
  assert.equal((await host.close()).stderr, noise.toString('latin1'));
});

test('a lazy relay keeps a copy for each value of an --env variable, and writes none of them', async (t) => {
  const place = deskWith(t);
  for (const [TOKEN, starts] of [
    ['first-secret', 1],
    ['first-secret', 1],
    ['other-secret', 2],
  ]) {
    const args = relayed(['--lazy', '--env', 'TOKEN'], ['server.cjs']);
    const host = await greeted(t, args, { ...place, env: { ...place.env, TOKEN } });
    await host.ask('ping');
    await host.ask('logging/setLevel', { level: 'info' });
    assert.equal((await host.ask('tools/list')).tools[0].description, TOKEN);
    assert.equal((await host.close()).code, 0);
    assert.equal(startsIn(place), starts);
  }
  const files = readdirSync(place.env.HOME, { recursive: true }).filter((file) => file.endsWith('.json'));
  assert.equal(files.length, 2);
  for (const file of files) assert.doesNotMatch(readFileSync(join(place.env.HOME, file), 'utf8'), /-secret/);
});

test('a relay that is killed, or whose input ends, leaves no server', async (t) => {
  const ends = [(host) => host.child.kill('SIGKILL'), (host) => host.close()];
  await Promise.all(
    ends.map(async (end) => {
      const host = await greeted(t, relayed([], ['server.cjs', 'stay']), deskWith(t));
      const { pid } = await tell(host);
      await end(host);
      await until(() => !isAlive(pid));
    }),
  );
});

test('a command that does not exist is named on stderr, and the relay exits with 1', async (t) => {
  for (const flags of [[], ['--lazy']]) {
    const host = rawHost(t, [...relayed(flags, []).slice(0, -1), 'no-such-server'], deskWith(t));
    await host.greet().catch(() => {});
    const { code, stderr } = await host.ended;
    assert.equal(code, 1);
    assert.match(stderr, /"no-such-server" could not be started.*PATH/);
  }
});

test('a wrong command line of mcp:relay is refused before anything starts', async (t) => {
  const place = deskWith(t);
  for (const [flags, message] of [
    [['node'], /after "--"/],
    [['--env', 'TOKEN=sesame'], /^--env takes a variable's name alone(?!.*sesame)/],
    [['--config', 'server.cjs'], /reads no config file/],
    [['--watch', '--shared'], /Leave one of them out/],
    [['--watch-path', 'none'], /names no file/],
  ]) {
    const { code, stderr } = await runNode(relayed(flags, ['server.cjs']), place);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.equal(existsSync(join(place.cwd, 'starts')), false);
});

test('with --watch, a save restarts the server and the host keeps its session', async (t) => {
  const place = deskWith(t);
  const host = await greeted(t, relayed(['--watch'], ['server.cjs']), place);
  const before = await tell(host);
  appendFileSync(join(place.cwd, 'server.cjs'), '\n');
  await host.printed(/Restarting/, 'stderr');
  assert.notEqual((await tell(host)).pid, before.pid);
});

test('with --lazy and --shared, neither the background process nor the server starts before a call', async (t) => {
  const place = deskWith(t, {}, { TOKEN: 'sesame-1234', UNNAMED: '1' });
  const args = relayed(['--lazy', '--shared', '--env', 'TOKEN', '--env', 'UNSET_NAME'], ['server.cjs']);
  // The server's parent is the background process.
  const stop = async ({ ppid }) => {
    process.kill(ppid);
    await until(() => !isAlive(ppid));
  };
  const first = await greeted(t, args, place);
  const listed = await first.ask('tools/list');
  const told = await tell(first);
  await first.close();
  await stop(told);
  assert.deepEqual([told.env.TOKEN, told.env.UNNAMED], ['sesame-1234', undefined]);

  const filesOfHome = () => readdirSync(place.env.HOME, { recursive: true }).toSorted();
  const before = filesOfHome();
  const hosts = await Promise.all([greeted(t, args, place), greeted(t, args, place)]);
  const lists = await Promise.all(hosts.map((host) => host.ask('tools/list')));
  const idle = [startsIn(place), filesOfHome()];
  const [one, other] = await Promise.all(hosts.map(tell));
  await Promise.all(hosts.map((host) => host.close()));
  await stop(one);
  assert.deepEqual(lists, [listed, listed]);
  assert.deepEqual(idle, [1, before]);
  assert.equal(one.pid, other.pid);
});
