// node bench/desk.js [--rounds N]
// Five hosts open the same eight real servers and use two: direct, after mcp:wrap, and after mcp:wrap --share.
// It needs Linux, and the npm registry for its first run.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { root } from '../scripts/paths.js';
import { proportionalMiB, residentMiB, withDescendants } from './processes.js';
import { median } from './rounds.js';
import { stage } from './stage.js';

const HOSTS = 5;
/** How long processes get to come to rest before their memory is read. */
const SETTLE = 2000;
const PATIENCE = 300_000;
/** With a version, npx starts from its cache and asks no registry, which is the direct way at its best. */
const SERVERS = {
  files: ['@modelcontextprotocol/server-filesystem@2026.8.31', '.'],
  memory: ['@modelcontextprotocol/server-memory@2026.8.31'],
  everything: ['@modelcontextprotocol/server-everything@2026.8.31'],
  thinking: ['@modelcontextprotocol/server-sequential-thinking@2026.8.31'],
  github: ['@modelcontextprotocol/server-github@2025.4.8'],
  context7: ['@upstash/context7-mcp@4.7.1'],
  playwright: ['@playwright/mcp@0.0.86'],
  notion: ['@notionhq/notion-mcp-server@2.5.2'],
};
const USED = { files: 'list_allowed_directories', memory: 'read_graph' };
const WAYS = { direct: undefined, wrapped: [], shared: ['--share', '*'] };
const AIMS = { wrapped: { memory: 0.5, time: 0.2 }, shared: { memory: 0.3, time: 0.2 }, idle: 1.5 };

const rounds = Number(parseArgs({ options: { rounds: { type: 'string', default: '3' } } }).values.rounds);
const sum = (values) => values.reduce((total, value) => total + value, 0);

const { folder } = stage();
// Not in the staged project, where npx would take the peers for the servers.
const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'wakeloop-desk-')));
process.on('exit', () => fs.rmSync(home, { recursive: true, force: true }));
const env = { PATH: process.env.PATH, HOME: home, WAKELOOP_HOME: join(home, 'wakeloop') };
const wakeloop = (...args) =>
  execFileSync(process.execPath, [join(folder, 'node_modules/wakeloop/dist/plugins/cli/bin.js'), ...args], {
    cwd: home,
    env,
    encoding: 'utf8',
  });

/** The cache outlives the run, and is filled with this user's own npm settings. */
function fillCache() {
  const cache = join(root, 'node_modules/.cache/wakeloop-desk');
  fs.writeFileSync(join(home, '.npmrc'), `cache=${cache}\noffline=true\nupdate-notifier=false\n`);
  for (const [spec] of Object.values(SERVERS))
    execFileSync(
      'npm',
      ['exec', '--yes', '--ignore-scripts', '--cache', cache, '--package', spec, '-c', ':'],
      {
        cwd: home,
        stdio: 'inherit',
      },
    );
}

function entriesOf(way) {
  const file = join(home, `${way}.json`);
  const entries = Object.entries(SERVERS).map(([name, args]) => [
    name,
    { command: 'npx', args: ['-y', ...args] },
  ]);
  fs.writeFileSync(file, JSON.stringify({ mcpServers: Object.fromEntries(entries) }));
  if (WAYS[way]) wakeloop('mcp:wrap', '--config', file, ...WAYS[way]);
  return Object.entries(JSON.parse(fs.readFileSync(file, 'utf8')).mcpServers);
}

/** One server of one host, which speaks as today's editors do and uses no library. */
function open([name, { command, args }]) {
  const child = spawn(command, args, { cwd: home, env, stdio: ['pipe', 'pipe', 'ignore'], detached: true });
  const closed = once(child, 'close');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let lastId = 0;
  async function ask(method, params) {
    const id = ++lastId;
    send({ id, method, params });
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`${name} ended during ${method}.`);
      const reply = JSON.parse(value);
      if (reply.id !== id || reply.method) continue;
      if (!reply.result || reply.result.isError)
        throw new Error(`${name} failed ${method}: ${String(value)}`);
      return reply.result;
    }
  }
  return {
    name,
    pid: child.pid,
    async list() {
      const clientInfo = { name: 'editor', version: '1.0.0' };
      await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
      send({ method: 'notifications/initialized' });
      return (await ask('tools/list', {})).tools.length;
    },
    use: () => ask('tools/call', { name: USED[name], arguments: {} }),
    async close() {
      child.stdin.end();
      const timer = setTimeout(() => process.kill(-Number(child.pid), 'SIGKILL'), 10_000);
      await closed;
      clearTimeout(timer);
    },
  };
}

async function measure(entries, hosts) {
  const timer = setTimeout(() => {
    throw new Error(`The servers did not answer within ${PATIENCE} ms.`);
  }, PATIENCE);
  const began = performance.now();
  const servers = Array.from({ length: hosts }, () => entries.map(open)).flat();
  try {
    const tools = sum(await Promise.all(servers.map((server) => server.list())));
    const time = performance.now() - began;
    await Promise.all(servers.filter(({ name }) => name in USED).map((server) => server.use()));
    await sleep(SETTLE);
    const pids = withDescendants([...servers.map(({ pid }) => pid), ...backgroundPids()]);
    const idle = servers.filter(({ name }) => !(name in USED)).map(({ pid }) => pid);
    return {
      tools,
      time,
      processes: pids.length,
      memory: sum(pids.map(proportionalMiB)),
      idle: eachOf(idle),
    };
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    wakeloop('mcp:stop');
    clearTimeout(timer);
  }
}

function backgroundPids() {
  return JSON.parse(wakeloop('mcp:status', '--json')).processes.map(({ pid }) => pid);
}

function eachOf(pids) {
  return { rss: median(pids.map(residentMiB)), pss: median(pids.map(proportionalMiB)) };
}

/** As many as there are relays, since PSS depends on how many processes share Node's own pages. */
async function measureBareNode() {
  const script = join(home, 'bare.mjs');
  fs.writeFileSync(script, `process.stdin.resume();\nprocess.stdout.write('ready');\n`);
  const length = HOSTS * Object.keys(SERVERS).length;
  const children = Array.from({ length }, () => spawn(process.execPath, [script], { env }));
  await Promise.all(children.map(({ stdout }) => once(stdout, 'data')));
  await sleep(SETTLE);
  const each = eachOf(children.map(({ pid }) => pid));
  await Promise.all(children.map((child) => (child.stdin.end(), once(child, 'exit'))));
  return each;
}

fillCache();
const ways = Object.keys(WAYS).map((name) => ({ name, entries: entriesOf(name), runs: [] }));
// The first start after a wrap runs each server once, to keep its lists.
for (const { entries } of ways) await measure(entries, 1);
for (let round = 0; round < rounds; round++)
  for (const { entries, runs } of ways) runs.push(await measure(entries, HOSTS));

const [direct, wrapped] = ways;
const mark = (value, aim) => `${value.toFixed(2)}${value > aim ? `, above ${aim}` : ''}`;
const rowOf = ({ name, runs }) => {
  const of = (figure) => Math.round(median(runs.map((run) => run[figure])));
  const share = (figure) =>
    mark(median(runs.map((run, round) => run[figure] / direct.runs[round][figure])), AIMS[name]?.[figure]);
  return {
    tools: of('tools'),
    processes: of('processes'),
    'PSS, MiB': of('memory'),
    'of direct': share('memory'),
    'all listed, ms': of('time'),
    'of its time': share('time'),
  };
};
console.table(Object.fromEntries(ways.map((way) => [way.name, rowOf(way)])));
const bare = await measureBareNode();
for (const kind of ['rss', 'pss']) {
  const relay = median(wrapped.runs.map(({ idle }) => idle[kind]));
  const figures = `${relay.toFixed(1)} MiB for an idle relay, ${bare[kind].toFixed(1)} for bare Node`;
  console.log(`${kind.toUpperCase()}: ${figures}. Ratio: ${mark(relay / bare[kind], AIMS.idle)}`);
}
// A shared server is told of more capabilities than these hosts have, and one of them then lists more tools.
if (ways.some(({ runs }) => runs.some(({ tools }) => tools < direct.runs[0].tools)))
  throw new Error('A way listed fewer tools than the direct one.');
