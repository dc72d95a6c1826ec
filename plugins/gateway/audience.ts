import { deferred, within } from '../../src/app/waiting.ts';
import type { Loop } from '../../src/loop/loop.ts';
import { ErrorCode, RpcError } from '../mcp/protocol/rpc-error.ts';
import type { Call } from '../mcp/server/call.ts';

/** A server may ask as soon as it has started, before the peer has finished its handshake. */
const HANDSHAKE_PATIENCE = 60_000;

/** Who hears what a server says outside any call: the peer, if there can be only one and it is legacy. Else nobody. */
export class Audience {
  readonly #loop: Loop;
  readonly #isKnown = deferred();
  #standing: Call | undefined;

  constructor(loop: Loop) {
    this.#loop = loop;
  }

  get standing(): Call | undefined {
    return this.#standing;
  }

  /** With no call: peers are being served, so none is to be waited for. */
  settle(standing?: Call): void {
    this.#standing ??= standing;
    this.#isKnown.resolve();
  }

  async require(): Promise<Call> {
    await within(this.#loop, HANDSHAKE_PATIENCE, this.#isKnown.promise, { keepAlive: false });
    if (this.#standing) return this.#standing;
    throw new RpcError(
      ErrorCode.internal,
      'This server is shared, and nothing tells which of its clients this question is for.',
    );
  }
}
