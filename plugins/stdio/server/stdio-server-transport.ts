import type { Readable, Writable } from 'node:stream';
import { keepFromChildren } from '../../../src/app/child-guard.ts';
import { check, count } from '../../../src/app/config/values.ts';
import { ignore } from '../../../src/app/logger.ts';
import { claimStdout } from '../../../src/app/stdout-guard.ts';
import { within } from '../../../src/app/waiting.ts';
import { Loop } from '../../../src/loop/loop.ts';
import type { SourceHandle, Wake } from '../../../src/loop/wake.ts';
import type { Message } from '../../mcp/protocol/messages.ts';
import { BaseTransport } from '../../mcp/transport/base-transport.ts';
import { ConnectionError } from '../../mcp/transport/connection-error.ts';
import { MAX_LINE_BYTES, MAX_QUEUED_BYTES } from '../../mcp/transport/limits.ts';
import { LineSplitter } from '../../mcp/transport/line-splitter.ts';
import { Outbox } from '../../mcp/transport/outbox.ts';
import { StrictReader } from '../../mcp/transport/strict-reader.ts';

export interface StdioServerTransportOptions {
  loop?: Loop;
  stdin?: Readable;
  /** By default the process's, and whatever else the process prints then goes to stderr. */
  stdout?: Writable;
  maxLineBytes?: number;
}

/** How long a client that is owed replies may read nothing while the server stops. */
export const FLUSH_PATIENCE = 60_000;

/** The server's end of a pair of streams, one message a line. It closes when stdin ends or stdout fails. */
export class StdioServerTransport extends BaseTransport {
  readonly #loop: Loop;
  readonly #stdin: Readable;
  readonly #stdout: Writable;
  readonly #splitter: LineSplitter;
  readonly #outbox = new Outbox(() => this.#handle?.refresh());
  #handle: SourceHandle | undefined;
  #paused = false;
  #bytesRead = 0;

  constructor(options: StdioServerTransportOptions = {}) {
    super();
    const maxLineBytes = check('maxLineBytes', options.maxLineBytes ?? MAX_LINE_BYTES, count);
    const reader = new StrictReader(
      {
        message: (message, origin) => this.emit('message', message, origin),
        error: (error, origin) => this.emit('error', error, origin),
      },
      maxLineBytes,
    );
    this.#splitter = new LineSplitter(reader, maxLineBytes);
    this.#loop = options.loop ?? new Loop();
    this.#stdin = (options.stdin ?? process.stdin).on('error', ignore);
    if (!options.stdin) keepFromChildren('stdin');
    this.#stdout = (options.stdout ?? claimStdout()).on('error', ignore);
    this.#outbox.attach(this.#stdout);
  }

  get congested(): boolean {
    return this.#outbox.congested;
  }

  /** @internal */
  get bytesRead(): number {
    return this.#bytesRead;
  }

  pause(): void {
    this.#setPaused(true);
  }

  resume(): void {
    this.#setPaused(false);
  }

  protected open(): void {
    this.#handle = this.#loop.add({ wakes: () => this.#wakes(), woke: () => this.#woke() });
    this.#checkStdout();
  }

  /** Replies are bounded by the requests that were read, so only the rest is refused. */
  protected write(message: Message): void {
    if (message.method !== undefined && this.#outbox.queuedBytes >= MAX_QUEUED_BYTES) {
      throw new ConnectionError('OVERLOADED', 'is not reading');
    }
    this.#outbox.push(message);
  }

  protected async release(): Promise<void> {
    const stdout = this.#stdout;
    const flushed = await within(
      this.#loop,
      FLUSH_PATIENCE,
      this.#outbox.flushed().then(() => true),
    );
    this.#handle?.remove();
    if (!flushed) stdout.destroy();
    else if (stdout !== process.stdout) stdout.end();
    this.#stdin.destroy();
  }

  get #isReading(): boolean {
    return this.state === 'started' && !this.#paused;
  }

  #setPaused(paused: boolean): void {
    if (this.#paused === paused) return;
    this.#paused = paused;
    this.#handle?.refresh();
  }

  #wakes(): Wake[] {
    const wakes: Wake[] = [{ kind: 'event', emitter: this.#stdout, event: 'close' }];
    if (this.#isReading) wakes.push({ kind: 'readable', stream: this.#stdin });
    if (this.congested) wakes.push({ kind: 'writable', stream: this.#stdout });
    return wakes;
  }

  #woke(): void {
    if (this.#isReading) this.#read();
    this.#checkStdout();
    if (this.#outbox.relieve()) this.emit('writable');
  }

  #read(): void {
    const chunk: unknown = this.#stdin.read();
    if (typeof chunk === 'string' || chunk instanceof Uint8Array) {
      this.#bytesRead += chunk.length;
      this.#splitter.push(Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk));
    } else if (!this.#stdin.readable) {
      this.#splitter.end();
      void this.end(this.#stdin.errored ?? undefined);
    }
  }

  #checkStdout(): void {
    if (!this.#stdout.writable) void this.end(this.#stdout.errored ?? new Error('The output was closed.'));
  }
}
