import { anObject, App, callback, check, Settings, text } from '../../src/app/index.ts';
import type { Logger } from '../../src/base/index.ts';
import { httpProvider } from '../http/index.ts';
import { ClientManager, type ClientOptions, type McpConfig } from '../mcp/index.ts';
import { shareProvider } from '../share/index.ts';
import { followTasks } from '../tasks/index.ts';

/** The servers of `createClients()`, and the options that all their clients get. */
export interface CreateClientsOptions extends ClientOptions {
  /**
   * The servers, by name. No variable in them is expanded. Each replaces the entry of its name in `configFile`.
   * @default {}
   */
  mcpServers?: McpConfig['mcpServers'];
  /**
   * A file of further entries, in wakeloop's format or any other client's. Its variables are expanded.
   * @default none, so that no file is read
   */
  configFile?: string;
  /**
   * Gets the clients' warnings and errors. `console` and pino fit.
   * @default a logger that writes to stderr
   */
  logger?: Logger;
}

/**
 * Resolves to a `ClientManager` with every transport. It starts no server until that is used, and reads no file that it
 * was not given, not even `.env`. Relative paths start from the working directory. Its clients follow tasks to
 * their results. Closing it ends all its servers.
 *
 * @throws if an option or an entry is invalid, or `configFile` cannot be read.
 * @example
 * await using clients = await createClients({ mcpServers: { files: { command: 'node', args: ['files.js'] } } });
 * const tools = await clients.router().listTools();
 */
export async function createClients(options: CreateClientsOptions = {}): Promise<ClientManager> {
  const source = 'createClients()';
  const settings = new Settings([{ source, values: check(`${source}: its options`, options, anObject) }]);
  settings.read((given) => {
    given.get('configFile', text);
    for (const key of ['mcpServers', 'logger', 'capabilities', 'clientInfo']) given.get(key, anObject);
    for (const key of ['onElicit', 'onSample', 'onRoots', 'onRequest', 'onLogin']) given.get(key, callback());
  });
  const { mcpServers: _, configFile, logger, ...clientOptions } = options;
  const app = new App({ root: process.cwd(), logger, configFiles: { mcp: configFile }, findsFiles: false });
  await app.register(shareProvider()).register(httpProvider()).boot();
  try {
    const clients = app.get(ClientManager).use(followTasks());
    await clients.standAlone(settings, clientOptions, () => app.close());
    return clients;
  } catch (error) {
    await app.close();
    throw error;
  }
}
