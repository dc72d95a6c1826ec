import type { Loop } from '../../../../src/loop/index.ts';
import { ConnectionError, type Message, type Transport } from '../../../mcp/index.ts';
import { BaseTransport, ErrorCode, isRequest, type RpcRequest } from '../../../mcp/plugin.ts';
import { type FetchOptions, UrlFetcher } from '../url-fetcher.ts';
import type { Channel } from './channel.ts';
import { SseConnection } from './sse-connection.ts';
import type { Reply } from '../wire/index.ts';

/** How long an open stream has to name an endpoint. A server of Streamable HTTP may keep its stream silent for good. */
const ENDPOINT_TIMEOUT = 5000;
const REFUSALS = [400, 404, 405];
const MODERN_ERRORS: readonly number[] = [
  ErrorCode.unsupportedVersion,
  ErrorCode.missingCapability,
  ErrorCode.headerMismatch,
  ErrorCode.methodNotFound,
];

/** A fetcher that remembers whether its last POST got a status that a server of HTTP+SSE would send. */
export class WatchedFetcher extends UrlFetcher {
  wasRefused = false;

  override async fetch(options: FetchOptions): Promise<Reply> {
    this.wasRefused = false;
    const response = await super.fetch(options);
    this.wasRefused = REFUSALS.includes(response.status);
    return response;
  }
}

/** What a `FallbackConnection` is made of. */
export interface FallbackParts {
  readonly streamable: Transport;
  readonly fetcher: WatchedFetcher;
  readonly createChannel: () => Channel;
  readonly loop: Loop;
}

/** Speaks Streamable HTTP, and changes to HTTP+SSE if `initialize` is refused and a GET finds that transport. */
export class FallbackConnection extends BaseTransport {
  readonly congested = false;
  readonly #parts: FallbackParts;
  #current: Transport;
  /** The connection that is being tried, or is in use. */
  #sse: SseConnection | undefined;
  /** The `initialize` request, while it waits for its answer over Streamable HTTP. */
  #initialize: RpcRequest | undefined;
  #isPaused = false;

  constructor(parts: FallbackParts) {
    super();
    this.#parts = parts;
    this.#current = parts.streamable;
    this.#follow(parts.streamable);
  }

  get perRequest(): boolean | undefined {
    return this.#current.perRequest;
  }

  redact(text: string): string {
    return (this.#sse ?? this.#parts.fetcher).redact(text);
  }

  pause(): void {
    this.#isPaused = true;
    this.#current.pause();
  }

  resume(): void {
    this.#isPaused = false;
    this.#current.resume();
  }

  protected open(): Promise<void> {
    return this.#current.start();
  }

  protected write(message: Message): void {
    this.#current.send(message);
    if (!this.#sse && isRequest(message) && message.method === 'initialize') this.#initialize = message;
  }

  protected async release(): Promise<void> {
    await Promise.all([this.#parts.streamable.close(), this.#sse?.close()]);
  }

  #follow(transport: Transport): void {
    const { fetcher } = this.#parts;
    transport.on('message', (message, origin) => {
      const pass = (): void => this.emit('message', message, origin);
      if (message.method !== undefined) return this.#pass(pass);
      const mayBeOld = fetcher.wasRefused && !!message.error && !MODERN_ERRORS.includes(message.error.code);
      this.#settle(message.id, mayBeOld, pass);
    });
    transport.on('error', (error) => {
      const pass = (): void => this.emit('error', error);
      if (!(error instanceof ConnectionError)) return this.#pass(pass);
      // Some old servers open their stream for a POST too, which Streamable HTTP reports as unsupported.
      this.#settle(error.requestId, fetcher.wasRefused || error.code === 'UNSUPPORTED_PROTOCOL', pass);
    });
    transport.on('closing', (cause) => {
      if (transport === this.#current) void this.end(cause);
    });
  }

  /** Passes on the outcome of a request, unless it is a refusal of `initialize` that calls for the fallback. */
  #settle(id: unknown, mayBeOld: boolean, pass: () => void): void {
    const initialize = this.#initialize;
    if (!initialize || initialize.id !== id) return this.#pass(pass);
    this.#initialize = undefined;
    if (mayBeOld && this.state === 'started') void this.#fallBack(initialize, pass);
    else this.#pass(pass);
  }

  async #fallBack(initialize: RpcRequest, passRefusal: () => void): Promise<void> {
    const { streamable, createChannel, loop } = this.#parts;
    const channel = createChannel();
    const sse = (this.#sse = new SseConnection(channel, loop, ENDPOINT_TIMEOUT));
    try {
      await sse.start();
      this.#follow((this.#current = sse));
      void streamable.close();
      if (this.#isPaused) sse.pause();
      sse.send(initialize);
    } catch (error) {
      const failure = channel.diagnosis.ofThrown(error);
      // An old server may check credentials only at its GET, and then that refusal is the one to act on.
      if (!channel.isRecognized && failure.code !== 'DENIED') this.#pass(passRefusal);
      else this.#pass(() => this.emit('error', failure.with({ requestId: initialize.id })));
    }
  }

  /** Emits an event, unless the connection has closed. */
  #pass(emit: () => void): void {
    if (this.state !== 'closed') emit();
  }
}
