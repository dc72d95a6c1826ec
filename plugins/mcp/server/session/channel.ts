import { BusyMap, deferred, type Deferred, type Fields } from '../../../../src/base/index.ts';
import {
  ErrorCode,
  type Implementation,
  META,
  type RequestId,
  RpcError,
  type RpcResponse,
} from '../../protocol/index.ts';
import type { SendContext } from '../../transport/index.ts';
import type { Host } from './session-host.ts';

/** What a channel needs of its server to name it in a result. */
interface Signer {
  readonly info: Implementation;
  readonly revision?: string | undefined;
}

/** A request that has no response yet. */
interface Running {
  readonly id: RequestId;
  cancel(reason: Error): void;
  abort(reason: RpcError): void;
}

/** The way to one peer, and the rounds that still owe it a response. */
export class Channel {
  readonly host: Host;
  readonly peer: unknown;
  readonly #server: Signer;
  readonly #fromHandler: SendContext;
  readonly #running = new BusyMap<RequestId, Running>();
  #signed: { info: Implementation; meta: Fields } | undefined;
  #emptied: Deferred<void> | undefined;

  constructor(host: Host, peer: unknown, server: Signer) {
    this.host = host;
    this.peer = peer;
    this.#server = server;
    this.#fromHandler = { peer, fromHandler: true };
  }

  /** The `_meta` that names the server in each modern result. It is one object while the server keeps its name. */
  get signature(): Fields {
    const { info, revision } = this.#server;
    if (this.#signed?.info !== info) {
      // A server that stands in for another says all of it, as the official SDK's servers do.
      const said = revision ? info : { name: info.name, version: info.version };
      this.#signed = { info, meta: { [META.serverInfo]: said } };
    }
    return this.#signed.meta;
  }

  /** `error` is what an error response was made from. */
  respond(response: RpcResponse, error?: Error): void {
    this.host.send(response, error ? { ...this.#fromHandler, error } : this.#fromHandler);
  }

  refuse(id: RequestId | null | undefined, error: RpcError): void {
    this.host.send({ jsonrpc: '2.0', id, error: error.toJSON() }, { peer: this.peer });
  }

  notify(method: string, params?: Fields, relatedRequestId?: RequestId): void {
    this.host.send({ jsonrpc: '2.0', method, params }, { peer: this.peer, relatedRequestId });
  }

  request(id: RequestId, method: string, params?: Fields, relatedRequestId?: RequestId): void {
    this.host.send({ jsonrpc: '2.0', id, method, params }, { peer: this.peer, relatedRequestId });
  }

  /** Throws unless there is room for one more request with this id. */
  admit(id: RequestId, method: string): void {
    if (this.#running.size > 0 && this.#running.has(id)) {
      throw new RpcError(
        ErrorCode.invalidRequest,
        'A request with this id is still running. Give each its own.',
      );
    }
    const { maxInFlight } = this.host;
    if (this.#running.size >= maxInFlight && method !== 'ping') {
      const message = `${maxInFlight} requests are running, which is server.maxInFlight. Wait for some, or raise that key.`;
      throw new RpcError(ErrorCode.internal, message);
    }
  }

  /** Only a round that outlives its first tick need be tracked. */
  track(round: Running): void {
    this.#running.set(round.id, round);
  }

  forget(round: Running): void {
    if (this.#running.size === 0) return;
    if (this.#running.delete(round.id) && this.#running.size === 0) this.#emptied?.resolve();
  }

  running(id: RequestId): Running | undefined {
    return this.#running.get(id);
  }

  /** Resolves when no round runs. */
  emptied(): Promise<void> {
    return this.#running.size === 0 ? Promise.resolve() : (this.#emptied ??= deferred()).promise;
  }

  abortAll(reason: string): void {
    for (const round of this.#running.values()) round.abort(new RpcError(ErrorCode.internal, reason));
  }
}
