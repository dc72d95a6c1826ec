import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { Socket } from 'node:net';
import {
  type App,
  outliveStrayErrors,
  readConfigFile,
  refuseExtra,
  type Sketch,
  type SketchContext,
} from '../../../src/app/index.ts';
import {
  ConfigError,
  ExplainedError,
  fieldsOf,
  messageOf,
  printable,
  quote,
  UsageError,
  writeStderr,
} from '../../../src/base/index.ts';
import { within } from '../../../src/loop/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { ServerRegistry } from '../../mcp/plugin.ts';
import { type HttpSettings, readHttpSettings } from '../config.ts';
import { listenerOf } from './adapters/node-listener.ts';
import { coreOn } from './core.ts';
import { guardUnsetToken } from './credentials.ts';
import { isLoopback, isWellKnown } from './host-and-origin.ts';
import { HttpServerTransport } from './http-server-transport.ts';
import { Refusal } from './refusal.ts';

const PATH = '/mcp';
/** How long clients have to read their last replies once all requests have ended. */
const FLUSH_TIMEOUT = 1000;

/** Creates the sketch of the command `mcp:http <name>`. */
export async function httpSketch({ app, loop, args, options }: SketchContext): Promise<Sketch> {
  refuseExtra({ args }, 1);
  const name = app.get(ClientManager).nameFor(args[0] ?? '');
  const port = portOf(options.port ?? '3000');
  const address = String(options.host ?? '127.0.0.1').replace(/^\[(.*)\]$/, '$1');
  const host = address.includes(':') ? `[${address}]` : address;
  const settings = await settingsOf(app);
  if (!isLoopback(host)) {
    if (!settings.token && !settings.authenticate && !settings.middleware) {
      throw new ConfigError(
        `Anyone who can reach ${quote(host)} could call this server. Set token, authenticate or middleware in ` +
          'http.config.ts, or leave out --host.',
      );
    }
    settings.allowedHosts ??= [host.toLowerCase(), 'localhost', '127.0.0.1', '[::1]'];
  }
  const registry = app.get(ServerRegistry);
  const transport = app.get(ServerRegistry).traced(new HttpServerTransport(app.logger), name);
  const servable = await registry.resolve(name);
  const { core, started } = coreOn(transport, servable, settings, registry.options, isWellKnown);
  const server = createServer(
    listenerOf((request, respond) =>
      request.pathname === PATH || request.pathname === `${PATH}/` || isWellKnown(request)
        ? core(request, respond)
        : respond(new Refusal(404, `The MCP endpoint is ${PATH}.`).answer),
    ),
  );
  server.on('timeout', closeIfIdle);
  let isStopping = false;
  return {
    async boot() {
      await started;
      if (isStopping) return;
      const url = `http://${host}:${await listen(server, address, port)}${PATH}`;
      server.on('error', (error) => app.logger.error(`The HTTP server serves on after: ${error.message}`));
      outliveStrayErrors(`MCP server ${quote(name)}`);
      writeStderr(`Serving ${quote(name)} at ${url}\n`);
    },
    async shutdown() {
      isStopping = true;
      const closed = new Promise((resolve) => server.close(resolve));
      await transport.close();
      await within(loop, FLUSH_TIMEOUT, closed);
      server.closeAllConnections();
    },
  };
}

async function settingsOf(app: App): Promise<HttpSettings> {
  const path = app.configFile('http');
  const file = path === undefined ? undefined : await readConfigFile(path);
  const settings = (await app.settings('http', file)).read(readHttpSettings);
  return file ? guardUnsetToken(settings, file, app.logger) : settings;
}

/**
 * Closes a kept-alive connection whose time is up. After a handler has blocked the process, timers fire before
 * waiting input is read, so the connection first gets a turn to show a request.
 */
function closeIfIdle(socket: Socket): void {
  const { bytesRead } = socket;
  setImmediate(() => socket.bytesRead === bytesRead && socket.destroy());
}

function portOf(given: unknown): number {
  if (typeof given === 'string' && /^\d+$/.test(given) && Number(given) < 2 ** 16) return Number(given);
  throw new UsageError(`--port must be a whole number from 0 to 65535, not ${quote(given)}.`);
}

/** Starts listening, and returns the port that the server got. */
async function listen(server: Server, address: string, port: number): Promise<number> {
  try {
    await once(server.listen(port, address), 'listening');
    return Number(fieldsOf(server.address()).port);
  } catch (error) {
    const reason = printable(messageOf(error));
    throw new ExplainedError(`Cannot listen: ${reason}. Choose another --port or --host.`, { cause: error });
  }
}
