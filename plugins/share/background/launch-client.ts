import { type App, count, duration, Settings } from '../../../src/app/index.ts';
import { ignore } from '../../../src/base/index.ts';
import { type Client, ClientManager } from '../../mcp/index.ts';
import type { StdioConnection, StdioConnectionOptions } from '../../stdio/index.ts';
import type { Launch } from '../protocol.ts';
import { RootlessConnection } from './rootless-connection.ts';

/** What a server writes and logs may hold secrets that nobody named, so none of it reaches the log. */
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };
/** A legacy server keeps the roots that it was told, and would use one client's for all. So it is offered none. */
const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: { tools: {} } };

export function stdioOptionsOf({ stdio }: Launch): StdioConnectionOptions {
  return new Settings([{ source: 'The launch', values: stdio }]).read((settings) => ({
    shutdownGrace: settings.get('shutdownGrace', duration),
    maxQueuedBytes: settings.get('maxQueuedBytes', count),
    maxLineBytes: settings.get('maxLineBytes', count),
  }));
}

/** Returns the client of a launch. It spawns the server after `predecessor`, and shows `follow` each connection first. */
export function clientOf(
  app: App,
  launch: Launch,
  predecessor: Promise<void> | undefined,
  follow: (connection: StdioConnection) => void,
): Client {
  const {
    name,
    argv: [command = '', ...args],
    cwd,
    root,
    env,
    secrets,
    shown,
    entry,
  } = launch;
  const options = {
    ...stdioOptionsOf(launch),
    name,
    root,
    hostEnv: env,
    secrets,
    shownCommand: shown,
    loop: app.loop,
    logger: SILENT,
  };
  const manager = app
    .get(ClientManager)
    .sibling(SILENT)
    .extend('stdio', async ({ pty }) => {
      await predecessor;
      const connection = new RootlessConnection({ command, args, cwd, pty, inheritEnv: true }, options);
      follow(connection);
      return connection;
    });
  const client = manager.set(name, { ...entry, command }).client(name);
  client.introduceAs({ clientInfo: undefined, capabilities: CAPABILITIES });
  return client;
}
