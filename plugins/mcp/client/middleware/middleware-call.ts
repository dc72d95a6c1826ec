import * as expect from '../requests/expectations.ts';
import { check as checked, timeout } from '../../../../src/app/index.ts';
import { abortable, type Awaitable, type Fields, quote, stackOf } from '../../../../src/base/index.ts';
import { isRepeatable, type McpRequest, type Terminal, whenAborted } from '../../protocol/index.ts';
import { ConnectionError } from '../../transport/index.ts';
import type { ClientSession } from '../client-session.ts';
import { answererFor } from '../incoming/answer.ts';
import type { CallOptions, HandlerContext, RequestOptions } from '../options.ts';
import { Deadlines } from '../requests/deadlines.ts';
import { phaseOf, type ResultCheck } from '../requests/outgoing-call.ts';
import type { RequestSender, Send } from '../requests/request-sender.ts';
import { type ContextSource, OutgoingContext } from './client-context.ts';
import type { RunningCalls } from './running-calls.ts';

/** What a call needs of its client's middleware. */
export interface MiddlewareHost {
  readonly session: ClientSession;
  readonly sender: RequestSender;
  /** The calls that have not ended. Each adds and removes itself. */
  readonly running: RunningCalls<MiddlewareCall>;
  /** Passes a request through all middleware, and then to `terminal`. */
  run(request: McpRequest, ctx: OutgoingContext, terminal: Terminal<OutgoingContext>): Awaitable<Fields>;
}

/**
 * One call on its way through middleware, which may make any number of requests for it. It ends when its signal aborts
 * or its `maxTimeout` runs out, even if a middleware never returns.
 */
export class MiddlewareCall<Result extends Fields = Fields> implements ContextSource {
  readonly session: ClientSession;
  place = 0;
  readonly #host: MiddlewareHost;
  readonly #request: McpRequest;
  readonly #params: Fields | undefined;
  readonly #options: CallOptions;
  readonly #check: ResultCheck<Result>;
  readonly #send: Send;
  /** The `ctx` that has no overrides. */
  readonly #ctx = new OutgoingContext(this);
  #settle: { resolve(result: Result): void; reject(reason: unknown): void } | undefined;
  #deadlines: Deadlines | undefined;
  #controller: AbortController | undefined;
  #forgetSignal: (() => void) | undefined;
  #hasSent = false;
  /** The highest progress that the caller was told. */
  #progress = 0;

  /** `send` sends the requests that still have this call's method when they have passed the middleware. */
  constructor(
    host: MiddlewareHost,
    method: string,
    params: Fields | undefined,
    options: CallOptions,
    check: ResultCheck<Result>,
    send: Send,
  ) {
    this.session = host.session;
    this.#host = host;
    this.#request = { method, params: params ?? {} };
    this.#params = params;
    const { onProgress } = options;
    this.#options = onProgress
      ? {
          ...options,
          onProgress: (each) => {
            this.#progress = Math.max(this.#progress, each.progress);
            return onProgress(each);
          },
        }
      : options;
    this.#check = check;
    this.#send = send;
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get timeout(): number | false {
    return checked('timeout', this.#options.timeout ?? this.session.entry.timeout, timeout) || false;
  }

  /** A throw of `onProgress` is logged, as it is for the server's own progress. */
  report(message: string): void {
    if (!this.#settle) return;
    const { entry, logger } = this.session;
    new Promise((resolve) =>
      resolve(this.#options.onProgress?.({ progress: this.#progress + 1, message })),
    ).catch((error: unknown) =>
      logger.error(`onProgress of MCP server ${quote(entry.name)} threw: ${stackOf(error)}`),
    );
  }

  start(): Promise<Result> {
    return new Promise((resolve, reject) => {
      const { entry, loop } = this.session;
      const { maxTimeout = entry.maxTimeout } = this.#options;
      const signal = this.#options.signal ?? this.#options.lazySignal;
      signal?.throwIfAborted();
      if (maxTimeout !== false)
        this.#deadlines = Deadlines.of(
          loop,
          entry,
          { timeout: false, maxTimeout },
          (limit) => this.#expire(limit),
          this.#options.callDeadlines,
        );
      this.#forgetSignal = signal && whenAborted(signal, () => this.abort(signal.reason));
      this.#settle = { resolve, reject };
      this.#host.running.add(this);
      const fail = (error: unknown): void => this.#end()?.reject(error);
      try {
        const outcome = this.#host.run(this.#request, this.#ctx, (request, ctx) =>
          this.#sendOne(request, ctx),
        );
        Promise.resolve(outcome).then((result) => this.#resolve(result), fail);
      } catch (error) {
        fail(error);
      }
    });
  }

  async answer(method: string, params: Fields, context: HandlerContext): Promise<Fields> {
    context.signal.throwIfAborted();
    const release = (this.#deadlines ?? this.#options.callDeadlines)?.hold();
    try {
      const answering = answererFor(this.session, this.#options)(method, params, context);
      return await abortable(answering, context.signal);
    } finally {
      release?.();
    }
  }

  /** Rejects the call at once, and aborts `ctx.signal`. */
  abort(reason: unknown): void {
    this.#end()?.reject(reason);
    (this.#controller ??= new AbortController()).abort(reason);
  }

  #sendOne(request: McpRequest, ctx: OutgoingContext): Promise<Fields> {
    const { method } = request;
    const options = this.#optionsFor(ctx);
    // A server must not be stopped as idle between two requests of one call, such as the polls of a task.
    if (!this.#hasSent && this.#settle) this.session.connection.use();
    this.#hasSent = true;
    if (method !== this.#request.method)
      return this.#host.sender.send(
        method,
        request.params,
        options.lazySignal && !options.signal ? { ...options, signal: options.lazySignal.signal } : options,
        expect.orUnknownType(expect.resultOf(method)),
      );
    const params = request === this.#request ? this.#params : request.params;
    return this.#send(method, params, options, expect.orUnknownType(this.#check));
  }

  /** Each request keeps `maxTimeout` for itself too, since middleware can let one outlive the call. */
  #optionsFor(ctx: OutgoingContext): RequestOptions {
    if (ctx === this.#ctx && !this.#deadlines) return this.#options;
    return {
      ...this.#options,
      signal: ctx.signal,
      timeout: ctx.timeout,
      answer: Object.hasOwn(ctx, 'answer') ? ctx.answer : undefined,
      callDeadlines: this.#deadlines ?? this.#options.callDeadlines,
    };
  }

  #resolve(result: Fields): void {
    const settle = this.#end();
    try {
      if (!expect.isComplete(result))
        throw this.#invalid(
          result,
          `its resultType ${this.session.redactor.quote(result.resultType)} is not known`,
        );
      if (!this.#check.test(result, false))
        throw this.#invalid(result, `it must have ${this.#check.expected}. A middleware returned it`);
      settle?.resolve(result);
    } catch (error) {
      settle?.reject(error);
    }
  }

  #end(): { resolve(result: Result): void; reject(reason: unknown): void } | undefined {
    const settle = this.#settle;
    if (!settle) return undefined;
    this.#settle = undefined;
    this.#deadlines?.stop();
    this.#forgetSignal?.();
    this.#host.running.delete(this);
    if (this.#hasSent) this.session.connection.release();
    return settle;
  }

  #expire(limit: string): void {
    const error = this.#error(
      'TIMEOUT',
      `gave no answer within ${limit}`,
      'If it needs longer, raise that limit.',
    );
    const mayHaveRun = this.#hasSent && !isRepeatable(this.#request.method, () => undefined);
    this.abort(mayHaveRun ? error.with({ hint: 'The outcome of the call is unknown.' }) : error);
  }

  #invalid(result: Fields, flaw: string): ConnectionError {
    const hint = `In ${this.session.redactor.quote(result)}, ${flaw}.`;
    return this.#error('INVALID_RESPONSE', 'sent an invalid result', hint);
  }

  #error(code: ConnectionError['code'], what: string, hint: string): ConnectionError {
    const { connection, entry } = this.session;
    const facts = { server: entry.name, phase: phaseOf(this.#request.method, this.#params), hint };
    return connection.live?.error(code, what, facts) ?? new ConnectionError(code, what, facts);
  }
}
