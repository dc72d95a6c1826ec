// Starts the programs of the job on the runtime that runs it, with a home folder of their own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';

export const isWindows = process.platform === 'win32';
export const project = dirname(process.argv[1]);
export const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'job-')));

const { NODE_OPTIONS = '', ...inherited } = process.env;
const env = { ...inherited, HOME: scratch, USERPROFILE: scratch, WAKELOOP_HOME: join(scratch, 'home') };
const runtimeWords = process.versions.deno ? ['run', '--allow-all'] : [];
/** Yarn passes its loaders in `NODE_OPTIONS`, which a harness does not have. */
const loaders = (NODE_OPTIONS.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', ''));
const started = [];

/** Returns the entry that runs a program of the job. */
export function entryFor(file, ...args) {
  return { command: process.execPath, args: [...runtimeWords, ...loaders, join(project, file), ...args] };
}

export function start({ command, args }, options) {
  const child = spawn(command, args, { cwd: project, env, ...options });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const closed = new Promise((resolve) => child.on('error', resolve).on('close', resolve));
  const running = {
    child,
    stderr: '',
    async line() {
      const { done, value } = await lines.next();
      assert.ok(!done, 'A program ended before it had answered.');
      return value;
    },
    /** Resolves to the rest of stdout, once the program has exited with 0. */
    async succeeded() {
      let rest = '';
      for await (const line of lines) rest += `${line}\n`;
      assert.equal(await closed, 0, `${args.join(' ')} ended with ${await closed}.\n${rest}`);
      return rest;
    },
  };
  child.stdin.on('error', () => {});
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  started.push(running);
  return running;
}

/** Starts an entry as a harness does: word for word, and from a folder outside the project. */
export function startEntry({ command, args }) {
  // Deno rewrites the arguments of a child that is Deno, which would hide a faulty entry.
  const viaEnv = process.versions.deno && !isWindows;
  return start(viaEnv ? { command: 'env', args: [command, ...args] } : { command, args }, { cwd: scratch });
}

/** Runs the bin as a package manager does, and resolves to its stdout. */
export function wakeloop(...args) {
  const bin =
    process.env.WAKELOOP_BIN ??
    join(dirname(createRequire(process.argv[1]).resolve('wakeloop/package.json')), 'dist/plugins/cli/bin.js');
  const entry = { command: process.execPath, args: [...runtimeWords, bin, ...args] };
  return start(entry, { env: { ...env, NODE_OPTIONS } }).succeeded();
}

/** Greets a server, calls one tool and ends the input. Resolves to the text, if stdout had only the two replies. */
export async function callTool(server, name, args) {
  const send = (message) => server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const request = async (id, method, params) => {
    send({ id, method, params });
    const line = await server.line();
    const reply = line.startsWith('{"') && JSON.parse(line);
    assert.ok(reply.id === id && reply.result, `Stdout has this in place of a result: ${line}`);
    return reply.result;
  };
  const clientInfo = { name: 'job', version: '1' };
  await request(1, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  const { content } = await request(2, 'tools/call', { name, arguments: args });
  server.child.stdin.end();
  assert.equal(await server.succeeded(), '');
  return content[0].text;
}

/** Kills the programs that still run, and returns what all of them wrote on stderr. */
export function endChildren() {
  const all = started.splice(0);
  for (const { child } of all) child.kill('SIGKILL');
  return all.map(({ stderr }) => stderr).join('');
}

export function within(timeout, promise, message) {
  let timer;
  const late = new Promise((_resolve, reject) => (timer = setTimeout(reject, timeout, new Error(message))));
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
