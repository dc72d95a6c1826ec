import {
  defaultExport,
  importFile,
  isFile,
  runLoader,
  type Sketch,
  type SketchContext,
} from '../../../src/app/index.ts';
import {
  type Awaitable,
  ConfigError,
  ExplainedError,
  kindOf,
  quote,
  stackOf,
  unknownName,
} from '../../../src/base/index.ts';
import type { Message } from '../protocol/index.ts';
import { dispatch, type DispatcherOptions, isServable, type Servable } from '../server/index.ts';
import type { Transport } from '../transport/index.ts';
import type { LoadedConfig, ServeEntry } from './config/read-config.ts';
import type { Trace } from './trace.ts';

/**
 * Returns what `name` serves, or `undefined` to leave it to the next resolver. `loaded` is the value of the
 * name's `serve` entry, if it has one.
 */
export type Resolver = (name: string, loaded: unknown) => Awaitable<Servable | undefined>;

/**
 * Finds the server that a name stands for, as `mcp:cli <name>` does. `mcpProvider()` offers it once the app
 * has booted.
 *
 * @example
 * await app.get(ServerRegistry).serve('notes', transport);
 */
export class ServerRegistry {
  /** @internal The options that every dispatcher of the app shares. */
  readonly options: DispatcherOptions;
  /** @internal Returns the sketch of `mcp:cli` for a name that is relayed, which starts its server as its host. */
  relayOnStdio:
    | ((
        context: SketchContext<Message | (() => void)>,
      ) => Promise<Sketch<Message | (() => void)>> | undefined)
    | undefined;
  readonly #config: LoadedConfig;
  readonly #root: string;
  readonly #trace: Trace;
  readonly #resolvers: Resolver[] = [(_name, loaded) => (isServable(loaded) ? loaded : undefined)];

  /** @internal */
  constructor(config: LoadedConfig, root: string, trace: Trace, options: DispatcherOptions) {
    this.options = options;
    this.#config = config;
    this.#root = root;
    this.#trace = trace;
  }

  /** @internal Adds a resolver, which is asked after the earlier ones. */
  extend(resolver: Resolver): void {
    this.#resolvers.push(resolver);
  }

  /**
   * Loads what `name` stands for: a `serve` entry (with `sdkProvider()`, also one of the official SDK), or
   * with `gatewayProvider()` a relay of an `mcpServers` entry.
   * @throws If the name is unknown or disabled, or its module fails to load or exports no server.
   *
   * @example
   * const handler = createHttpHandler(await app.get(ServerRegistry).resolve('notes'));
   */
  async resolve(name: string): Promise<Servable> {
    const entry = this.#config.serve.get(name);
    const loaded = entry === undefined ? undefined : await this.#load(name, entry);
    for (const resolver of this.#resolvers) {
      const servable = await resolver(name, loaded);
      if (servable) return servable;
    }
    if (entry === undefined) throw new ConfigError(this.#whyUnknown(name));
    throw new ConfigError(
      `serve.${name} gave ${kindOf(loaded)}, which is no server. Make the result of createServer() the default ` +
        'export, or with sdkProvider() a server of the official SDK.',
    );
  }

  /**
   * Serves what `name` stands for on `transport`, with the app's loop, logger, `stateKey` and trace.
   * Resolves once the transport has started. Close the transport to stop: running calls then get 10 seconds
   * to finish.
   * @throws What `resolve` or the transport's `start` throws.
   *
   * @example
   * await app.get(ServerRegistry).serve('notes', transport);
   */
  async serve(name: string, transport: Transport): Promise<void> {
    const server = await this.resolve(name);
    await dispatch(server, this.#trace.tap(transport, name), this.options);
  }

  /** @internal Has the app's trace record the messages of `transport`, which it returns. */
  traced<T extends Transport>(transport: T, name: string): T {
    return this.#trace.tap(transport, name);
  }

  async #load(name: string, entry: ServeEntry): Promise<unknown> {
    try {
      if (typeof entry === 'function') return defaultExport(await runLoader(entry));
      if (typeof entry !== 'string') return entry;
      const path = process.getBuiltinModule('node:path').resolve(this.#root, entry);
      if (!isFile(path))
        throw new ConfigError(
          `There is no file ${path}. For a module of a package, write () => import('…').`,
        );
      return defaultExport(await importFile(path));
    } catch (error) {
      const reason = error instanceof ExplainedError ? error.message : stackOf(error);
      throw new ConfigError(`Cannot load the server ${quote(name)}: ${reason}`, { cause: error });
    }
  }

  #whyUnknown(name: string): string {
    const { serve, entries, whereFrom } = this.#config;
    if (entries.get(name)?.disabled) return `${quote(name)} is disabled in its entry. ${whereFrom}`;
    // A URL is not repeated, since it may hold a password or a key.
    if (name.includes('://') && !entries.has(name))
      return `No server has this URL as its name. Give it an mcpServers entry, and register gatewayProvider(). ${whereFrom}`;
    return entries.has(name)
      ? `${quote(name)} is an mcpServers entry, not a serve entry. Register gatewayProvider() to relay it.`
      : `${unknownName('server', name, [...new Set([...serve.keys(), ...entries.keys()])])} ${whereFrom}`;
  }
}
