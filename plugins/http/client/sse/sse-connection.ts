import type { EventSourceMessage } from 'eventsource-parser';
import { formatDuration } from '../../../../src/app/index.ts';
import { abortable, type Deferred, deferred, fieldsOf, isList } from '../../../../src/base/index.ts';
import { type Loop, type Timer, within } from '../../../../src/loop/index.ts';
import { ConnectionError, type Message, type RequestId } from '../../../mcp/index.ts';
import { flawOf } from '../../../mcp/internal.ts';
import {
  BaseTransport,
  ErrorCode,
  isMessage,
  isRequest,
  isRequestId,
  parseJsonRpc,
  type RpcRequest,
  serializeJsonRpc,
} from '../../../mcp/plugin.ts';
import { HEADER, standardHeaders } from '../../headers.ts';
import { InFlightLimit } from '../in-flight-limit.ts';
import { Stop } from '../wire/index.ts';
import type { Channel } from './channel.ts';

/** The POST of one message. `done` never rejects. */
interface Post {
  readonly done: Promise<void>;
  /** Gives the POST up if it is still open after a while. */
  abandon(): void;
}

/** How long a server has to accept a notification or a response. */
const ACCEPT_TIMEOUT = 30_000;
/** How long a message waits for an earlier POST that the server may be holding open until that message comes. */
const ORDER_TIMEOUT = 1000;
/** How long a request's POST may stay open once the request is answered or cancelled. */
const LINGER = 2000;
const CLOSE_TIMEOUT = 2000;
const MAX_IN_FLIGHT = 1000;

/** A client's end of the HTTP+SSE transport of 2024-11-05. The session lasts as long as the server's stream. */
export class SseConnection extends BaseTransport {
  /** Each message has a POST of its own, and their number is limited instead. */
  readonly congested = false;
  readonly #channel: Channel;
  readonly #loop: Loop;
  readonly #endpointTimeout: number | undefined;
  readonly #requests = new InFlightLimit('requests', MAX_IN_FLIGHT);
  readonly #others = new InFlightLimit('notifications and responses', MAX_IN_FLIGHT);
  readonly #posts = new Set<Promise<void>>();
  readonly #requestPosts = new Map<RequestId, Post>();
  readonly #opened = deferred();
  readonly #released = new Stop();
  /** Resolves once the notifications so far are accepted. POSTs may overtake each other, so later ones wait for it. */
  #ahead = this.#opened.promise;
  #paused: Deferred<void> | undefined;
  #isOpen = false;
  #hasWarned = false;

  /** `endpointTimeout` bounds the wait for the first event. Without it, only `close()` ends that wait. */
  constructor(channel: Channel, loop: Loop, endpointTimeout?: number) {
    super();
    this.#channel = channel;
    this.#loop = loop;
    this.#endpointTimeout = endpointTimeout;
    this.on('closing', () => {
      if (!this.#isOpen) this.#released.abort(new ConnectionError('CLOSED', 'is disconnected'));
    });
  }

  redact(text: string): string {
    return this.#channel.redact(text);
  }

  pause(): void {
    this.#paused ??= deferred();
  }

  resume(): void {
    this.#paused?.resolve();
    this.#paused = undefined;
  }

  protected async open(): Promise<void> {
    const { signal } = this.#released;
    let timer: Pick<Timer, 'cancel'> | undefined;
    try {
      const events = await this.#channel.listen(this.#released);
      if (this.#endpointTimeout !== undefined)
        timer = this.#giveUpAfter(this.#endpointTimeout, 'name an endpoint', this.#released);
      await abortable(this.#channel.readEndpoint(events), signal);
      this.#isOpen = true;
      this.#opened.resolve();
      void this.#read(events);
    } catch (error) {
      throw this.#channel.diagnosis.ofThrown(error);
    } finally {
      timer?.cancel();
    }
  }

  protected write(message: Message): void {
    const body = serializeJsonRpc(message);
    if (isRequest(message)) return this.#request(message, body);
    const release = this.#others.acquire(body);
    const cancelled =
      message.method === 'notifications/cancelled' ? this.#takePost(message.params?.requestId) : undefined;
    const turn = Promise.all([
      message.method === undefined ? within(this.#loop, ORDER_TIMEOUT, this.#ahead) : this.#ahead,
      cancelled && within(this.#loop, ORDER_TIMEOUT, cancelled.done),
    ]);
    const stop = new Stop();
    const timer = this.#giveUpAfter(ACCEPT_TIMEOUT, 'accept a message', stop);
    const done = this.#post(body, turn, stop, { phase: message.method }).finally(() => {
      timer.cancel();
      release();
    });
    if (message.method !== undefined) this.#ahead = done;
  }

  protected async release(): Promise<void> {
    if (this.#isOpen) await within(this.#loop, CLOSE_TIMEOUT, Promise.all(this.#posts));
    this.#released.abort();
  }

  #request(request: RpcRequest, body: string): void {
    const { id } = request;
    if (standardHeaders(request)[HEADER.protocolVersion] !== undefined) {
      // No modern revision has this transport, and some old servers end the session at a request before `initialize`.
      const error = { code: ErrorCode.methodNotFound, message: 'HTTP+SSE has only the legacy revisions' };
      return queueMicrotask(() => this.#deliver({ jsonrpc: '2.0', id, error }));
    }
    const release = this.#requests.acquire(body);
    const stop = new Stop();
    let lingering: Timer | undefined;
    const done = this.#post(body, this.#ahead, stop, { requestId: id }).finally(() => {
      this.#requestPosts.delete(id);
      lingering?.cancel();
      release();
    });
    const abandon = (): void => {
      lingering = this.#loop.after(LINGER, () => stop.abort(), { keepAlive: false });
    };
    this.#requestPosts.set(id, { done, abandon });
  }

  /** Posts `body` once `turn` has come. A failure is reported with `facts`, so a request's fails only that call. */
  #post(
    body: string,
    turn: Promise<unknown>,
    stop: Stop,
    facts: { phase?: string; requestId?: RequestId },
  ): Promise<void> {
    const unlink = this.#released.onAbort(() => stop.abort());
    const done = abortable(Promise.all([this.#opened.promise, turn]), stop.signal)
      .then(() => this.#channel.post(body, stop, facts.phase !== 'notifications/cancelled'))
      .catch((error: unknown) => {
        if (this.state !== 'started' || (stop.aborted && facts.requestId !== undefined)) return;
        const failure = this.#channel.diagnosis.ofThrown(error);
        const hasEnded = failure.code === 'CLOSED' && failure.neverRan;
        if (!hasEnded || facts.requestId !== undefined) this.emit('error', failure.with(facts));
        // The other calls may have run, so they must not inherit `neverRan`.
        if (hasEnded) void this.end(this.#channel.diagnosis.sessionEnded());
      })
      .finally(() => {
        unlink();
        this.#posts.delete(done);
      });
    this.#posts.add(done);
    return done;
  }

  /** Abandons the POST of a request that needs it no more, and returns it if it is still open. */
  #takePost(id: unknown): Post | undefined {
    if (!isRequestId(id)) return undefined;
    const post = this.#requestPosts.get(id);
    this.#requestPosts.delete(id);
    post?.abandon();
    return post;
  }

  async #read(events: AsyncGenerator<EventSourceMessage>): Promise<void> {
    const { diagnosis } = this.#channel;
    let cause = diagnosis.dropped('Its event stream ended, and with it the session.');
    try {
      for await (const { event = 'message', data } of events) {
        while (this.#paused) await abortable(this.#paused.promise, this.#released.signal);
        if (event === 'message' && data.trim()) this.#receive(data);
      }
    } catch (error) {
      cause = diagnosis.ofThrown(error);
    }
    await this.end(cause);
  }

  #receive(data: string): void {
    let parsed: unknown;
    try {
      parsed = parseJsonRpc(data);
    } catch {
      return this.#reportInvalid(data, 'the JSON is broken');
    }
    for (const value of isList(parsed) ? parsed : [parsed]) {
      const { id, method } = fieldsOf(value);
      if (isMessage(value)) this.#deliver(this.#channel.withoutTokens(value));
      else this.#reportInvalid(data, flawOf(value), method === undefined && isRequestId(id) ? id : undefined);
    }
  }

  #deliver(message: Message): void {
    if (this.state === 'closed') return;
    if (message.method === undefined) this.#takePost(message.id);
    this.emit('message', message);
  }

  /** An invalid response fails its call. Anything else that is invalid is warned of once. */
  #reportInvalid(data: string, flaw = 'it is no message', requestId?: RequestId): void {
    if (this.state !== 'started' || (requestId === undefined && this.#hasWarned)) return;
    this.#hasWarned ||= requestId === undefined;
    this.#takePost(requestId);
    this.emit('error', this.#channel.diagnosis.invalid(data, flaw).with({ requestId }));
  }

  #giveUpAfter(limit: number, what: string, stop: Stop): Pick<Timer, 'cancel'> {
    return (this.#channel.clock ?? this.#loop).after(limit, () =>
      stop.abort(new ConnectionError('TIMEOUT', `did not ${what} within ${formatDuration(limit)}`)),
    );
  }
}
