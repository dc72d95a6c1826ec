import { formatBytes, type MemoryAccount, type Share } from '../../../src/base/index.ts';
import { type Message, RpcError } from '../../mcp/index.ts';
import { ErrorCode, isMalformed, StrictReader } from '../../mcp/plugin.ts';
import type { BodyFlow, BodySink, Inbound } from './adapters/exchange.ts';
import { Refusal } from './refusal.ts';

const decoder = new TextDecoder();

export interface Body {
  readonly messages: readonly Message[];
  readonly isBatch: boolean;
  /** Takes the body out of the account, once its requests have ended. */
  readonly release: () => void;
}

/**
 * Returns the messages in a POST. If one is invalid, the whole POST is refused. An invalid response is first
 * reported to `onBadResponse`.
 */
export function readBody(
  request: Inbound,
  maxBytes: number,
  account: MemoryAccount,
  onBadResponse: (error: Error) => void,
): Promise<Body> {
  return new Promise((resolve, reject) => {
    if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? ''))
      throw new Refusal(415, 'The Content-Type must be application/json.');
    if (Number(request.headers.get('content-length')) > maxBytes) throw tooLarge(maxBytes);
    const take = (text: string, release: () => void): void => resolve(parse(text, release, onBadResponse));
    new Collector(account, maxBytes, take, reject).start(request);
  });
}

function parse(text: string, release: () => void, onBadResponse: (error: Error) => void): Body {
  const messages: Message[] = [];
  let isBatch = false;
  new StrictReader({
    message(message, origin) {
      messages.push(message);
      isBatch = origin?.batchIndex !== undefined;
    },
    error(error) {
      if (isMalformed(error)) throw new Refusal(400, error, { id: error.replyTo });
      onBadResponse(error);
      throw new Refusal(400, 'The body holds a response that cannot be used.');
    },
  }).line(text);
  if (messages.length === 0)
    throw new Refusal(400, new RpcError(ErrorCode.parse, 'Parse error: the body is empty.'));
  return { messages, isBatch, release };
}

function tooLarge(maxBytes: number): Refusal {
  const limit = formatBytes(maxBytes);
  return new Refusal(413, `The body is larger than maxBodyBytes (${limit}). Send less, or raise that key.`);
}

/** Collects the text of a body, as far as its limit and the account allow. */
class Collector implements BodySink {
  readonly #share: Share;
  readonly #maxBytes: number;
  readonly #onText: (text: string, release: () => void) => void;
  readonly #onError: (error: unknown) => void;
  #flow: BodyFlow | undefined;
  /** Unset once the body has been passed on or refused. */
  #chunks: Uint8Array[] | undefined = [];
  #size = 0;
  #isWaiting = false;
  #hasEnded = false;

  /** What `onText` throws goes to `onError`. */
  constructor(
    account: MemoryAccount,
    maxBytes: number,
    onText: (text: string, release: () => void) => void,
    onError: (error: unknown) => void,
  ) {
    this.#maxBytes = maxBytes;
    this.#onText = onText;
    this.#onError = onError;
    this.#share = account.open((reason) =>
      this.#refuse(new Refusal(503, `The request ${reason}. Send it again later.`)),
    );
  }

  start(request: Inbound): void {
    this.#flow = request.read(this);
  }

  take(chunk: Uint8Array): boolean {
    if ((this.#size += chunk.length) > this.#maxBytes) this.#refuse(tooLarge(this.#maxBytes));
    if (!this.#chunks) return true;
    this.#chunks.push(chunk);
    this.#share.set('arriving', this.#size);
    this.#isWaiting = !this.#share.mayRead(() => queueMicrotask(() => this.#resume()));
    return !this.#isWaiting;
  }

  end(): void {
    this.#hasEnded = true;
    if (!this.#chunks || this.#isWaiting) return;
    const share = this.#share;
    share.set('running', this.#size);
    share.set('arriving', 0);
    try {
      const text = decoder.decode(joined(this.#chunks.splice(0), this.#size));
      this.#chunks = undefined;
      this.#onText(text, () => share.close());
    } catch (error) {
      this.#refuse(error);
    }
  }

  fail(): void {
    if (this.#chunks) this.#refuse(new Refusal(400, 'The body broke off before its end.'));
  }

  #resume(): void {
    this.#isWaiting = false;
    if (this.#hasEnded) this.end();
    else this.#flow?.resume();
  }

  #refuse(error: unknown): void {
    this.#chunks = undefined;
    this.#flow?.stop();
    this.#share.close();
    this.#onError(error);
  }
}

function joined(chunks: readonly Uint8Array[], size: number): Uint8Array | undefined {
  if (chunks.length <= 1) return chunks[0];
  const all = new Uint8Array(size);
  let at = 0;
  for (const chunk of chunks) {
    all.set(chunk, at);
    at += chunk.length;
  }
  return all;
}
