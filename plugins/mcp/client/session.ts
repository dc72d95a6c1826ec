import { ignore, type Logger } from '../../../src/app/logger.ts';
import type { Fields } from '../../../src/app/unknown.ts';
import { abortable, type Awaitable, within } from '../../../src/app/waiting.ts';
import type { Loop } from '../../../src/loop/loop.ts';
import type { Entry } from '../config/entry.ts';
import type { RequestId, RpcNotification } from '../protocol/messages.ts';
import type { ListKind } from '../protocol/methods.ts';
import { MODERN } from '../protocol/revisions.ts';
import type { LogLevel } from '../protocol/types.ts';
import type { Transport } from '../transport/transport.ts';
import { VERSION } from '../version.ts';
import { Attribution } from './attribution.ts';
import { Call, type CallHost, type Expectation } from './call.ts';
import { type ClientStatus, Connection } from './connection.ts';
import { Inbox } from './inbox.ts';
import type { Link } from './link.ts';
import type { Greeting } from './negotiation.ts';
import { type CallOptions, capabilitiesFor, type ClientOptions } from './options.ts';
import { ResultCache } from './result-cache.ts';
import { Secrecy } from './secrecy.ts';
import { ServerRequests } from './server-requests.ts';
import { Stamp } from './stamp.ts';
import { type ResourceListener, Subscriptions } from './subscriptions.ts';

export interface ClientEvents {
  notification: [notification: RpcNotification];
  /** A line of the server's stderr, escaped and capped. */
  stderr: [line: string];
  status: [status: ClientStatus];
  listChanged: [list: ListKind];
  /** Something was wrong, and no call failed for it. */
  warning: [warning: Error];
}

export interface ClientSetup {
  readonly entry: Entry;
  readonly loop: Loop;
  readonly logger: Logger;
  readonly secrecy?: Secrecy;
  createTransport(): Awaitable<Transport>;
  /** Called once, as the client begins to close. */
  readonly onClose?: () => void;
}

export interface SessionOwner {
  emit<Event extends keyof ClientEvents>(event: Event, ...args: ClientEvents[Event]): void;
  isHeard(event: keyof ClientEvents): boolean;
  secondChance: CallHost['secondChance'];
}

const CLIENT_INFO = { name: 'wakeloop', version: VERSION };
/** How long a start waits for the server to confirm what is restored. Calls go behind those requests anyway. */
const RESTORE_PATIENCE = 250;
/** Longer where calls are made for others: one sent too early would be given the server's first questions. */
const RELAYED_RESTORE_PATIENCE = 5000;
const SUBSCRIBE_PATIENCE = 60_000;

/** What a client knows and wants across the runs of its server. */
export class Session implements CallHost {
  readonly entry: Entry;
  readonly loop: Loop;
  readonly options: ClientOptions;
  readonly connection: Connection;
  readonly cache: ResultCache;
  readonly secrecy: Secrecy;
  readonly secondChance: CallHost['secondChance'];
  readonly #logger: Logger;
  readonly #owner: SessionOwner;
  readonly #stamp: Stamp;
  readonly #attribution: Attribution;
  readonly #subscriptions: Subscriptions;
  #logLevel: LogLevel | undefined;

  constructor(setup: ClientSetup, options: ClientOptions, owner: SessionOwner) {
    const { entry, loop } = setup;
    const capabilities = { ...capabilitiesFor(options), ...options.capabilities };
    const offer = { clientInfo: options.clientInfo ?? CLIENT_INFO, capabilities };
    const warn = (warning: Error): void => this.warn(warning);
    this.entry = entry;
    this.loop = loop;
    this.options = options;
    this.cache = new ResultCache(loop);
    this.secrecy = setup.secrecy ?? new Secrecy();
    this.secondChance = owner.secondChance;
    this.#logger = setup.logger;
    this.#owner = owner;
    this.#stamp = new Stamp(offer);
    this.#attribution = new Attribution(loop);
    const requests = new ServerRequests(options, this.#attribution, warn);
    this.#subscriptions = new Subscriptions({
      loop,
      patience: entry.timeout || SUBSCRIBE_PATIENCE,
      stamp: (params) => this.stamp(params, {}),
      warn,
    });
    const inbox = new Inbox({
      name: entry.name,
      logger: setup.logger,
      onBehalf: options.onBehalf,
      cache: this.cache,
      attribution: this.#attribution,
      subscriptions: this.#subscriptions,
      requests,
      onListChanged: (kind) => owner.emit('listChanged', kind),
      onNotification: (notification) => owner.emit('notification', notification),
    });
    this.connection = new Connection(entry, loop, offer, {
      secrecy: this.secrecy,
      createTransport: () => setup.createTransport(),
      restore: (link, greeting) => this.#restore(link, greeting),
      isNeeded: () => this.#subscriptions.hasResources,
      statusChanged: (status) => this.#statusChanged(status),
      requested: (request, link, origin) =>
        requests.receive(request, link, this.connection.greeting?.revision, origin),
      notified: (notification, link, origin) => inbox.receive(notification, link, origin),
      stderr: (line) => owner.emit('stderr', line),
      warn,
    });
  }

  call<Result extends Fields>(
    method: string,
    params: Fields | undefined,
    options: CallOptions,
    expectation: Expectation<Result>,
  ): Promise<Result> {
    return new Call(this, method, params, options, expectation).start();
  }

  /** Honours `ttlMs`. A result that took questions is not kept. */
  async cachedCall<Result extends Fields>(
    key: string,
    method: string,
    params: Fields | undefined,
    options: CallOptions,
    expectation: Expectation<Result>,
  ): Promise<Result> {
    options.signal?.throwIfAborted();
    const kept = this.cache.get(key);
    if (kept && expectation.test(kept, false)) return kept;
    const keep = this.cache.keeper(key);
    return this.call(method, params, options, {
      expected: expectation.expected,
      test: (result, wasAsked): result is Result => {
        const isSound = expectation.test(result, wasAsked);
        if (isSound && !wasAsked) keep(result);
        return isSound;
      },
    });
  }

  /** Runs `action` on a server that is up, and does not count as idle meanwhile. */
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

  async subscribe(uri: string, listener: ResourceListener): Promise<() => Promise<void>> {
    const end = await this.whileUp((link, greeting) =>
      this.#subscriptions.add(link, greeting, uri, listener),
    );
    return () => {
      this.connection.use();
      return end().finally(() => this.connection.release());
    };
  }

  rememberLogLevel(level: LogLevel): void {
    this.#logLevel = level;
    this.#stamp.setLogLevel(level);
  }

  /** Where a subscription would hold an exchange open, it is made only for a listener. */
  async hearLists(link = this.connection.live, greeting = this.connection.greeting): Promise<void> {
    if (!link || !greeting) return;
    const isWanted =
      !link.transport.perRequest || this.#owner.isHeard('listChanged') || this.#owner.isHeard('notification');
    if (isWanted) await this.#subscriptions.askForLists(link, greeting);
  }

  warn(warning: Error): void {
    this.#logger.warn(warning.message);
    this.#owner.emit('warning', warning);
  }

  began(): void {
    this.connection.use();
  }

  submit(call: Call): void {
    this.connection.submit(call);
  }

  stamp(params: Fields | undefined, options: CallOptions, progressToken?: RequestId): Fields | undefined {
    return this.connection.greeting?.revision === MODERN
      ? this.#stamp.modern(params, options, progressToken)
      : this.#stamp.legacy(params, progressToken);
  }

  ended(call: Call, isAbandoned: boolean): void {
    if (isAbandoned) this.#attribution.abandoned(call);
    this.connection.release(call);
  }

  async #restore(link: Link, greeting: Greeting): Promise<void> {
    const confirmations = [
      this.hearLists(link, greeting),
      ...(greeting.revision === MODERN ? [] : [this.#prepareLegacy(link, greeting).catch(ignore)]),
      ...this.#subscriptions.restore(link, greeting),
    ];
    const mayAskUnbidden = this.options.onBehalf && greeting.revision !== MODERN;
    await within(
      this.loop,
      mayAskUnbidden ? RELAYED_RESTORE_PATIENCE : RESTORE_PATIENCE,
      Promise.all(confirmations),
    );
  }

  /**
   * For others, all logs are asked for, since each has a level of its own. The round trip also lets what a server
   * asks at its start arrive before any call, to which it would seem to belong.
   */
  async #prepareLegacy(link: Link, { capabilities }: Greeting): Promise<void> {
    const { onBehalf } = this.options;
    const level = onBehalf ? 'debug' : this.#logLevel;
    if (level && capabilities.logging) await link.request('logging/setLevel', { level });
    else if (onBehalf) await link.request('ping');
  }

  #statusChanged(status: ClientStatus): void {
    if (status !== 'connected' && status !== 'connecting') this.cache.invalidate('');
    this.#owner.emit('status', status);
  }
}
