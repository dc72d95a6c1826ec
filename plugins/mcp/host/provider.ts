import type { Provider } from '../../../src/app/index.ts';
import { loadClient } from '../client/index.ts';
import { ClientManager } from './client-manager.ts';
import { bootConfig, type LoadedConfig, readMcpConfig } from './config/read-config.ts';
import { ServerRegistry } from './server-registry.ts';
import { Trace } from './trace.ts';

/**
 * Returns the provider that reads `mcp.config.*`, and offers the `ClientManager` and the `ServerRegistry`.
 * The provider of a transport lists it in `requires`, so an app seldom registers it itself.
 *
 * @example
 * const provider = { name: 'websocket', requires: [mcpProvider()], boot(app) {} };
 */
export function mcpProvider(): Provider {
  let opened: { clients: ClientManager; trace: Trace } | undefined;
  return {
    name: 'mcp',
    register(app) {
      app.option('config', {
        type: 'string',
        value: 'FILE',
        summary: 'Read the MCP config from this file. May be repeated',
      });
      app.option('trace', { type: 'string', value: 'FILE', summary: 'Append each message to this file' });
    },
    async boot(app) {
      const { loop, logger, root } = app;
      const config = await bootConfig(app);
      const trace = new Trace(config.trace, logger);
      if (config.entries.size > 0) await loadClient();
      const reread = (): Promise<LoadedConfig> => readMcpConfig(app, config.files);
      const clients = new ClientManager(config, { loop, logger, root, trace, reread });
      const servers = new ServerRegistry(clients.config, root, trace, {
        loop,
        logger,
        stateKey: config.stateKey,
      });
      opened = { clients, trace };
      app.provide(ClientManager, () => clients);
      app.provide(ServerRegistry, () => servers);
    },
    async shutdown() {
      await opened?.clients.close();
      opened?.trace.close();
    },
  };
}
