import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { ignore } from '../../../../src/base/index.ts';
import { HEADER } from '../../headers.ts';
import type { BodyFlow, BodySink, Inbound } from './exchange.ts';
import { endInTurn } from './turns.ts';

/** A string that has just been made is slow as a key, so the names that every request is asked for are made once. */
const KEYS = new Map<string, string>(Object.values(HEADER).map((name) => [name, name.toLowerCase()]));

/** A request of node:http, with the fields that Express adds. */
export type Incoming = IncomingMessage & { originalUrl?: string; body?: unknown };

/** Where a request is sent. */
export type Address = Pick<URL, 'href' | 'pathname'>;

/** A request of node:http. */
export class NodeInbound implements Inbound {
  readonly method: string;
  readonly url: string;
  readonly pathname: string;
  readonly headers: NodeHeaders;
  readonly #incoming: Incoming;
  readonly #outgoing: ServerResponse;
  #request: Request | undefined;
  #chunks: AsyncIterator<Uint8Array> | undefined;

  constructor(incoming: Incoming, outgoing: ServerResponse, { href, pathname }: Address) {
    this.method = incoming.method ?? 'GET';
    this.url = href;
    this.pathname = pathname;
    this.headers = new NodeHeaders(incoming.headers);
    this.#incoming = incoming;
    this.#outgoing = outgoing;
  }

  get isGone(): boolean {
    return this.#outgoing.destroyed && !this.#outgoing.writableFinished;
  }

  onGone(listener: () => void): () => void {
    const outgoing = this.#outgoing;
    const closed = (): void => {
      if (!outgoing.writableFinished) listener();
    };
    outgoing.on('close', closed);
    return () => outgoing.off('close', closed);
  }

  read(sink: BodySink): BodyFlow {
    const incoming = this.#incoming;
    if (incoming.readableEnded || incoming.destroyed) {
      const body = incoming.readableEnded ? parsedBody(incoming) : undefined;
      queueMicrotask(() => {
        if (!body) return sink.fail();
        sink.take(body);
        sink.end();
      });
      return { resume: ignore, stop: ignore };
    }
    const take = (chunk: Uint8Array): void => {
      if (!sink.take(chunk)) incoming.pause();
    };
    incoming
      .on('data', take)
      .on('end', () => endInTurn(sink, incoming.socket))
      .on('close', () => incoming.readableEnded || sink.fail())
      .resume();
    return { resume: () => incoming.resume(), stop: () => incoming.off('data', take).resume() };
  }

  toRequest(): Request {
    if (this.#request) return this.#request;
    const gone = new AbortController();
    const { method, headers } = this;
    this.#request = new Request(this.url, {
      method,
      headers: headers.keys().map((name) => [name, headers.get(name) ?? '']),
      body: method === 'GET' || method === 'HEAD' ? null : this.#body(),
      duplex: 'half',
      signal: gone.signal,
    });
    if (this.isGone) gone.abort();
    // A request's signal follows ours only while the request is reachable, so this listener holds on to it.
    this.onGone(() => this.#request && gone.abort());
    return this.#request;
  }

  /** Throws away what a `Request` has left of the body, so that the client gets to read a refusal. */
  discardRest(): void {
    void this.#chunks?.return?.().then(() => this.#incoming.resume(), ignore);
  }

  #body(): RequestInit['body'] {
    if (this.#incoming.readableEnded) return parsedBody(this.#incoming);
    const chunks: AsyncIterator<Uint8Array> = this.#incoming.iterator({ destroyOnReturn: false });
    this.#chunks = chunks;
    return new ReadableStream<Uint8Array>(
      {
        async pull(controller) {
          const next = await chunks.next();
          if (next.done) controller.close();
          else controller.enqueue(next.value);
        },
      },
      { highWaterMark: 0 },
    );
  }
}

/** Reads the headers of node:http as `Headers` would. */
class NodeHeaders {
  readonly #all: IncomingHttpHeaders;

  constructor(all: IncomingHttpHeaders) {
    this.#all = all;
  }

  get(name: string): string | null {
    const key = KEYS.get(name) ?? name.toLowerCase();
    const value = this.#all[key];
    if (typeof value === 'string') return value;
    return value === undefined || !Object.hasOwn(this.#all, key) ? null : [value].flat().join(', ');
  }

  keys(): string[] {
    return Object.keys(this.#all).filter((name) => this.#all[name] !== undefined);
  }
}

/** Returns the body of a request whose stream a body parser has read already. */
function parsedBody({ body }: Incoming): Uint8Array {
  if (body instanceof Uint8Array) return body;
  return Buffer.from(typeof body === 'string' ? body : (JSON.stringify(body) ?? ''));
}
