import { type App, restartFlags } from '../../src/app/index.ts';
import type { Entry } from '../mcp/index.ts';
import { bareEntry } from '../mcp/internal.ts';

const paths = process.getBuiltinModule('node:path');

/** The entry that starts this same program to serve one of its `serve` entries, as a harness would. */
export function servedEntry(app: App, name: string): Entry {
  const { root } = app.options;
  const flags = [
    ...(typeof root === 'string' ? ['--root', paths.resolve(root)] : []),
    ...app.optionValues('config').flatMap((file) => ['--config', paths.resolve(file)]),
    ...app.optionValues('harness').flatMap((harness) => ['--harness', harness]),
  ];
  return {
    ...bareEntry(name),
    type: 'stdio',
    command: process.execPath,
    args: [...restartFlags(), ...process.argv.slice(1, 2), ...servingWords(name, flags)],
    cwd: process.cwd(),
    inheritEnv: true,
  };
}

/** Returns the words after the script that serve `name` on stdio. A name that looks like an option goes after `--`. */
export function servingWords(name: string, flags: readonly string[]): string[] {
  return name.startsWith('-') ? ['mcp:cli', ...flags, '--', name] : ['mcp:cli', name, ...flags];
}
