// Drives `mcp:cli` in a child process, one raw line at a time.
import { pathToFileURL } from 'node:url';
import { jsonLines, startNode } from '../../../support/child.js';
import { repoPath } from '../../../support/repo-path.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { until } from '../../../support/until.js';

export const BIN = repoPath('dist/plugins/cli/bin.js');
export const SERVER = pathToFileURL(repoPath('fixtures/served/server.js')).href;
export const POSIX = { skip: process.platform === 'win32' && 'needs POSIX' };

export const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
export const notification = (method, params) => ({ jsonrpc: '2.0', method, params });
export const INITIALIZED = notification('notifications/initialized');

export function initialize(protocolVersion = '2025-11-25', id = 'init') {
  const clientInfo = { name: 'driver', version: '1.0.0' };
  return request(id, 'initialize', { protocolVersion, capabilities: { roots: {} }, clientInfo });
}

function era(name, opening, _meta) {
  const ask = (id, method, params) => request(id, method, { ...params, _meta });
  const call = (id, tool, args = {}) => ask(id, 'tools/call', { name: tool, arguments: args });
  return { name, opening, request: ask, call };
}

/** Each has the `opening` messages of its era, and builds a `request` or a `call` of a tool. */
export const LEGACY = era('legacy', [initialize(), INITIALIZED]);
export const MODERN = era('modern', [], {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
});
export const ERAS = [LEGACY, MODERN];

/** A string is a line as it stands. */
export function lines(messages) {
  return messages.map((each) => `${typeof each === 'string' ? each : JSON.stringify(each)}\n`).join('');
}

export const textOf = (reply) => reply.result.content[0].text;

/** A root whose `served` is the fixture. `stdio` and `entry` are source text. */
export function project(t, { stdio, entry = `() => import('${SERVER}')`, files } = {}) {
  const configs = {
    'package.json': { type: 'module' },
    'mcp.config.js': `export default { serve: { served: ${entry} } };`,
    ...(stdio && { 'stdio.config.js': `export default ${stdio};` }),
  };
  return tempFolder(t, { ...configs, ...files }, { link: ['wakeloop', 'zod'] });
}

/** What `startNode` gives, and ways to talk. Takes the options of `project`, and `args`, `bin` and `spawn`. */
export function serve(t, { args = ['served'], bin = BIN, spawn, ...options } = {}) {
  const started = startNode(t, [bin, '--root', project(t, options), 'mcp:cli', ...args], spawn);
  const messages = () => jsonLines(started.stdout.slice(0, started.stdout.lastIndexOf('\n') + 1));
  const replyTo = (id) => messages().find((each) => each.id === id && !each.method);
  return Object.assign(started, {
    messages,
    send: (...sent) => void started.child.stdin.write(lines(sent)),
    reply: (id) => until(() => replyTo(id)),
    /** Sends the last messages and ends stdin. Gives what `ended` does, all `messages`, and `replyTo(id)`. */
    async finish(...sent) {
      started.child.stdin?.end(lines(sent));
      return { ...(await started.ended), messages: messages(), replyTo };
    },
  });
}

/** Each message as its id and its error's code, or `'ok'`. */
export function outcomes(messages) {
  return messages.map(({ id, error }) => [id, error?.code ?? 'ok']);
}
