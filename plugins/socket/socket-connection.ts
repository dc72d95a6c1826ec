import type { Socket } from 'node:net';
import { codeOf, messageOf, printable } from '../../src/base/index.ts';
import { Loop, type SourceHandle, type Wake, within } from '../../src/loop/index.ts';
import { ConnectionError, type Message } from '../mcp/index.ts';
import { BaseTransport, LenientReader, Outbox } from '../mcp/plugin.ts';
import { reach } from './reach.ts';
import { secretFor } from './user-secret.ts';

export interface SocketConnectionOptions {
  loop?: Loop;
  /** The path as errors show it. */
  shown?: string;
  maxLineBytes?: number;
  maxQueuedBytes?: number;
}

const FLUSH_TIMEOUT = 2000;

/** A client's end of a local socket, one message a line. */
export class SocketConnection extends BaseTransport {
  readonly #path: string;
  readonly #shown: string;
  readonly #loop: Loop;
  readonly #maxQueuedBytes: number | undefined;
  readonly #outbox = new Outbox(() => this.#handle?.refresh());
  readonly #reader: LenientReader;
  #socket: Socket | undefined;
  #handle: SourceHandle | undefined;
  #paused = false;

  constructor(
    path: string,
    { loop = new Loop(), shown = path, maxLineBytes, maxQueuedBytes }: SocketConnectionOptions = {},
  ) {
    super();
    this.#path = path;
    this.#shown = printable(shown);
    this.#loop = loop;
    this.#maxQueuedBytes = maxQueuedBytes;
    this.#reader = new LenientReader(
      {
        message: (message) => this.receive(message),
        error: (error) => this.emit('error', error),
        fatal: (error) => void this.end(error),
      },
      { maxLineBytes },
    );
  }

  get congested(): boolean {
    return this.#outbox.congested;
  }

  pause(): void {
    this.#paused = true;
    this.#handle?.refresh();
  }

  resume(): void {
    this.#paused = false;
    this.#handle?.refresh();
  }

  /** Resolves to a socket on which only messages follow. `signal` aborts when the connection is closed. */
  protected async connect(_signal: AbortSignal): Promise<Socket> {
    try {
      return await reach(this.#path, this.#loop, await secretFor(this.#path));
    } catch (error) {
      const facts = { hint: this.#whyUnreachable(error), cause: error };
      throw new ConnectionError('SPAWN_FAILED', `could not be reached at ${this.#shown}`, facts);
    }
  }

  protected receive(message: Message): void {
    this.emit('message', message);
  }

  /** Returns the cause of a close that the other end made. */
  protected hangUpError(cause: Error | undefined): ConnectionError {
    const hint = 'The process that served it has stopped, or has dropped this client.';
    return new ConnectionError('CLOSED', `closed the socket ${this.#shown}`, { hint, cause });
  }

  protected async open(): Promise<void> {
    const closing = new AbortController();
    this.on('closing', () =>
      closing.abort(new ConnectionError('CLOSED', 'was closed before it had started')),
    );
    const socket = (this.#socket = await this.connect(closing.signal));
    this.#outbox.attach(socket);
    this.#handle = this.#loop.add({ wakes: () => this.#wakes(socket), woke: () => this.#woke(socket) });
  }

  protected write(message: Message): void {
    this.#outbox.pushWithin(this.#maxQueuedBytes, message);
  }

  protected async release(): Promise<void> {
    await within(this.#loop, FLUSH_TIMEOUT, this.#outbox.flushed());
    this.#handle?.remove();
    this.#socket?.destroy();
  }

  #wakes(stream: Socket): Wake[] {
    const wakes: Wake[] = this.#paused || this.state !== 'started' ? [] : [{ kind: 'readable', stream }];
    return this.congested ? [...wakes, { kind: 'writable', stream }] : wakes;
  }

  #woke(socket: Socket): void {
    if (this.#outbox.relieve()) this.emit('writable');
    if (this.#paused || this.state !== 'started') return;
    const chunk: unknown = socket.read();
    if (Buffer.isBuffer(chunk)) return this.#reader.push(chunk);
    if (socket.readable) return;
    this.#reader.end();
    void this.end(this.hangUpError(socket.errored ?? undefined));
  }

  #whyUnreachable(error: unknown): string {
    const code = codeOf(error);
    if (code === 'EACCES') return 'A gateway serves only the user who started it.';
    const isAbsent = code === 'ENOENT' || code === 'ECONNREFUSED';
    return isAbsent
      ? `Nothing serves there. Start it with: wakeloop mcp:gateway --socket ${this.#shown}`
      : messageOf(error);
  }
}
