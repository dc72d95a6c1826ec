import { type Deferred, deferred } from '../../../src/base/index.ts';
import { ConnectionError, type Message, type SendContext } from '../../mcp/index.ts';
import { BaseTransport, isRequest, serializeJsonRpc } from '../../mcp/plugin.ts';
import type { Body } from './body.ts';
import type { Visitor } from './credentials.ts';
import { Peer } from './peer.ts';
import { Refusal } from './refusal.ts';
import type { Reply } from './reply.ts';

/** All the peers of one endpoint, as one transport. */
export class HttpServerTransport extends BaseTransport {
  readonly perRequest = true;
  /** One slow client must not pause the others, so each stream has its own limit in place of backpressure. */
  readonly congested = false;
  readonly #peers = new Set<Peer>();
  #paused: Deferred<void> | undefined;

  pause(): void {
    this.#paused ??= deferred();
  }

  resume(): void {
    this.#paused?.resolve();
    this.#paused = undefined;
  }

  /** Refuses input once the transport is closing. While it is paused, this returns a promise to wait for. */
  admit(): Promise<void> | undefined {
    if (this.#paused) return this.#paused.promise.then(() => this.#checkStarted());
    this.#checkStarted();
    return undefined;
  }

  #checkStarted(): void {
    if (this.state !== 'started') throw new Refusal(503, 'The server is stopping. Try again later.');
  }

  join(era: 'legacy' | 'modern'): Peer {
    const peer = new Peer(era);
    this.#peers.add(peer);
    return peer;
  }

  deliver(
    peer: Peer,
    body: Body,
    reply: Reply,
    { onError, auth, caller, refusal }: Partial<Visitor> & { refusal?: Error } = {},
  ): void {
    peer.post(body, reply, onError, (message, index) => {
      const origin = { peer, auth, caller, refusal, batchIndex: body.isBatch ? index : undefined };
      this.emit('message', message, origin);
    });
  }

  /** Makes the handshake in the name of a legacy client that made its own in another request. The response goes nowhere. */
  shakeHands(peer: Peer, protocolVersion: string, { auth, caller }: Visitor): void {
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'unknown', version: 'unknown' } };
    const origin = { peer, auth, caller };
    this.emit('message', { jsonrpc: '2.0', id: 'wakeloop-handshake', method: 'initialize', params }, origin);
    this.emit('message', { jsonrpc: '2.0', method: 'notifications/initialized' }, origin);
  }

  /** Emits `error` for input from `peer` that was not a valid message. */
  fault(peer: Peer, error: Error): void {
    if (this.#peers.has(peer)) this.emit('error', error, { peer });
  }

  /** Removes a peer. Its running requests are aborted, and answered if their HTTP responses are still open. */
  async leave(peer: Peer): Promise<void> {
    await this.emitAndWait('left', peer);
    this.#peers.delete(peer);
    peer.close();
  }

  /** Removes a peer whose every reply has ended, so that nothing need be waited for. */
  forget(peer: Peer): void {
    this.emit('left', peer);
    this.#peers.delete(peer);
    peer.close();
  }

  protected open(): void {}

  protected write(message: Message, context: SendContext = {}): void {
    const json = serializeJsonRpc(message);
    const { peer } = context;
    if (!(peer instanceof Peer) || peer.send(message, json, context) || !isRequest(message)) return;
    const error = new ConnectionError('CLOSED', 'has no stream open to be asked on', {
      requestId: message.id,
    });
    queueMicrotask(() => this.fault(peer, error));
  }

  protected release(): void {
    this.resume();
    for (const peer of this.#peers) peer.close();
    this.#peers.clear();
  }
}
