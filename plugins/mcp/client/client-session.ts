import { abortable, type Awaitable, type Fields, ignore, type Logger } from '../../../src/base/index.ts';
import { type Loop, within } from '../../../src/loop/index.ts';
import {
  LIST_KINDS,
  type ListKind,
  type LogLevel,
  MODERN,
  type RequestId,
  type RpcNotification,
} from '../protocol/index.ts';
import { ConnectionError, type Transport } from '../transport/index.ts';
import type { Entry } from './entry.ts';
import { ClientIdentity } from './identity.ts';
import { Attribution } from './incoming/attribution.ts';
import { Notifications } from './incoming/notifications.ts';
import { ServerRequests } from './incoming/server-requests.ts';
import type { Launch } from './lazy/launch.ts';
import { LazyStart } from './lazy/lazy-start.ts';
import { ClientClock } from './lifecycle/clock.ts';
import { type ClientStatus, Connection } from './lifecycle/connection.ts';
import type { CallHold, Link } from './lifecycle/link.ts';
import type { Greeting } from './lifecycle/negotiation.ts';
import { RootsHold } from './lifecycle/roots-hold.ts';
import { Watchdog } from './lifecycle/watchdog.ts';
import type { CallOptions, ClientOptions, Forwarder, RequestOptions } from './options.ts';
import { Redactor } from './redactor.ts';
import { KeptLists } from './requests/kept-lists.ts';
import { type CallHost, OutgoingCall, type ResultCheck } from './requests/outgoing-call.ts';
import { OutputSchemas } from './requests/output-schemas.ts';
import { RequestMeta } from './requests/request-meta.ts';
import { ResultCache } from './requests/result-cache.ts';
import { asOneCall } from './requests/whole-call.ts';
import { ClientSubscriptions, type ResourceListener } from './subscriptions/client-subscriptions.ts';
import type { TransportOwner } from './transport-owner.ts';

/** The events of a client, each with the arguments of its listener. */
export interface ClientEvents {
  /** The server sent a notification, such as a log. Progress and cancellations go only to what they concern. */
  notification: [notification: RpcNotification];
  /** The server wrote a line to stderr. Control characters are escaped, and a long line is cut. */
  stderr: [line: string];
  /** The client's `status` changed. */
  status: [status: ClientStatus];
  /** The server's tools, prompts or resources changed, so list them again. */
  listChanged: [list: ListKind];
  /** Something was wrong, and no call failed for it. */
  warning: [warning: Error];
}

/** What the manager, or `connect`, makes a client from. */
export interface ClientSetup {
  readonly entry: Entry;
  readonly loop: Loop;
  readonly logger: Logger;
  readonly redactor?: Redactor;
  createTransport(owner: TransportOwner): Awaitable<Transport>;
  /** Returns what a `lazy` entry's copy is kept under. Without it, nothing is kept on disk. */
  readonly launch?: () => Launch;
  /** Called once, as the client begins to close. */
  readonly onClose?: () => void;
}

export interface SessionOwner {
  emit<Event extends keyof ClientEvents>(event: Event, ...args: ClientEvents[Event]): void;
  hasListener(event: keyof ClientEvents): boolean;
  mayRetry: CallHost['mayRetry'];
}

/** How long a start waits for renewed subscriptions and the log level. Calls are sent after those requests anyway. */
const RESTORE_TIMEOUT = 250;
/** A proxy's client waits longer, since a call sent too early would be taken for the cause of a server's first questions. */
const RELAYED_RESTORE_TIMEOUT = 5000;
const SUBSCRIBE_TIMEOUT = 60_000;

/** The state of a client that outlives each run of its server: its identity, subscriptions, log level and cache. */
export class ClientSession implements CallHost {
  entry: Entry;
  readonly loop: Loop;
  readonly clock: ClientClock;
  readonly options: ClientOptions;
  readonly identity: ClientIdentity;
  readonly connection: Connection;
  readonly cache: ResultCache;
  readonly lists: KeptLists = new KeptLists(this);
  readonly lazy: LazyStart = new LazyStart(this);
  readonly launch: ClientSetup['launch'];
  readonly outputSchemas = new OutputSchemas();
  readonly redactor: Redactor;
  readonly logger: Logger;
  readonly #owner: SessionOwner;
  readonly #requestMeta: RequestMeta;
  readonly #attribution: Attribution;
  readonly #subscriptions: ClientSubscriptions;
  readonly #forwarders: Forwarder[] = [];
  #logLevel: LogLevel | undefined;
  #asksForRoots: boolean | undefined;
  #transportOwner: TransportOwner | undefined;

  constructor(setup: ClientSetup, options: ClientOptions, owner: SessionOwner) {
    const { entry, loop } = setup;
    const identity = new ClientIdentity(options);
    if (entry.oauth && entry.oauth.grant)
      identity.addExtension('io.modelcontextprotocol/oauth-client-credentials', {});
    const warn = (warning: Error): void => this.warn(warning);
    const subscribeTimeout = (): number => this.entry.timeout || SUBSCRIBE_TIMEOUT;
    this.entry = entry;
    this.identity = identity;
    this.launch = setup.launch;
    this.loop = loop;
    this.clock = new ClientClock(loop);
    this.options = options;
    this.cache = new ResultCache(loop);
    this.redactor = setup.redactor ?? new Redactor();
    this.logger = setup.logger;
    this.#owner = owner;
    this.#requestMeta = new RequestMeta(identity);
    this.#attribution = new Attribution(loop);
    const requests = new ServerRequests(this, this.#forwarders, this.#attribution, warn);
    this.#subscriptions = new ClientSubscriptions({
      loop,
      get timeout() {
        return subscribeTimeout();
      },
      stamp: (params) => this.stamp(params, {}),
      warn,
    });
    const notifications = new Notifications({
      name: entry.name,
      logger: setup.logger,
      forwarders: this.#forwarders,
      cache: this.cache,
      attribution: this.#attribution,
      subscriptions: this.#subscriptions,
      requests,
      onListChanged: (kind) => {
        this.lists.invalidate(kind);
        if (kind === 'tools') this.outputSchemas.clear();
        this.lazy.listChanged(kind);
        this.announce(kind);
      },
      onNotification: (notification) => owner.emit('notification', notification),
    });
    this.connection = new Connection(entry, loop, identity, {
      redactor: this.redactor,
      clock: this.clock,
      createTransport: () => setup.createTransport((this.#transportOwner ??= this.#newTransportOwner())),
      restore: (link, greeting) => this.#restore(link, greeting),
      isNeeded: () => this.#subscriptions.hasResources,
      statusChanged: (status) => this.#statusChanged(status),
      requested: (request, link, origin) => {
        // The question may come in one piece with the greeting.
        if (request.method === 'roots/list') this.#rootsHoldOf(link);
        requests.receive(request, link, this.connection.greeting?.revision, origin);
      },
      notified: (notification, link, origin) => notifications.receive(notification, link, origin),
      stderr: (line) => owner.emit('stderr', line),
      warn,
    });
  }

  /** What the server said of itself at its latest start, which for a lazy one may have been in another process. */
  get greeting(): Greeting | undefined {
    const { connection } = this;
    return (connection.live ? undefined : this.lazy.greeting) ?? connection.greeting;
  }

  /** Whether the server asks for roots at its start, as far as its runs have shown. */
  get asksForRoots(): boolean | undefined {
    return this.#asksForRoots;
  }

  set asksForRoots(asks: boolean | undefined) {
    this.#asksForRoots = asks;
    this.lazy.noteRoots(asks);
  }

  announce(kind: ListKind): void {
    this.#owner.emit('listChanged', kind);
  }

  call<Result extends Fields>(
    method: string,
    params: Fields | undefined,
    options: RequestOptions,
    check: ResultCheck<Result>,
  ): Promise<Result> {
    return this.clock.holding(
      options.callDeadlines,
      new OutgoingCall(this, method, params, options, check).start(),
    );
  }

  /** Runs a call that is more than one request, such as a start and then a request, under one `maxTimeout`. */
  asOneCall<T>(phase: string, options: CallOptions, run: (options: CallOptions) => Promise<T>): Promise<T> {
    const { maxTimeout = this.entry.maxTimeout } = options;
    const { clock } = this;
    if (maxTimeout === false) return clock.holding(options.callDeadlines, run(options));
    const tooSlow = (limit: string): Error => {
      const what = `gave no answer within ${limit}`;
      const facts = { server: this.entry.name, phase, hint: 'If it needs longer, raise that limit.' };
      return (
        this.connection.live?.error('TIMEOUT', what, facts) ?? new ConnectionError('TIMEOUT', what, facts)
      );
    };
    return clock.holding(options.callDeadlines, asOneCall(clock, { ...options, maxTimeout }, tooSlow, run));
  }

  /** Returns what would carry the news of a change to this list, if the server is up and anything would. */
  announcerOf(kind: ListKind): object | undefined {
    const { live, greeting } = this.connection;
    return live && greeting && this.#subscriptions.announcerOf(kind, live, greeting);
  }

  mayRetry(call: OutgoingCall, error: Error): Promise<boolean> | undefined {
    return this.#owner.mayRetry(call, error);
  }

  /** Starts the server if need be, and runs `action`. The server does not count as idle meanwhile. */
  async whileUp<T>(
    action: (link: Link, greeting: Greeting) => Awaitable<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const { connection } = this;
    signal?.throwIfAborted();
    connection.use();
    try {
      const link =
        connection.live ?? (await (signal ? abortable(connection.ready(), signal) : connection.ready()));
      if (!connection.greeting) throw new Error('A server that is up has been greeted.');
      return await action(link, connection.greeting);
    } finally {
      connection.release();
    }
  }

  async subscribe(uri: string, listener: ResourceListener, meta?: Fields): Promise<() => Promise<void>> {
    const end = await this.whileUp((link, greeting) =>
      this.#subscriptions.add(link, greeting, uri, listener, meta),
    );
    return () => {
      this.connection.use();
      return end().finally(() => this.connection.release());
    };
  }

  /** Forgets what the old server said, and tells listeners, since the new one may have other lists. */
  replaceEntry(entry: Entry): void {
    this.entry = entry;
    this.#transportOwner = undefined;
    this.cache.invalidate('');
    this.lists.entryReplaced();
    this.outputSchemas.clear();
    this.connection.replaceEntry(entry);
    this.lazy.entryReplaced();
    for (const kind of LIST_KINDS) this.announce(kind);
  }

  forwardFor(forwarder: Forwarder): void {
    this.#forwarders.push(forwarder);
    this.identity.addProxyCapabilities();
  }

  rememberLogLevel(level: LogLevel): void {
    this.#logLevel = level;
    this.#requestMeta.setLogLevel(level);
  }

  /** Asks to be told of list changes. Over HTTP that holds a request open, so there it is done only if someone listens. */
  async listenForListChanges(
    link = this.connection.live,
    greeting = this.connection.greeting,
  ): Promise<void> {
    if (!link || !greeting) return;
    const isWanted =
      !link.transport.perRequest ||
      this.#owner.hasListener('listChanged') ||
      this.#owner.hasListener('notification');
    if (isWanted) await this.#subscriptions.askForLists(link, greeting);
  }

  warn(warning: Error): void {
    this.logger.warn(warning.message);
    this.#owner.emit('warning', warning);
  }

  began(): void {
    this.connection.use();
  }

  submit(call: OutgoingCall): void {
    this.connection.submit(call);
  }

  stamp(params: Fields | undefined, options: CallOptions, progressToken?: RequestId): Fields | undefined {
    return this.connection.greeting?.revision === MODERN
      ? this.#requestMeta.modern(params, options, progressToken)
      : this.#requestMeta.legacy(params, progressToken);
  }

  ended(call: OutgoingCall, isAbandoned: boolean): void {
    if (isAbandoned) this.#attribution.abandoned(call);
    this.connection.release(call);
  }

  get #isProxied(): boolean {
    return this.#forwarders.length > 0;
  }

  #rootsHoldOf(link: Link): CallHold | undefined {
    if (this.identity.capabilities.roots) link.rootsHold ??= new RootsHold(link, this.loop, this);
    return link.rootsHold;
  }

  #newTransportOwner(): TransportOwner {
    const { clock, options, cache, lists } = this;
    return {
      clock,
      onLogin: options.onLogin,
      whileWaiting: (work) => clock.whileWaiting(work),
      credentialsChanged() {
        cache.invalidate('');
        lists.invalidate();
      },
    };
  }

  async #restore(link: Link, greeting: Greeting): Promise<void> {
    const { clock, entry } = this;
    if (entry.ping) {
      link.watchdog = new Watchdog(link, {
        clock,
        policy: entry.ping,
        // The modern revision has no `ping`.
        ping: () =>
          greeting.revision === MODERN ? ['server/discover', this.stamp(undefined, {})] : ['ping'],
        warn: (warning) => this.warn(warning),
      });
    }
    const hold = greeting.revision === MODERN ? undefined : this.#rootsHoldOf(link);
    if (hold && entry.lazy) {
      const kept = await this.lazy.askedForRoots();
      this.#asksForRoots ??= kept;
    }
    hold?.begin();
    const confirmations = [
      this.listenForListChanges(link, greeting),
      ...(greeting.revision === MODERN ? [] : [this.#prepareLegacy(link, greeting).catch(ignore)]),
      ...this.#subscriptions.restore(link, greeting),
    ];
    const mayAskAtStart = this.#isProxied && greeting.revision !== MODERN;
    await within(
      this.loop,
      mayAskAtStart ? RELAYED_RESTORE_TIMEOUT : RESTORE_TIMEOUT,
      Promise.all(confirmations),
    );
  }

  /**
   * Sets a legacy server's log level. A proxy's client asks for all logs, since each peer has a level of its own. It
   * always makes one round trip, so that what the server asks at its start arrives before any call is sent.
   */
  async #prepareLegacy(link: Link, { capabilities }: Greeting): Promise<void> {
    const level = this.#isProxied ? 'debug' : this.#logLevel;
    if (level && capabilities.logging) await link.request('logging/setLevel', { level });
    else if (this.#isProxied) await link.request('ping');
  }

  #statusChanged(status: ClientStatus): void {
    if (status !== 'connected' && status !== 'connecting') this.cache.invalidate('');
    this.lists.statusChanged(status);
    this.lazy.statusChanged(status);
    this.#owner.emit('status', status);
  }
}
