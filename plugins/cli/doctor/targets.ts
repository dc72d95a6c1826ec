import { ConfigError, UsageError } from '../../../src/app/errors.ts';
import { unknownName } from '../../../src/app/nearest.ts';
import { quote } from '../../../src/app/printable.ts';
import type { SketchContext } from '../../../src/app/sketch.ts';
import { ClientManager } from '../../mcp/client/client-manager.ts';
import { bareEntry, type Entry } from '../../mcp/config/entry.ts';
import { ServerRegistry } from '../../mcp/server/registry.ts';
import { servedEntry } from '../served-entry.ts';

/** A server to examine, or why its entry cannot be used. */
export interface Target {
  readonly name: string;
  readonly entry: Entry | ConfigError;
}

const FORMS = 'Give one name, or a command after --, as in: mcp:doctor -- node server.js';

/** The servers that the command line asks for. There is at least one. */
export function targetsOf({ app, args, trailing }: SketchContext): Target[] {
  const [command, ...rest] = trailing;
  if (args.length > (trailing.length || 1)) throw new UsageError(FORMS);
  if (command !== undefined) return [adHoc(command, rest)];

  const [wanted] = args;
  const clients = app.get(ClientManager);
  const served = app.get(ServerRegistry).names;
  const isWanted = (name: string): boolean => wanted === undefined || name === wanted;
  const targets = [
    ...served.filter(isWanted).map((name) => ({ name, entry: servedEntry(app, name) })),
    ...clients.names.filter(isWanted).map((name) => consumed(clients, name)),
  ];
  if (wanted !== undefined && targets.length === 0)
    throw new UsageError(`${unknownName('server', wanted, [...served, ...clients.names])} ${FORMS}`);
  const onStdio = targets.filter(({ name, entry }) => {
    if (entry instanceof ConfigError || entry.type === 'stdio') return true;
    app.logger.warn(`Skipped ${quote(name)}, which is not a stdio server.`);
    return false;
  });
  if (onStdio.length > 0) return onStdio;
  throw new ConfigError(
    'There is no stdio server to examine. Name a file with --config, or a command after --.',
  );
}

/** It runs as the shell would have run it. */
function adHoc(command: string, args: string[]): Target {
  const name = process.getBuiltinModule('node:path').basename(command);
  return {
    name,
    entry: { ...bareEntry(name), type: 'stdio', command, args, cwd: process.cwd(), inheritEnv: true },
  };
}

function consumed(clients: ClientManager, name: string): Target {
  try {
    return { name, entry: clients.entry(name) };
  } catch (error) {
    if (error instanceof ConfigError) return { name, entry: error };
    throw error;
  }
}
