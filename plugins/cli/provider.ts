import type { Provider } from '../../src/app/providers.ts';
import { stdioProvider } from '../stdio/provider.ts';

/** Adds the commands for people. Each loads its code only when it runs. */
export function cliProvider(): Provider {
  return { name: 'cli', requires: [stdioProvider()] };
}
