import { type Fields, messageOf, onAbort, printable } from '../../../../src/base/index.ts';
import type { Loop } from '../../../../src/loop/index.ts';
import {
  isRepeatable,
  type LazySignal,
  type Progress,
  type RequestId,
  whenAborted,
} from '../../protocol/index.ts';
import { ConnectionError } from '../../transport/index.ts';
import type { Entry } from '../entry.ts';
import { answererFor } from '../incoming/answer.ts';
import type { Clock } from '../lifecycle/clock.ts';
import type { Exchange, Link } from '../lifecycle/link.ts';
import type { ClientOptions, RequestOptions } from '../options.ts';
import type { Redactor } from '../redactor.ts';
import { Deadlines } from './deadlines.ts';
import { InputRounds } from './input-rounds.ts';

/** What a call needs of its client. */
export interface CallHost {
  readonly entry: Entry;
  readonly loop: Loop;
  readonly clock: Clock;
  readonly options: ClientOptions;
  readonly redactor: Redactor;
  /** The server does not count as idle from now until `ended`. */
  began(): void;
  /** Sends the call as soon as the server is up. */
  submit(call: OutgoingCall): void;
  /** Returns the params with the `_meta` that the server's era needs. */
  stamp(params: Fields | undefined, options: RequestOptions, progressToken?: RequestId): Fields | undefined;
  /** Whether to send a failed call once more. Returns nothing if it certainly may not be. */
  mayRetry(call: OutgoingCall, error: Error): Promise<boolean> | undefined;
  /** `isAbandoned` if the server may still be working on it. */
  ended(call: OutgoingCall, isAbandoned: boolean): void;
}

/** What a method's result must be. It may mend a result on the way. */
export interface ResultCheck<Result extends Fields> {
  /** Completes the sentence "It must have …". */
  readonly expected: string;
  /** Whether `test` also gets the results whose `resultType` is not known, which otherwise fail the call. */
  readonly takesUnknownTypes?: boolean;
  test(result: Fields, wasAsked: boolean): result is Result;
}

/** A method's type, so that a call with any result passes for a call with `Fields`. */
type Settler<Outcome> = { settle(outcome: Outcome): void }['settle'];

/** Returns what an error calls a request, such as `tools/call search`. */
export function phaseOf(method: string, params: Fields | undefined): string {
  return printable(typeof params?.name === 'string' ? `${method} ${params.name}` : method);
}

/** One request until it has its outcome, across the server's start, any rounds of questions, and one retry. */
export class OutgoingCall<Result extends Fields = Fields> implements Exchange {
  readonly method: string;
  readonly params: Fields | undefined;
  readonly options: RequestOptions;
  wasRead = false;
  /** Whether the connection counts it among the calls that the server was sent. */
  isSent = false;
  #deadlines: Deadlines | undefined;
  readonly #host: CallHost;
  readonly #check: ResultCheck<Result>;
  /** These two are present from the start of the call to its end. */
  #resolve: Settler<Result> | undefined;
  #reject: Settler<unknown> | undefined;
  #link: Link | undefined;
  /** Present while a request is on the wire. */
  #id: RequestId | undefined;
  #rounds: InputRounds | undefined;
  /** Aborts the work between two requests: answering questions, or listing tools before a retry. */
  #betweenRequests: AbortController | undefined;
  #forgetSignal: (() => void) | undefined;
  #wasRepeated = false;

  constructor(
    host: CallHost,
    method: string,
    params: Fields | undefined,
    options: RequestOptions,
    check: ResultCheck<Result>,
  ) {
    this.#host = host;
    this.method = method;
    this.params = params;
    this.options = options;
    this.#check = check;
  }

  get phase(): string {
    return phaseOf(this.method, this.params);
  }

  get hasEnded(): boolean {
    return this.#resolve === undefined;
  }

  start(): Promise<Result> {
    return new Promise((resolve, reject) => {
      const { entry } = this.#host;
      const { timeout = entry.timeout, maxTimeout = entry.maxTimeout } = this.options;
      const signal = this.options.signal ?? this.options.lazySignal;
      signal?.throwIfAborted();
      if (timeout !== false || maxTimeout !== false) this.#startDeadlines();
      if (signal) this.#follow(signal);
      this.#resolve = resolve;
      this.#reject = reject;
      this.#host.began();
      this.#host.submit(this);
    });
  }

  send(link: Link): void {
    if (this.hasEnded) return;
    const id = link.ledger.add(this);
    const silence = this.#deadlines?.silence;
    const params = this.#rounds ? { ...this.params, ...this.#rounds.retry } : this.params;
    this.#link = link;
    this.#id = id;
    this.wasRead = false;
    silence?.restart();
    try {
      link.send(
        id,
        this.method,
        this.#host.stamp(params, this.options, silence || this.options.onProgress ? id : undefined),
      );
    } catch (error) {
      this.#id = undefined;
      link.ledger.take(id);
      this.fail(error instanceof ConnectionError ? error.with({ phase: this.phase }) : error);
    }
  }

  /** The options for a request that this call waits on: it has the same `timeout`, and ends with the call. */
  nestedOptions(): RequestOptions {
    return { signal: (this.#betweenRequests = new AbortController()).signal, timeout: this.options.timeout };
  }

  /** Stops the call's timeouts while a question is answered. Returns the function that lets them run on. */
  pauseTimeouts(): () => void {
    const releases = [this.#deadlines?.hold(), this.options.callDeadlines?.hold()];
    return () => releases.forEach((release) => release?.());
  }

  /** Returns what `onProgress` returned, which may be a promise that rejects. */
  progressed({ progress, total, message }: Progress): unknown {
    this.wasRead = true;
    this.#deadlines?.silence?.restart();
    return this.options.onProgress?.({
      progress,
      ...(total !== undefined && { total }),
      ...(message !== undefined && { message }),
    });
  }

  resolve(result: Fields): void {
    this.#id = undefined;
    const type = result.resultType ?? 'complete';
    if (type === 'input_required' || (type !== 'complete' && !this.#check.takesUnknownTypes))
      return this.#answer(result);
    if (this.#check.test(result, this.#rounds !== undefined)) this.#end(this.#resolve, result);
    else this.#invalid(result, `it must have ${this.#check.expected}`);
  }

  reject(error: Error): void {
    this.#id = this.#rounds = undefined;
    this.#betweenRequests?.abort(error);
    if (this.hasEnded) return;
    this.#deadlines?.silence?.stop();
    const isLost = error instanceof ConnectionError && this.#link?.loss !== undefined;
    const failure = isLost ? this.#withUnknownOutcome(error) : error;
    const chance = this.#wasRepeated ? undefined : this.#host.mayRetry(this, error);
    if (!chance) return this.fail(failure);
    this.#wasRepeated = true;
    chance.then(
      (isGranted) => (isGranted && !this.hasEnded ? this.#host.submit(this) : this.fail(failure)),
      () => this.fail(failure),
    );
  }

  /** Ends the call for good. A server that is still working on it is told. */
  fail(reason: unknown): void {
    if (this.#id !== undefined)
      this.#link?.withdraw(this.#id, printable(messageOf(reason).split('\n', 1).join('')));
    this.#betweenRequests?.abort(reason);
    this.#end(this.#reject, reason);
  }

  #startDeadlines(): void {
    const { entry, clock } = this.#host;
    this.#deadlines = Deadlines.of(clock, entry, this.options, (limit) => this.#expire(limit));
  }

  #follow(signal: AbortSignal | LazySignal): void {
    this.#forgetSignal = whenAborted(signal, () => this.fail(signal.reason));
  }

  #end<Outcome>(settle: Settler<Outcome> | undefined, outcome: Outcome): void {
    if (!settle) return;
    this.#resolve = this.#reject = undefined;
    this.#deadlines?.stop();
    this.#forgetSignal?.();
    this.#host.ended(this, this.#id !== undefined);
    settle(outcome);
  }

  #answer(result: Fields): void {
    const rounds = (this.#rounds ??= new InputRounds());
    const link = this.#link;
    const flaw = rounds.flawOf(result, this.#host.redactor);
    if (flaw || !link) return this.#invalid(result, flaw);
    const { signal } = (this.#betweenRequests = new AbortController());
    const release = this.pauseTimeouts();
    const forget = onAbort(
      link.signal,
      () => link.loss && this.reject(link.loss.with({ phase: this.phase })),
    );
    const leave = (): void => {
      forget();
      release();
    };
    const forgetOwn = onAbort(signal, leave);
    const goOn = (next: () => void): void => {
      if (signal.aborted) return;
      forgetOwn();
      leave();
      next();
    };
    rounds.answer(result, answererFor(this.#host, this.options), this.#host.loop, signal).then(
      () => goOn(() => this.send(link)),
      (error: unknown) => goOn(() => this.fail(error)),
    );
  }

  #invalid(result: Fields, flaw: string | undefined): void {
    const hint = `In ${this.#host.redactor.quote(result)}, ${flaw}.`;
    this.fail(this.#error('INVALID_RESPONSE', 'sent an invalid result', hint));
  }

  #expire(limit: string): void {
    const error = this.#error(
      'TIMEOUT',
      `gave no answer within ${limit}`,
      'If it needs longer, raise that limit.',
    );
    this.fail(this.#id === undefined ? error : this.#withUnknownOutcome(error));
  }

  #error(code: ConnectionError['code'], what: string, hint: string): ConnectionError {
    const facts = { server: this.#host.entry.name, phase: this.phase, hint };
    return this.#link?.error(code, what, facts) ?? new ConnectionError(code, what, facts);
  }

  #withUnknownOutcome(error: ConnectionError): ConnectionError {
    if (isRepeatable(this.method, () => undefined)) return error;
    return error.with({
      hint: `The outcome of the call is unknown, and it was not repeated${this.#wasRepeated ? ' again' : ''}.`,
    });
  }
}
