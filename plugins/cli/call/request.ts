// What `mcp:call`, `mcp:read` and `mcp:prompt` share: their options, the server's start, and the status line.
import { duration, type SketchContext } from '../../../src/app/index.ts';
import {
  ExplainedError,
  printable,
  quote,
  unknownName,
  UsageError,
  writeStderr,
} from '../../../src/base/index.ts';
import {
  type CallOptions,
  type Client,
  ClientManager,
  type ClientOptions,
  ConnectionError,
} from '../../mcp/index.ts';
import { behindRelay } from '../behind-relay.ts';
import { StatusLine } from '../output/status-line.ts';
import { findServer, type NamedServer } from '../servers.ts';
import { explain } from '../task.ts';
import { readWords, type Written } from './arguments.ts';
import { elicitor } from './elicitation.ts';
import { withFiles } from './files.ts';
import type { Destination } from './result.ts';
import { SaveFolder } from './save-folder.ts';

/** A server that has started, for one command. */
export interface Reached {
  readonly client: Client;
  /** The options of a request for a list. */
  readonly listing: CallOptions;
  /** Shows `doing` on the status line, and returns the options of the command's own request. */
  readonly begin: (doing: string) => CallOptions;
}

/** Starts the server that the first argument names, and runs `work` with it. */
export async function withServer<T>(
  context: SketchContext,
  signal: AbortSignal,
  work: (reached: Reached) => Promise<T>,
): Promise<T> {
  const { app, loop, args, options } = context;
  const limits = limitsOf(options.timeout);
  const server = findServer(app, args[0] ?? '');
  const status = new StatusLine(loop, signal);
  let hasBegun = false;
  try {
    status.show(`Starting ${printable(server.name)}`);
    const client = await open(context, server, { onElicit: elicitor(server.name, status, signal) });
    if (server.section === 'serve')
      client.on('stderr', (line) => status.aside(async () => writeStderr(`${line}\n`)));
    await client.ready();
    status.clear();
    return await work({
      client,
      listing: { signal, timeout: server.entry().startTimeout },
      begin(doing) {
        hasBegun = true;
        status.show(printable(doing));
        return { ...limits, signal, onProgress: (each) => status.showProgress(each) };
      },
    });
  } catch (error) {
    const isLate = error instanceof ConnectionError && error.code === 'TIMEOUT';
    if (!isLate || !hasBegun || options.timeout === undefined) throw error;
    // The client names the limit by its key, and the user knows it by the option.
    throw new ExplainedError(explain(error).replace('within maxTimeout', 'within --timeout'), {
      cause: error,
    });
  } finally {
    status.end();
  }
}

/** Returns the arguments after the name of the tool or prompt, with their files read. */
export function writtenOf({ app, args }: SketchContext, signal: AbortSignal): Promise<Written> {
  return withFiles(readWords(args.slice(2)), (message) => app.logger.warn(message), signal);
}

/** Makes the folder of `--save`, so call it before the request. */
export function destinationOf({ options, stdout }: SketchContext): Destination {
  const folder = typeof options.save === 'string' ? new SaveFolder(options.save) : undefined;
  return { stdout, folder, json: options.json === true };
}

/** Returns the item of this name, or throws a `UsageError` with the nearest name. */
export function named<Item extends { name: string }>(kind: string, name: string, items: Item[]): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const known = items.map((item) => item.name);
  throw new UsageError(unknownName(kind, name, known));
}

function open({ app, options }: SketchContext, server: NamedServer, given: ClientOptions): Promise<Client> {
  if (options.shared !== true) return server.open(given);
  const entry = server.entry();
  if (entry.type !== 'stdio')
    throw new UsageError(`--shared keeps a program running, and ${quote(server.name)} has no "command".`);
  // A shared relay would be a second process that only passes messages on.
  return app.get(ClientManager).adopt({ ...behindRelay(entry).entry, shared: true }, given);
}

/** `--timeout` replaces both of the entry's limits, so that it can allow more time as well as less. */
function limitsOf(given: unknown): CallOptions {
  if (given === undefined) return {};
  const maxTimeout = duration.read(given);
  if (maxTimeout === undefined)
    throw new UsageError(`--timeout must be ${duration.expected}, not ${quote(given)}.`);
  return { timeout: false, maxTimeout };
}
