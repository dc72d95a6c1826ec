import type { Provider } from '../../src/app/index.ts';
import { gatewayProvider } from '../gateway/index.ts';

/**
 * Returns the provider for entries that are `shared`.
 *
 * @example
 * app.register(shareProvider());
 */
export function shareProvider(): Provider {
  return { name: 'share', requires: [gatewayProvider()] };
}
