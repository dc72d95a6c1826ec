import { deferred, type Fields, quote } from '../../../src/base/index.ts';
import { within } from '../../../src/loop/index.ts';
import { type Client, RpcError, type RpcNotification } from '../../mcp/index.ts';
import type { IncomingContext, ServedPeer } from '../../mcp/internal.ts';
import { ErrorCode, isRpcError } from '../../mcp/plugin.ts';
import type { HeldRoots } from './held-roots.ts';
import { withoutHopMeta } from './one-hop.ts';
import { PeerTerms } from './peer-terms.ts';

/** A server may ask as soon as it has started, before the proxy's client has finished its handshake. */
const HANDSHAKE_TIMEOUT = 60_000;
const MAX_VISITS = 10_000;
/** The one revision that has `notifications/elicitation/complete`. */
const HAS_COMPLETION = '2025-11-25';

/** The clients of a proxy. What its server says outside any call can go to a client only if there is just one. */
export class Peers {
  readonly terms = new PeerTerms();
  readonly #client: Client;
  readonly #peers = new Set<ServedPeer>();
  readonly #first = deferred<ServedPeer>();
  /** Who was sent to a URL, by the elicitation's id, oldest first. The server tells of its end outside that call. */
  readonly #visits = new Map<unknown, IncomingContext['call']['round']['channel']>();
  /** Present if the proxy's only host is modern and has roots. */
  roots: HeldRoots | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  /** The way to the only client, if there is just one and it is legacy. */
  get sole(): IncomingContext | undefined {
    const [only, other] = this.#peers;
    return other ? undefined : only?.context;
  }

  add(peer: ServedPeer): void {
    this.#peers.add(peer);
    this.#first.resolve(peer);
  }

  delete(peer: ServedPeer): void {
    this.#peers.delete(peer);
  }

  readonly onRequest = async (
    method: string,
    params: Fields,
    { signal }: { signal: AbortSignal },
  ): Promise<Fields> => {
    if (this.roots && !this.sole && method === 'roots/list') return this.roots.answer(signal);
    const ready = this.#first.promise.then((peer) => peer.ready);
    await within(this.#client.loop, HANDSHAKE_TIMEOUT, ready, { keepAlive: false });
    if (this.sole) return this.ask(this.sole, method, params, signal);
    throw new RpcError(
      ErrorCode.internal,
      'This server is shared, and nothing tells which of its clients this question is for.',
    );
  };

  /** Puts a server's question to the client of `ctx`. A refusal reaches the server as the client gave it. */
  ask(ctx: IncomingContext, method: string, params: Fields, signal: AbortSignal): Promise<Fields> {
    this.noteVisit(ctx, params);
    return ctx.ask(method, withoutHopMeta(params), { signal }).catch((error: unknown) => {
      throw error instanceof Error && isRpcError(error.cause) ? error.cause : error;
    });
  }

  noteVisit(ctx: IncomingContext, { elicitationId }: Fields): void {
    if (typeof elicitationId !== 'string' || ctx.protocolVersion !== HAS_COMPLETION) return;
    this.#visits.set(elicitationId, ctx.call.round.channel);
    if (this.#visits.size > MAX_VISITS) this.#visits.delete(this.#visits.keys().next().value);
  }

  /** `during` is the call that the notification came with, if that is known. */
  onNotification({ method, params = {} }: RpcNotification, during?: IncomingContext): void {
    const ctx = during ?? this.sole;
    if (method === 'notifications/elicitation/complete') {
      const visitor = this.#visits.get(params.elicitationId);
      this.#visits.delete(params.elicitationId);
      if (visitor && visitor !== ctx?.call.round.channel)
        return visitor.notify(method, withoutHopMeta(params));
      if (!visitor && this.sole?.protocolVersion !== HAS_COMPLETION) return;
    }
    if (ctx) return ctx.call.notify(method, withoutHopMeta(params));
    if (method !== 'notifications/message') return;
    const isRoutine = ['debug', 'info', 'notice'].includes(String(params.level));
    this.#client.logger[isRoutine ? 'info' : 'warn'](
      `MCP server ${quote(this.#client.name)} logged, for no one client: ${quote(params.data, 2000)}`,
    );
  }
}
