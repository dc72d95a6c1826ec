import type { Writable } from 'node:stream';
import { formatBytes } from '../../../../src/base/index.ts';
import type { Message } from '../../protocol/index.ts';
import { ConnectionError } from '../connection-error.ts';
import { CONGESTED_BYTES, MAX_QUEUED_BYTES } from '../limits.ts';
import { withExactNumbers, withWholeCharacters } from './json.ts';

/** Legal in JSON, but some readers take them for line ends. */
const SEPARATORS = /[\u2028\u2029]/g;

/**
 * Writes messages to a stream, one a line, and gathers those of one tick into one write.
 *
 * @example
 * const outbox = new Outbox(() => socket.once('drain', () => outbox.relieve() && this.emit('writable')));
 * outbox.attach(socket);
 * outbox.push(message);
 */
export class Outbox {
  readonly #onCongested: () => void;
  #stream: Writable | undefined;
  #burst = '';
  #congested = false;

  /** `onCongested` is called when the stream begins to lag. Wait then until it drains, and call `relieve`. */
  constructor(onCongested: () => void) {
    this.#onCongested = onCongested;
  }

  /** Whether the stream has fallen 1 MiB behind. It stays true until `relieve` clears it. */
  get congested(): boolean {
    return this.#congested;
  }

  /** How much the peer has not taken yet. Text is counted in characters. */
  get queuedBytes(): number {
    return this.#burst.length + (this.#stream?.writableLength ?? 0);
  }

  /** Sets the stream to write to, and writes the messages that were pushed before. */
  attach(stream: Writable): void {
    this.#stream = stream;
    this.flush();
  }

  /**
   * Queues a message, with no limit: the caller bounds `queuedBytes`.
   * @throws A `TypeError` if the message has no JSON form. Nothing is queued then.
   */
  push(message: Message): void {
    const line = withExactNumbers(message);
    if (this.#burst === '') process.nextTick(this.flush);
    this.#burst += `${line}\n`;
    if (this.#burst.length >= CONGESTED_BYTES) this.flush();
  }

  /**
   * Queues a client's message, unless `maxQueuedBytes` (64 MiB if `undefined`) already wait.
   * @throws A `ConnectionError` with the code `OVERLOADED`, or what `push` throws.
   */
  pushWithin(maxQueuedBytes: number | undefined, message: Message): void {
    const limit = maxQueuedBytes ?? MAX_QUEUED_BYTES;
    if (this.queuedBytes >= limit) this.flush();
    if (this.queuedBytes < limit) return this.push(message);
    const hint = `More than client.maxQueuedBytes (${formatBytes(limit)}) waits for it. Send less at once, or raise that key.`;
    throw new ConnectionError('OVERLOADED', 'is not reading its input', { hint });
  }

  /** Writes what is queued now, rather than at the end of the tick. */
  readonly flush = (): void => {
    const stream = this.#stream;
    if (!stream || this.#burst === '') return;
    const text = withoutSeparators(withWholeCharacters(this.#burst));
    this.#burst = '';
    if (!stream.writable || stream.write(text) || this.#congested || stream.writableLength < CONGESTED_BYTES)
      return;
    this.#congested = true;
    this.#onCongested();
  };

  /**
   * Clears `congested` if the stream has drained. Returns true if it did, and the transport should then emit
   * `writable`.
   */
  relieve(): boolean {
    if (!this.#congested || this.#stream?.writableNeedDrain) return false;
    this.#congested = false;
    return true;
  }

  /** Resolves when everything has been written, or the stream has failed. The caller must bound the wait. */
  flushed(): Promise<void> {
    this.flush();
    const stream = this.#stream;
    if (!stream?.writable || stream.writableLength === 0) return Promise.resolve();
    return new Promise((resolve) => stream.write('', () => resolve()));
  }
}

/** A search for one of these characters ends at once in Latin-1 text, where a pattern would still read it all. */
function withoutSeparators(text: string): string {
  if (!text.includes('\u2028') && !text.includes('\u2029')) return text;
  return text.replace(SEPARATORS, (separator) => (separator === '\u2028' ? '\\u2028' : '\\u2029'));
}
