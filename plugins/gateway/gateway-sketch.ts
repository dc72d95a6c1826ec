import type { App } from '../../src/app/app.ts';
import { UsageError } from '../../src/app/errors.ts';
import { writeStderr } from '../../src/app/logger.ts';
import { printable } from '../../src/app/printable.ts';
import type { Sketch, SketchContext } from '../../src/app/sketch.ts';
import { isStrings } from '../../src/app/unknown.ts';
import { ClientManager } from '../mcp/client/client-manager.ts';
import { dispatch } from '../mcp/server/dispatcher.ts';
import { ServerRegistry } from '../mcp/server/registry.ts';
import { outliveStrayErrors } from '../mcp/server/stray-errors.ts';
import { Trace } from '../mcp/trace.ts';
import { StdioSettings } from '../stdio/config.ts';
import { type Mail, StdioServerSketch } from '../stdio/server/stdio-server-sketch.ts';
import { Gateway } from './gateway.ts';
import { refuseRecursion } from './recursion.ts';
import { socketPath } from './socket/socket-path.ts';
import { SocketServer } from './socket/socket-server.ts';

export function gatewaySketch(context: SketchContext<Mail>): Sketch<Mail> {
  const { app, args, options } = context;
  if (args.length > 0)
    throw new UsageError(
      'mcp:gateway takes no name. To serve one entry under its own names, use mcp:cli <name>.',
    );
  const patterns = (flag: string): string[] => {
    const given = options[flag] ?? [];
    if (isStrings(given) && !given.includes('')) return given;
    throw new UsageError(`--${flag} needs a pattern that is not empty.`);
  };
  if (options.socket === '') throw new UsageError('--socket needs a path.');
  const path = typeof options.socket === 'string' ? socketPath(options.socket, process.cwd()) : undefined;
  refuseRecursion(app, 'mcp:gateway');
  const router = app.get(ClientManager).router({
    allowServers: patterns('allow-server'),
    denyServers: [...patterns('deny-server'), ...(path === undefined ? [] : entriesOf(app, path))],
    allowTools: patterns('allow-tool'),
    denyTools: patterns('deny-tool'),
  });
  const gateway = new Gateway(app, router);
  return path === undefined ? new StdioServerSketch(context, gateway) : socketSketch(app, gateway, path);
}

function socketSketch(app: App, gateway: Gateway, path: string): Sketch<Mail> {
  const { maxLineBytes, server, notifications } = app.get(StdioSettings);
  const transport = app
    .get(Trace)
    .tap(new SocketServer(path, { loop: app.loop, logger: app.logger, maxLineBytes }), gateway.info.name);
  return {
    async boot() {
      await dispatch(gateway, transport, { ...app.get(ServerRegistry).options, ...server, notifications });
      outliveStrayErrors(gateway.info.name);
      writeStderr(`Serving the gateway on ${printable(path)}\n`);
    },
    shutdown: () => transport.close(),
  };
}

/** The entries that lead to the gateway's own socket, as they do where it shares its config with its clients. */
function entriesOf(app: App, path: string): string[] {
  const clients = app.get(ClientManager);
  return clients.names.filter((name) => {
    try {
      const { socket } = clients.entry(name);
      return socket !== undefined && socketPath(socket, app.root) === path;
    } catch {
      return false;
    }
  });
}
