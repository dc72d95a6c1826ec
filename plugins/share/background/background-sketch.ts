import { existsSync, rmdirSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import {
  outliveStrayErrors,
  pruneUserFolder,
  type Sketch,
  type SketchContext,
  writeUserFile,
} from '../../../src/app/index.ts';
import { type Fields, ignore, messageOf, MIB, VERSION } from '../../../src/base/index.ts';
import { AddressTaken, makePrivateFolder, readLine, SocketListener, writeLine } from '../../socket/index.ts';
import { type Place, RECORD_FORMAT } from '../place.ts';
import { CONTROL_VERSION, type Launch, launchIn, MAX_OPENING_BYTES, type Status } from '../protocol.ts';
import { SharedServer } from './shared-server.ts';

const MAX_SERVERS = 100;
const MAX_CLIENTS = 1000;
/** The room above `MAX_CLIENTS` lets one more client hear why it is refused, and lets `status` and `stop` through. */
const MAX_SOCKETS = MAX_CLIENTS + 100;
/** How many clients may be sending their opening message at once. Others wait unread. */
const MAX_OPENING = 16;
/** How long it waits for the client that started it. */
const FIRST_CLIENT_TIMEOUT = 10_000;
const CHECK_INTERVAL = 2000;
const LOGS = { maxAge: 30 * 86_400_000, maxBytes: 20 * MIB, maxFiles: 20 };

/** The user's background process. It holds one server for each launch, and stops when it holds nothing. */
export class BackgroundSketch implements Sketch {
  readonly #context: SketchContext;
  readonly #place: Place;
  readonly #listener: SocketListener;
  /** The servers that have not gone yet, oldest first. Some may be stopping. */
  readonly #servers = new Set<SharedServer>();
  readonly #waiting: Socket[] = [];
  #opening = 0;
  #awaitsFirstClient = true;
  #isListening = false;

  constructor(context: SketchContext, place: Place) {
    this.#context = context;
    this.#place = place;
    this.#listener = new SocketListener(context.loop, context.app.logger, MAX_SOCKETS);
  }

  async boot(): Promise<void> {
    const { app, loop, stop } = this.#context;
    const { address, secret, socketFolder, record, log } = this.#place;
    await writeUserFile(record, RECORD_FORMAT, { address });
    makePrivateFolder(socketFolder);
    try {
      await this.#listener.listen(address, secret, (socket) => {
        this.#waiting.push(socket);
        this.#advance();
      });
    } catch (error) {
      // Losing the address is no failure, even if the winner has left by now. The client then starts another process.
      if (!(error instanceof AddressTaken)) throw error;
      return stop();
    }
    this.#isListening = true;
    outliveStrayErrors('The background process');
    // The process before this one may have removed the record as it left.
    if (!existsSync(record)) await writeUserFile(record, RECORD_FORMAT, { address });
    app.logger.info(`wakeloop ${VERSION} started to share servers.`);
    pruneUserFolder(dirname(log), LOGS).catch(ignore);
    loop.after(FIRST_CLIENT_TIMEOUT, () => {
      this.#awaitsFirstClient = false;
      this.#advance();
    });
    this.#checkPlace();
  }

  async shutdown(): Promise<void> {
    this.#leavePlace();
    await Promise.all(
      [...this.#servers].map((server) => server.stop('was stopped with the background process')),
    );
  }

  #advance(): void {
    const socket = this.#opening < MAX_OPENING ? this.#waiting.shift() : undefined;
    if (socket) return void this.#greet(socket);
    if (this.#awaitsFirstClient || this.#opening > 0 || this.#servers.size > 0) return;
    this.#leavePlace();
    this.#context.stop();
  }

  async #greet(socket: Socket): Promise<void> {
    this.#opening++;
    try {
      const reply = await this.#answer(await readLine(socket, this.#context.loop, MAX_OPENING_BYTES), socket);
      if (reply) finish(socket, reply);
    } catch (error) {
      finish(socket, { refusal: messageOf(error) });
    }
    this.#opening--;
    this.#advance();
  }

  /** Resolves to the last reply on this socket, or to nothing if a server has taken the socket over. */
  async #answer({ version, request, launch, pid }: Fields, socket: Socket): Promise<Status | undefined> {
    if (version !== CONTROL_VERSION)
      throw new Error(
        `It runs wakeloop ${VERSION} as process ${process.pid}, and speaks only version ${CONTROL_VERSION} of the control protocol.`,
      );
    const running = [...this.#servers].filter((server) => !server.isStopping);
    if (request === 'status') return this.#statusOf(running);
    if (request === 'open') {
      this.#open(launchIn(launch), socket, running);
      return undefined;
    }
    if (request !== 'stop') throw new Error(`wakeloop ${VERSION} knows no such request.`);
    const isAll = pid === undefined || pid === process.pid;
    const chosen = running.filter((server) => isAll || server.status.pid === pid);
    const status = this.#statusOf(chosen);
    if (isAll) this.#awaitsFirstClient = false;
    await Promise.all(chosen.map((server) => server.stop('was stopped by mcp:stop')));
    return status;
  }

  #open(launch: Launch, socket: Socket, running: readonly SharedServer[]): void {
    // A client that gets no reply asks again, and so meets the next background process.
    if (!this.#isListening) return void socket.destroy();
    this.#awaitsFirstClient = false;
    if (running.reduce((sum, { status }) => sum + status.clients, 0) >= MAX_CLIENTS)
      throw new Error(
        `${MAX_CLIENTS} clients use shared servers already, which is the limit. mcp:status shows which servers.`,
      );
    const newest = [...this.#servers].findLast(({ key }) => key === launch.key);
    if (newest && !newest.isStopping) return newest.join(socket, launch);
    if (running.length >= MAX_SERVERS)
      throw new Error(
        `${MAX_SERVERS} servers are shared already, which is the limit. End one with mcp:stop.`,
      );
    const server = new SharedServer(this.#context.app, launch, newest?.gone);
    this.#servers.add(server);
    void server.gone.then(() => {
      this.#servers.delete(server);
      this.#advance();
    });
    server.join(socket, launch);
  }

  #statusOf(servers: readonly SharedServer[]): Status {
    return {
      pid: process.pid,
      wakeloop: VERSION,
      log: this.#place.log,
      servers: servers.map(({ status }) => status),
    };
  }

  /** Once its files are deleted or replaced no client can come, so a server that has none is kept for nobody. */
  #checkPlace(): void {
    if (!existsSync(this.#place.record) || !this.#listener.hasAddress)
      for (const server of this.#servers)
        if (server.status.clients === 0) void server.stop('can no longer be reached');
    this.#context.loop.after(CHECK_INTERVAL, () => this.#checkPlace(), { keepAlive: false });
  }

  #leavePlace(): void {
    if (!this.#isListening) return;
    this.#isListening = false;
    const { record, folder, socketFolder } = this.#place;
    this.#context.app.logger.info('Stopping.');
    // The record belongs to whichever process has the address.
    if (this.#listener.hasAddress) rmSync(record, { force: true });
    this.#listener.close();
    try {
      if (socketFolder !== folder) rmdirSync(socketFolder);
    } catch {
      // The next background process is using the folder already.
    }
  }
}

function finish(socket: Socket, reply: object): void {
  writeLine(socket, { version: CONTROL_VERSION, ...reply });
  socket.destroySoon();
}
