import { lstatSync, renameSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { codeOf, ignore, type Logger, messageOf } from '../../src/base/index.ts';
import type { Loop } from '../../src/loop/index.ts';
import { claimSocket } from './claim-socket.ts';
import { isPipe } from './socket-path.ts';

const MAX_PEERS = 1000;

/** Listens at a local address, and hands on the sockets of this user's processes. */
export class SocketListener {
  readonly #loop: Loop;
  readonly #logger: Logger;
  readonly #server = createServer({ allowHalfOpen: true, pauseOnConnect: true });
  /** The sockets that have yet to prove the secret. */
  readonly #unproved = new Set<Socket>();
  /** The socket's file. A named pipe has none. */
  #file: { readonly path: string; readonly id: string | undefined } | undefined;

  constructor(loop: Loop, logger: Logger, maxPeers = MAX_PEERS) {
    this.#server.maxConnections = maxPeers;
    this.#loop = loop;
    this.#logger = logger;
  }

  /** Whether the address leads here. It does not once the socket's file has been deleted or replaced. */
  get hasAddress(): boolean {
    return this.#server.listening && (!this.#file || idAt(this.#file.path) === this.#file.id);
  }

  /** With a `secret`, `accept` gets only the sockets whose other end has proved it. */
  async listen(address: string, secret: string | undefined, accept: (socket: Socket) => void): Promise<void> {
    this.#server.on('connection', (socket) => {
      if (secret === undefined) accept(socket);
      else void this.#admit(socket, address, secret, accept);
    });
    await claimSocket(this.#server, address, this.#loop);
    if (!isPipe(address)) this.#file = { path: address, id: idAt(address) };
    this.#server.on('error', (error) =>
      this.#logger.warn(`The socket could not take a peer: ${error.message}`),
    );
    this.#server.on('drop', () =>
      this.#logger.warn(
        `Turned a peer away: ${this.#server.maxConnections} are connected, which is the limit.`,
      ),
    );
  }

  /** Gives the address up at once. The sockets that were handed on stay open. */
  close(): void {
    // Node deletes whatever lies at the path as it closes, and by now that may be another process's socket.
    const putBack =
      this.#file && this.#server.listening && !this.hasAddress ? setAside(this.#file.path) : ignore;
    this.#server.close();
    putBack();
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

/** Returns what tells the file at `path` from any other, or nothing if there is none to be seen. */
function idAt(path: string): string | undefined {
  try {
    const { dev, ino } = lstatSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Moves the file at `path` away, and returns the function that puts it back. */
function setAside(path: string): () => void {
  const aside = `${path}.${process.pid}.aside`;
  try {
    renameSync(path, aside);
  } catch {
    // A file that is missing or cannot be moved cannot be deleted either.
    return ignore;
  }
  return () => renameSync(aside, path);
}
