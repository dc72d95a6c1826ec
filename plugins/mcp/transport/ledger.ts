import { BusyMap, escapeControls, type Fields } from '../../../src/base/index.ts';
import { type RequestId, RpcError, type RpcResponse } from '../protocol/index.ts';

export interface Pending {
  resolve(result: Fields): void;
  reject(error: Error): void;
}

const MAX_MESSAGE_LENGTH = 8192;

/** The requests that we sent and that wait for an answer. Each leaves it exactly once. */
export class Ledger<Entry extends Pending = Pending> {
  readonly #entries = new BusyMap<RequestId, Entry>();
  readonly #prefix: string | undefined;
  #count = 0;

  /** With a prefix, ids are strings that cannot clash with the peer's own. */
  constructor(prefix?: string) {
    this.#prefix = prefix;
  }

  get size(): number {
    return this.#entries.size;
  }

  entries(): IterableIterator<[RequestId, Entry]> {
    return this.#entries.entries();
  }

  /** Returns the id to send the request under. */
  add(entry: Entry): RequestId {
    const id = this.#prefix === undefined ? ++this.#count : `${this.#prefix}${++this.#count}`;
    this.#entries.set(id, entry);
    return id;
  }

  get(id: RequestId): Entry | undefined {
    return this.#entries.get(this.#own(id));
  }

  take(id: RequestId): Entry | undefined {
    const key = this.#own(id);
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    return entry;
  }

  takeAll(): Entry[] {
    const entries = [...this.#entries.values()];
    this.#entries.clear();
    return entries;
  }

  /** Settles the request that `response` answers, and returns whether there was one. */
  settle(response: RpcResponse): boolean {
    const entry = response.id === undefined || response.id === null ? undefined : this.take(response.id);
    if (response.error === undefined) entry?.resolve(response.result);
    else entry?.reject(errorOf(response.error));
    return entry !== undefined;
  }

  /** Some servers give our numeric id back as a string. */
  #own(id: RequestId): RequestId {
    return typeof id === 'string' && this.#prefix === undefined && /^[1-9]\d*$/.test(id) ? Number(id) : id;
  }
}

/** A peer's error, with a message that is safe to print. */
export function errorOf({ code, message, data }: NonNullable<RpcResponse['error']>): RpcError {
  const cut = message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message;
  return new RpcError(code, escapeControls(cut), data);
}
