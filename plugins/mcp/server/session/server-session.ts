import { andThen, deferred, type Fields, fieldsOf, printable, stackOf } from '../../../../src/base/index.ts';
import {
  allowsBatches,
  ASKING_METHODS,
  ErrorCode,
  isLogLevel,
  isRequestId,
  isRpcError,
  LOG_LEVELS,
  type Message,
  META,
  methodNotFound,
  MODERN,
  type Revision,
  RpcError,
  type RpcNotification,
  type RpcRequest,
  type Terminal,
  unknownId,
} from '../../protocol/index.ts';
import { isMalformed, type Origin } from '../../transport/index.ts';
import { LegacyAsker } from '../input/legacy-asker.ts';
import { ModernAsker } from '../input/modern-asker.ts';
import type { PeerSession } from '../servable.ts';
import type { Greeter, ServedPeer, Service } from '../service.ts';
import { Channel } from './channel.ts';
import { type Asker, IncomingCall } from './incoming-call.ts';
import { IncomingContext } from './incoming-context.ts';
import { Lifecycle } from './lifecycle.ts';
import { isModern, modernTerms } from './modern-terms.ts';
import { requestOf, Round } from './round.ts';
import { ServerSubscriptions } from './server-subscriptions.ts';
import type { Host } from './session-host.ts';

const MAX_WARNINGS = 100;

/** Serves a service to one peer, in whichever era each of its requests is. */
export class ServerSession implements PeerSession, ServedPeer {
  readonly #service: Service;
  readonly #channel: Channel;
  readonly #lifecycle: Lifecycle;
  readonly #subscriptions: ServerSubscriptions;
  readonly #asker: LegacyAsker;
  readonly #warned = new Set<string>();
  /** Resolves once the client has shown its era. */
  readonly #ready = deferred();
  #isModern = false;
  #hasProbed = false;
  /** The latest `server/discover`, until a ping waits for it. */
  #probe: Round | undefined;
  #standing: IncomingContext | undefined;
  /** The revision of the latest request, for errors that belong to no request. */
  #revision: Revision | undefined;

  constructor(service: Service, host: Host, peer: unknown) {
    this.#service = service;
    this.#channel = new Channel(host, peer, service);
    this.#lifecycle = new Lifecycle(host);
    this.#subscriptions = new ServerSubscriptions(service, this.#channel);
    this.#asker = new LegacyAsker(this.#channel, service.limits);
    if (peer === undefined) service.addPeer?.(this);
  }

  get ready(): Promise<void> {
    return this.#ready.promise;
  }

  get context(): IncomingContext | undefined {
    if (this.#lifecycle.state !== 'available') return undefined;
    const unasked: RpcRequest = { jsonrpc: '2.0', id: 'standing', method: 'session' };
    return (this.#standing ??= new IncomingContext(
      new IncomingCall(new Round(this.#channel, unasked, {}, this.#lifecycle), this.#asker),
    ));
  }

  receive(message: Message, origin?: Origin): void {
    if (origin && this.#refusesBatch(origin)) return;
    if (message.method === undefined) this.#asker.settle(message);
    else if (message.id === undefined) this.#notified(message);
    else this.#requested(message, origin);
  }

  fault(error: Error, origin?: Origin): void {
    if (origin && this.#refusesBatch(origin)) return;
    if (!isMalformed(error)) return this.#asker.fault(error);
    this.#warnOnce(`Refused a message. ${error.message}`);
    this.#channel.refuse(error.replyTo ?? unknownId(this.#revision), error);
  }

  ping(): void {
    this.#asker.ping();
  }

  finish(): Promise<void> {
    this.#end();
    return this.#channel.emptied();
  }

  abort(reason: string): void {
    this.#end();
    this.#channel.abortAll(reason);
  }

  #end(): void {
    this.#lifecycle.end();
    this.#subscriptions.close();
    this.#asker.close();
    this.#ready.resolve();
    this.#service.removePeer?.(this);
  }

  #refusesBatch({ batchIndex }: Origin): boolean {
    const { state, revision } = this.#lifecycle;
    if (batchIndex === undefined || (state !== 'idle' && allowsBatches(revision))) return false;
    const message = 'A batch needs revision 2025-03-26 or earlier. Send one message at a time.';
    if (batchIndex === 0)
      this.#channel.refuse(unknownId(this.#revision), new RpcError(ErrorCode.invalidRequest, message));
    return true;
  }

  #requested(request: RpcRequest, origin: Origin | undefined): void {
    if (request.method === 'ping' && this.#probe?.isOpen) {
      // A client takes a ping that overtakes its probe for the sign of a legacy server, and a greeting may be slow.
      this.#probe.onClose = () => queueMicrotask(() => this.#requested(request, origin));
      this.#probe = undefined;
      return;
    }
    const round = this.#admit(request, origin);
    if (!round) return;
    try {
      if (round.terms.revision === MODERN) this.#serveModern(round);
      else this.#serveLegacy(round);
    } catch (error) {
      round.fail(error);
    }
    this.#revision = round.terms.revision;
    if (round.isOpen) this.#channel.track(round);
  }

  #admit(request: RpcRequest, origin: Origin | undefined): Round | undefined {
    const { id, method } = request;
    const meta = fieldsOf(request.params?._meta);
    if (method === 'server/discover') this.#hasProbed = true;
    try {
      const terms = isModern(method, meta) ? modernTerms(method, meta) : this.#lifecycle;
      if (terms === this.#lifecycle) this.#admitLegacy(method, origin);
      this.#channel.admit(id, method);
      return new Round(this.#channel, request, meta, terms, origin);
    } catch (error) {
      if (!isRpcError(error)) throw error;
      this.#channel.refuse(id, error);
      return undefined;
    }
  }

  #admitLegacy(method: string, origin: Origin | undefined): void {
    const lifecycle = this.#lifecycle;
    // A client that probes for the era may follow its probe with a ping, and expects the refusal.
    if (
      lifecycle.needsLeniency(method) &&
      this.#channel.host.isLines &&
      !(this.#hasProbed && method === 'ping')
    ) {
      this.#warnOnce(
        `Refused ${printable(method)}, which the client sent out of the handshake's order. ` +
          "To serve such a client on stdio or the gateway's socket, set lifecycle: 'lenient' in stdio.config.",
      );
    }
    lifecycle.admit(method, origin?.batchIndex !== undefined);
    if (lifecycle.impliesInitialized(method)) this.#endHandshake();
  }

  #serveModern(round: Round): void {
    if (round.method === 'server/discover') {
      this.#probe = round;
      return this.#greet(round, ({ capabilities, instructions, info, revision = MODERN }) => {
        if (revision !== MODERN) throw methodNotFound(round.method);
        return {
          supportedVersions: [MODERN],
          capabilities: this.#subscriptions.offered(capabilities),
          instructions,
          _meta: { [META.serverInfo]: info },
        };
      });
    }
    // A client may still fall back to `initialize` after its probe, but not after any other request.
    if (!this.#isModern) this.#ready.resolve();
    this.#isModern = true;
    if (round.method === 'subscriptions/listen') this.#subscriptions.listen(round);
    else if (ModernAsker.mayNeed(round)) ModernAsker.serve(round, this.#service);
    else this.#run(round);
  }

  #serveLegacy(round: Round): void {
    switch (round.method) {
      case 'initialize':
        this.#lifecycle.initialize(round.params);
        return this.#greet(round, ({ capabilities, info: serverInfo, instructions, revision }) => {
          this.#lifecycle.follow(revision);
          return {
            protocolVersion: this.#lifecycle.revision,
            capabilities: this.#subscriptions.offered(capabilities),
            serverInfo,
            instructions,
          };
        });
      case 'ping':
        return round.reply({});
      case 'logging/setLevel':
        return this.#run(round, ({ params }) => this.#setLogLevel(params));
      case 'resources/subscribe': {
        const call = new IncomingCall(round);
        return call.answerWith(this.#subscriptions.subscribe(round.params, new IncomingContext(call)));
      }
      case 'resources/unsubscribe':
        return this.#run(round, ({ params }) => this.#subscriptions.unsubscribe(params));
      case 'subscriptions/listen':
        throw methodNotFound(round.method);
      default:
        return this.#run(round, undefined, ASKING_METHODS.has(round.method) ? this.#asker : undefined);
    }
  }

  #run(round: Round, own?: Terminal<IncomingContext>, asker?: Asker): void {
    const call = new IncomingCall(round, asker);
    call.answerWith(this.#service.handle(requestOf(round), new IncomingContext(call), own));
  }

  #greet(round: Round, greeting: (greeter: Greeter) => Fields): void {
    const call = new IncomingCall(round);
    call.answerWith(andThen(this.#service.ready(new IncomingContext(call)), () => greeting(this.#service)));
  }

  #setLogLevel({ level }: Fields): Fields {
    if (!isLogLevel(level))
      throw new RpcError(ErrorCode.invalidParams, `"level" must be one of ${LOG_LEVELS.join(', ')}.`);
    this.#lifecycle.logLevel = level;
    return {};
  }

  #notified({ method, params = {} }: RpcNotification): void {
    const { notifications, logger } = this.#channel.host;
    const handler = notifications.get(method) ?? notifications.get(method.replace(/^notifications\//, ''));
    if (method === 'notifications/initialized') {
      this.#endHandshake();
    } else if (method === 'notifications/cancelled') {
      this.#cancel(params);
    } else if (!this.#service.notify?.(method, params) && !handler) {
      this.#warnOnce(
        `Ignored the notification ${printable(method)}: the notifications map has no handler for it.`,
      );
    }
    if (!handler) return;
    new Promise((resolve) => resolve(handler(params))).catch((error: unknown) => {
      logger.error(`The handler of ${printable(method)} failed: ${stackOf(error)}`);
    });
  }

  #endHandshake(): void {
    if (!this.#lifecycle.initialized()) return;
    this.#subscriptions.announceLists();
    this.#ready.resolve();
  }

  /** A client cannot fill the log, however much it sends. */
  #warnOnce(warning: string): void {
    if (this.#warned.size >= MAX_WARNINGS || this.#warned.has(warning)) return;
    this.#warned.add(warning);
    this.#channel.host.logger.warn(warning);
  }

  #cancel({ requestId, reason }: Fields): void {
    const why = typeof reason === 'string' ? `: ${printable(reason)}` : '.';
    const round = isRequestId(requestId) ? this.#channel.running(requestId) : undefined;
    round?.cancel(new DOMException(`The client cancelled the request${why}`, 'AbortError'));
  }
}
