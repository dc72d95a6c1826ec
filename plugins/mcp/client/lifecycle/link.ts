import { type Fields, printable } from '../../../../src/base/index.ts';
import type { Loop, Timer } from '../../../../src/loop/index.ts';
import type { Message, RequestId, RpcFailure, RpcNotification, RpcRequest } from '../../protocol/index.ts';
import {
  ConnectionError,
  errorOf,
  type Facts,
  Ledger,
  type Origin,
  type Pending,
  requestIdOf,
  sendIfTaken,
  type Transport,
} from '../../transport/index.ts';
import type { Redactor } from '../redactor.ts';
import { lossOf } from './failures.ts';

/** How long a request has to be answered after an error with no id, before that error is taken for its answer. */
const UNADDRESSED_GRACE = 1000;

/** A request that the client has sent, and that waits for its reply. */
export interface Exchange extends Pending {
  /** The request's name in an error, such as `tools/call search`. */
  readonly phase: string;
  /** Whether the request is meant to stay unanswered, as a subscription is. */
  readonly isStanding?: boolean;
  /** Whether the server has shown that it read the request, as by a progress report. */
  readonly wasRead?: boolean;
}

/** Is told of a link's traffic. */
export interface LinkWatcher {
  sent(): void;
  heard(): void;
  /** The server waits for an answer of ours until the returned function is called. */
  hold(): () => void;
}

export interface UnsentCall {
  readonly method: string;
  send(link: Link): void;
}

/** Keeps a link's first calls back until its server has taken the client's roots. */
export interface CallHold {
  begin(): void;
  asked(answering: Promise<boolean>): void;
  takes(call: UnsentCall): boolean;
}

export interface LinkOwner {
  readonly name: string;
  readonly loop: Loop;
  readonly redactor: Redactor;
  requested(request: RpcRequest, link: Link, origin?: Origin): void;
  notified(notification: RpcNotification, link: Link, origin?: Origin): void;
  stderr(line: string): void;
  warn(warning: Error): void;
  /** Called once, when the link is lost. Returns the error that its open requests fail with. */
  lost(link: Link, error: ConnectionError): ConnectionError;
}

/** One run of a server: its transport, and the requests that wait for it. Once lost, it sends and receives nothing. */
export class Link {
  readonly transport: Transport;
  readonly ledger = new Ledger<Exchange>();
  /** Present once the server has been greeted, unless its entry turns pings off. */
  watchdog: LinkWatcher | undefined;
  /** Present if the client has roots. */
  rootsHold: CallHold | undefined;
  readonly #owner: LinkOwner;
  readonly #losing = new AbortController();
  #loss: ConnectionError | undefined;
  /** The request that an error with no id may be meant for. */
  #suspect: { id: RequestId; timer: Timer; warning: Error } | undefined;

  constructor(transport: Transport, owner: LinkOwner) {
    this.transport = transport;
    this.#owner = owner;
    transport.on('message', (message, origin) => this.#receive(message, origin));
    transport.on('error', (error) => this.#fault(error));
    transport.on('stderr', (line) => owner.stderr(line));
    transport.on('closing', (cause) => this.lose(lossOf(cause)));
  }

  get loss(): ConnectionError | undefined {
    return this.#loss;
  }

  /** Aborts when the link is lost. */
  get signal(): AbortSignal {
    return this.#losing.signal;
  }

  /** The ids of the requests that are owed an answer. */
  get waiting(): RequestId[] {
    return [...this.ledger.entries()].filter(([, { isStanding }]) => !isStanding).map(([id]) => id);
  }

  /** An error about this server, with all that the transport knows of it. */
  error(code: ConnectionError['code'], what: string, facts?: Facts): ConnectionError {
    return this.#withDetails(new ConnectionError(code, what, facts));
  }

  /** Quotes something that the server sent, without secrets or control characters. */
  quote(value: unknown): string {
    return this.#owner.redactor.quote(value);
  }

  /** Sends the request that the ledger holds under `id`. If sending throws, the request is taken out of the ledger. */
  send(id: RequestId, method: string, params: Fields | undefined): void {
    try {
      if (this.#loss) throw this.#loss;
      this.transport.send({ jsonrpc: '2.0', id, method, params });
      this.watchdog?.sent();
    } catch (error) {
      this.ledger.take(id);
      throw error instanceof ConnectionError ? this.#withDetails(error) : error;
    }
  }

  /** A request with no timeout and no questions. `onSent` gets the id by which to withdraw it. */
  request(method: string, params?: Fields, onSent?: (id: RequestId) => void): Promise<Fields> {
    return new Promise((resolve, reject) => {
      const id = this.ledger.add({ phase: method, resolve, reject });
      this.send(id, method, params);
      onSent?.(id);
    });
  }

  /** Sends a message that nothing waits on. It is dropped if the server cannot take it. */
  offer(message: Message): void {
    if (!this.#loss) sendIfTaken(this.transport, message);
  }

  /** Gives up on a request, and tells the server once. */
  withdraw(requestId: RequestId, reason: string): void {
    if (!this.ledger.take(requestId)) return;
    this.offer({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId, reason } });
  }

  lose(error: ConnectionError): void {
    if (this.#loss) return;
    this.#suspect?.timer.cancel();
    this.#loss = this.#withDetails(error);
    const loss = (this.#loss = this.#owner.lost(this, this.#loss));
    for (const exchange of this.ledger.takeAll()) exchange.reject(loss.with({ phase: exchange.phase }));
    this.#losing.abort(loss);
  }

  #receive(message: Message, origin?: Origin): void {
    if (this.#loss) return;
    this.watchdog?.heard();
    if (message.method === undefined) {
      if (message.error) this.#refused(message);
      else this.ledger.settle(message);
      if (this.#suspect && !this.ledger.get(this.#suspect.id)) this.#clearSuspect();
    } else if (message.id === undefined) {
      this.#owner.notified(message, this, origin);
    } else {
      this.#owner.requested(message, this, origin);
    }
  }

  #refused(refusal: RpcFailure): void {
    const error = { ...refusal.error, message: this.#owner.redactor.redact(refusal.error.message) };
    const safe = { ...refusal, error };
    if (refusal.id === undefined || refusal.id === null) this.#refusedWithoutId(safe);
    else this.ledger.settle(safe);
  }

  /**
   * Handles an error with no id, which a server sends for a message that it could not read. That may have been a
   * notification, so a request fails for it only if no other waits and no answer follows soon.
   */
  #refusedWithoutId({ error }: RpcFailure): void {
    const [id, other] = this.waiting;
    const warning = this.error('INVALID_RESPONSE', `sent an error with no id: ${printable(error.message)}`);
    if (id === undefined || other !== undefined || this.#suspect?.id === id) return this.#owner.warn(warning);
    this.#clearSuspect();
    const timer = this.#owner.loop.after(UNADDRESSED_GRACE, () => {
      const exchange = this.ledger.get(id);
      if (!exchange || exchange.wasRead) return this.#clearSuspect();
      this.#suspect = undefined;
      this.ledger.take(id)?.reject(errorOf(error));
    });
    this.#suspect = { id, timer, warning };
  }

  #clearSuspect(): void {
    const suspect = this.#suspect;
    if (!suspect) return;
    this.#suspect = undefined;
    suspect.timer.cancel();
    this.#owner.warn(suspect.warning);
  }

  #fault(error: Error): void {
    if (this.#loss) return;
    const id = requestIdOf(error);
    const exchange = id === undefined ? undefined : this.ledger.take(id);
    const informed =
      error instanceof ConnectionError ? this.#withDetails(error.with({ phase: exchange?.phase })) : error;
    if (exchange) exchange.reject(informed);
    else if (id === undefined) this.#owner.warn(informed);
  }

  #withDetails(error: ConnectionError): ConnectionError {
    const { command, stdout, stderr } = this.transport.details ?? {};
    return error.with({ server: this.#owner.name, command, stdout, stderr });
  }
}
