import { ignore, type Logger } from '../../../src/app/logger.ts';
import { quote } from '../../../src/app/printable.ts';
import { type Fields, stackOf } from '../../../src/app/unknown.ts';
import { isRequestId, type RpcNotification } from '../protocol/messages.ts';
import { LIST_KINDS, type ListKind } from '../protocol/methods.ts';
import { isProgress } from '../protocol/shapes.ts';
import type { Origin } from '../transport/transport.ts';
import type { Attribution } from './attribution.ts';
import { Call } from './call.ts';
import type { Link } from './link.ts';
import type { ClientOptions } from './options.ts';
import type { ResultCache } from './result-cache.ts';
import type { ServerRequests } from './server-requests.ts';
import type { Subscriptions } from './subscriptions.ts';

interface Parts {
  readonly name: string;
  readonly logger: Logger;
  readonly onBehalf: ClientOptions['onBehalf'];
  readonly cache: ResultCache;
  readonly attribution: Attribution;
  readonly subscriptions: Subscriptions;
  readonly requests: ServerRequests;
  onListChanged(kind: ListKind): void;
  /** Gets all but those that belong to one request. */
  onNotification(notification: RpcNotification): void;
}

/** Takes each notification of a server to the part of the client that it concerns. */
export class Inbox {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  receive(notification: RpcNotification, link: Link, origin?: Origin): void {
    const { method, params = {} } = notification;
    switch (method) {
      case 'notifications/progress': {
        const call = isRequestId(params.progressToken) ? link.ledger.get(params.progressToken) : undefined;
        if (call instanceof Call && isProgress(params))
          this.#guard('onProgress', () => call.progressed(params));
        return;
      }
      case 'notifications/cancelled':
        return this.#parts.requests.cancel(params);
      case 'notifications/subscriptions/acknowledged':
        return this.#parts.subscriptions.acknowledged(params, link);
      case 'notifications/resources/updated':
        this.#updated(params, link);
        break;
      case 'notifications/message':
        if (this.#parts.onBehalf) this.#passLog(params, link, origin);
        break;
      default:
        this.#listChanged(LIST_KINDS.find((kind) => method === `notifications/${kind}/list_changed`));
    }
    this.#parts.onNotification(notification);
  }

  #passLog(params: Fields, link: Link, origin?: Origin): void {
    const { attribution } = this.#parts;
    const call = attribution.sole(attribution.suspects(link, origin), origin, ignore);
    (call?.options.onBehalf ?? this.#parts.onBehalf)?.onLog(params);
  }

  #updated(params: Fields, link: Link): void {
    const { uri } = params;
    if (typeof uri !== 'string') return;
    this.#parts.cache.invalidate('resources/read');
    for (const listener of this.#parts.subscriptions.listenersOf(uri, params, link))
      this.#guard('A subscriber', () => listener(uri));
  }

  #listChanged(kind: ListKind | undefined): void {
    if (!kind) return;
    this.#parts.cache.invalidate(kind);
    this.#parts.onListChanged(kind);
  }

  #guard(who: string, listener: () => unknown): void {
    new Promise((resolve) => resolve(listener())).catch((error: unknown) => {
      this.#parts.logger.error(`${who} of MCP server ${quote(this.#parts.name)} threw: ${stackOf(error)}`);
    });
  }
}
