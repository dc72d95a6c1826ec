// What only Windows can get wrong. Windows Node runs this file in a project that has wakeloop installed. It starts itself
// again as the host and as the server, by its first argument.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer as createListener } from 'node:net';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { createClients } from 'wakeloop/agent';
import { createServer } from 'wakeloop/mcp';
import { runStdio, StdioConnection } from 'wakeloop/stdio';

const self = import.meta.filename;
const bin = resolve('node_modules/wakeloop/dist/plugins/cli/bin.js');
const folder = resolve('windows cases');
const shim = join(folder, 'shim.cmd');
const plain = { command: process.execPath, args: [self, 'server'] };
const PATIENCE = 45_000;

const within = (what, promise) =>
  Promise.race([
    promise,
    once(AbortSignal.timeout(PATIENCE), 'abort').then(() => assert.fail(`Waited in vain for ${what}.`)),
  ]);
const wakeloop = async (...args) =>
  (await promisify(execFile)(process.execPath, [bin, ...args], { timeout: PATIENCE })).stdout;
const newPipe = () => `\\\\.\\pipe\\wakeloop-check-${crypto.randomUUID()}`;
const pidOf = async (clients) => (await clients.client('it').callTool('pid')).content[0].text;

async function withClients(entry, use) {
  const clients = await createClients({
    mcpServers: { it: { restart: false, startTimeout: PATIENCE, ...entry } },
  });
  try {
    return await use(clients);
  } finally {
    await clients.close();
  }
}

/** A stubborn server holds a connection to this pipe, so its end is seen with no pid, which could be reused. */
async function lifeline() {
  const path = newPipe();
  const listener = createListener().listen(path);
  await once(listener, 'listening');
  const ended = new Promise((done) =>
    listener.once('connection', (socket) => {
      listener.close();
      socket.on('error', done).on('close', done).resume();
    }),
  );
  return { path, ended };
}

/** Wine 8 lets a second process listen on a pipe's name, which Windows refuses. */
async function arePipesExclusive() {
  const [path, first, second] = [newPipe(), createListener(), createListener()];
  await once(first.listen(path), 'listening');
  const refusal = await once(second.listen(path), 'listening').catch((error) => error);
  for (const listener of [first, second]) listener.close();
  if (refusal.code !== 'EADDRINUSE') console.log('not checked: a second gateway on a pipe that is taken');
  return refusal.code === 'EADDRINUSE';
}

const ROLES = {
  async server(path) {
    // It outlives its stdin and its parent, but not the check.
    if (path) {
      const held = connect(path).on('error', () => {});
      await once(held, 'connect');
      held.on('close', () => process.reallyExit(1));
      process.exit = () => {};
    }
    await runStdio(createServer({ name: 'it', version: '1' }).tool('pid', {}, () => String(process.pid)));
  },
  async host(path) {
    const it = { command: shim, args: [path], startTimeout: PATIENCE };
    console.log(await pidOf(await createClients({ mcpServers: { it } })));
  },
};

const CASES = {
  async 'a killed host leaves no stubborn server behind a .cmd, and ends no other process'() {
    const [its, other] = [await lifeline(), await lifeline()];
    await withClients({ command: shim, args: [other.path] }, async (clients) => {
      const bystander = await pidOf(clients);
      const host = spawn(process.execPath, [self, 'host', its.path]);
      host.stderr.pipe(process.stderr);
      await within("the host's first call", once(host.stdout, 'data'));
      host.kill('SIGKILL');
      await within("the end of the killed host's server", its.ended);
      assert.equal(await pidOf(clients), bystander);
    });
    await within('the end of the server that was closed', other.ended);
  },

  async 'a server whose .cmd was killed is ended too'() {
    const { path, ended } = await lifeline();
    const connection = new StdioConnection({ command: shim, args: [path] });
    await connection.start();
    const answered = new Promise((done) => connection.on('message', done));
    connection.send({ jsonrpc: '2.0', id: 1, method: 'ping' });
    await within('an answer', answered);
    process.kill(connection.pid);
    await within("the server's end", ended);
    await connection.close();
  },

  async 'a command is found by PATHEXT, and what is missing is SPAWN_FAILED'() {
    writeFileSync(join(folder, 'script'), '#!/usr/bin/env no-such-runtime\r\n');
    assert.match(await withClients({ command: 'shim', env: { Path: folder } }, pidOf), /^\d+$/);
    for (const [entry, message] of [
      [{ command: 'no-such-command' }, /"no-such-command" was not found.*PATH searched: \w:/s],
      [{ command: join(folder, 'none.cmd') }, /There is no file/],
      [{ command: join(folder, 'script') }, /interpreter "no-such-runtime"/],
      [{ command: 'npx -y server' }, /a whole command line/],
      [{ command: shim, cwd: join(folder, 'none') }, /Its cwd .* does not exist/],
    ])
      await assert.rejects(withClients(entry, pidOf), { code: 'SPAWN_FAILED', message });
  },

  async 'a gateway on a named pipe serves only those who know the secret'() {
    const [config, socket] = [join(folder, 'gateway.json'), join(folder, 'gateway.sock')];
    writeFileSync(config, JSON.stringify({ mcpServers: { it: plain } }));
    const serve = ['mcp:gateway', '--config', config, '--socket', socket];
    const gateway = spawn(process.execPath, [bin, ...serve]);
    const home = process.env.WAKELOOP_HOME;
    const list = (clients) => clients.client('it').listTools();
    try {
      const said = await within('the gateway', once(createInterface({ input: gateway.stderr }), 'line'));
      assert.match(said[0], /^Serving the gateway on /);
      assert.match(JSON.stringify(await withClients({ socket }, list)), /pid/);
      if (await arePipesExclusive()) await assert.rejects(wakeloop(...serve), /another process serves there/);
      process.env.WAKELOOP_HOME = join(folder, 'other home');
      await assert.rejects(withClients({ socket }, list), { code: 'SPAWN_FAILED', message: /did not prove/ });
    } finally {
      process.env.WAKELOOP_HOME = home;
      gateway.kill();
    }
  },

  async 'a wrapped .cmd is shared with a relay, outlives its clients, and ends at mcp:stop'() {
    const { path, ended } = await lifeline();
    const config = join(folder, 'editor.json');
    const before = JSON.stringify({ mcpServers: { it: { command: shim, args: [path] } } });
    writeFileSync(config, before);
    await wakeloop('mcp:wrap', '--config', config, '--share', 'it');
    const entry = JSON.parse(readFileSync(config, 'utf8')).mcpServers.it;
    assert.ok(entry.args.includes('mcp:relay'));
    // Wine hides the command line by which a sweep spares the background process, so no relay may be its parent here.
    const first = await withClients({ command: shim, args: [path], shared: true }, pidOf);
    assert.equal(await withClients(entry, pidOf), first);
    assert.equal(JSON.parse(await wakeloop('mcp:status', '--json')).servers.length, 1);
    await wakeloop('mcp:stop');
    await within("the shared server's end", ended);
    await wakeloop('mcp:unwrap', '--config', config);
    assert.equal(readFileSync(config, 'utf8'), before);
  },
};

const [role, ...rest] = process.argv.slice(2);
if (role) await ROLES[role](...rest);
else {
  mkdirSync(folder, { recursive: true });
  writeFileSync(shim, `@echo off\r\n"${process.execPath}" "${self}" server %*\r\n`);
  let failures = 0;
  for (const [title, run] of Object.entries(CASES)) {
    const start = Date.now();
    const error = await run().catch((thrown) => thrown);
    console.log(`${error ? 'FAILED' : 'ok'}: ${title} (${Date.now() - start} ms)`);
    if (!error) continue;
    console.log(error);
    failures++;
  }
  process.exit(failures > 0 ? 1 : 0);
}
