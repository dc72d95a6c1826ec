import { type Fields, ignore, messageOf, printable, stackOf } from '../../../../src/base/index.ts';
import {
  ErrorCode,
  isRpcError,
  type LogLevel,
  type McpRequest,
  type RequestId,
  type Revision,
  RpcError,
  type RpcRequest,
  shapeError,
  shapeResult,
} from '../../protocol/index.ts';
import type { Origin } from '../../transport/index.ts';
import { callerOf } from '../caller.ts';
import type { Channel } from './channel.ts';
import { askForVisits } from './required-visits.ts';

/** What the client has said of itself: once in a legacy handshake, or in each modern request. */
export interface ClientTerms {
  readonly revision: Revision;
  /** The revision whose shapes its results take, if that is not `revision`. */
  readonly resultRevision?: Revision | undefined;
  readonly capabilities: Fields;
  /** Not checked yet. */
  readonly clientInfo: unknown;
  /** The least level that the client wants logs of. With none, it gets no log. */
  readonly logLevel: LogLevel | undefined;
}

/** One request on the wire, which gets at most one response. A modern call that asks takes several. */
export class Round {
  readonly channel: Channel;
  readonly id: RequestId;
  readonly method: string;
  readonly params: Fields;
  readonly meta: Fields;
  readonly terms: ClientTerms;
  readonly auth: unknown;
  /** What the transport has against this call of a tool, for a caller who may know the tool. */
  readonly refusal: RpcError | undefined;
  readonly #caller: string | undefined;
  /** Told when the round ends with no result from its handler. */
  onAbort: (reason: Error) => void = ignore;
  /** Told when the round ends in any way, just before its response is sent. */
  onClose: () => void = ignore;
  /** The params of the round that started the handler, which is an earlier one if the call has asked. */
  firstParams: Fields;
  #isOpen = true;

  constructor(
    channel: Channel,
    request: RpcRequest,
    meta: Fields,
    terms: ClientTerms,
    origin?: Origin & { refusal?: unknown },
  ) {
    this.channel = channel;
    this.id = request.id;
    this.method = request.method;
    this.params = request.params ?? {};
    this.firstParams = this.params;
    this.meta = meta;
    this.terms = terms;
    this.auth = origin?.auth;
    this.refusal = isRpcError(origin?.refusal) ? origin.refusal : undefined;
    this.#caller = origin?.caller;
  }

  get caller(): string | undefined {
    return this.#caller ?? callerOf(this.auth);
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  reply(result: Fields): void {
    if (!this.#close()) return;
    try {
      const { revision, resultRevision = revision } = this.terms;
      const shaped = shapeResult(resultRevision, this.method, result, this.channel.signature);
      this.channel.respond({ jsonrpc: '2.0', id: this.id, result: shaped });
    } catch (error) {
      this.#unsendable(error);
    }
  }

  fail(error: unknown): void {
    if (!this.#isOpen) return;
    const response = isRpcError(error)
      ? askForVisits(this, error)
      : new RpcError(ErrorCode.internal, messageOf(error));
    if (!isRpcError(response)) return this.reply(response);
    this.#close();
    if (!isRpcError(error)) this.channel.host.logger.error(`${this.#name} failed: ${stackOf(error)}`);
    try {
      this.#sendError(response);
    } catch (later) {
      this.#unsendable(later);
    }
  }

  /** The client withdrew the request, so it gets no response. */
  cancel(reason: Error): void {
    if (this.#close()) this.onAbort(reason);
  }

  abort(reason: RpcError): void {
    this.fail(reason);
    this.onAbort(reason);
  }

  notify(method: string, params: Fields): void {
    this.channel.notify(method, params, this.#isOpen ? this.id : undefined);
  }

  get #name(): string {
    const subject = this.params.name ?? this.params.uri;
    return printable(typeof subject === 'string' ? `${this.method} ${subject}` : this.method);
  }

  #close(): boolean {
    if (!this.#isOpen) return false;
    this.#isOpen = false;
    this.onClose();
    this.channel.forget(this);
    return true;
  }

  #unsendable(error: unknown): void {
    const message = `The answer to ${this.#name} has no JSON form: ${printable(messageOf(error))}`;
    this.channel.host.logger.error(message);
    this.#sendError(new RpcError(ErrorCode.internal, message));
  }

  #sendError(error: RpcError): void {
    this.channel.respond(
      {
        jsonrpc: '2.0',
        id: this.id,
        error: shapeError(this.terms.revision, error).toJSON(),
      },
      error,
    );
  }
}

/** The request as middleware sees it: a plain object that is safe to spread and to log. */
export function requestOf({ method, params }: Round): McpRequest {
  return { method, params };
}
