import type { Message, RequestId } from '../protocol/index.ts';

/** Where an inbound message came from. */
export interface Origin {
  /** Tells peers apart, on a transport that has several. Any value that can key a Map. */
  readonly peer?: unknown;
  /** Who the transport found the peer to be. A handler sees it as `ctx.auth`. */
  readonly auth?: unknown;
  /** Becomes `ctx.caller`. Without it, that is made from `auth`. */
  readonly caller?: string;
  /** The message's place in a JSON-RPC batch, if it came in one. */
  readonly batchIndex?: number;
  /** The id of our request that the message belongs to, where the transport can tell. */
  readonly relatedRequestId?: RequestId;
}

/** What a transport is told about a message that it is to send. */
export interface SendContext {
  /** The `peer` of the `Origin` that the message is for, on a transport that has several peers. */
  readonly peer?: unknown;
  /** The id of the peer's request that the message belongs to. */
  readonly relatedRequestId?: RequestId;
  /** True for a response that a handler made, as opposed to a refusal before any handler ran. */
  readonly fromHandler?: boolean;
  /** For a handler's error response, the error itself, of which the message has only the JSON. */
  readonly error?: Error;
  /**
   * Headers to send with the message.
   * @deprecated Wakeloop never sets this, and none of its transports reads it.
   */
  readonly headers?: Readonly<Record<string, string>>;
  /**
   * Aborts when the sender no longer wants the answer.
   * @deprecated Wakeloop never sets this. It withdraws a request with `notifications/cancelled`.
   */
  readonly signal?: AbortSignal;
}

/** How a peer's process ended. */
export interface Exit {
  /** The exit code, or `null` if a signal ended the process. */
  readonly exitCode: number | null;
  /** The signal that ended the process, or `null`. */
  readonly signal: NodeJS.Signals | null;
}

/** The events of a transport, each with the arguments of its listeners. */
export interface TransportEvents {
  /** A message has arrived. */
  message: [message: Message, origin?: Origin];
  /** Something failed, and the transport lives on. An error with a `requestId` fails just that call. */
  error: [error: Error, origin?: Origin];
  /** `congested` has cleared. */
  writable: [];
  /** The peer's process ended though nobody asked it to. */
  exit: [exit: Exit];
  /** A line of the peer's stderr, escaped and capped. */
  stderr: [line: string];
  /** One of several peers sends no more. If it still reads, listeners are awaited and may still send to it. */
  left: [peer: unknown, stillReads?: boolean];
  /**
   * The transport is about to close. Listeners are awaited and may still send. `cause` is absent when the
   * end was asked for or orderly.
   */
  closing: [cause?: Error];
  /** The transport has closed. This is its last event. */
  close: [];
}

/** What a transport knows of the other end, for errors. Its texts are safe to print. */
export interface PeerDetails {
  /** The id of the peer's process. */
  readonly pid?: number;
  /** The command that started the peer. */
  readonly command?: string;
  /** The end of what the peer wrote to stderr. */
  readonly stderr?: string;
  /** A sample of the peer's output that was no message. */
  readonly stdout?: string;
}

/**
 * Moves JSON-RPC messages. It goes Idle → Started → Draining → Closed, and every path to Closed drains
 * exactly once. To write one, extend `BaseTransport` from `wakeloop/plugin`.
 */
export interface Transport {
  /** Opens the transport, and resolves when messages can flow. Rejects with `CLOSED` once closing has begun. */
  start(): Promise<void>;
  /**
   * Sends one message.
   * @throws `CLOSED`, `OVERLOADED`, or a `TypeError` for a message with no JSON form. Nothing was sent then.
   */
  send(message: Message, context?: SendContext): void;
  /** Stops reading. Messages that were already read may still arrive. */
  pause(): void;
  /** Reads again after `pause`. */
  resume(): void;
  /** Whether the peer lags behind what was sent. `writable` fires when that clears. */
  readonly congested: boolean;
  /**
   * Drains and closes. It never rejects. A second call waits for the first, but one made inside a `closing`
   * listener returns at once.
   */
  close(): Promise<void>;
  /** Calls `listener` at each `event`, and returns the function that unsubscribes. */
  on<Event extends keyof TransportEvents>(
    event: Event,
    listener: (...args: TransportEvents[Event]) => unknown,
  ): () => void;
  /** What the transport knows of its peer, for error messages. */
  readonly details?: PeerDetails;
  /** True if each request has an exchange of its own, as over HTTP, and so is sure to get some answer. */
  readonly perRequest?: boolean;
  /** @internal Takes the secrets that it knows out of a peer's text. */
  redact?(text: string): string;
  /** @internal Drops the stderr so far from `details`. */
  forgetStderr?(): void;
}
