import { builtin, ConfigError, type Logger, messageOf } from '../../../src/base/index.ts';
import type { Message } from '../protocol/index.ts';
import { type SendContext, serializeJsonRpc, type Transport } from '../transport/index.ts';

const fs = builtin('node:fs');

const FORMAT_VERSION = 1;

/** Appends each message of the transports that it taps to a file, as JSON Lines. With no file it does nothing. */
export class Trace {
  readonly #logger: Logger;
  #descriptor: number | undefined;

  constructor(path: string | undefined, logger: Logger) {
    this.#logger = logger;
    try {
      if (path !== undefined) this.#descriptor = openForLines(path);
    } catch (error) {
      throw new ConfigError(
        `Cannot open the trace file: ${messageOf(error)}. Name a file that you may write, in a folder that exists.`,
        { cause: error },
      );
    }
  }

  /** Records what `transport` sends and receives under the name `server`, and returns the same transport. */
  tap<T extends Transport>(transport: T, server: string): T {
    if (this.#descriptor === undefined) return transport;
    const send = transport.send.bind(transport);
    transport.on('message', (message) => this.#record(server, 'in', message));
    return Object.assign(transport, {
      send: (message: Message, context?: SendContext) => {
        send(message, context);
        this.#record(server, 'out', message);
      },
    });
  }

  close(): void {
    if (this.#descriptor !== undefined) fs.closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  /**
   * A line is written synchronously, since a trace is wanted most when the process is about to die. It is
   * written in one append, so that the lines of several processes do not mix.
   */
  #record(server: string, direction: 'in' | 'out', message: Message): void {
    if (this.#descriptor === undefined) return;
    const head = JSON.stringify({
      v: FORMAT_VERSION,
      time: new Date(),
      pid: process.pid,
      server,
      direction,
    }).slice(0, -1);
    try {
      fs.appendFileSync(this.#descriptor, `${head},"message":${serializeJsonRpc(message)}}\n`);
    } catch (error) {
      this.#logger.warn(`The trace has stopped: ${messageOf(error)}`);
      this.close();
    }
  }
}

/** Ends the line that an earlier run may have left unfinished, which would spoil the first of this one. */
function openForLines(path: string): number {
  const descriptor = fs.openSync(path, 'a+', 0o600);
  try {
    const { size } = fs.fstatSync(descriptor);
    const last = Buffer.from('\n');
    if (size > 0) fs.readSync(descriptor, last, 0, 1, size - 1);
    if (last.toString() !== '\n') fs.appendFileSync(descriptor, '\n');
    return descriptor;
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}
