import { formatBytes, type MemoryAccount, MIB, type Share } from '../../../src/base/index.ts';

/** A reader that is further behind than this loses its stream. One message may be larger. */
const MAX_UNREAD_BYTES = 16 * MIB;
/** A reader that is further behind than this gets only the latest of a run of progress reports. */
const THINNING_BYTES = 8 * MIB;
/** How much is handed to the reader at once. */
export const PIECE: number = 64 * 1024;

const encoder = new TextEncoder();

/**
 * The body of a response, which counts in the account until it is read. It keeps its own queue, because that of a
 * web stream takes quadratic time over many small chunks.
 */
export class Outflow {
  readonly body: ReadableStream<Uint8Array>;
  readonly #share: Share;
  readonly #onLost: () => void;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #queue: Uint8Array[] = [];
  /** How much of the first buffer has been read. */
  #offset = 0;
  /** The text that follows the queue, until it fills a piece. */
  #tail = '';
  /** What is unread. Until the tail is encoded, each of its characters counts as one byte. */
  #bytes = 0;
  #latest = '';
  #isWanted = false;
  #isEnded = false;

  /** `onLost` is called if the reader leaves or is dropped. */
  constructor(account: MemoryAccount, onLost: () => void) {
    this.#onLost = onLost;
    this.#share = account.open((reason) => this.#lose(reason));
    this.body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => void (this.#controller = controller),
        pull: () => {
          this.#isWanted = true;
          this.#flow();
        },
        cancel: () => this.#lose(),
      },
      { highWaterMark: 0 },
    );
  }

  /** A short text that `isReplaceable` may be left out for the next such one, if the reader lags. */
  write(text: string, isReplaceable = false): void {
    if (!this.#controller || this.#isEnded) return;
    const lag = this.#bytes - (this.#offset > 0 ? (this.#queue[0]?.length ?? 0) : 0);
    if (lag >= MAX_UNREAD_BYTES)
      return this.#share.drop(`left more than ${formatBytes(MAX_UNREAD_BYTES)} unread`);
    if (isReplaceable && lag > THINNING_BYTES && text.length < PIECE) return void (this.#latest = text);
    this.#append(text);
    this.#flow();
  }

  end(): void {
    this.#isEnded = true;
    this.#flow();
  }

  #append(text: string): void {
    const added = this.#latest + text;
    this.#latest = '';
    this.#tail += added;
    this.#bytes += added.length;
    if (this.#tail.length >= PIECE) this.#seal();
  }

  #seal(): void {
    if (this.#tail === '') return;
    const bytes = encoder.encode(this.#tail);
    this.#queue.push(bytes);
    this.#bytes += bytes.length - this.#tail.length;
    this.#tail = '';
  }

  #flow(): void {
    if (this.#isWanted && this.#controller) this.#handOver();
    this.#share.set('unread', this.#bytes);
    if (!this.#isEnded || this.#bytes > 0 || this.#latest !== '') return;
    this.#controller?.close();
    this.#controller = undefined;
  }

  #handOver(): void {
    if (this.#queue.length === 0) {
      this.#append('');
      this.#seal();
    }
    const [first] = this.#queue;
    if (!first) return;
    const piece = first.subarray(this.#offset, (this.#offset += PIECE));
    if (this.#offset >= first.length) {
      this.#queue.shift();
      this.#bytes -= first.length;
      this.#offset = 0;
    }
    this.#isWanted = false;
    this.#share.touch();
    // A view would keep the whole of a large buffer alive in a connection that has stalled.
    this.#controller?.enqueue(first.length > PIECE ? piece.slice() : piece);
  }

  #lose(reason?: string): void {
    if (reason) this.#controller?.error(new Error(`The client ${reason}.`));
    this.#controller = undefined;
    this.#queue = [];
    this.#tail = '';
    this.#share.close();
    this.#onLost();
  }
}
