import {
  type App,
  formatDuration,
  releaseMemory,
  type Sketch,
  type SketchContext,
} from '../../src/app/index.ts';
import { ExplainedError, messageOf, quote, writeStderr } from '../../src/base/index.ts';
import { within } from '../../src/loop/index.ts';
import { type Client, ClientManager, ConnectionError, type Server } from '../mcp/index.ts';
import { DISPATCHER_DEFAULTS } from '../mcp/internal.ts';
import { StdioServerSketch } from '../stdio/index.ts';
import type { Mail } from '../stdio/internal.ts';
import { proxy, soleProxy } from './proxy/proxy.ts';
import { refuseRecursion } from './recursion.ts';

/** How long a relay on stdio waits for its host's first request before it starts its server in its own name. */
export const HOST_TIMEOUT = 2000;
/** How long after its host's first request a lazy relay, whose server no call has started, takes itself to be at rest. */
const REST_DELAY = 1000;

/** One entry, served under its own names. It is started first, so that a relay that cannot work says so at once. */
export async function openRelay(app: App, name: string): Promise<Server> {
  const client = relayedClient(app, name);
  const relay = proxy(client);
  await client.ready().catch((error: unknown) => {
    if (!needsLogin(error)) throw new ExplainedError(messageOf(error), { cause: error });
    app.logger.warn(messageOf(error));
  });
  return relay;
}

/** Returns the sketch that relays an `mcpServers` entry. */
export function entrySketch(context: SketchContext<Mail>, name: string): Sketch<Mail> {
  const { app } = context;
  const isLazy = app.get(ClientManager).config.entries.get(name)?.written?.lazy === true;
  return relaySketch(context, { client: relayedClient(app, name), waitsForHost: isLazy });
}

/** The server behind a relay on stdio. */
export interface Relayed {
  readonly client: Client;
  /** Whether only its host starts it, however long that takes. A lazy server's copy belongs to its host's capabilities. */
  readonly waitsForHost: boolean;
  /** Returns what is served. It calls `onHost` at the host's first request. */
  readonly serve?: (onHost: () => void) => Server;
  /** Returns what is printed when the server fails to start. */
  readonly explain?: (error: unknown) => string;
}

/** A relay on stdio. It starts its server as its host would have, and exits if that fails, even with no host. */
export function relaySketch(context: SketchContext<Mail>, relayed: Relayed): Sketch<Mail> {
  const { loop, stop } = context;
  const {
    client,
    waitsForHost,
    serve = (onHost) => soleProxy(client, onHost),
    explain = messageOf,
  } = relayed;
  const { name } = client;
  let started: Promise<true> | undefined;
  const fail = (reason: string): true => {
    if (client.status !== 'closed') writeStderr(`${reason}\n`);
    stop(1);
    return true;
  };
  const stay = (reason: string): true => {
    writeStderr(`${reason}\n`);
    return true;
  };
  const start = (): Promise<true> =>
    (started ??= client.ready().then(
      () => true,
      (error: unknown) => (needsLogin(error) ? stay(messageOf(error)) : fail(explain(error))),
    ));
  const stopOnceStarted = async (): Promise<void> => {
    const { drainTimeout } = DISPATCHER_DEFAULTS;
    if (await within(loop, drainTimeout, start())) stop();
    else
      fail(
        `The input ended, and MCP server ${quote(name)} did not start within ${formatDuration(drainTimeout)}.`,
      );
  };
  const meetHost = async (): Promise<void> => {
    await start();
    if (waitsForHost)
      loop.after(REST_DELAY, () => client.status === 'idle' && releaseMemory(), { keepAlive: false });
  };
  if (!waitsForHost) loop.after(HOST_TIMEOUT, () => void start(), { keepAlive: false });
  return new StdioServerSketch(
    { ...context, stop: (exitCode) => (exitCode ? stop(exitCode) : void stopOnceStarted()) },
    serve(() => void meetHost()),
  );
}

/** Returns the client of an entry, whose server's stderr becomes this process's. */
export function relayedClient(app: App, name: string): Client {
  refuseRecursion(app, `The relay of "${name}"`);
  const client = app.get(ClientManager).client(name);
  client.on('stderr', (line) => writeStderr(`${line}\n`));
  return client;
}

/** A login in another terminal mends this failure, so a relay outlives it. */
function needsLogin(error: unknown): boolean {
  return error instanceof ConnectionError && error.needsLogin;
}
