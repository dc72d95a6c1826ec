import { fieldsOf, type Logger, MemoryAccount, quote } from '../../../src/base/index.ts';
import type { Loop } from '../../../src/loop/index.ts';
import { type Message, RpcError } from '../../mcp/index.ts';
import { isLegacyRevision, isModern, MODERN, REVISIONS } from '../../mcp/internal.ts';
import { ErrorCode, isRequest, serializeJsonRpc, type Servable } from '../../mcp/plugin.ts';
import type { HttpSettings } from '../config.ts';
import { HEADER } from '../headers.ts';
import { Answer, type Inbound, type Respond } from './adapters/exchange.ts';
import { type Body, readBody } from './body.ts';
import type { Visitor } from './credentials.ts';
import type { HttpServerTransport } from './http-server-transport.ts';
import { checkMirrors } from './mirror-check.ts';
import type { Peer } from './peer.ts';
import { Refusal } from './refusal.ts';
import { accepts, Reply } from './reply.ts';
import { type HttpSession, Sessions } from './sessions.ts';

/** What the specification has a server assume if neither a session nor a header names the revision. */
const UNNAMED_REVISION = '2025-03-26';

/** Finds the peer that each HTTP request stands for: a legacy session, or a new one for a modern request. */
export class Endpoint {
  readonly #servable: Servable;
  readonly #transport: HttpServerTransport;
  readonly #loop: Loop;
  readonly #settings: HttpSettings;
  readonly #sessions: Sessions;
  readonly #account: MemoryAccount;
  /** The open modern requests of each caller, oldest first, each with its id. */
  readonly #open = new Map<string | undefined, Map<Reply, Message['id']>>();
  #modernRequests = 0;

  constructor(
    servable: Servable,
    transport: HttpServerTransport,
    loop: Loop,
    settings: HttpSettings,
    logger: Logger,
  ) {
    this.#servable = servable;
    this.#transport = transport;
    this.#loop = loop;
    this.#settings = settings;
    this.#sessions = new Sessions(transport, loop, settings, logger);
    this.#account = new MemoryAccount(loop, logger, settings.maxBodyBytes);
  }

  /** Rejects with a `Refusal` for a request that cannot be served. */
  answer(request: Inbound, visitor: Visitor, respond: Respond): Promise<void> {
    return request.method === 'POST'
      ? this.#post(request, visitor, respond)
      : this.#getOrDelete(request, visitor, respond);
  }

  async #getOrDelete(request: Inbound, visitor: Visitor, respond: Respond): Promise<void> {
    const { method, headers } = request;
    if (this.#settings.isIsolated)
      throw new Refusal(405, 'This MCP endpoint keeps no sessions. Use POST.', {
        headers: { allow: 'POST' },
      });
    if ((method !== 'GET' && method !== 'DELETE') || headers.get(HEADER.sessionId) === null) {
      const message = 'This is an MCP endpoint. Use POST; GET and DELETE need an Mcp-Session-Id.';
      throw new Refusal(405, message, { headers: { allow: 'POST' } });
    }
    await this.#transport.admit();
    const session = this.#sessionOf(request, visitor);
    if (method === 'GET') return this.#listen(request, session, respond);
    await this.#sessions.end(session);
    respond(new Answer(204));
  }

  async #post(request: Inbound, visitor: Visitor, respond: Respond): Promise<void> {
    checkAccept(request, ['application/json', 'text/event-stream']);
    const body = await readBody(request, this.#settings.maxBodyBytes, this.#account, (error) => {
      const session = this.#sessions.find(request.headers.get(HEADER.sessionId), visitor.caller);
      if (session) this.#transport.fault(session.peer, error);
    });
    try {
      const paused = this.#transport.admit();
      if (paused) await paused;
      this.#route(request, body, visitor, respond);
    } catch (error) {
      body.release();
      throw error;
    }
  }

  #route(request: Inbound, body: Body, visitor: Visitor, respond: Respond): void {
    if (body.messages.some((message) => claimsModern(message, request)))
      return this.#modern(request, body, visitor, respond);
    const [first] = body.messages;
    const isHandshake = !body.isBatch && first?.method === 'initialize' && isRequest(first);
    if (this.#settings.isIsolated) return this.#sessionless(request, body, visitor, respond, isHandshake);
    if (isHandshake) return this.#initialize(request, body, visitor, respond);
    return this.#legacy(request, body, visitor, respond);
  }

  /** Serves a legacy POST as a session of its own, which ends with the reply. */
  #sessionless(request: Inbound, body: Body, visitor: Visitor, respond: Respond, isHandshake: boolean): void {
    const revision = isHandshake ? undefined : (legacyRevisionOf(request) ?? UNNAMED_REVISION);
    const peer = this.#transport.join('legacy');
    if (revision) this.#transport.shakeHands(peer, revision, visitor);
    const reply = new Reply(request, respond, this.#account, () => {
      body.release();
      this.#transport.forget(peer);
    });
    if (reply.isOpen) this.#deliver(peer, body, reply, visitor);
  }

  /**
   * Starts a session. It is ended here if `initialize` fails or the client disconnects first, since that
   * client would never end it.
   */
  #initialize(request: Inbound, body: Body, visitor: Visitor, respond: Respond): void {
    const session = this.#sessions.create(visitor.caller);
    const { peer } = session;
    let reply: Reply | undefined;
    const withId = (answer: Answer): void => {
      const { status, headers, body: content } = answer;
      const isKept = peer.hasResult || reply?.isOpen;
      respond(isKept ? new Answer(status, { ...headers, 'mcp-session-id': session.id }, content) : answer);
    };
    reply = this.#replyIn(session, request, withId, () => {
      body.release();
      if (!peer.hasResult) void this.#sessions.end(session);
    });
    this.#deliver(peer, body, reply, visitor);
  }

  #modern(request: Inbound, body: Body, visitor: Visitor, respond: Respond): void {
    const [message] = body.messages;
    if (body.isBatch || message?.method === undefined)
      throw new Refusal(400, `In revision ${MODERN} a body is one request or one notification.`);
    const refusal = isRequest(message) ? checkMirrors(message, request.headers, this.#servable) : undefined;
    if (message.method === 'subscriptions/listen') checkAccept(request, ['text/event-stream']);
    const { caller } = visitor;
    const { release } = body;
    if (this.#modernRequests >= this.#settings.maxRequests) this.#makeRoom(caller, message.id);
    const peer = this.#transport.join('modern');
    const own = this.#open.get(caller) ?? new Map<Reply, Message['id']>();
    const reply: Reply = new Reply(request, respond, this.#account, () => {
      release();
      own.delete(reply);
      if (own.size === 0 && this.#open.get(caller) === own) this.#open.delete(caller);
      this.#modernRequests--;
      this.#transport.forget(peer);
    });
    this.#open.set(caller, own.set(reply, message.id));
    this.#modernRequests++;
    peer.listen(reply);
    if (reply.isOpen) this.#deliver(peer, body, reply, refusal ? { ...visitor, refusal } : visitor);
  }

  #deliver(peer: Peer, body: Body, reply: Reply, visitor: Visitor & { refusal?: Error }): void {
    this.#transport.deliver(peer, body, reply, visitor);
    reply.watch(this.#loop);
  }

  /** Ends the oldest request of the caller who has most, or refuses the new one if its caller has as many. */
  #makeRoom(caller: string | undefined, id: Message['id']): void {
    const reason = `${this.#settings.maxRequests} requests are open, which is maxRequests. Wait for some, or raise that key.`;
    const most = [...this.#open.values()].reduce((a, b) => (b.size > a.size ? b : a));
    if (most.size <= (this.#open.get(caller)?.size ?? 0) + 1)
      throw new Refusal(503, reason, { id: id ?? undefined });
    const [oldest] = most;
    if (!oldest) return;
    const error = new RpcError(ErrorCode.internal, reason).toJSON();
    most.delete(oldest[0]);
    oldest[0].finish(serializeJsonRpc({ jsonrpc: '2.0', id: oldest[1], error }), 503);
  }

  #legacy(request: Inbound, body: Body, visitor: Visitor, respond: Respond): void {
    const session = this.#sessionOf(request, visitor);
    this.#deliver(session.peer, body, this.#replyIn(session, request, respond, body.release), visitor);
  }

  #listen(request: Inbound, session: HttpSession, respond: Respond): void {
    checkAccept(request, ['text/event-stream']);
    const reply = this.#replyIn(session, request, respond);
    session.peer.listen(reply);
    reply.keepAlive();
    reply.watch(this.#loop);
  }

  #replyIn(
    session: HttpSession,
    request: Inbound,
    respond: (answer: Answer) => void,
    onEnd?: () => void,
  ): Reply {
    this.#sessions.hold(session);
    return new Reply(request, respond, this.#account, () => {
      onEnd?.();
      this.#sessions.release(session);
    });
  }

  #sessionOf(request: Inbound, visitor: Visitor): HttpSession {
    legacyRevisionOf(request);
    return this.#sessions.require(request.headers.get(HEADER.sessionId), visitor.caller);
  }
}

/** Returns the revision that the header names, if any. It throws a `Refusal` if that is no legacy one. */
function legacyRevisionOf({ headers }: Inbound): string | null {
  const requested = headers.get(HEADER.protocolVersion);
  if (requested === null || isLegacyRevision(requested)) return requested;
  const message = `Revision ${quote(requested)} is not supported in a session. Send the one that initialize gave.`;
  throw new Refusal(
    400,
    new RpcError(ErrorCode.unsupportedVersion, message, { supported: REVISIONS, requested }),
  );
}

/**
 * Returns whether a message is modern. The header alone does not make `initialize` so, since a client that
 * falls back to it may still send the modern header.
 */
function claimsModern(message: Message, { headers }: Inbound): boolean {
  if (message.method !== undefined && isModern(message.method, fieldsOf(message.params?._meta))) return true;
  return headers.get(HEADER.protocolVersion) === MODERN && message.method !== 'initialize';
}

function checkAccept(request: Inbound, usable: readonly Parameters<typeof accepts>[1][]): void {
  if (!usable.some((type) => accepts(request, type)))
    throw new Refusal(406, `The Accept header must list ${usable.join(' or ')}.`);
}
