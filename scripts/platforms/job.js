// The job that every platform must do. It is copied, with the programs beside it, into a project that has wakeloop
// installed, and is run there by the platform's own runtime: `<runtime> job.js [step...]`.
// It prints one line for each step, and exits with 1 if any failed. WAKELOOP_BIN names the bin where it cannot be resolved.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import {
  callTool,
  endChildren,
  entryFor,
  isWindows,
  project,
  scratch,
  start,
  startEntry,
  wakeloop,
  within,
} from './children.js';

const STEPS = { serve, init, consume, kill, http, wrap, share };
const STEP_TIMEOUT = 60_000;

/** What a tool prints must reach stderr, and leave nothing but messages on stdout. */
async function serve() {
  const server = startEntry(entryFor('server.js'));
  assert.equal(await callTool(server, 'greet', { name: 'Ada' }), 'Hello, Ada!');
  for (const way of ['log', 'info', 'debug', 'dir', 'table', 'count', 'group', 'write', 'child'])
    assert.ok(server.stderr.includes(`printed by ${way}`), `Stderr lacks what ${way} printed.`);
}

async function init() {
  const root = fs.mkdtempSync(join(project, 'starter-'));
  try {
    const { mcpServers } = JSON.parse(await wakeloop('init', '--root', root));
    assert.equal(await callTool(startEntry(mcpServers.hello), 'greet', { name: 'Ada' }), 'Hello, Ada!');
    assert.equal(await wakeloop('mcp:call', 'hello', 'greet', 'name=Ada', '--root', root), 'Hello, Ada!\n');
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}

function consume() {
  return endStubbornServer(async (host) => {
    host.child.stdin.end();
    await host.succeeded();
  });
}

function kill() {
  return endStubbornServer((host) => host.child.kill('SIGKILL'));
}

/** The server holds a connection to this process, so its end is an event on every system. */
async function endStubbornServer(endHost) {
  const witness = createServer().listen(0, '127.0.0.1');
  await once(witness, 'listening');
  const connected = once(witness, 'connection');
  try {
    const { command, args } = entryFor('stubborn.js', String(witness.address().port));
    const line = [command, ...args].map((word) => `"${word}"`).join(' ');
    const wrapper = join(scratch, isWindows ? 'wrapper.cmd' : 'wrapper');
    // The last line keeps the shell from replacing itself with the server.
    fs.writeFileSync(wrapper, isWindows ? `@${line}\r\n` : `#!/bin/sh\n${line}\nexit $?\n`, { mode: 0o755 });
    const host = startHost({ command: wrapper }, 'pid');
    assert.match(await host.line(), /^\d+$/);
    const [socket] = await connected;
    try {
      const gone = new Promise((resolve) => socket.on('error', resolve).on('close', resolve).resume());
      await endHost(host);
      await within(20_000, gone, 'The server outlived its host.');
    } finally {
      socket.destroy();
    }
  } finally {
    witness.close();
  }
}

async function http() {
  const server = start(entryFor('server.js', '--http'));
  const url = await server.line();
  for (const protocol of ['auto', 'legacy']) {
    const host = startHost({ url, protocol }, 'ask');
    assert.equal(await host.line(), 'Hello, Ada!');
    host.child.stdin.end();
    await host.succeeded();
  }
  server.child.stdin.end();
  await server.succeeded();
}

async function wrap() {
  const file = join(scratch, 'editor.json');
  const before = `${JSON.stringify({ mcpServers: { hello: entryFor('server.js') } }, undefined, 2)}\n`;
  fs.writeFileSync(file, before);
  await wakeloop('mcp:wrap', '--config', file);
  const { hello } = JSON.parse(fs.readFileSync(file, 'utf8')).mcpServers;
  assert.ok(hello.args.includes('mcp:relay'), 'The entry was not wrapped.');
  assert.equal(await callTool(startEntry(hello), 'greet', { name: 'Ada' }), 'Hello, Ada!');
  await wakeloop('mcp:unwrap', '--config', file);
  assert.equal(fs.readFileSync(file, 'utf8'), before);
}

async function share() {
  const status = async () => JSON.parse(await wakeloop('mcp:status', '--json')).servers;
  try {
    const hosts = [0, 1].map(() => startHost({ ...entryFor('server.js'), shared: true }, 'pid'));
    const [first, second] = await Promise.all(hosts.map((host) => host.line()));
    assert.equal(first, second, 'Each client has a server of its own.');
    assert.deepEqual(
      (await status()).map(({ pid, clients }) => ({ pid, clients })),
      [{ pid: Number(first), clients: 2 }],
    );
    for (const host of hosts) host.child.stdin.end();
    await Promise.all(hosts.map((host) => host.succeeded()));
  } finally {
    await wakeloop('mcp:stop');
  }
  assert.deepEqual(await status(), []);
}

/** The config has a comment, so that the host needs the library that reads such files. */
function startHost(entry, tool) {
  const file = join(fs.mkdtempSync(join(scratch, 'host-')), 'mcp.json');
  const mcpServers = { only: entry.command ? { ...entry, cwd: dirname(scratch) } : entry };
  fs.writeFileSync(file, `// One server.\n${JSON.stringify({ mcpServers })}`);
  return start(entryFor('host.js', file, tool));
}

async function main(names) {
  for (const name of names.length > 0 ? names : Object.keys(STEPS)) {
    try {
      assert.ok(Object.hasOwn(STEPS, name), `The steps are ${Object.keys(STEPS).join(', ')}.`);
      await within(STEP_TIMEOUT, STEPS[name](), 'The step took too long.');
      console.log(`ok   ${name}`);
      endChildren();
    } catch (error) {
      process.exitCode = 1;
      console.log(`FAIL ${name}: ${error.message}\n${endChildren()}`);
    }
  }
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
  process.exit();
}

// No program of the job has a top-level await, since each is also bundled as CommonJS.
void main(process.argv.slice(2));
