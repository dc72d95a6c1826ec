// A host that writes its own lines, so that a test sees exactly what a server or a relay sends.
import { createInterface } from 'node:readline';
import { startNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { tempFolder } from '../../support/temp-folder.js';

export const MODERN = '2026-07-28';

/** The arguments for Node that put `mcp:relay` before a script. */
export const relayed = (flags, args) => [
  repoPath('dist/plugins/cli/bin.js'),
  'mcp:relay',
  ...flags,
  '--',
  process.execPath,
  ...args,
];

/** A working folder with `files`, and a home of its own. */
export function desk(t, files, env) {
  const home = tempFolder(t);
  return { cwd: tempFolder(t, files), env: { HOME: home, WAKELOOP_HOME: home, ...env } };
}

/** Starts Node with `args`. A modern host probes first, and falls back to `initialize` if that is refused. */
export function rawHost(t, args, options, { revision = '2025-11-25', roots = [] } = {}) {
  const started = startNode(t, args, options);
  const waiting = new Map();
  const heard = [];
  const send = (message) => started.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: 'editor', version: '3.1.0' };
  const capabilities = { roots: { listChanged: true } };
  let _meta =
    revision === MODERN
      ? {
          'io.modelcontextprotocol/protocolVersion': MODERN,
          'io.modelcontextprotocol/clientInfo': clientInfo,
          'io.modelcontextprotocol/clientCapabilities': capabilities,
        }
      : undefined;
  let lastId = 0;
  createInterface({ input: started.child.stdout }).on('line', (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === undefined) return waiting.get(id)(error ? { error: error.code } : result);
    heard.push({ method, params });
    if (id !== undefined) send({ id, result: method === 'roots/list' ? { roots } : {} });
  });
  const ask = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, resolve);
      send({ id: lastId, method, params: { _meta, ...params } });
      void started.ended.then(({ stderr }) => reject(new Error(`No answer to ${method}: ${stderr}`)));
    });
  async function greet() {
    const found = _meta && (await ask('server/discover'));
    if (found && !found.error) return found;
    _meta = undefined;
    const protocolVersion = found ? '2025-11-25' : revision;
    const greeting = await ask('initialize', { protocolVersion, capabilities, clientInfo });
    send({ method: 'notifications/initialized' });
    return greeting;
  }
  const close = () => (started.child.stdin.end(), started.ended);
  return Object.assign(started, { ask, greet, heard, close });
}
