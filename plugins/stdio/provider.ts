import type { App, Provider } from '../../src/app/index.ts';
import { ConfigError, quote } from '../../src/base/index.ts';
import { ClientManager, type Entry, mcpProvider } from '../mcp/index.ts';
import { ServerRegistry } from '../mcp/plugin.ts';
import { StdioSettings } from './config.ts';
import { StdioConnection } from './connection/stdio-connection.ts';
import { type Mail, StdioServerSketch } from './server/stdio-server-sketch.ts';

/** The options of each command that can restart its server on a save. */
export const WATCH_OPTIONS = {
  watch: { type: 'boolean', summary: 'Restart the server when its code changes' },
  'watch-path': {
    type: 'string',
    multiple: true,
    value: 'PATH',
    summary: 'Watch this file or folder too. May be repeated',
  },
} as const;

/**
 * Returns the provider for stdio. It reads `stdio.config.*`, adds the command `mcp:cli`, and lets clients
 * start the entries that have a `command`. It registers `mcpProvider()` too.
 *
 * @example
 * const app = new App({ root: '.' }).register(stdioProvider());
 */
export function stdioProvider(): Provider {
  return {
    name: 'stdio',
    requires: [mcpProvider()],
    register(app) {
      app.sketch<Mail>({
        name: 'mcp:cli',
        usage: '<name>',
        summary: 'Serve a server on stdio',
        options: { ...WATCH_OPTIONS, 'watch-path': { ...WATCH_OPTIONS['watch-path'], default: [] } },
        ownsStdout: true,
        create(context) {
          const servers = app.get(ServerRegistry);
          const relay = servers.relayOnStdio?.(context);
          if (relay) return relay;
          if (app.get(ClientManager).config.watchPaths)
            throw new ConfigError(
              '--watch needs a relay. Register gatewayProvider(), from wakeloop/gateway.',
            );
          return new StdioServerSketch(context, servers.resolve(context.args[0] ?? ''));
        },
      });
    },
    async boot(app) {
      const settings = (await app.settings('stdio')).read((all) => new StdioSettings(all));
      app.provide(StdioSettings, () => settings);
      app.get(ClientManager).extend('stdio', (entry) => connectionTo(app, entry));
    },
  };
}

/** Returns a connection, not yet started, for an entry that has a `command`. */
export function connectionTo(app: App, entry: Entry): StdioConnection {
  const { name, command, shown, secrets } = entry;
  if (command === undefined) throw new ConfigError(`The entry ${quote(name)} needs a "command".`);
  const { loop, logger, root } = app;
  const { client, maxLineBytes } = app.get(StdioSettings);
  return new StdioConnection(
    { ...entry, command },
    { ...client, maxLineBytes, name, loop, logger, root, shownCommand: shown, secrets },
  );
}
