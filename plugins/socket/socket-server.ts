import { defaultLogger } from '../../src/base/index.ts';
import { Loop } from '../../src/loop/index.ts';
import { SocketListener } from './socket-listener.ts';
import { SocketPeers, type SocketPeersOptions } from './socket-peers.ts';
import { secretFor } from './user-secret.ts';

/** Serves this user's processes on a local socket or a named pipe. */
export class SocketServer extends SocketPeers {
  readonly #path: string;
  readonly #listener: SocketListener;

  constructor(
    path: string,
    { loop = new Loop(), logger = defaultLogger, maxLineBytes }: SocketPeersOptions = {},
  ) {
    super({ loop, logger, maxLineBytes });
    this.#path = path;
    this.#listener = new SocketListener(loop, logger);
  }

  protected override async open(): Promise<void> {
    await this.#listener.listen(this.#path, await secretFor(this.#path), (socket) => this.accept(socket));
  }

  protected override release(): Promise<void> {
    this.#listener.close();
    return super.release();
  }
}
