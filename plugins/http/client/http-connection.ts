import { type App, formatDuration } from '../../../src/app/index.ts';
import { abortable, type Deferred, deferred, ignore } from '../../../src/base/index.ts';
import { type Loop, type Timer, within } from '../../../src/loop/index.ts';
import { ConnectionError, type Entry, type Message, type RequestId } from '../../mcp/index.ts';
import { isLegacyRevision } from '../../mcp/internal.ts';
import {
  BaseTransport,
  isRequest,
  isRequestId,
  type RpcRequest,
  type RpcResponse,
  serializeJsonRpc,
  type TransportOwner,
} from '../../mcp/plugin.ts';
import { encodeHeaderValue, HEADER, standardHeaders } from '../headers.ts';
import { HttpExchanges } from './http-exchanges.ts';
import { InFlightLimit } from './in-flight-limit.ts';
import { loginFor } from './login.ts';
import { ToolHeaders } from './tool-headers.ts';
import { UrlFetcher } from './url-fetcher.ts';
import { Stop } from './wire/index.ts';

/** A request that has no answer yet. */
interface PendingRequest {
  readonly method: string;
  readonly isModern: boolean;
  readonly stop: Stop;
  lingering?: Timer;
  /** An error with no id that came in its reply. It is the answer only if no other follows soon. */
  stray?: { readonly response: RpcResponse; timer: Timer };
}

/** How long a server has to accept a notification or a response. */
const ACCEPT_TIMEOUT = 30_000;
/**
 * How long the first requests wait for the GET stream to open, since a legacy server may send its input
 * requests on it.
 */
const LISTEN_TIMEOUT = 1000;
/**
 * How long a stream may stay open after its response. If it ends by itself, its TCP connection can be reused.
 */
const LINGER = 1000;
/** How long an answer has to follow an error with no id on a stream that stays open. */
const STRAY_TIMEOUT = 1000;
const CLOSE_TIMEOUT = 2000;
/** How long the requests under way have to get their own answer or refusal, once the session has ended. */
const SETTLE_TIMEOUT = 2000;
const MAX_IN_FLIGHT = 1000;
/** This is half of the requests that our own server keeps open by default, which leaves it room for calls. */
const MAX_SUBSCRIPTIONS = 5000;
const SUBSCRIBING = new Set(['subscriptions/listen', 'resources/subscribe', 'resources/unsubscribe']);

export function httpConnectionTo(app: App, entry: Entry, owner?: TransportOwner): HttpConnection {
  return new HttpConnection(new UrlFetcher(entry, owner && loginFor(app, entry, owner)), app.loop);
}

/**
 * A client's end of Streamable HTTP. It learns whether the server is legacy or modern from the messages that
 * pass.
 */
export class HttpConnection extends BaseTransport {
  readonly perRequest = true;
  /** Each message has an HTTP request of its own, so none queues behind another. */
  readonly congested = false;
  readonly #fetcher: UrlFetcher;
  readonly #loop: Loop;
  readonly #exchanges: HttpExchanges;
  readonly #tools: ToolHeaders;
  readonly #open = new Map<RequestId, PendingRequest>();
  readonly #requests = new InFlightLimit('requests', MAX_IN_FLIGHT);
  readonly #subscriptions = new InFlightLimit('subscriptions', MAX_SUBSCRIPTIONS);
  readonly #others = new InFlightLimit('notifications and responses', MAX_IN_FLIGHT);
  /** The POSTs of the requests under way. */
  readonly #posts = new Set<Promise<void>>();
  /** The POSTs that `close()` waits for. */
  readonly #unflushed = new Set<Promise<void>>();
  readonly #started = deferred();
  readonly #released = new Stop();
  /**
   * Later messages wait for this: first the start, then `notifications/initialized` and the opening of the
   * GET stream.
   */
  #ahead = this.#started.promise;
  /** The last value of `#ahead` that is known to have resolved. */
  #passed: Promise<void> | undefined;
  #paused: Deferred<void> | undefined;
  /** Present once the session has ended. It holds the requests that the server is certain not to have run. */
  #neverRan: Set<RequestId> | undefined;

  constructor(fetcher: UrlFetcher, loop: Loop) {
    super();
    const warn = (warning: Error): void => this.#report(warning);
    this.#fetcher = fetcher;
    this.#loop = loop;
    this.#exchanges = new HttpExchanges(fetcher, loop, {
      warn,
      sessionEnded: (cause) => void this.#leaveSession(cause),
    });
    this.#tools = new ToolHeaders(fetcher.redact, warn);
  }

  redact(text: string): string {
    return this.#fetcher.redact(text);
  }

  pause(): void {
    this.#paused ??= deferred();
  }

  resume(): void {
    this.#paused?.resolve();
    this.#paused = undefined;
  }

  protected open(): void {
    this.#started.resolve();
  }

  protected write(message: Message): void {
    const body = serializeJsonRpc(message);
    if (isRequest(message)) {
      const release = (SUBSCRIBING.has(message.method) ? this.#subscriptions : this.#requests).acquire(body);
      const posted = this.#postRequest(message, body).finally(() => {
        release();
        this.#posts.delete(posted);
      });
      this.#posts.add(posted);
      if (this.state === 'draining') this.#flushAtClose(posted);
      return;
    }
    if (message.method === 'notifications/cancelled') {
      this.#abandon(message.params?.requestId);
      if (!isLegacyRevision(this.#exchanges.revision)) return;
    }
    const release = this.#others.acquire(body);
    const posted = this.#postOneWay(message, body).finally(release);
    this.#flushAtClose(posted);
    if (message.method === 'notifications/initialized') this.#ahead = posted.then(() => this.#listen());
  }

  protected async release(): Promise<void> {
    await within(this.#loop, CLOSE_TIMEOUT, Promise.all(this.#unflushed));
    this.#released.abort();
    const stop = new Stop();
    await within(this.#loop, CLOSE_TIMEOUT, this.#exchanges.deleteSession(stop).catch(ignore));
    stop.abort();
  }

  async #postRequest(request: RpcRequest, body: string): Promise<void> {
    const { id, method, params } = request;
    const standard = standardHeaders(request);
    const revision = standard[HEADER.protocolVersion];
    const open: PendingRequest = { method, isModern: revision !== undefined, stop: new Stop() };
    const { stop } = open;
    const headers = encoded(standard);
    if (method === 'tools/call') encoded(this.#tools.of(params), headers);
    const isAnswered = (): boolean => this.#open.get(id) !== open;
    const unlink = this.#released.onAbort(() => open.stop.abort());
    if (method === 'initialize') this.#exchanges.revision = undefined;
    else this.#exchanges.revision ??= revision;
    this.#open.set(id, open);
    this.#neverRan?.add(id);
    try {
      // Even with nothing ahead, a failure must not be reported before `send` has returned.
      await (this.#passed === this.#ahead ? undefined : this.#waitForTurn(stop));
      const receive = (message: Message): Promise<void> => this.#receive(message, stop, id);
      await this.#exchanges.postRequest(body, headers, {
        method,
        isModern: open.isModern,
        stop,
        receive,
        isAnswered,
      });
    } catch (error) {
      this.#answerWithStray(id, open);
      if (isAnswered()) return;
      const failure = this.#fetcher.diagnosis.ofThrown(error);
      if (failure.neverRan) this.#neverRan?.add(id);
      // Such a failure is reported when the connection closes, so that a retry goes to the next session.
      if (this.#neverRan && failure.code === 'CLOSED') return;
      this.#open.delete(id);
      this.#report(failure.with({ requestId: id }));
    } finally {
      open.lingering?.cancel();
      open.stray?.timer.cancel();
      unlink();
    }
  }

  async #waitForTurn({ signal }: Stop): Promise<void> {
    const ahead = this.#ahead;
    await abortable(ahead, signal);
    this.#passed = ahead;
  }

  async #postOneWay(message: Message, body: string): Promise<void> {
    const stop = new Stop();
    const unlink = this.#released.onAbort(() => stop.abort());
    const timer = (this.#fetcher.login?.clock ?? this.#loop).after(ACCEPT_TIMEOUT, () => {
      const what = `did not accept a message within ${formatDuration(ACCEPT_TIMEOUT)}`;
      stop.abort(new ConnectionError('TIMEOUT', what));
    });
    try {
      // A server may wait for a response before it accepts anything else.
      await abortable(message.method === undefined ? this.#started.promise : this.#ahead, stop.signal);
      const mayLogIn = message.method !== 'notifications/cancelled';
      await this.#exchanges.postOneWay(body, encoded(standardHeaders(message)), stop, mayLogIn);
    } catch (error) {
      if (!this.#neverRan)
        this.#report(this.#fetcher.diagnosis.ofThrown(error).with({ phase: message.method }));
    } finally {
      timer.cancel();
      unlink();
    }
  }

  /**
   * Closes the connection after its session has ended. Only a request's own reply shows whether it ran, so those
   * under way are awaited first. The errors and the close come in one tick, before anyone can retry.
   */
  async #leaveSession(cause: ConnectionError): Promise<void> {
    const neverRan = (this.#neverRan = new Set<RequestId>());
    await within(this.#loop, SETTLE_TIMEOUT, Promise.all(this.#posts));
    for (const requestId of neverRan)
      if (this.#remove(requestId)) this.#report(cause.with({ requestId, neverRan: true }));
    await this.end(cause);
  }

  async #listen(): Promise<void> {
    if (this.state !== 'started') return;
    const stop = this.#released;
    const tried = deferred();
    this.#exchanges
      .listen({ stop, receive: (message) => this.#receive(message, stop) }, tried.resolve)
      .catch(ignore);
    await within(this.#loop, LISTEN_TIMEOUT, tried.promise);
  }

  async #receive(received: Message, stop: Stop, relatedRequestId?: RequestId): Promise<void> {
    while (this.#paused) await abortable(this.#paused.promise, stop.signal);
    stop.throwIfAborted();
    if (this.state === 'closed') return;
    const message = this.#fetcher.login?.withoutTokens(received) ?? received;
    const origin = relatedRequestId === undefined ? undefined : { relatedRequestId };
    if (message.method !== undefined) return this.emit('message', message, origin);
    const response = message.error ? { ...message, id: message.id ?? relatedRequestId } : message;
    const open = relatedRequestId === undefined ? undefined : this.#open.get(relatedRequestId);
    if (open && relatedRequestId !== undefined && response.id !== message.id) {
      open.stray ??= { response, timer: this.#awaitAnswer(relatedRequestId, open) };
      return;
    }
    this.#settle(response);
    this.emit('message', response, origin);
  }

  /** While reading is paused, the answer may have come and be unread. */
  #awaitAnswer(id: RequestId, open: PendingRequest): Timer {
    return this.#loop.after(STRAY_TIMEOUT, () => {
      if (this.#paused && open.stray) open.stray.timer = this.#awaitAnswer(id, open);
      else this.#answerWithStray(id, open);
    });
  }

  #answerWithStray(id: RequestId, open: PendingRequest): void {
    if (!open.stray || this.#open.get(id) !== open || this.state === 'closed') return;
    this.#settle(open.stray.response);
    this.emit('message', open.stray.response, { relatedRequestId: id });
  }

  #settle({ id, result }: RpcResponse): void {
    const open = this.#remove(id);
    if (!open) return;
    open.lingering = this.#loop.after(LINGER, () => open.stop.abort(), { keepAlive: false });
    if (!result) return;
    if (open.method === 'tools/list' && open.isModern) this.#tools.learn(result);
    if (open.method !== 'initialize') return;
    const { protocolVersion } = result;
    this.#exchanges.revision = isLegacyRevision(protocolVersion) ? protocolVersion : '2024-11-05';
  }

  #abandon(id: unknown): void {
    this.#remove(id)?.stop.abort();
  }

  #remove(id: unknown): PendingRequest | undefined {
    if (!isRequestId(id)) return undefined;
    const open = this.#open.get(id);
    this.#open.delete(id);
    return open;
  }

  #flushAtClose(sent: Promise<void>): void {
    this.#unflushed.add(sent);
    void sent.finally(() => this.#unflushed.delete(sent));
  }

  /** Emits `error`, unless the connection is closing, when failures are expected. */
  #report(error: Error): void {
    if (this.state === 'started') this.emit('error', error);
  }
}

/** Adds `values` to `headers` in the form in which they are sent. */
function encoded(
  values: Record<string, string>,
  headers: Record<string, string> = {},
): Record<string, string> {
  for (const [name, value] of Object.entries(values)) headers[name.toLowerCase()] = encodeHeaderValue(value);
  return headers;
}
