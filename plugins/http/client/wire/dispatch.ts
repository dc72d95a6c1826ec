// Makes a request with an undici dispatcher, without the `Request`, `Response` and web streams of `fetch`.
import { ChunkQueue } from './chunk-queue.ts';
import { decompressed } from './decompress.ts';
import type { Dispatcher } from './dispatchers.ts';
import type { Outgoing, Reply } from './exchange.ts';
import type { Stop } from './stop.ts';

/** What undici 7 and later pass to a handler. */
interface Controller {
  abort(reason: unknown): void;
  pause(): void;
  resume(): void;
}

/** Names and values in turn. */
type HeaderList = readonly (Buffer | string)[];

/** Sends `request` with the headers that Node's fetch adds, and fails with an error of the shape that it has. */
export function dispatch(dispatcher: Dispatcher, url: URL, request: Outgoing): Promise<Reply> {
  const { method, headers, body = null, stop } = request;
  headers.accept ??= '*/*';
  headers['user-agent'] ??= 'node';
  headers['accept-encoding'] ??= url.protocol === 'https:' ? 'br, gzip, deflate' : 'gzip, deflate';
  // The dispatcher would take it as the name to check the certificate against. Fetch ignores it.
  if (headers.host !== undefined) delete headers.host;
  const { origin } = url;
  const path = url.pathname + url.search;
  const options = {
    origin,
    path,
    method,
    headers,
    body,
    maxRedirections: 0,
    headersTimeout: 0,
    bodyTimeout: 0,
  };
  return new Promise((resolve, reject) => {
    stop.throwIfAborted();
    const handler = new Handler(stop, resolve, reject);
    try {
      dispatcher.dispatch(options, handler);
    } catch (error) {
      handler.onError(error);
    }
  });
}

/** Turns a dispatcher's calls into a reply. Its members are public, since an interceptor may wrap it in a proxy. */
class Handler {
  readonly resolve: (reply: Reply) => void;
  readonly reject: (reason: unknown) => void;
  readonly unlink: () => void;
  readonly chunks = new ChunkQueue(() => this.stop(new Error('The reply was not needed.')));
  abort: ((reason: unknown) => void) | undefined;
  stopped: { readonly reason: unknown } | undefined;
  hasEnded = false;

  constructor(stop: Stop, resolve: Handler['resolve'], reject: Handler['reject']) {
    this.resolve = resolve;
    this.reject = reject;
    this.unlink = stop.onAbort((reason) => this.stop(reason));
  }

  stop(reason: unknown): void {
    if (this.hasEnded) return;
    this.stopped = { reason };
    this.fail(reason);
    this.abort?.(reason);
  }

  fail(reason: unknown): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.unlink();
    this.reject(reason);
    this.chunks.fail(reason);
  }

  // Undici calls these five methods up to version 6.

  onConnect(abort: (reason: unknown) => void): void {
    if (this.stopped) abort(this.stopped.reason);
    else this.abort = abort;
  }

  onHeaders(status: number, list: HeaderList, resume: () => void): boolean {
    if (status < 200) return true;
    const headers = new ReplyHeaders(list);
    const codings = headers.get('content-encoding');
    this.chunks.onDrain = resume;
    const body = codings ? decompressed(this.chunks, codings) : this.chunks;
    this.resolve({ status, ok: status < 300, headers, body });
    return true;
  }

  onData(chunk: Uint8Array): boolean {
    return this.chunks.push(chunk);
  }

  onComplete(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.unlink();
    this.chunks.end();
  }

  onError(cause: unknown): void {
    this.fail(new TypeError('fetch failed', { cause }));
  }

  // Later versions call these five instead.

  onRequestStart(controller: Controller): void {
    this.onConnect((reason) => controller.abort(reason));
  }

  onResponseStart(controller: Controller, status: number, headers: Record<string, string | string[]>): void {
    const list: string[] = [];
    for (const [name, value] of Object.entries(headers))
      list.push(name, Array.isArray(value) ? value.join(', ') : value);
    this.onHeaders(status, list, () => controller.resume());
  }

  onResponseData(controller: Controller, chunk: Uint8Array): void {
    if (!this.onData(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    this.onComplete();
  }

  onResponseError(_controller: Controller, cause: unknown): void {
    this.onError(cause);
  }
}

/** Reads as `Headers` does, but decodes only what is asked for. */
class ReplyHeaders {
  readonly #list: HeaderList;

  constructor(list: HeaderList) {
    this.#list = list;
  }

  get(name: string): string | null {
    const list = this.#list;
    let found: string | null = null;
    for (let at = 0; at < list.length; at += 2) {
      if (list[at]?.length !== name.length || textOf(list[at]).toLowerCase() !== name.toLowerCase()) continue;
      found = found === null ? textOf(list[at + 1]) : `${found}, ${textOf(list[at + 1])}`;
    }
    return found;
  }
}

function textOf(field: Buffer | string = ''): string {
  return typeof field === 'string' ? field : field.toString('latin1');
}
