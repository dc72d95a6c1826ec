import {
  andThen,
  type Awaitable,
  type Fields,
  ignore,
  isRecord,
  isStrings,
} from '../../../../src/base/index.ts';
import {
  type Capabilities,
  ErrorCode,
  LIST_KINDS,
  type ListKind,
  META,
  orElse,
  RpcError,
} from '../../protocol/index.ts';
import { textAt } from '../params.ts';
import type { Service } from '../service.ts';
import type { Channel } from './channel.ts';
import { IncomingCall } from './incoming-call.ts';
import { IncomingContext } from './incoming-context.ts';
import type { Round } from './round.ts';

const MAX_URIS = 10_000;

/** The changes that one stream wants: a legacy session's, or those of one `subscriptions/listen`. */
class Interest {
  readonly #service: Service;
  readonly #notify: (method: string, params?: Fields) => void;
  /** For each URI, the function that unsubscribes. */
  readonly #uris = new Map<string, Awaitable<() => void>>();
  /** Present once the client has been told that the stream is open. */
  #unwatch: (() => void) | undefined;

  constructor(service: Service, notify: (method: string, params?: Fields) => void) {
    this.#service = service;
    this.#notify = notify;
  }

  start(wants: (list: ListKind) => boolean): void {
    this.#unwatch ??= this.#service.watch((list) => {
      if (wants(list)) this.#notify(`notifications/${list}/list_changed`);
    });
  }

  add(uri: string, ctx: IncomingContext): Awaitable<unknown> {
    const existing = this.#uris.get(uri);
    if (existing) return existing;
    if (this.#uris.size >= MAX_URIS) throw invalid(`At most ${MAX_URIS} resources can be subscribed to.`);
    const subscription = this.#service.subscribe(uri, ctx, () => {
      if (this.#unwatch) this.#notify('notifications/resources/updated', { uri });
    });
    this.#uris.set(uri, subscription);
    return orElse(
      () => subscription,
      (error) => {
        if (this.#uris.get(uri) === subscription) this.#uris.delete(uri);
        throw error;
      },
    );
  }

  remove(uri: string): void {
    const subscription = this.#uris.get(uri);
    this.#uris.delete(uri);
    if (subscription) void orElse(() => andThen(subscription, (unsubscribe) => unsubscribe()), ignore);
  }

  end(): void {
    this.#unwatch?.();
    for (const uri of this.#uris.keys()) this.remove(uri);
  }
}

/** Tells one peer of a service's changes, in the way of either era. */
export class ServerSubscriptions {
  readonly #service: Service;
  readonly #legacy: Interest;
  readonly #isIsolated: boolean;
  /** Each open `subscriptions/listen`, as the function that ends it gracefully. */
  readonly #streams = new Set<() => void>();

  constructor(service: Service, channel: Channel) {
    this.#service = service;
    this.#isIsolated = channel.host.isIsolated;
    this.#legacy = new Interest(service, (method, params) => channel.notify(method, params));
  }

  /** Returns `capabilities` without the promise of changes, if this peer cannot be told of any. */
  offered(capabilities: Capabilities): Capabilities {
    if (!this.#isIsolated) return capabilities;
    const lists = LIST_KINDS.filter((list) => capabilities[list]).map((list) => [list, {}]);
    return { ...capabilities, ...Object.fromEntries(lists) };
  }

  /** A legacy client is told of every list's changes without asking. */
  announceLists(): void {
    if (!this.#isIsolated) this.#legacy.start((list) => this.#canChange(list));
  }

  subscribe(params: Fields, ctx: IncomingContext): Awaitable<Fields> {
    if (this.#isIsolated) throw noSubscriptions();
    return andThen(this.#legacy.add(textAt(params, 'uri'), ctx), () => ({}));
  }

  unsubscribe(params: Fields): Fields {
    this.#legacy.remove(textAt(params, 'uri'));
    return {};
  }

  /** A resource that cannot be subscribed to, or that middleware refuses, is left out of the acknowledgement. */
  listen(round: Round): void {
    if (this.#isIsolated) throw noSubscriptions();
    const filter = round.params.notifications;
    if (!isRecord(filter)) throw invalid('"notifications" must be an object.');
    const { resourceSubscriptions = [] } = filter;
    if (!isStrings(resourceSubscriptions))
      throw invalid('"resourceSubscriptions" must be an array of strings.');
    const _meta = { [META.subscriptionId]: round.id };
    const interest = new Interest(this.#service, (method, params) =>
      round.notify(method, { ...params, _meta }),
    );
    const end = (): void => {
      this.#streams.delete(end);
      interest.end();
      round.reply({ _meta });
    };
    const call = new IncomingCall(round);
    this.#streams.add(end);
    round.onAbort = (reason) => {
      end();
      call.abort(reason);
    };
    const lists = LIST_KINDS.filter((list) => filter[`${list}ListChanged`] === true && this.#canChange(list));
    const acknowledge = (uris: string[]): void => {
      if (!round.isOpen) return;
      const notifications: Fields = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
      if (uris.length > 0) notifications.resourceSubscriptions = uris;
      round.notify('notifications/subscriptions/acknowledged', { notifications, _meta });
      interest.start((list) => lists.includes(list));
    };
    const wanted = this.#service.capabilities.resources?.subscribe
      ? resourceSubscriptions.slice(0, MAX_URIS)
      : [];
    const added = wanted.map((uri) =>
      orElse(
        () => andThen(interest.add(uri, new IncomingContext(call).with({ locals: {} })), () => [uri]),
        () => [],
      ),
    );
    // Only a subscription that has to wait for something makes the acknowledgement wait.
    if (added.every(isStrings)) acknowledge(added.flat());
    else void Promise.all(added.map(async (uris) => uris)).then((uris) => acknowledge(uris.flat()));
  }

  close(): void {
    this.#legacy.end();
    for (const end of this.#streams) end();
  }

  #canChange(list: ListKind): boolean {
    return Boolean(this.#service.capabilities[list]?.listChanged);
  }
}

function noSubscriptions(): RpcError {
  const message =
    'This server has no subscriptions, since its runtime keeps requests apart. Ask again to see a change.';
  return new RpcError(ErrorCode.methodNotFound, message);
}

function invalid(message: string): RpcError {
  return new RpcError(ErrorCode.invalidParams, message);
}
