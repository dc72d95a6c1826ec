import { createServer, type Socket } from 'node:net';
import { codeOf, ignore, type Logger, messageOf } from '../../src/base/index.ts';
import type { Loop } from '../../src/loop/index.ts';
import { claimSocket } from './claim-socket.ts';

const MAX_PEERS = 1000;

/** Listens at a local address, and hands on the sockets of this user's processes. */
export class SocketListener {
  readonly #loop: Loop;
  readonly #logger: Logger;
  readonly #server = createServer({ allowHalfOpen: true, pauseOnConnect: true });
  /** The sockets that have yet to prove the secret. */
  readonly #unproved = new Set<Socket>();

  constructor(loop: Loop, logger: Logger) {
    this.#loop = loop;
    this.#logger = logger;
  }

  /** With a `secret`, `accept` gets only the sockets whose other end has proved it. */
  async listen(address: string, secret: string | undefined, accept: (socket: Socket) => void): Promise<void> {
    this.#server.maxConnections = MAX_PEERS;
    this.#server.on('connection', (socket) => {
      if (secret === undefined) accept(socket);
      else void this.#admit(socket, address, secret, accept);
    });
    await claimSocket(this.#server, address, this.#loop);
    this.#server.on('error', (error) =>
      this.#logger.warn(`The socket could not take a peer: ${error.message}`),
    );
    this.#server.on('drop', () =>
      this.#logger.warn(`Turned a peer away: ${MAX_PEERS} are connected, which is the limit.`),
    );
  }

  /** Gives the address up at once. The sockets that were handed on stay open. */
  close(): void {
    this.#server.close();
    for (const socket of this.#unproved) socket.destroy();
  }

  async #admit(
    socket: Socket,
    address: string,
    secret: string,
    accept: (socket: Socket) => void,
  ): Promise<void> {
    this.#unproved.add(socket.on('error', ignore));
    try {
      await (await import('./proof.ts')).prove('server', socket, { address, secret, loop: this.#loop });
      if (!socket.destroyed) accept(socket);
    } catch (error) {
      if (codeOf(error) !== 'ECONNRESET') this.#logger.warn(`Turned a peer away. ${messageOf(error)}`);
      socket.destroy();
    } finally {
      this.#unproved.delete(socket);
    }
  }
}
