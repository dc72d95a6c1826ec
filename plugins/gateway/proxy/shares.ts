import { onAbort, quote } from '../../../src/base/index.ts';
import { type Client, RpcError } from '../../mcp/index.ts';
import { ErrorCode, MAX_QUEUED_BYTES } from '../../mcp/plugin.ts';

/** The requests that a server is taken to hold at once: a process as many as ours do, any other as many as HTTP allows. */
const ROOM = { process: 10_000, other: 1000 };
const MAX_WAITING_BYTES = { peer: 2 * MAX_QUEUED_BYTES, all: 4 * MAX_QUEUED_BYTES };

/** Its signal is made when it is read, so only a call that waits reads it. */
interface Call {
  readonly isAborted: boolean;
  readonly signal: AbortSignal;
}

class Load {
  calls = 0;
  bytes = 0;
  waitingBytes = 0;
  /** Oldest first. */
  readonly waiting = new Set<{ readonly bytes: number; start(): void }>();
}

/** Shares one server between peers. Each may use half of the room that the others leave, and its further requests wait. */
export class Shares {
  readonly #client: Client;
  readonly #all = new Load();
  readonly #loads = new Map<unknown, Load>();
  readonly #queued = new Set<Load>();

  constructor(client: Client) {
    this.#client = client;
  }

  async run<T>(peer: unknown, bytes: number, call: Call, send: () => Promise<T>): Promise<T> {
    if (call.isAborted) throw call.signal.reason;
    const load = this.#loads.get(peer) ?? new Load();
    this.#loads.set(peer, load);
    let hasStarted = false;
    try {
      if (load.waiting.size === 0 && this.#fits(load, bytes)) this.#count(load, 1, bytes);
      else await this.#wait(load, bytes, call.signal);
      hasStarted = true;
      return await send();
    } finally {
      if (hasStarted) this.#count(load, -1, bytes);
      this.#startWaiting();
      if (load.calls + load.waiting.size === 0 && this.#loads.get(peer) === load) this.#loads.delete(peer);
    }
  }

  #fits(load: Load, bytes: number): boolean {
    if (load.calls === 0) return true;
    const room = this.#client.pid === undefined ? ROOM.other : ROOM.process;
    return (
      load.calls + this.#all.calls < room && load.bytes + this.#all.bytes + 2 * bytes <= MAX_QUEUED_BYTES
    );
  }

  #count(load: Load, sign: 1 | -1, bytes: number): void {
    load.calls += sign;
    load.bytes += sign * bytes;
    this.#all.calls += sign;
    this.#all.bytes += sign * bytes;
  }

  #wait(load: Load, bytes: number, signal: AbortSignal): Promise<void> {
    const all = this.#all;
    if (
      load.waitingBytes + bytes > MAX_WAITING_BYTES.peer ||
      all.waitingBytes + bytes > MAX_WAITING_BYTES.all
    ) {
      const message = `This client has used up its share of MCP server ${quote(this.#client.name)}. Wait for its running requests, then send this one again.`;
      throw new RpcError(ErrorCode.internal, message);
    }
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        forget();
        for (const each of [load, all]) each.waitingBytes -= bytes;
        if (load.waiting.delete(turn) && load.waiting.size === 0) this.#queued.delete(load);
      };
      const start = (): void => {
        leave();
        this.#count(load, 1, bytes);
        resolve();
      };
      const turn = { bytes, start };
      const forget = onAbort(signal, () => {
        leave();
        reject(signal.reason);
      });
      for (const each of [load, all]) each.waitingBytes += bytes;
      load.waiting.add(turn);
      this.#queued.add(load);
    });
  }

  #startWaiting(): void {
    for (const load of this.#queued) {
      for (const turn of load.waiting) {
        if (!this.#fits(load, turn.bytes)) break;
        turn.start();
      }
    }
  }
}
