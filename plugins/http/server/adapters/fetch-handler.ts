import { Answer, type BodyFlow, type BodySink, type Core, type Inbound } from './exchange.ts';

export type FetchHandler = (request: Request) => Promise<Response>;

const cores = new WeakMap<FetchHandler, Core>();

/** Returns `core` as a function from a web `Request` to a `Response`. */
export function fetchHandler(core: Core): FetchHandler {
  const handler: FetchHandler = (request) => responseFrom(core, request);
  cores.set(handler, core);
  return handler;
}

/** Returns the core of a handler that `fetchHandler` made, which another adapter may call in its place. */
export function coreOf(handler: FetchHandler): Core | undefined {
  return cores.get(handler);
}

export function responseFrom(core: Core, request: Request): Promise<Response> {
  return new Promise<Answer | Response>((resolve) => core(new WebInbound(request), resolve)).then((answer) =>
    answer instanceof Answer
      ? new Response(answer.body, { status: answer.status, headers: answer.headers })
      : answer,
  );
}

/** A web `Request`. This keeps it reachable, since its signal stops firing once it is garbage-collected. */
export class WebInbound implements Inbound {
  readonly #request: Request;

  constructor(request: Request) {
    this.#request = request;
  }

  get method(): string {
    return this.#request.method;
  }

  get url(): string {
    return this.#request.url;
  }

  get headers(): Headers {
    return this.#request.headers;
  }

  get isGone(): boolean {
    return this.#request.signal.aborted;
  }

  onGone(listener: () => void): () => void {
    this.#request.signal.addEventListener('abort', listener);
    return () => this.#request.signal.removeEventListener('abort', listener);
  }

  read(sink: BodySink): BodyFlow {
    const reader: ReadableStreamDefaultReader<Uint8Array> | undefined = this.#request.body?.getReader();
    let isStopped = false;
    async function pump(): Promise<void> {
      for (;;) {
        const next = await reader?.read();
        if (isStopped) return;
        if (!next || next.done) return sink.end();
        if (!sink.take(next.value)) return;
      }
    }
    const resume = (): void => void pump().catch(() => sink.fail());
    resume();
    return { resume, stop: () => void (isStopped = true) };
  }

  toRequest(): Request {
    return this.#request;
  }
}
