import {
  type Awaitable,
  type Fields,
  fieldsOf,
  ignore,
  isList,
  kindOf,
  messageOf,
} from '../../../src/base/index.ts';
import type { Timer } from '../../../src/loop/index.ts';
import {
  type Capabilities,
  type Client,
  ConnectionError,
  type Implementation,
  type ListKind,
  type McpRequest,
  RpcError,
  type Server,
  type ServerTypes,
  type Tool,
} from '../../mcp/index.ts';
import {
  createServerOn,
  type IncomingContext,
  LISTS,
  MODERN,
  type ServedPeer,
  type Upstream,
} from '../../mcp/internal.ts';
import { ErrorCode, errorResult, isRpcError } from '../../mcp/plugin.ts';
import { followTasks } from '../../tasks/index.ts';
import { forward, onwardResult } from './forward.ts';
import { HeldRoots } from './held-roots.ts';
import { mendInfo } from './mend.ts';
import { withoutHopMeta, withoutTasks } from './one-hop.ts';
import { Peers } from './peers.ts';
import { Shares } from './shares.ts';

/** After a change of a list is passed on, further changes within this time are passed on as one. */
const QUIET_TIME = 250;

/**
 * Returns a server that passes every request on to `client`, and the questions, progress, logs and changes of that
 * client's server back. It can be served, mounted and given middleware like any other. The server behind it starts
 * when it is first needed, and closing `client` is left to its owner.
 *
 * @throws TypeError if `client` is none.
 * @example
 * server.mount(proxy(clientManager.client('neo4j')), { prefix: 'neo4j' });
 */
export function proxy<Types extends ServerTypes = ServerTypes>(client: Client): Server<Types> {
  if (typeof fieldsOf(client).forwardFor !== 'function')
    throw new TypeError(`proxy() takes a client, such as clientManager.client(name), not ${kindOf(client)}.`);
  return createServerOn(client.name, new ClientUpstream(client));
}

/** A proxy that will only ever have one host, as on stdio. Its server is told that host's name and capabilities. */
export function soleProxy(client: Client, onHost: () => void = ignore, mirror?: Mirror): Server {
  return createServerOn(client.name, new ClientUpstream(client, onHost, mirror));
}

/** What follows the only host of a proxy, so that the host and the server meet as they would without it. */
export interface Mirror {
  /** Called with the request that introduces the host, before the server is started for it. */
  meet(ctx: IncomingContext): void;
}

/** A consumed server, as the source of a proxy. */
class ClientUpstream implements Upstream {
  readonly hasUpstream = true;
  readonly #client: Client;
  readonly #peers: Peers;
  readonly #shares: Shares;
  readonly #mirror: Mirror | undefined;
  /** Present until the only host has shown itself. */
  #onHost: (() => void) | undefined;
  /** The capabilities of the only host, as the server was told them. */
  #told: Capabilities | undefined;
  #tools = new Map<unknown, Tool>();
  #info: { given: Implementation | undefined; mended: Implementation } | undefined;

  constructor(client: Client, onHost?: () => void, mirror?: Mirror) {
    this.#mirror = mirror;
    this.#client = client;
    this.#peers = new Peers(client);
    this.#shares = new Shares(client);
    this.#onHost = onHost;
    client.use(followTasks());
    client.forwardFor(this.#peers);
  }

  get info(): Implementation {
    const given = this.#client.serverInfo;
    if (!this.#info || this.#info.given !== given) {
      const { name = this.#client.name, version = '' } = given ?? {};
      this.#info = { given, mended: { ...mendInfo(given), name, version } };
    }
    return this.#info.mended;
  }

  get instructions(): string | undefined {
    return this.#client.instructions;
  }

  get capabilities(): Capabilities {
    return withoutTasks(this.#client.capabilities ?? {});
  }

  get revision(): Upstream['revision'] {
    return this.#mirror && this.#client.protocolVersion;
  }

  get mayHaveResources(): boolean {
    const { capabilities } = this.#client;
    return !capabilities || capabilities.resources !== undefined;
  }

  ready(ctx: IncomingContext): Awaitable<void> {
    this.#meet(ctx);
    if (this.#mirror) return this.#readyAgain(ctx);
    return this.#client.capabilities ? undefined : this.#client.ready().catch(asRpcError);
  }

  handle(request: McpRequest, ctx: IncomingContext): Awaitable<Fields> {
    const { method } = request;
    this.#meet(ctx);
    try {
      return this.#forward(request, ctx).then(
        (result) => this.#answered(method, result),
        (error: unknown) => this.#failed(method, error, ctx),
      );
    } catch (error) {
      return this.#failed(method, error, ctx);
    }
  }

  async subscribe(uri: string, ctx: IncomingContext, onUpdate: () => void): Promise<() => void> {
    this.#meet(ctx);
    const unsubscribe = await this.#client
      .subscribe(uri, onUpdate)
      .catch(ctx.masksErrors ? undefined : asRpcError);
    return () => void unsubscribe().catch(ignore);
  }

  watch(listener: (list: ListKind) => void): () => void {
    const quiet = new Map<ListKind, Timer>();
    const missed = new Set<ListKind>();
    const changed = (list: ListKind): void => {
      if (quiet.has(list)) return void missed.add(list);
      const end = (): void => {
        quiet.delete(list);
        if (missed.delete(list)) changed(list);
      };
      quiet.set(list, this.#client.loop.after(QUIET_TIME, end, { keepAlive: false }));
      listener(list);
    };
    const unwatch = this.#client.watchLists(changed);
    return () => {
      unwatch();
      for (const timer of quiet.values()) timer.cancel();
    };
  }

  tool(name: string): Tool | undefined {
    return this.#tools.get(name);
  }

  addPeer(peer: ServedPeer): void {
    this.#peers.add(peer);
  }

  removePeer(peer: ServedPeer): void {
    this.#peers.delete(peer);
  }

  /** Where several clients share the server, one's roots are not its own to change. */
  notify(method: string, params: Fields): boolean {
    const client = this.#client;
    const isAboutRoots = method === 'notifications/roots/list_changed';
    if (isAboutRoots && !this.#peers.sole) return false;
    if (client.status === 'connected' && !(isAboutRoots && client.protocolVersion === MODERN))
      client.notify(method, withoutHopMeta(params));
    return true;
  }

  /** A modern host need not ask for a greeting, so any request may be the first that shows it. */
  #meet(ctx: IncomingContext): void {
    const onHost = this.#onHost;
    if (!onHost) return;
    this.#onHost = undefined;
    const capabilities = this.#introduce(ctx);
    // A mirror refuses the probe for a legacy server, and the host then comes back as a legacy one.
    const staysModern =
      ctx.protocolVersion === MODERN && !(this.#mirror && ctx.call.round.method === 'server/discover');
    if (capabilities.roots && staysModern) this.#peers.roots = new HeldRoots(this.#client);
    onHost();
  }

  /** Returns the capabilities that the server is told. */
  #introduce(ctx: IncomingContext): Capabilities {
    const capabilities = (this.#told = withoutTasks(ctx.clientCapabilities));
    this.#client.introduceAs({ clientInfo: ctx.clientInfo, capabilities });
    this.#mirror?.meet(ctx);
    return capabilities;
  }

  /** A host whose probe was refused may declare more in `initialize`, and a legacy server learns that only at a start. */
  #readyAgain(ctx: IncomingContext): Promise<void> {
    const { isDeepStrictEqual } = process.getBuiltinModule('node:util');
    if (
      ctx.protocolVersion !== MODERN &&
      !isDeepStrictEqual(this.#told, withoutTasks(ctx.clientCapabilities))
    )
      this.#introduce(ctx);
    return this.#client.ready().catch(asRpcError);
  }

  #answered(method: string, given: Fields): Fields {
    const result = onwardResult(this.#client, method, given);
    if (method === 'tools/list' && isList(result.tools))
      this.#tools = new Map(result.tools.filter(LISTS['tools/list'].isItem).map((tool) => [tool.name, tool]));
    return result;
  }

  /** A server's failure is a failed tool, which a model can read, or else an internal error that says why. */
  #failed(method: string, error: unknown, ctx: IncomingContext): Fields {
    const { elicitations } = fieldsOf(isRpcError(error) && error.data);
    for (const each of isList(elicitations) ? elicitations : []) this.#peers.noteVisit(ctx, fieldsOf(each));
    if (ctx.masksErrors) throw error;
    return method === 'tools/call' && !isRpcError(error) ? errorResult(messageOf(error)) : asRpcError(error);
  }

  #forward(request: McpRequest, ctx: IncomingContext): Promise<Fields> {
    const send = (): Promise<Fields> => forward(this.#client, request, ctx, this.#peers);
    const { channel } = ctx.call.round;
    if (channel.peer !== undefined)
      return this.#shares.run(
        ctx.caller ?? channel,
        Buffer.byteLength(JSON.stringify(request.params)),
        ctx,
        send,
      );
    const { roots } = this.#peers;
    return roots && this.#client.protocolVersion !== MODERN
      ? roots.around(request.method, ctx, send)
      : send();
  }
}

function asRpcError(error: unknown): never {
  throw error instanceof ConnectionError ? new RpcError(ErrorCode.internal, error.message) : error;
}
