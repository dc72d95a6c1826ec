import type { App } from '../../src/app/app.ts';
import { ConfigError } from '../../src/app/errors.ts';
import { quote } from '../../src/app/printable.ts';
import type { Provider } from '../../src/app/providers.ts';
import { ClientManager } from '../mcp/client/client-manager.ts';
import type { Entry } from '../mcp/config/entry.ts';
import { mcpProvider } from '../mcp/provider.ts';
import { ServerRegistry } from '../mcp/server/registry.ts';
import { StdioSettings } from './config.ts';
import { StdioConnection } from './connection/stdio-connection.ts';
import { type Mail, StdioServerSketch } from './server/stdio-server-sketch.ts';

/** Merges `stdio.config.*`, adds `mcp:cli`, and lets clients start the entries that have a `command`. */
export function stdioProvider(): Provider {
  return {
    name: 'stdio',
    requires: [mcpProvider()],
    register(app) {
      app.sketch<Mail>({
        name: 'mcp:cli',
        usage: '<name>',
        summary: 'Serve a server on stdio',
        ownsStdout: true,
        create: (context) =>
          new StdioServerSketch(context, app.get(ServerRegistry).resolve(context.args[0] ?? '')),
      });
    },
    async boot(app) {
      const settings = (await app.settings('stdio')).read((all) => new StdioSettings(all));
      app.provide(StdioSettings, () => settings);
      app.get(ClientManager).extend('stdio', (entry) => connectionTo(app, entry));
    },
  };
}

/** The connection that an entry with a `command` stands for, not yet started. */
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
