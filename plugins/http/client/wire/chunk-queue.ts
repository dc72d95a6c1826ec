import { type Deferred, deferred } from '../../../../src/base/index.ts';
import type { ReplyBody } from './exchange.ts';

/** The sender is asked to pause once this many bytes are unread. */
const MAX_UNREAD_BYTES = 64 * 1024;
const DONE = { done: true, value: undefined } as const;

/** The body of a reply, between the dispatcher that pushes it and its one reader. A stream costs several times more. */
export class ChunkQueue implements ReplyBody, AsyncIterator<Uint8Array> {
  /** It is called when the reader has caught up, after `push` returned false. */
  onDrain: (() => void) | undefined;
  readonly #onCancel: () => void;
  #chunks: Uint8Array[] = [];
  #bytes = 0;
  #isFull = false;
  #hasEnded = false;
  #failure: { readonly reason: unknown } | undefined;
  #reader: Deferred<IteratorResult<Uint8Array>> | undefined;

  constructor(onCancel: () => void) {
    this.#onCancel = onCancel;
  }

  /** Returns false if the sender must wait for `onDrain`. */
  push(chunk: Uint8Array): boolean {
    if (this.#hasEnded || chunk.length === 0) return true;
    if (this.#reader) {
      this.#reader.resolve({ done: false, value: chunk });
      this.#reader = undefined;
      return true;
    }
    this.#chunks.push(chunk);
    this.#isFull = (this.#bytes += chunk.length) >= MAX_UNREAD_BYTES;
    return !this.#isFull;
  }

  end(): void {
    this.#hasEnded = true;
    this.#reader?.resolve(DONE);
  }

  /** The reader gets what came before the failure, and then `reason`. */
  fail(reason: unknown): void {
    this.#hasEnded = true;
    this.#failure = { reason };
    this.#reader?.reject(reason);
  }

  next(): Promise<IteratorResult<Uint8Array>> {
    const value = this.#chunks.shift();
    if (value) {
      this.#bytes -= value.length;
      if (this.#isFull && this.#bytes === 0 && !this.#hasEnded) {
        this.#isFull = false;
        this.onDrain?.();
      }
      return Promise.resolve({ done: false, value });
    }
    if (this.#failure) return Promise.reject(this.#failure.reason);
    return this.#hasEnded ? Promise.resolve(DONE) : (this.#reader = deferred()).promise;
  }

  async return(): Promise<IteratorResult<Uint8Array>> {
    await this.cancel();
    return DONE;
  }

  cancel(): Promise<void> {
    this.#chunks = [];
    if (!this.#hasEnded) this.#onCancel();
    return Promise.resolve();
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
