// What the core asks of an adapter. It is less than a `Request` and a `Response`, which cost more to make than a call.

/** One HTTP request. */
export interface Inbound {
  readonly method: string;
  readonly url: string;
  readonly headers: { get(name: string): string | null; keys(): Iterable<string> };
  /** Whether the client has left. */
  readonly isGone: boolean;
  /** Calls `listener` if the client leaves, and returns a function that unsubscribes. A request takes one listener. */
  onGone(listener: () => void): () => void;
  /** Passes the body to `sink`, which is first called after this has returned. */
  read(sink: BodySink): BodyFlow;
  /** Returns the request for a hook. A hook may change it or read its body, so from then on only that one counts. */
  toRequest(): Request;
}

/** Takes a request's body. */
export interface BodySink {
  /** Returns false to get no further chunk until `resume`. The end may still come. */
  take(chunk: Uint8Array): boolean;
  end(): void;
  /** The body broke off. */
  fail(): void;
}

/** Steers the reading of a body. */
export interface BodyFlow {
  resume(): void;
  /** Reads no further, but keeps the connection, which has to carry a refusal. */
  stop(): void;
}

/** An HTTP response of the server's own. The names of its headers are in lower case. */
export class Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | ReadableStream<Uint8Array> | null;

  constructor(status: number, headers: Answer['headers'] = {}, body: Answer['body'] = null) {
    this.status = status;
    this.headers = headers;
    this.body = body;
  }

  static json(status: number, json: Answer['body'], headers?: Answer['headers']): Answer {
    return new Answer(status, { 'content-type': 'application/json', ...headers }, json);
  }
}

/** Sends the response to a request. A `Response` comes from a hook. It is called once, and does not throw. */
export type Respond = (answer: Answer | Response) => void;

/** Serves one request. It does not throw, and always comes to call `respond`. */
export type Core = (request: Inbound, respond: Respond) => void;
