import { type Socket } from 'node:net';
import { defaultLogger, ignore, type Logger, MemoryAccount } from '../../src/base/index.ts';
import { Loop } from '../../src/loop/index.ts';
import { ConnectionError, type Message, type SendContext } from '../mcp/index.ts';
import { BaseTransport, StreamServerTransport } from '../mcp/plugin.ts';
import { SocketPeer } from './socket-peer.ts';

export interface SocketPeersOptions {
  loop?: Loop;
  logger?: Logger;
  maxLineBytes?: number;
}

/** How long a peer that is not reading may hold up the end of the server. */
const CLOSE_TIMEOUT = 2000;

/** Serves the sockets that it is handed, one message a line. A peer that lags holds up only itself. */
export class SocketPeers extends BaseTransport {
  readonly #loop: Loop;
  readonly #maxLineBytes: number | undefined;
  readonly #peers = new Map<unknown, SocketPeer>();
  readonly #account: MemoryAccount;
  #accepted = 0;
  #paused = false;

  constructor({ loop = new Loop(), logger = defaultLogger, maxLineBytes }: SocketPeersOptions = {}) {
    super(logger);
    this.#loop = loop;
    this.#maxLineBytes = maxLineBytes;
    this.#account = new MemoryAccount(loop, logger, maxLineBytes);
    this.on('closing', () => this.pause());
  }

  /**
   * True only while every peer reads too slowly, since pausing the server then delays no peer that could keep
   * up.
   */
  get congested(): boolean {
    for (const { lines } of this.#peers.values()) if (!lines.congested) return false;
    return this.#peers.size > 0;
  }

  pause(): void {
    this.#setPaused(true);
  }

  resume(): void {
    this.#setPaused(this.state !== 'started');
  }

  protected open(): void | Promise<void> {}

  protected write(message: Message, context?: SendContext): void {
    const peer = this.#peers.get(context?.peer);
    if (!peer) throw new ConnectionError('CLOSED', 'is disconnected');
    peer.send(message);
  }

  protected async release(): Promise<void> {
    const peers = [...this.#peers.values()];
    const timer = this.#loop.after(CLOSE_TIMEOUT, () => peers.forEach(({ socket }) => socket.destroy()));
    await Promise.all(peers.map(({ lines }) => lines.close()));
    timer.cancel();
  }

  /** Serves a socket from now on, and returns the peer that its messages carry. */
  accept(socket: Socket): number {
    const peer = ++this.#accepted;
    const lines = new StreamServerTransport({
      loop: this.#loop,
      input: socket,
      output: socket,
      maxLineBytes: this.#maxLineBytes,
    });
    const served = new SocketPeer(socket, lines, this.#account);
    this.#peers.set(peer, served);
    lines.on('message', (message, origin) => this.emit('message', message, { ...origin, peer }));
    lines.on('error', (error, origin) => this.emit('error', error, { ...origin, peer }));
    lines.on('writable', () => this.emit('writable'));
    lines.on('closing', async (cause) =>
      this.emitAndWait('left', peer, !cause && (await stillReads(socket))),
    );
    lines.on('close', () => this.#peers.delete(peer));
    served.setPaused(this.#paused);
    lines.start().catch(ignore);
    // A new peer does not lag, so it ends any congestion.
    this.emit('writable');
    return peer;
  }

  #setPaused(paused: boolean): void {
    if (this.#paused === paused) return;
    this.#paused = paused;
    for (const peer of this.#peers.values()) peer.setPaused(paused);
  }
}

/**
 * Tests with an empty write whether a peer is still there. The write succeeds if the peer has only
 * half-closed the socket.
 */
function stillReads(socket: Socket): Promise<boolean> {
  if (socket.writableLength > 0) return Promise.resolve(true);
  return new Promise((resolve) => socket.write('', (error) => resolve(!error)));
}
