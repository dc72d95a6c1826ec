import { type Awaitable, type Fields, fieldsOf, isRecord, kindOf } from '../../../../src/base/index.ts';
import type { McpRequest, Terminal } from '../../protocol/index.ts';
import { ConnectionError } from '../../transport/index.ts';
import type { ClientSession } from '../client-session.ts';
import type { CallOptions } from '../options.ts';
import type { ResultCheck } from '../requests/outgoing-call.ts';
import { RequestSender, type Send } from '../requests/request-sender.ts';
import { OutgoingContext } from './client-context.ts';
import { type ClientStack, isSameLayer } from './client-stack.ts';
import { MiddlewareCall, type MiddlewareHost } from './middleware-call.ts';
import { RunningCalls } from './running-calls.ts';

const LIFECYCLE_METHODS: ReadonlySet<string> = new Set(['initialize', 'server/discover', 'ping']);

/** The innermost middleware of a client and its manager, as one stack. */
interface JoinedLayers {
  /** How many the two had when they were joined. */
  readonly count: number;
  readonly stack: ClientStack<OutgoingContext>;
  readonly methods: ReadonlySet<string | undefined>;
}

/** The way in for every call of a client's user. It runs the manager's middleware, and inside that the client's own. */
export class ClientMiddleware implements MiddlewareHost {
  readonly session: ClientSession;
  readonly sender: RequestSender;
  readonly running = new RunningCalls<MiddlewareCall>();
  readonly own = OutgoingContext.stack();
  readonly #managers: ClientStack<OutgoingContext>;
  #joined: JoinedLayers = { count: 0, stack: OutgoingContext.stack(), methods: new Set() };

  constructor(session: ClientSession, managers = OutgoingContext.stack()) {
    this.session = session;
    this.sender = new RequestSender(session);
    this.#managers = managers;
  }

  /** With no middleware this is `send` and nothing more. */
  call<Result extends Fields>(
    method: string,
    given: Fields | undefined,
    options: CallOptions,
    check: ResultCheck<Result>,
    send: Send<Result> & Send,
  ): Promise<Result> {
    const { meta } = options;
    if (meta !== undefined && !isRecord(meta))
      return Promise.reject(new TypeError(`The option "meta" must be an object, not ${kindOf(meta)}.`));
    const params = meta ? { ...given, _meta: { ...fieldsOf(given?._meta), ...meta } } : given;
    const direct: Send<Result> = send;
    if (
      (this.own.isEmpty && this.#managers.isEmpty && !this.#hasInnermost(method)) ||
      LIFECYCLE_METHODS.has(method)
    )
      return direct(method, params, options, check);
    if (this.session.connection.status === 'closed') return Promise.reject(this.#closed());
    return new MiddlewareCall(this, method, params, options, check, send).start();
  }

  run(request: McpRequest, ctx: OutgoingContext, terminal: Terminal<OutgoingContext>): Awaitable<Fields> {
    const { count, stack } = this.#innermost();
    if (this.own.isEmpty && this.#managers.isEmpty) return stack.run(request, ctx, terminal);
    const last: typeof terminal =
      count === 0 ? terminal : (inner, innerCtx) => stack.run(inner, innerCtx, terminal);
    if (this.#managers.isEmpty) return this.own.run(request, ctx, last);
    return this.#managers.run(request, ctx, (inner, innerCtx) => this.own.run(inner, innerCtx, last));
  }

  /** Fails the calls that are running, since a middleware may be waiting for something other than the server. */
  close(): void {
    for (const call of this.running.all()) call.abort(this.#closed());
  }

  #hasInnermost(method: string): boolean {
    const { count, methods } = this.#innermost();
    return count > 0 && (methods.has(method) || methods.has(undefined));
  }

  #innermost(): JoinedLayers {
    const count = this.#managers.innermost.length + this.own.innermost.length;
    if (count === this.#joined.count) return this.#joined;
    const layers = [...this.#managers.innermost, ...this.own.innermost];
    const stack = OutgoingContext.stack();
    for (const layer of layers) {
      if (layers.find((each) => isSameLayer(each, layer)) !== layer) continue;
      stack.add(this, layer.method === undefined ? [layer.middleware] : [layer.method, layer.middleware]);
    }
    return (this.#joined = { count, stack, methods: new Set(layers.map(({ method }) => method)) });
  }

  #closed(): ConnectionError {
    return new ConnectionError('CLOSED', 'was closed', { server: this.session.entry.name });
  }
}
