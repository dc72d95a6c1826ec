import { type Fields, messageOf, onAbort, printable } from '../../../../src/base/index.ts';
import {
  ErrorCode,
  isRequestId,
  isRpcError,
  LATEST_LEGACY,
  type RequestId,
  type Revision,
  RpcError,
  type RpcRequest,
  shapeAnswer,
} from '../../protocol/index.ts';
import type { Origin } from '../../transport/index.ts';
import type { Link } from '../lifecycle/link.ts';
import type { Forwarder } from '../options.ts';
import type { OutgoingCall } from '../requests/outgoing-call.ts';
import { answererFor, type Asked, HANDLER_NAMES } from './answer.ts';
import type { Attribution } from './attribution.ts';

const MAX_OPEN = 1000;

/** Answers the requests that a legacy server sends. */
export class ServerRequests {
  readonly #client: Asked;
  readonly #forwarders: readonly Forwarder[];
  readonly #attribution: Attribution;
  readonly #warn: (warning: Error) => void;
  readonly #open = new Map<RequestId, AbortController>();

  constructor(
    client: Asked,
    forwarders: readonly Forwarder[],
    attribution: Attribution,
    warn: (warning: Error) => void,
  ) {
    this.#client = client;
    this.#forwarders = forwarders;
    this.#attribution = attribution;
    this.#warn = warn;
  }

  receive(request: RpcRequest, link: Link, revision: Revision | undefined, origin?: Origin): void {
    const { id, method } = request;
    if (method === 'ping') return link.offer({ jsonrpc: '2.0', id, result: {} });
    if (this.#open.size >= MAX_OPEN || this.#open.has(id)) {
      const reason = this.#open.has(id) ? 'A request with this id' : `The limit of ${MAX_OPEN} requests`;
      return refuse(link, id, new RpcError(ErrorCode.internal, `${reason} is still being answered.`));
    }
    const controller = new AbortController();
    const candidates = this.#attribution.candidates(link, origin);
    const cleanups = [
      ...candidates.map((call) => call.pauseTimeouts()),
      onAbort(link.signal, () => controller.abort(link.loss)),
      () => this.#open.delete(id),
      link.watchdog?.hold(),
    ];
    const finish = (): void => cleanups.splice(0).forEach((cleanup) => cleanup?.());
    this.#open.set(id, controller);
    onAbort(controller.signal, finish);
    const answering = this.#answer(request, link, candidates, controller.signal, origin)
      .then((result) => {
        if (controller.signal.aborted) return false;
        link.offer({ jsonrpc: '2.0', id, result: shapeAnswer(revision ?? LATEST_LEGACY, method, result) });
        return true;
      })
      .catch((error: unknown) => {
        if (!controller.signal.aborted) refuse(link, id, this.#toRpcError(method, error));
        return false;
      })
      .finally(finish);
    if (method === 'roots/list') link.rootsHold?.asked(answering);
  }

  cancel({ requestId }: Fields): void {
    if (!isRequestId(requestId)) return;
    this.#open.get(requestId)?.abort(new DOMException('The server withdrew its request.', 'AbortError'));
  }

  async #answer(
    { method, params = {} }: RpcRequest,
    link: Link,
    candidates: OutgoingCall[],
    signal: AbortSignal,
    origin?: Origin,
  ): Promise<Fields> {
    const handler = HANDLER_NAMES.get(method);
    const handlerOf = ({ options }: OutgoingCall): unknown =>
      options.answer ?? options.onBehalf?.onRequest ?? (handler && options[handler]);
    const call = this.#attribution.sole(candidates, origin, handlerOf);
    // A question that may belong to a call of the client's own user must not reach a proxy's peer.
    const fallback = candidates.every(({ options }) => options.onBehalf)
      ? this.#forwarders[0]?.onRequest
      : undefined;
    if (!call && !fallback && !this.#client.options[handler ?? 'onRequest'] && candidates.some(handlerOf)) {
      throw new RpcError(
        ErrorCode.internal,
        `Several calls are running, and nothing tells which of them ${printable(method)} belongs to.`,
      );
    }
    const through = (carrier: OutgoingCall | undefined): Promise<Fields> =>
      answererFor(this.#client, carrier?.options, fallback)(method, params, { signal }).catch(
        (error: unknown) => {
          if (!carrier?.options.onBehalf || signal.aborted) throw error;
          // A proxy puts the question to its peer through one call, and it fails when that call ends. Another call, or
          // none, may have raised it, so it is then asked again through one that still runs.
          const running = new Set(this.#attribution.candidates(link, origin));
          const next = candidates.findLast((each) => running.has(each));
          if (running.has(carrier) || (!next && carrier.options.signal?.aborted)) throw error;
          return through(next);
        },
      );
    return through(call);
  }

  #toRpcError(method: string, error: unknown): RpcError {
    if (isRpcError(error)) return error;
    this.#warn(
      new Error(`The handler of ${printable(method)} failed: ${messageOf(error)}`, { cause: error }),
    );
    return new RpcError(ErrorCode.internal, messageOf(error));
  }
}

function refuse(link: Link, id: RequestId, error: RpcError): void {
  try {
    link.offer({ jsonrpc: '2.0', id, error: error.toJSON() });
  } catch {
    link.offer({ jsonrpc: '2.0', id, error: { code: error.code, message: error.message } });
  }
}
