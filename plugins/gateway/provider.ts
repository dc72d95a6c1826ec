import type { OptionDefinition, Provider } from '../../src/app/index.ts';
import { ClientManager } from '../mcp/index.ts';
import { ServerRegistry } from '../mcp/plugin.ts';
import { stdioProvider } from '../stdio/index.ts';
import { type Mail, WATCH_OPTIONS } from '../stdio/internal.ts';

const pattern = (summary: string): OptionDefinition => ({
  type: 'string',
  multiple: true,
  value: 'PATTERN',
  summary,
});

/**
 * Adds `mcp:gateway` and `mcp:relay`, lets `mcp:cli` relay an `mcpServers` entry and take `--watch`, and lets clients
 * use `socket` entries.
 *
 * @example
 * app.register(gatewayProvider());
 */
export function gatewayProvider(): Provider {
  return {
    name: 'gateway',
    requires: [stdioProvider()],
    register(app) {
      app.sketch<Mail>({
        name: 'mcp:gateway',
        summary: 'Serve all mcpServers entries as one server',
        options: {
          socket: {
            type: 'string',
            value: 'PATH',
            summary: 'Serve many processes on a local socket, not one on stdio',
          },
          'allow-server': pattern('Serve only the servers that match'),
          'deny-server': pattern('Never start the servers that match'),
          'allow-tool': pattern('Serve only the tools that match'),
          'deny-tool': pattern('Hide and refuse the tools that match'),
          search: { type: 'boolean', summary: 'List a search for tools in place of the tools' },
          'max-result-bytes': {
            type: 'string',
            value: 'N',
            summary: 'Cut longer results, and offer the rest',
          },
          schemas: { type: 'string', value: 'NAME', summary: 'Fit schemas to openai, anthropic or gemini' },
        },
        ownsStdout: true,
        create: async (context) => (await import('./gateway-sketch.ts')).gatewaySketch(context),
      });
      app.sketch<Mail>({
        name: 'mcp:relay',
        usage: '-- <command> [args…]',
        summary: 'Run any stdio server under supervision, with no config file',
        options: {
          lazy: { type: 'boolean', summary: 'List from a kept copy, and start the server at its first call' },
          shared: { type: 'boolean', summary: 'Use one server for all who ask for the same launch' },
          env: {
            type: 'string',
            multiple: true,
            value: 'NAME',
            summary: 'Name a variable that belongs to the launch. May be repeated',
          },
          ...WATCH_OPTIONS,
        },
        ownsStdout: true,
        findsFiles: false,
        create: async (context) => (await import('./command/command-sketch.ts')).commandSketch(context),
      });
    },
    boot(app) {
      const clients = app.get(ClientManager);
      clients.extend('socket', async (entry) =>
        (await import('./socket-entry.ts')).socketConnectionTo(app, entry),
      );
      app.get(ServerRegistry).relayOnStdio = (given) => {
        const name = clients.nameFor(given.args[0] ?? '');
        const context = { ...given, args: [name, ...given.args.slice(1)] };
        const { watchPaths } = clients.config;
        if (watchPaths)
          return import('./watch/watch-name.ts').then(({ watchName }) =>
            watchName(context, name, watchPaths),
          );
        if (clients.config.serve.has(name) || !clients.names.includes(name)) return undefined;
        return import('./relay.ts').then(({ entrySketch }) => entrySketch(context, name));
      };
      app.get(ServerRegistry).extend(async (name, loaded) => {
        if (loaded !== undefined || !clients.names.includes(name)) return undefined;
        return (await import('./relay.ts')).openRelay(app, name);
      });
    },
  };
}
