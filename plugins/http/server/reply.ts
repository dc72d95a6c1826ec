import type { MemoryAccount } from '../../../src/base/index.ts';
import type { Loop } from '../../../src/loop/index.ts';
import { Answer, type Inbound } from './adapters/exchange.ts';
import { Outflow, PIECE } from './outflow.ts';

/** Well under the minute after which common proxies give up on a silent response. */
const KEEP_ALIVE = 15_000;

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

type MediaType = 'application/json' | 'text/event-stream';

/** What the last `Accept` header allowed. Nearly all requests have the same. */
let last: { header: string; allows: Record<MediaType, boolean> } | undefined;

/** Returns whether the `Accept` header allows a media type. */
export function accepts({ headers }: Inbound, type: MediaType): boolean {
  const header = headers.get('accept') || '*/*';
  if (last?.header !== header) {
    const allows = {
      'application/json': isAllowed(header, 'application/json'),
      'text/event-stream': isAllowed(header, 'text/event-stream'),
    };
    last = { header, allows };
  }
  return last.allows[type];
}

/** The most exact range that matches decides. */
function isAllowed(header: string, type: MediaType): boolean {
  const ranges = header.toLowerCase().split(',');
  const match = [type, type.replace(/\/.*/, '/*'), '*/*']
    .map((name) => ranges.find((range) => range.split(';', 1)[0]?.trim() === name))
    .find(Boolean);
  return match !== undefined && !/;\s*q=0(\.0*)?\s*(;|$)/.test(match);
}

/**
 * The HTTP response to one request. It is plain JSON if only one message is ever sent, and otherwise an event
 * stream, unless the client accepts only one of the two.
 */
export class Reply {
  /** Whether anything but responses can be sent. */
  readonly canStream: boolean;
  readonly #canJson: boolean;
  readonly #request: Inbound;
  readonly #respond: (answer: Answer) => void;
  readonly #account: MemoryAccount;
  readonly #onEnd: () => void;
  #unwatch: (() => void) | undefined;
  /** The responses to a batch, for a client that takes no stream. */
  readonly #batch: string[] = [];
  #stream: Outflow | undefined;
  #isOpen = true;

  /** `onEnd` is called once, in a microtask of its own, when all is sent or the client has gone. */
  constructor(
    request: Inbound,
    respond: (answer: Answer) => void,
    account: MemoryAccount,
    onEnd: () => void,
  ) {
    this.#request = request;
    this.#respond = respond;
    this.#account = account;
    this.#onEnd = onEnd;
    this.canStream = accepts(request, 'text/event-stream');
    this.#canJson = accepts(request, 'application/json');
    if (request.isGone) this.end();
  }

  /**
   * Keeps a reply that is still open alive, and ends it if the client leaves. Call it once the request has been
   * delivered: most replies have been sent by then, and need no timer.
   */
  watch(loop: Loop): void {
    if (this.#request.isGone) this.end();
    if (!this.#isOpen) return;
    const timer = loop.every(KEEP_ALIVE, () => this.keepAlive(), { keepAlive: false });
    const unsubscribe = this.#request.onGone(() => this.end());
    this.#unwatch = () => {
      timer.cancel();
      unsubscribe();
    };
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  keepAlive(): void {
    if (this.#isOpen && this.canStream) this.#streaming().write(':\n\n');
  }

  send(json: string, isProgress = false): void {
    if (!this.#isOpen) return;
    if (this.canStream) this.#streaming().write(`event: message\ndata: ${json}\n\n`, isProgress);
    else this.#batch.push(json);
  }

  /** Sends the last message. `status` and `headers` count only if no stream has begun. */
  finish(json: string, status: number, headers?: Record<string, string>): void {
    if (!this.#isOpen) return;
    if (!this.#stream && (status !== 200 || this.#canJson)) return this.#endWithJson(json, status, headers);
    this.send(json);
    this.end();
  }

  /** Ends with no message, as for a body that held no request. */
  accept(): void {
    if (this.#stream) return this.end();
    if (!this.#isOpen) return;
    this.#close();
    this.#respond(new Answer(202));
  }

  end(): void {
    if (!this.#isOpen) return;
    if (this.canStream) {
      this.#close();
      this.#streaming().end();
    } else if (this.#batch.length > 0) {
      this.#endWithJson(`[${this.#batch.splice(0).join()}]`, 200);
    } else {
      this.accept();
    }
  }

  #endWithJson(json: string, status: number, headers?: Record<string, string>): void {
    this.#close();
    if (json.length < PIECE) return this.#respond(Answer.json(status, json, headers));
    const outflow = new Outflow(this.#account, () => this.end());
    outflow.write(json);
    outflow.end();
    this.#respond(Answer.json(status, outflow.body, headers));
  }

  #streaming(): Outflow {
    if (this.#stream) return this.#stream;
    this.#stream = new Outflow(this.#account, () => this.end());
    this.#respond(new Answer(200, STREAM_HEADERS, this.#stream.body));
    return this.#stream;
  }

  #close(): void {
    this.#isOpen = false;
    this.#unwatch?.();
    // Node's `queueMicrotask` makes an async resource for each call, and a promise does not.
    void Promise.resolve().then(this.#onEnd);
  }
}
