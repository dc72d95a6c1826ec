import type { App } from '../../src/app/app.ts';
import { bareEntry, type Entry } from '../mcp/config/entry.ts';

/** The entry that starts this same program to serve one of its `serve` entries, as a harness would. */
export function servedEntry({ options }: App, name: string): Entry {
  const flags = ['root', 'config'].flatMap((flag) => {
    const value = options[flag];
    return typeof value === 'string' ? [`--${flag}=${value}`] : [];
  });
  return {
    ...bareEntry(name),
    type: 'stdio',
    command: process.execPath,
    args: [...process.execArgv, ...process.argv.slice(1, 2), 'mcp:cli', ...flags, '--', name],
    cwd: process.cwd(),
    inheritEnv: true,
  };
}
