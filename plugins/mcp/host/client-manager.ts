import { anObject, check, Settings } from '../../../src/app/index.ts';
import {
  type Awaitable,
  ConfigError,
  type Fields,
  fieldsOf,
  ignore,
  type Logger,
  quote,
  unknownName,
  webUrl,
} from '../../../src/base/index.ts';
import type { Loop } from '../../../src/loop/index.ts';
import {
  bareEntry,
  Client,
  type ClientContext,
  type ClientOptions,
  type ClientUseOptions,
  type Entry,
  loadClient,
  OutgoingContext,
  Redactor,
  type TransportOwner,
} from '../client/index.ts';
import { type Middleware, type Plugin, withExtension } from '../protocol/index.ts';
import { Router, type RouterOptions } from '../router/index.ts';
import { ConnectionError, Emitter, type Transport } from '../transport/index.ts';
import type { McpServerConfig } from './config/define-config.ts';
import { type Changes, editsBetween, isSameEntry } from './config/differences.ts';
import { literalSource } from './config/literal-entry.ts';
import type { EntrySource, LoadedConfig } from './config/read-config.ts';
import { Departures } from './departures.ts';
import { Followers } from './followers.ts';
import type { Trace } from './trace.ts';
import { entryAt } from './url-entry.ts';

/** Makes the transport for one run of a server, not yet started. */
export type TransportCreator = (entry: Entry) => Awaitable<Transport>;

interface Services {
  readonly loop: Loop;
  readonly logger: Logger;
  readonly trace: Trace;
  /** The folder that the paths of entries start from. */
  readonly root: string;
  /** Reads the config as it is now. */
  reread(): Promise<LoadedConfig>;
}

/** A client and its entry, which it keeps after a `delete` for the calls that still wait for a start. */
interface Held {
  readonly client: Client;
  source: EntrySource;
}

/** The events of a manager, each with the arguments of its listener. */
interface ManagerEvents {
  /** The entry of this name was added, replaced or deleted. */
  change: [name: string];
}

const PROVIDERS = new Map([
  ['stdio', 'stdioProvider()'],
  ['http', 'httpProvider()'],
  ['sse', 'httpProvider()'],
  ['socket', 'gatewayProvider()'],
]);

/**
 * The clients of an app's `mcpServers` entries.
 *
 * @example
 * const neo4j = app.get(ClientManager).client('neo4j');
 */
export class ClientManager extends Emitter<ManagerEvents> {
  readonly #config: LoadedConfig;
  readonly #services: Services;
  readonly #entries: Map<string, EntrySource>;
  readonly #creators = new Map<string, (entry: Entry, owner: TransportOwner) => Awaitable<Transport>>();
  #createShared: TransportCreator | undefined;
  #loginId: ((entry: Entry) => Promise<string | undefined>) | undefined;
  readonly #clients = new Map<string, Held>();
  /** The options that each name was last given, which the client that follows a closed one gets too. */
  readonly #options = new Map<string, ClientOptions>();
  readonly #departures = new Departures();
  readonly #followers = new Followers();
  readonly #middleware = OutgoingContext.stack();
  /** The entries as the config had them when it was last read. */
  #configured: LoadedConfig['entries'];
  #reloading: Promise<unknown> = Promise.resolve();
  /** The options of every client, under its own. */
  #sharedOptions: ClientOptions | undefined;
  #closeApp: (() => Promise<void>) | undefined;
  #extensions: Fields = {};
  #isClosed = false;

  /** @internal */
  constructor(config: LoadedConfig, services: Services) {
    super(services.logger);
    this.#configured = config.entries;
    this.#entries = new Map(config.entries);
    this.#config = { ...config, entries: this.#entries };
    this.#services = services;
  }

  /** The names of the entries that are not disabled. */
  get names(): string[] {
    return [...this.#config.entries].filter(([, { disabled }]) => !disabled).map(([name]) => name);
  }

  /** @internal */
  get config(): LoadedConfig {
    return this.#config;
  }

  /**
   * Adds a transport for the entries of this `type`. `create` is called at each start of such a server, with
   * the entry and the client that the transport is for.
   *
   * @example
   * clientManager.extend('websocket', (entry) => new WebSocketTransport(entry.url));
   */
  extend(type: string, create: (entry: Entry, owner: TransportOwner) => Awaitable<Transport>): this {
    this.#creators.set(type, create);
    return this;
  }

  /** @internal Takes the function that makes the transport of each entry that is `shared`. */
  shareWith(create: TransportCreator): this {
    this.#createShared = create;
    return this;
  }

  /** @internal Returns a manager on the same loop, with no entry or transport, and a logger of its own. */
  sibling(logger: Logger): ClientManager {
    return new ClientManager({ ...this.#config, entries: new Map() }, { ...this.#services, logger });
  }

  /** @internal Takes the function that tells an entry's stored login from any other. A lazy copy is kept under that. */
  identifyLogins(loginId: (entry: Entry) => Promise<string | undefined>): this {
    this.#loginId = loginId;
    return this;
  }

  /**
   * Adds middleware to every client, present and future, outside the client's own. `ctx.server` tells them apart.
   *
   * @throws TypeError if `middleware` is no function.
   * @example
   * clientManager.use((request, next, ctx) => next().finally(() => console.error(ctx.server, request.method)));
   */
  use(middleware: Middleware<ClientContext>, options?: ClientUseOptions): this;
  /**
   * Adds middleware for one method, whose params and result are then typed.
   *
   * @throws TypeError if `method` is empty or `middleware` is no function.
   * @example
   * clientManager.use('tools/call', ({ params }, next, ctx) => audit(ctx.server, params.name).then(() => next()));
   */
  use<Method extends string>(
    method: Method,
    middleware: Middleware<ClientContext, Method>,
    options?: ClientUseOptions,
  ): this;
  /** Installs a plugin once, with the manager as its target, so that all clients share the plugin's state. */
  use(plugin: Plugin<ClientManager>): this;
  use(...args: unknown[]): this {
    this.#middleware.add(this, args);
    return this;
  }

  /**
   * Declares an extension for every client, present and future. A modern server learns of it with the next request. A
   * legacy server that is already running learns of it only when it next starts.
   *
   * @throws TypeError if `name` has no prefix or `settings` is no object.
   * @example
   * clientManager.extension('com.example/audit', { level: 2 });
   */
  extension(name: string, settings: Readonly<Fields> = {}): this {
    this.#extensions = withExtension(this.#extensions, name, settings);
    for (const { client } of this.#clients.values()) client.extension(name, settings);
    return this;
  }

  /**
   * Returns the client of an entry at once, without starting its server. A name has the same client until that is closed.
   * The next one has the same `options`, unless it is given others.
   *
   * @throws if the name is unknown or disabled, or if `options` are given for a client that exists already.
   * @example
   * const files = clientManager.client('files', { onRoots: () => [{ uri: 'file:///work' }] });
   */
  client(name: string, options?: ClientOptions): Client {
    const existing = this.#clients.get(name)?.client;
    if (existing && options) {
      throw new Error(
        `The client of ${quote(name)} already exists, so it takes no options. Give them at its first use, or to a call.`,
      );
    }
    if (existing) return existing;
    const client = this.#create(name, this.#source(name), options ?? this.#options.get(name));
    if (options) this.#options.set(name, options);
    return client;
  }

  /**
   * Adds an entry, or replaces one if it differs. No variable in it is expanded, and no server is started. A replaced
   * entry keeps its `Client`: running calls get 10 s to finish, and new ones wait until the old server is gone.
   * An entry can run any program, so check one that a user wrote.
   *
   * @throws if the entry is invalid or the manager is closed. Nothing has then changed.
   * @example
   * clientManager.set('tickets', { url: 'https://example.com/mcp' });
   */
  set(name: string, entry: McpServerConfig): this {
    if (this.#isClosed) throw closedError(name);
    const values = { [name]: check(`set(): the entry ${quote(name)}`, entry, anObject) };
    const source = literalSource(new Settings([{ source: 'set()', values }]), name);
    this.#apply(this.#usable(new Map([[name, source]])));
    return this;
  }

  /**
   * Removes an entry at once, and closes its client. Running calls get 10 s to finish. Resolves when the server is gone,
   * to whether there was such an entry.
   *
   * @example
   * await clientManager.delete('tickets');
   */
  async delete(name: string): Promise<boolean> {
    const existed = this.#entries.has(name);
    this.#apply(new Map([[name, undefined]]));
    await this.#departures.of(name);
    return existed;
  }

  /**
   * @internal Reads `config.files` again, and applies what changed in their `mcpServers`. Literal entries are left alone.
   * If a file is broken or a changed entry cannot be used, it rejects with the reason and changes nothing.
   */
  reload(): Promise<void> {
    const reloaded = this.#reloading.then(async () => {
      const { entries } = await this.#services.reread();
      if (this.#isClosed) return;
      const isLiteral = (name: string): boolean => this.#entries.get(name)?.written?.isLiteral === true;
      const edits = this.#usable(editsBetween(this.#configured, entries, isLiteral));
      this.#configured = entries;
      this.#apply(edits);
    });
    this.#reloading = reloaded.catch(ignore);
    return reloaded;
  }

  /**
   * Returns a new view of all servers' tools, for an agent loop. It starts no server until it is used.
   *
   * @example
   * const tools = await clientManager.router({ denyTools: ['*delete*'] }).listTools();
   */
  router(options: RouterOptions = {}): Router {
    return new Router(this, this.#services, options);
  }

  /** @internal The entry, with its variables expanded. Throws if it cannot be used. */
  entry(name: string): Entry {
    return this.#source(name).read();
  }

  /**
   * @internal Returns the name that a word of the command line stands for, which is safe to print. A URL that no entry
   * has becomes an entry. Only commands call this, so that a name which a program was sent never reaches the network.
   */
  nameFor(word: string): string {
    const entry = entryAt(word, this.#config);
    if (entry && !this.#entries.has(entry.name))
      this.#entries.set(entry.name, { disabled: entry.disabled, written: entry, read: () => entry });
    return entry?.name ?? word;
  }

  /** @internal The client of an entry that is not in the config. */
  async adopt(entry: Entry, options?: ClientOptions): Promise<Client> {
    const source = { disabled: false, written: entry, read: () => entry };
    await loadClient();
    return this.#create(entry.name, source, options);
  }

  /**
   * @internal Makes the manager stand for an app that nobody else holds. It takes the `mcpServers` of `given` as literal
   * entries, hands `options` to every client, and closes the app when it is closed.
   */
  async standAlone(given: Settings, options: ClientOptions, closeApp: () => Promise<void>): Promise<void> {
    this.#apply(given.map('mcpServers', literalSource));
    this.#sharedOptions = options;
    this.#closeApp = closeApp;
    await loadClient();
  }

  /** @internal Calls `follow` for each client, present and future, and what it returned when that client leaves. */
  eachClient(follow: (client: Client) => () => void): () => void {
    return this.#followers.add(follow);
  }

  /** Closes all clients side by side, and resolves when their servers are gone. `app.close()` calls it. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { client } of this.#clients.values()) void client.close();
    await this.#departures.closeAll();
    // The app closes its manager in turn, and that call must not wait for the app.
    const closeApp = this.#closeApp;
    this.#closeApp = undefined;
    await closeApp?.();
  }

  /** Closes all clients at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Throws if one of the entries could never start, so that it does not take the place of one that runs. */
  #usable(changes: Changes): Changes {
    for (const [name, source] of changes) {
      if (!source || source.disabled) continue;
      const entry = source.read();
      const { type, url = '' } = entry;
      if (entry.shared) checkShareable(entry);
      if (type === 'http' || type === 'sse') webUrl(url, `The "url" of ${quote(name)}`);
      // A provider of ours may not have booted yet.
      if (!this.#creators.has(type) && !PROVIDERS.has(type)) throw unhandled(type);
    }
    return changes;
  }

  /** Makes all changes before it tells of any, so that no listener sees a part of them. */
  #apply(changes: Changes): void {
    const changed = [...changes].filter(([name, source]) => {
      const old = this.#entries.get(name);
      const held = this.#clients.get(name);
      if (source) this.#entries.set(name, source);
      else this.#entries.delete(name);
      if (!source) this.#options.delete(name);
      if (held && source && !source.disabled) held.source = source;
      return source && old ? !isSameEntry(old, source) : source !== old;
    });
    for (const [name, source] of changed) {
      const client = this.#clients.get(name)?.client;
      if (source && !source.disabled) client?.replaceEntry(source.written ?? bareEntry(name));
      else if (client) this.#forget(client, () => client.closeWhenDrained());
    }
    for (const [name] of changed) this.emit('change', name);
  }

  #source(name: string): EntrySource {
    const { entries, whereFrom } = this.#config;
    const source = entries.get(name);
    if (!source) throw new ConfigError(`${unknownName('MCP server', name, this.names)} ${whereFrom}`);
    if (source.disabled)
      throw new ConfigError(`MCP server ${quote(name)} is disabled in its entry. ${whereFrom}`);
    return source;
  }

  #create(name: string, source: EntrySource, options?: ClientOptions): Client {
    const { loop, logger, root } = this.#services;
    if (this.#isClosed) throw closedError(name);
    const redactor = new Redactor();
    const predecessors = this.#departures.of(name);
    const client: Client = new Client(
      {
        loop,
        logger,
        entry: source.written ?? bareEntry(name),
        redactor,
        middleware: this.#middleware,
        launch: () => ({ entry: held.source.read(), root, loginId: this.#loginId }),
        createTransport: async (owner) => {
          const entry = held.source.read();
          redactor.learn(entry);
          return redactor.follow(await this.#transportFor(entry, owner, predecessors));
        },
        // This runs at the start of `client.close()`. A second call, a tick later, resolves when the server is gone.
        onClose: () => this.#forget(client, () => Promise.resolve().then(() => client.close())),
      },
      this.#sharedOptions ? { ...this.#sharedOptions, ...options } : options,
    );
    const held: Held = { client, source };
    for (const [extension, settings] of Object.entries(this.#extensions))
      client.extension(extension, fieldsOf(settings));
    this.#clients.set(name, held);
    this.#followers.joined(client);
    return client;
  }

  async #transportFor(
    entry: Entry,
    owner: TransportOwner,
    predecessors: Promise<void> | undefined,
  ): Promise<Transport> {
    const create = entry.shared ? this.#sharedCreator(entry) : this.#creators.get(entry.type);
    if (!create) throw unhandled(entry.type);
    await predecessors;
    return this.#services.trace.tap(await create(entry, owner), entry.name);
  }

  #sharedCreator(entry: Entry): TransportCreator {
    checkShareable(entry);
    if (this.#createShared) return this.#createShared;
    throw new ConfigError(
      `The entry ${quote(entry.name)} is "shared". Register shareProvider(), from wakeloop/share.`,
    );
  }

  #forget(client: Client, close: () => Promise<void>): void {
    if (this.#clients.get(client.name)?.client !== client) return;
    this.#clients.delete(client.name);
    this.#followers.left(client);
    this.#departures.add(client, close());
  }
}

function checkShareable({ name, type }: Entry): void {
  if (type === 'stdio') return;
  throw new ConfigError(
    `The entry ${quote(name)} has the type ${quote(type)}, and only one with a "command" can be "shared". Remove that key.`,
  );
}

function unhandled(type: string): ConfigError {
  const fix = PROVIDERS.get(type) ?? 'a provider that calls clientManager.extend() with it';
  return new ConfigError(`Nothing handles the type ${quote(type)}. Register ${fix}.`);
}

function closedError(server: string): ConnectionError {
  return new ConnectionError('CLOSED', 'cannot be used, since its app or manager is closed', { server });
}
