import type { Duration } from '../../../src/app/index.ts';
import type { Awaitable, Fields } from '../../../src/base/index.ts';
import type * as Mcp from '../protocol/index.ts';
import type { Deadlines } from './requests/deadlines.ts';
import type { Reading } from './requests/reading.ts';

/** The last argument of each handler that answers a server. */
export interface HandlerContext {
  /** Aborts when the answer is no longer wanted. */
  readonly signal: AbortSignal;
  /** The name of the entry whose server asks. A client sets it for each of its handlers, so leave it out of `ctx.answer`. */
  readonly server?: string;
}

/** The handlers for a server's questions, in either era. Each one that is given declares its capability. */
export interface QuestionHandlers {
  /** Asks the user to fill in a form or to open a URL. A field that the answer leaves out gets the form's default. */
  onElicit?: (request: Mcp.ElicitRequest, context: HandlerContext) => Awaitable<Mcp.ElicitResult>;
  /** Asks a model for a message, on the server's behalf. */
  onSample?: (request: Mcp.SampleRequest, context: HandlerContext) => Awaitable<Mcp.SampleResult>;
  /** Returns the folders that the server may work in, as `file:` URIs. */
  onRoots?: (context: HandlerContext) => Awaitable<Mcp.Root[] | { roots: Mcp.Root[] }>;
}

/** How a client answers its server, and what it says of itself. */
export interface ClientOptions extends QuestionHandlers {
  /** Answers any request of the server that no other handler covers. Return `undefined` for an unknown method. */
  onRequest?: (method: string, params: Fields, context: HandlerContext) => Awaitable<Fields | undefined>;
  /**
   * Shows a person the `url` at which to log in to the entry named `server`. Calls wait for that login, and the wait counts
   * against no timeout. If this throws or rejects, they fail.
   * @default none, so that such a call fails with the code `DENIED`, and its message names the command `mcp:login`
   */
  onLogin?: (login: { url: string; server: string }) => unknown;
  /** Capabilities to declare. Each key replaces the one that a handler declares. */
  capabilities?: Mcp.Capabilities;
  /**
   * The name and version that the server is told.
   * @default { name: 'wakeloop', version: the package's }
   */
  clientInfo?: Mcp.Implementation;
}

/** The last argument of a call. Its handlers stand in for the client's during that call. */
export interface CallOptions extends QuestionHandlers {
  /** Cancels the call, which then rejects with the signal's reason. The server is told. */
  signal?: AbortSignal;
  /**
   * The longest that the server may stay silent. It starts again at each progress notification, and does not count
   * the time that your handlers take. When it runs out, the call rejects with the code `TIMEOUT`.
   * @default the entry's `timeout`, which is none
   */
  timeout?: Duration | false;
  /**
   * The longest that the call may take, with the server's start, all middleware and all pages of a list. It does not
   * count the time that your handlers take.
   * @default the entry's `maxTimeout`, which is none
   */
  maxTimeout?: Duration | false;
  /** Called with each progress notification that the server sends for this call. */
  onProgress?: (progress: Mcp.Progress) => void;
  /**
   * Sent as the request's `_meta`, where middleware sees it too. A call that has it does not use the cache,
   * unless its only keys are `traceparent`, `tracestate` and `baggage`.
   */
  meta?: Readonly<Fields>;
  /** @internal Stands for `signal` in `client.request`, where the call has none. */
  lazySignal?: Mcp.LazySignal;
  /** @internal */
  onBehalf?: Behalf;
  /** @internal The `maxTimeout` of the whole call, which must also pause while a question is answered. */
  callDeadlines?: Deadlines;
  /** @internal Lets the kept lists answer the pages of this call. */
  reading?: Reading;
}

/** Answers one request of a server, whatever its method. */
export type Answerer = (method: string, params: Fields, context: HandlerContext) => Promise<Fields>;

/** The options of one request to the server: those of its call, and what middleware adds to them. */
export interface RequestOptions extends CallOptions {
  /** Answers the server's questions in place of every handler. */
  answer?: Answerer;
}

/** The peer for whom a proxy makes a call. */
export interface Behalf {
  /** Calls with one owner may get each other's questions and logs. */
  readonly owner: unknown;
  /** Declared to a modern server in place of the client's own, with the client's extensions added. */
  readonly capabilities: Fields;
  /** Told to a modern server in place of the client's own. */
  readonly clientInfo?: Mcp.Implementation;
  readonly logLevel: Mcp.LogLevel | undefined;
  /** Gets the call's logs, and its notifications that the client has no use for. It needs `forwardFor`. */
  onNotification(notification: Mcp.RpcNotification): void;
  /** Answers all of the call's questions in place of the handlers. Neither params nor answers are changed. */
  readonly onRequest: Answerer;
}

/** What the only peer of a proxy said of itself. */
export interface Introduction {
  /** Without it, the client keeps its own name. */
  readonly clientInfo?: Mcp.Implementation;
  readonly capabilities: Fields;
}

/** A proxy, which takes what a server sends outside any call. */
export interface Forwarder {
  /** Answers the requests that the client's own handlers do not cover. */
  readonly onRequest: Answerer;
  /** Gets logs, and the notifications that the client has no use for. */
  onNotification(notification: Mcp.RpcNotification): void;
}

/** Returns the capabilities that these handlers declare. */
export function capabilitiesFor({ onElicit, onSample, onRoots }: QuestionHandlers): Fields {
  return {
    ...(onElicit && { elicitation: { form: {}, url: {} } }),
    ...(onSample && { sampling: {} }),
    ...(onRoots && { roots: {} }),
  };
}
