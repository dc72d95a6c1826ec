import type { Provider } from '../../src/app/index.ts';
import { gatewayProvider } from '../gateway/index.ts';
import { ClientManager } from '../mcp/index.ts';

/**
 * Returns the provider for entries that are `shared`. It runs their servers in the user's background process, which it
 * starts when one is first needed. It registers `gatewayProvider()` too.
 *
 * @example
 * app.register(shareProvider());
 */
export function shareProvider(): Provider {
  return {
    name: 'share',
    requires: [gatewayProvider()],
    boot(app) {
      app
        .get(ClientManager)
        .shareWith(
          async (entry) => new (await import('./client/shared-connection.ts')).SharedConnection(app, entry),
        );
    },
  };
}
