import type { App } from '../../src/app/index.ts';
import { unknownName, UsageError } from '../../src/base/index.ts';
import { type Client, ClientManager, type ClientOptions, type Entry } from '../mcp/index.ts';
import { followTasks } from '../tasks/index.ts';
import { servedEntry } from '../gateway/internal.ts';

/** A `serve` or `mcpServers` entry, as a command reaches it. */
export interface NamedServer {
  readonly name: string;
  readonly section: 'serve' | 'mcpServers';
  readonly disabled: boolean;
  /** Throws if the entry cannot be used. */
  entry(): Entry;
  open(options?: ClientOptions): Promise<Client>;
}

/** A name that is under both `serve` and `mcpServers` means the `serve` entry, as it does for `mcp:cli`. */
export function allServers(app: App): NamedServer[] {
  const clients = app.get(ClientManager).use(followTasks());
  const { serve, entries } = clients.config;
  const served = [...serve.keys()].map((name): NamedServer => {
    const notes = entries.has(name) ? ['It hides the mcpServers entry of the same name.'] : [];
    const entry = { ...servedEntry(app, name), notes };
    const open = (options?: ClientOptions): Promise<Client> => clients.adopt(entry, options);
    return { name, section: 'serve', disabled: false, entry: () => entry, open };
  });
  const consumed = [...entries].map(([name, { disabled }]): NamedServer => {
    const open = async (options?: ClientOptions): Promise<Client> => clients.client(name, options);
    return { name, section: 'mcpServers', disabled, entry: () => clients.entry(name), open };
  });
  return [...served, ...consumed.filter(({ name }) => !serve.has(name))];
}

/** Returns the server that a name or a URL stands for. Throws a `UsageError` for an unknown name. */
export function findServer(app: App, word: string): NamedServer {
  const name = app.get(ClientManager).nameFor(word);
  const servers = allServers(app);
  const found = servers.find((server) => server.name === name);
  if (found) return found;
  const known = servers.map((server) => server.name);
  throw new UsageError(`${unknownName('server', name, known)} ${app.get(ClientManager).config.whereFrom}`);
}

/** Returns whether an entry, with its variables not yet expanded, has one for which the editor prompts. */
export function needsInput(written: Entry | undefined): boolean {
  return JSON.stringify(written ?? '').includes('${input:');
}
