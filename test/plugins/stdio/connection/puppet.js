import { StdioConnection } from '../../../../dist/plugins/stdio/connection/stdio-connection.js';
import { repoPath } from '../../../support/repo-path.js';
import { until } from '../../../support/until.js';

export const PUPPET = repoPath('fixtures/children/puppet.js');
export const POSIX = { skip: process.platform === 'win32' && 'needs POSIX processes' };

/** A connection that is closed after the test, with a record of all that it emits and logs. Not started. */
export function watched(t, launch, options) {
  const seen = { message: [], error: [], stderr: [], exit: [], writable: [], order: [], logged: [] };
  const log = (line) => seen.logged.push(line);
  const logger = { debug: log, info: log, warn: log, error: log };
  const connection = new StdioConnection(launch, { name: 'puppet', logger, ...options });
  t.after(() => connection.close());
  for (const event of ['message', 'error', 'stderr', 'exit', 'writable']) {
    connection.on(event, (value) => seen[event].push(value));
  }
  for (const event of ['message', 'exit', 'closing', 'close'])
    connection.on(event, () => seen.order.push(event));
  let lastId = 0;
  const request = (method, params) => {
    connection.send({ jsonrpc: '2.0', id: ++lastId, method, params });
    return lastId;
  };
  return {
    connection,
    seen,
    request,
    tell: (method, params) => connection.send({ jsonrpc: '2.0', method, params }),
    async call(method, params) {
      const id = request(method, params);
      return (await until(() => seen.message.find((message) => message.id === id))).result;
    },
    cause: new Promise((resolve) => connection.on('closing', resolve)),
    closed: new Promise((resolve) => connection.on('close', resolve)),
  };
}

/** The puppet fixture, once it is ready. `does` names what it does first. */
export async function puppet(t, { does = [], ...launch } = {}, options) {
  const server = watched(t, { command: process.execPath, args: [PUPPET, ...does], ...launch }, options);
  await server.connection.start();
  await until(() => server.seen.message.length > 0);
  server.seen.message.length = server.seen.order.length = 0;
  return server;
}

/** The `[target, signal]` of each signal that this process sends during the test. */
export function signalsSent(t) {
  const sent = [];
  const { kill } = process;
  process.kill = (target, signal) => {
    if (signal !== 0) sent.push([target, signal]);
    return kill.call(process, target, signal);
  };
  t.after(() => void (process.kill = kill));
  return sent;
}
