import { formatDuration } from '../../../../src/app/index.ts';
import { defaultLogger, ignore, type Logger, toError } from '../../../../src/base/index.ts';
import { Loop, within } from '../../../../src/loop/index.ts';
import type { Message } from '../../protocol/index.ts';
import { type Origin, sendIfTaken, type Transport } from '../../transport/index.ts';
import { WaitingCalls } from '../input/waiting-calls.ts';
import { OPEN, type PeerSession, type Servable } from '../servable.ts';
import type { Host, NotificationHandler, SessionState } from './session-host.ts';

/** The limits of a dispatcher that is given none. */
export const DISPATCHER_DEFAULTS = { drainTimeout: 10_000, maxInFlight: 10_000 } as const;

export interface DispatcherOptions {
  loop?: Loop;
  logger?: Logger;
  maxInFlight?: number;
  drainTimeout?: number;
  /** How closely a legacy client must follow the handshake. It is `'strict'` if left out. */
  lifecycle?: 'strict' | 'lenient';
  stateKey?: string;
  /** The transport carries one request and is then dropped. The caller keeps the server set up. */
  isIsolated?: boolean;
  /** Who every client is, on a transport that has no `authenticate`. */
  auth?: unknown;
  notifications?: ReadonlyMap<string, NotificationHandler>;
  onState?: (state: SessionState) => void;
}

/** Gives each peer of a transport a session of its own, so that no id, token or subscription is shared. */
export class Dispatcher {
  /** Settles when the server's setups have run. They start with the dispatcher, and `drain` undoes them. */
  readonly started: Promise<void>;
  readonly #servable: Servable;
  readonly #host: Host;
  readonly #drainTimeout: number;
  readonly #sessions = new Map<unknown, PeerSession>();

  constructor(servable: Servable, transport: Transport, options: DispatcherOptions = {}) {
    const loop = options.loop ?? new Loop();
    this.#servable = servable;
    this.#drainTimeout = options.drainTimeout ?? DISPATCHER_DEFAULTS.drainTimeout;
    this.#host = {
      loop,
      logger: options.logger ?? defaultLogger,
      maxInFlight: options.maxInFlight ?? DISPATCHER_DEFAULTS.maxInFlight,
      notifications: options.notifications ?? new Map(),
      waiting: new WaitingCalls(loop, options.stateKey),
      isLines: !transport.perRequest,
      isLenient: options.lifecycle === 'lenient',
      isIsolated: options.isIsolated ?? false,
      onState: options.onState ?? ignore,
      send: (message, context) => sendIfTaken(transport, message, context),
    };
    this.started = Promise.resolve(options.isIsolated ? undefined : servable.setUp?.(this.#host));
    this.started.catch(ignore);
  }

  receive(message: Message, origin?: Origin): void {
    this.#session(origin?.peer).receive(message, origin);
  }

  /** Takes a transport's `error`. */
  fault(error: Error, origin?: Origin): void {
    this.#session(origin?.peer).fault(error, origin);
  }

  /** A peer that still reads gets the replies that it is owed, within `drainTimeout`. */
  async leave(peer: unknown, stillReads = false): Promise<void> {
    const session = this.#sessions.get(peer);
    if (!session) return;
    if (stillReads) await this.#finish([session], true);
    else abandon(session);
    this.#sessions.delete(peer);
  }

  ping(): void {
    for (const session of this.#sessions.values()) session.ping();
  }

  /** Lets accepted requests finish within `drainTimeout`. A `cause` means that no reply can be sent any more, so nothing is waited for. */
  async drain(cause?: Error): Promise<void> {
    this.#host.waiting.close();
    await this.#finish([...this.#sessions.values()], !cause);
    await this.#servable.tearDown?.(this.#host);
  }

  async #finish(sessions: readonly PeerSession[], canAnswer: boolean): Promise<void> {
    if (!canAnswer) return sessions.forEach(abandon);
    const finished = Promise.all(sessions.map((session) => session.finish()));
    await within(this.#host.loop, this.#drainTimeout, finished);
    const late = `The server is stopping, and this request outlasted server.drainTimeout (${formatDuration(this.#drainTimeout)}).`;
    for (const session of sessions) session.abort(late);
  }

  #session(peer: unknown): PeerSession {
    let session = this.#sessions.get(peer);
    if (!session) this.#sessions.set(peer, (session = this.#servable[OPEN](this.#host, peer)));
    return session;
  }
}

/** Ends a session that can send nothing more. Over HTTP each modern request ends so, and nothing here waits. */
function abandon(session: PeerSession): void {
  void session.finish();
  session.abort('The client is gone.');
}

/** Serves each message as it comes, until the transport closes. Resolves once the transport has started and the setups have run. */
export async function dispatch(
  servable: Servable,
  transport: Transport,
  options?: DispatcherOptions,
): Promise<void> {
  const dispatcher = new Dispatcher(servable, transport, options);
  const auth = options?.auth;
  transport.on('message', (message, origin) => {
    dispatcher.receive(message, auth === undefined ? origin : { ...origin, auth });
    if (transport.congested) transport.pause();
  });
  transport.on('writable', () => transport.resume());
  transport.on('error', (error, origin) => dispatcher.fault(error, origin));
  transport.on('left', (peer, stillReads) => dispatcher.leave(peer, stillReads));
  transport.on('closing', (cause) => dispatcher.drain(cause));
  try {
    await Promise.all([transport.start(), dispatcher.started]);
  } catch (error) {
    await transport.close();
    // A transport that was closed already emits no `closing`.
    await dispatcher.drain(toError(error));
    throw error;
  }
}
