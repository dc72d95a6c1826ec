import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { basename } from 'node:path';
import { type App } from '../../../src/app/index.ts';
import { deferred, messageOf, quote } from '../../../src/base/index.ts';
import type { Timer } from '../../../src/loop/index.ts';
import { proxy } from '../../gateway/index.ts';
import { type Client, ConnectionError } from '../../mcp/index.ts';
import { dispatch } from '../../mcp/internal.ts';
import { SocketPeers, writeLine } from '../../socket/index.ts';
import type { StdioConnection } from '../../stdio/index.ts';
import { endedBy } from '../ending.ts';
import { CONTROL_VERSION, type Launch, type Notice, type ServerStatus } from '../protocol.ts';
import { clientOf, stdioOptionsOf } from './launch-client.ts';

/** A client that has this much unread gets no more of the server's stderr. */
const MAX_UNREAD_STDERR = 65_536;

/** One run of a server, and its clients. When it ends they are told why, and each restarts it by its own rules. */
export class SharedServer {
  readonly key: string;
  readonly #app: App;
  readonly #launch: Launch;
  readonly #peers: SocketPeers;
  readonly #sockets = new Set<Socket>();
  readonly #notices = `wakeloop/${randomUUID()}`;
  readonly #gone = deferred();
  readonly #predecessor: Promise<void> | undefined;
  readonly #client: Client;
  #connection: StdioConnection | undefined;
  #state: 'starting' | 'ready' | 'stopping' = 'starting';
  #idle: { readonly since: number; readonly timer: Timer | undefined } | undefined;

  /** The server is spawned once `predecessor` has gone, so that two copies never overlap. Throws if `launch` is invalid. */
  constructor(app: App, launch: Launch, predecessor: Promise<void> | undefined) {
    const { loop, logger } = app;
    this.key = launch.key;
    this.#app = app;
    this.#launch = launch;
    this.#predecessor = predecessor;
    this.#peers = new SocketPeers({ loop, logger, maxLineBytes: stdioOptionsOf(launch).maxLineBytes });
    this.#client = clientOf(app, launch, predecessor, (connection) => this.#follow(connection));
    this.#start().catch((error: unknown) =>
      this.#end(
        error instanceof ConnectionError
          ? error
          : new ConnectionError('SPAWN_FAILED', 'could not be started', { hint: messageOf(error) }),
      ),
    );
  }

  /** Resolves when the server's processes have exited. */
  get gone(): Promise<void> {
    return this.#gone.promise;
  }

  get isStopping(): boolean {
    return this.#state === 'stopping';
  }

  get status(): ServerStatus {
    const { name, shown, cwd } = this.#launch;
    const idleMs = this.#idle ? Math.round(this.#app.loop.now() - this.#idle.since) : null;
    return {
      name,
      pid: this.#connection?.pid ?? null,
      command: shown,
      cwd,
      clients: this.#sockets.size,
      idleMs,
    };
  }

  /** Answers a client's opening message, and serves it. The `idleTimeout` that counts is that of the last to leave. */
  join(socket: Socket, { idleTimeout }: Launch): void {
    this.#idle?.timer?.cancel();
    this.#idle = undefined;
    this.#sockets.add(socket);
    const leave = (): void => {
      if (!this.#sockets.delete(socket) || this.#sockets.size > 0 || this.isStopping) return;
      const { loop } = this.#app;
      // A start that everyone gave up on may hang, and must not be what the next client finds.
      if (this.#state === 'starting') return void this.stop('lost its clients before it had started');
      const timer =
        idleTimeout === false
          ? undefined
          : loop.after(idleTimeout, () => void this.stop('was stopped after idleTimeout'));
      this.#idle = { since: loop.now(), timer };
    };
    if (socket.destroyed) return leave();
    socket.once('end', leave).once('close', leave);
    writeLine(socket, { version: CONTROL_VERSION, notices: this.#notices });
    if (this.#state === 'ready') this.#tell(socket, this.#readyNotice());
    this.#peers.accept(socket);
  }

  /** `what` completes the sentence "The server …" for its clients and the log. */
  stop(what: string): Promise<void> {
    this.#end(new ConnectionError('CLOSED', what));
    return this.gone;
  }

  async #start(): Promise<void> {
    const { loop, logger } = this.#app;
    await dispatch(proxy(this.#client), this.#peers, { loop, logger, drainTimeout: 0 });
    await this.#client.ready();
    if (this.isStopping) return;
    this.#state = 'ready';
    logger.info(`${this.#subject} started: ${this.#launch.shown}`);
    for (const socket of this.#sockets) this.#tell(socket, this.#readyNotice());
  }

  /** A start may take two connections, since some servers exit at a greeting that they do not know. */
  #follow(connection: StdioConnection): void {
    this.#connection = connection;
    connection.on('stderr', (line) => {
      for (const socket of this.#sockets)
        if (socket.writableLength < MAX_UNREAD_STDERR) this.#tell(socket, { kind: 'stderr', line });
    });
    connection.on('closing', (cause) => {
      if (this.#state !== 'ready' || connection !== this.#connection) return;
      this.#end(
        cause instanceof ConnectionError
          ? cause
          : (this.#client.error ?? new ConnectionError('CLOSED', 'stopped answering')),
      );
    });
  }

  #end(error: ConnectionError): void {
    if (this.isStopping) return;
    this.#state = 'stopping';
    this.#idle?.timer?.cancel();
    const { code, what } = error;
    this.#app.logger.info(
      `${this.#subject} ${code === 'CLOSED' || code === 'EXITED' ? what : `failed with ${code}`}.`,
    );
    for (const socket of this.#sockets) {
      this.#tell(socket, endedBy(error));
      // Nothing may follow the notice, or a client would take the relay's account of the failure for a result.
      socket.end();
    }
    // The client is closed a tick later, since this may run inside one of its listeners.
    const closed = Promise.resolve().then(() => this.#client.close());
    // A server that is stopped before its turn must not let the next one overtake the one before.
    void Promise.allSettled([closed, this.#peers.close(), this.#predecessor]).then(() =>
      this.#gone.resolve(),
    );
  }

  get #subject(): string {
    const { name, argv, shown } = this.#launch;
    // A relay has no name for its server but the program's, and many servers start with the same `npx`.
    const isNameless = name === basename(argv[0] ?? '');
    return `${quote(isNameless ? shown : name, 500)} (${this.#connection?.pid ?? 'no process'})`;
  }

  #readyNotice(): Notice {
    return { kind: 'ready', pid: this.#connection?.pid, stderr: this.#connection?.stderrTail ?? '' };
  }

  #tell(socket: Socket, params: Notice): void {
    if (socket.writable) writeLine(socket, { jsonrpc: '2.0', method: this.#notices, params });
  }
}
