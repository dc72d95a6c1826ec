import { type Awaitable, ignore } from '../../../../src/base/index.ts';
import type { Loop, Timer } from '../../../../src/loop/index.ts';
import { ConnectionError, type PeerDetails, type Transport } from '../../transport/index.ts';
import type { Entry } from '../entry.ts';
import type { OutgoingCall } from '../requests/outgoing-call.ts';
import type { ClientClock } from './clock.ts';
import { Countdown } from './countdown.ts';
import { drain } from './drain.ts';
import { startFailureOf } from './failures.ts';
import { Launcher } from './launcher.ts';
import { Link, type LinkOwner } from './link.ts';
import type { ClientHello, Greeting } from './negotiation.ts';
import { Supervisor } from './supervisor.ts';

/**
 * Where a client's server stands: `idle` before its first use and after `idleTimeout`, `connecting` while it starts,
 * `connected` while it is up, `error` from a failure until the next start, and `closed` for good.
 */
export type ClientStatus = 'idle' | 'connecting' | 'connected' | 'error' | 'closed';

export interface ConnectionOwner extends Omit<LinkOwner, 'lost' | 'name' | 'loop'> {
  readonly clock: ClientClock;
  createTransport(): Awaitable<Transport>;
  /** Renews subscriptions and the log level on a server that has just started, before any call. It never rejects. */
  restore(link: Link, greeting: Greeting): Promise<void>;
  /** Whether the server must run even with no call. */
  isNeeded(): boolean;
  /** Called for each change in order, and only once that is complete, so it may use the connection in any way. */
  statusChanged(status: ClientStatus): void;
}

const MAX_WAITING_CALLS = 100_000;
/** A server that is started unasked must not spin, however short its `maxDelay` is. */
const SHORTEST_COOLING = 100;
/** How often a server that refused us is tried unasked, in case someone has logged in. */
const DENIED_COOLING = 10_000;

/** Keeps a server running while it is wanted: starts it on use, and again after it has died or idled. */
export class Connection {
  status: ClientStatus = 'idle';
  error: ConnectionError | undefined;
  /** What the server said of itself at its latest start. */
  greeting: Greeting | undefined;
  readonly #name: string;
  readonly #loop: Loop;
  readonly #owner: ConnectionOwner;
  readonly #supervisor: Supervisor;
  readonly #hello: ClientHello;
  readonly #closing = new AbortController();
  readonly #waiting = new Set<OutgoingCall>();
  /** Statuses that wait to be reported, because a listener changed the status while another was being reported. */
  readonly #unreported: ClientStatus[] = [];
  /** The link of the latest start, even if it is lost. */
  #link: Link | undefined;
  /** The latest link that was left to finish its calls. */
  #draining: Link | undefined;
  #starting: Promise<Link> | undefined;
  #cooling: Timer | undefined;
  #launcher: Launcher;
  #idleTimer: Countdown | undefined;
  /** Interrupts the latest start. */
  #attempt: AbortController | undefined;
  #users = 0;
  /** How many calls the server was sent that have not ended, even if they wait for an answer to a question. */
  #sent = 0;
  /** How many waits for a person had begun before the latest start. */
  #waitsBefore = 0;

  constructor(entry: Entry, loop: Loop, hello: ClientHello, owner: ConnectionOwner) {
    this.#name = entry.name;
    this.#loop = loop;
    this.#hello = hello;
    this.#owner = owner;
    this.#supervisor = new Supervisor(loop, entry.restart);
    this.#launcher = this.#launcherFor(entry);
    this.#idleTimer = this.#idleTimerFor(entry);
  }

  /** The link, while the status is `connected`. */
  get live(): Link | undefined {
    return this.status === 'connected' ? this.#link : undefined;
  }

  get details(): PeerDetails {
    return this.#link?.transport.details ?? {};
  }

  ready(): Promise<Link> {
    const { live } = this;
    if (live) return Promise.resolve(live);
    const refusal: unknown = this.#closing.signal.reason ?? this.#supervisor.refusal;
    if (refusal) return Promise.reject(refusal);
    if (this.#starting) return this.#starting;
    const starting = (this.#starting = this.#start());
    this.#enter('connecting');
    return starting;
  }

  submit(call: OutgoingCall): void {
    const { live } = this;
    this.#count(call, live !== undefined);
    if (live) return live.rootsHold?.takes(call) ? undefined : call.send(live);
    if (this.#waiting.size >= MAX_WAITING_CALLS) {
      const what = `has ${MAX_WAITING_CALLS} calls waiting for it to start, which is the limit`;
      return call.fail(
        new ConnectionError('OVERLOADED', what, { server: this.#name, hint: 'Await ready() first.' }),
      );
    }
    const isAwaited = this.#starting !== undefined;
    this.#waiting.add(call);
    if (isAwaited) return;
    this.ready().catch((error: unknown) => this.#waiting.has(call) && call.fail(error));
  }

  /** The server does not count as idle until `release` has been called as often. */
  use(): void {
    this.#users++;
  }

  release(call?: OutgoingCall): void {
    if (call?.isSent) this.#count(call, false);
    else if (call) this.#waiting.delete(call);
    if (--this.#users === 0 && this.status === 'connected') this.#idleTimer?.restart();
  }

  /** Uses another entry from the next start on. That start waits until the old server has finished its calls and is gone. */
  replaceEntry(entry: Entry): void {
    if (this.status === 'closed') return;
    const { live } = this;
    const reason = new ConnectionError('CLOSED', 'was stopped for a new entry');
    this.#idleTimer?.stop();
    this.#idleTimer = this.#idleTimerFor(entry);
    this.#launcher = this.#launcherFor(entry);
    this.#supervisor.reset(entry.restart);
    this.error = undefined;
    if (this.#starting) {
      this.#attempt?.abort(reason);
      if (this.#link !== this.#draining) this.#disconnect(reason);
      return;
    }
    this.#enter('idle', () => {
      if (live) this.#supervisor.retireAfter(this.#stopWhenDrained((this.#draining = live), reason));
    });
    if (this.#owner.isNeeded()) this.ready().catch(ignore);
  }

  /** Whether the server of a replaced entry is still finishing its calls. */
  get isDraining(): boolean {
    return this.#draining?.signal.aborted === false;
  }

  /** Resolves when no call runs or waits and `isBusyElsewhere` returns false, or the calls have had their time. */
  drain(isBusyElsewhere: () => boolean): Promise<void> {
    return drain(this.#loop, () => this.#users > 0 || isBusyElsewhere(), this.#closing.signal);
  }

  async close(): Promise<void> {
    if (this.status !== 'closed') {
      const closed = new ConnectionError('CLOSED', 'was closed', { server: this.#name });
      this.#enter('closed', () => {
        this.#closing.abort(closed);
        this.#attempt?.abort(closed);
        this.#disconnect(closed);
      });
    }
    await this.#starting?.catch(ignore);
    await this.#supervisor.gone;
  }

  /** Starts the server. A start that `replaceEntry` interrupts begins again, and the calls go on waiting. */
  async #start(): Promise<Link> {
    const { signal } = (this.#attempt = new AbortController());
    this.#waitsBefore = this.#owner.clock.waitsBegun;
    try {
      await this.#supervisor.waitForTurn(signal);
      signal.throwIfAborted();
      const [link, greeting] = await this.#launcher.launch(signal);
      this.greeting = greeting;
      await this.#owner.restore(link, greeting);
      link.signal.throwIfAborted();
      this.#started();
      return link;
    } catch (error) {
      const closing = this.#closing.signal;
      if (signal.aborted && !closing.aborted) return this.#start();
      const failure: unknown = closing.reason ?? this.#supervisor.failed(startFailureOf(error));
      const waiting = this.#takeWaiting();
      if (failure instanceof ConnectionError && !closing.aborted) this.#failed(failure);
      for (const call of waiting) call.fail(failure);
      throw failure;
    }
  }

  #count(call: OutgoingCall, isSent: boolean): void {
    // A call that waited may have been ended by the sending of one before it.
    if (call.isSent === isSent || (isSent && call.hasEnded)) return;
    call.isSent = isSent;
    this.#sent += isSent ? 1 : -1;
  }

  #launcherFor(entry: Entry): Launcher {
    const linkOwner: LinkOwner = {
      ...this.#owner,
      name: entry.name,
      loop: this.#loop,
      lost: (link, error) => this.#lost(link, error),
    };
    return new Launcher({
      entry,
      loop: this.#loop,
      clock: this.#owner.clock,
      hello: this.#hello,
      supervisor: this.#supervisor,
      createTransport: () => this.#owner.createTransport(),
      createLink: (transport) => (this.#link = new Link(transport, linkOwner)),
    });
  }

  #idleTimerFor({ idleTimeout }: Entry): Countdown | undefined {
    return idleTimeout ? new Countdown(this.#owner.clock, idleTimeout, () => this.#stopIfIdle()) : undefined;
  }

  /** Stops a server once the calls that it was sent have finished, or have had their time. */
  async #stopWhenDrained(link: Link, reason: ConnectionError): Promise<Transport> {
    await drain(this.#loop, () => this.#sent > 0 || link.waiting.length > 0, link.signal);
    this.#disconnect(reason, link);
    return link.transport;
  }

  /** The calls that waited go first, before any that a status listener makes. */
  #started(): void {
    this.#supervisor.up();
    this.error = undefined;
    this.#idleTimer?.restart();
    const waiting = this.#takeWaiting();
    this.#enter('connected', () => waiting.forEach((call) => this.submit(call)));
  }

  #takeWaiting(): OutgoingCall[] {
    const waiting = [...this.#waiting];
    this.#waiting.clear();
    this.#starting = undefined;
    return waiting;
  }

  #lost(link: Link, error: ConnectionError): ConnectionError {
    this.#supervisor.retire(link.transport);
    if (link !== this.live) return error;
    const failure = this.#supervisor.failed(error);
    this.#failed(failure);
    return failure;
  }

  #failed(error: ConnectionError): void {
    this.error = error;
    this.#enter('error');
    this.#startIfNeeded();
  }

  #startIfNeeded(): void {
    const { final, refusal, pause } = this.#supervisor;
    if (final || this.status !== 'error' || !this.#owner.isNeeded()) return;
    if (this.error?.code === 'DENIED') {
      // A person who did not log in is asked again only by a call.
      if (this.#owner.clock.waitsBegun > this.#waitsBefore) return;
      const retry = (): void => void (this.#owner.isNeeded() && this.ready().catch(ignore));
      this.#cooling = this.#loop.after(DENIED_COOLING, retry);
      return;
    }
    if (!refusal) return void this.ready().catch(ignore);
    this.#cooling = this.#loop.after(Math.max(pause, SHORTEST_COOLING), () => this.#startIfNeeded());
  }

  #stopIfIdle(): void {
    if (this.#users > 0 || this.#owner.isNeeded()) return;
    this.#supervisor.clearFailures();
    this.#enter('idle', () =>
      this.#disconnect(new ConnectionError('CLOSED', 'was stopped after idleTimeout')),
    );
  }

  /** Cancels the open requests before it drops the link, so that the server has nothing to finish and exits at once. */
  #disconnect(reason: ConnectionError, link = this.#link): void {
    if (!link) return;
    const hasStarted = link === this.#draining || (this.greeting !== undefined && !this.#starting);
    for (const [requestId] of hasStarted ? link.ledger.entries() : []) {
      link.offer({
        jsonrpc: '2.0',
        method: 'notifications/cancelled',
        params: { requestId, reason: 'The client is closing.' },
      });
    }
    link.lose(reason);
  }

  /** Changes the status, runs `complete` for the rest of the change, and only then tells the owner. */
  #enter(status: ClientStatus, complete?: () => void): void {
    if (status !== 'connected') this.#idleTimer?.stop();
    if (this.status === status || this.status === 'closed') return;
    this.#cooling?.cancel();
    this.status = status;
    const isNested = this.#unreported.push(status) > 1;
    complete?.();
    if (isNested) return;
    for (const each of this.#unreported) this.#owner.statusChanged(each);
    this.#unreported.length = 0;
  }
}
