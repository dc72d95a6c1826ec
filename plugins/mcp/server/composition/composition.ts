import {
  andThen,
  type Awaitable,
  deferred,
  type Fields,
  fieldsOf,
  ignore,
  isThenable,
} from '../../../../src/base/index.ts';
import { within } from '../../../../src/loop/index.ts';
import {
  ErrorCode,
  isRpcError,
  LIST_KINDS,
  type ListKind,
  type ListMethod,
  LISTS,
  mapList,
  type McpRequest,
  type Tool,
} from '../../protocol/index.ts';
import type { Definitions } from '../definition/definitions.ts';
import { ListChanges } from '../definition/list-changes.ts';
import { notFound } from '../definition/resource.ts';
import { UnknownEntry } from '../definition/visibility.ts';
import { textAt } from '../params.ts';
import type { ServerSettings } from '../server-options.ts';
import type { NamedKind, ServedPeer, Service, Source, Upstream } from '../service.ts';
import type { IncomingCall } from '../session/incoming-call.ts';
import type { IncomingContext } from '../session/incoming-context.ts';
import { gather, Mount, ttlOf } from './mount.ts';
import { NameRoutes } from './name-routes.ts';
import { isQualified, ResourceRoutes } from './resource-routes.ts';

/** Once one mount is known to have a URI, this is how long the others have to say that they have it too. */
const CLAIM_TIMEOUT = 2000;

/** A server's own definitions and all that is mounted in it, as one source. */
export class Composition implements Source {
  readonly #settings: ServerSettings;
  readonly #definitions: Definitions;
  readonly #own: Mount;
  /** The consumed server, if this is a proxy. It gets whatever nothing else claims. */
  readonly #upstream: Mount | undefined;
  /** The server's own definitions come first. */
  readonly #mounts: Mount[] = [];
  readonly #names = new NameRoutes(this.#mounts);
  readonly #resources = new ResourceRoutes();
  readonly #changes = new ListChanges();
  /** For each call, the URIs that `listedUri` shortened, and what the client wrote. */
  readonly #qualified = new WeakMap<IncomingCall, Map<string, string>>();
  readonly #peers = new Set<ServedPeer>();

  constructor(settings: ServerSettings, definitions: Definitions, upstream: Upstream | undefined) {
    this.#settings = settings;
    this.#definitions = definitions;
    this.#own = new Mount(definitions, settings.info.name);
    this.#upstream = upstream && new Mount(upstream, settings.info.name);
    this.#add(this.#own, '-');
    if (this.#upstream) this.#add(this.#upstream);
  }

  get hasMounts(): boolean {
    return this.#mounts.length > (this.#upstream ? 2 : 1);
  }

  get mayHaveResources(): boolean {
    return this.#mounts.some(({ source }) => source.mayHaveResources);
  }

  get hasUpstream(): boolean {
    return this.#mounts.some(({ source }) => source.hasUpstream);
  }

  mount(service: Service, prefix: string | undefined): void {
    const mount = new Mount(service, prefix ?? service.info.name, prefix);
    this.#names.refuseClashes(mount);
    this.#add(mount);
    for (const peer of this.#peers) service.addPeer?.(peer);
    this.#mountsChanged();
  }

  /** Returns `undefined` if it was not mounted, or else a promise of the end of its running calls. */
  unmount(source: Source): Promise<unknown> | undefined {
    const found = this.#mounts.filter((mount) => mount.source === source);
    if (found.length === 0) return undefined;
    for (const mount of found) {
      this.#mounts.splice(this.#mounts.indexOf(mount), 1);
      this.#resources.remove(mount);
      mount.close();
    }
    for (const peer of this.#peers) source.removePeer?.(peer);
    this.#mountsChanged();
    return Promise.all(found.map(({ idle }) => idle));
  }

  handle(request: McpRequest, ctx: IncomingContext): Awaitable<Fields> {
    const { method, params } = request;
    switch (method) {
      case 'tools/call':
        return this.#call('tools', request, ctx);
      case 'prompts/get':
        return this.#call('prompts', request, ctx);
      case 'tools/list':
      case 'prompts/list':
      case 'resources/list':
      case 'resources/templates/list':
        return this.#list(method, ctx);
      case 'resources/read':
        return this.#read(params, ctx);
      case 'completion/complete':
        return this.#complete(params, ctx);
    }
    const isOwn = !this.#upstream || this.#definitions.methods.get(method);
    return (isOwn ? this.#own : this.#upstream).source.handle(request, ctx);
  }

  async subscribe(uri: string, ctx: IncomingContext, onUpdate: () => void): Promise<() => void> {
    const [mount, own] = await this.#locate(this.#asAsked(uri, ctx), ctx);
    const isRefusing = !this.#fallback && !isQualified(uri);
    return mount.subscribe(own, isRefusing ? ctx.with({ refusesUnknownUris: true }) : ctx, onUpdate);
  }

  /** Mounted servers are watched only while someone listens here, so that they hold on to no server that is unused. */
  watch(listener: (list: ListKind) => void): () => void {
    const remove = this.#changes.add(listener);
    this.#watchMounts();
    return () => {
      remove();
      this.#watchMounts();
    };
  }

  tool(name: string): Tool | undefined {
    const claim = this.#names.owner('tools', name);
    return claim?.mount.source.tool(claim.name);
  }

  mayHide(tool: string): boolean {
    const claim = this.#names.owner('tools', tool);
    return claim?.mount.source.mayHide?.(claim.name) ?? false;
  }

  names(kind: NamedKind): Iterable<string> {
    return this.#names.names(kind);
  }

  definedAt(kind: NamedKind, name: string): number | undefined {
    return this.#names.owner(kind, name)?.since;
  }

  listedName(kind: NamedKind, name: string): string {
    return this.#names.listedName(kind, name);
  }

  /**
   * Takes the qualifier off a URI that needs none, while the call still goes to the mount that it named. The qualifier of
   * a server further in cannot be taken off, so it is refused unless a list or a link has it.
   */
  listedUri(asked: string, ctx: IncomingContext): Awaitable<string> {
    if (!isQualified(asked)) return asked;
    const [mount, uri] = this.#resources.qualified(asked) ?? [undefined, asked];
    return andThen(this.#resources.ownerOf(uri) ? undefined : this.#lookFor(uri, ctx), () => {
      const owner = this.#resources.ownerOf(uri);
      if (isQualified(uri) && !owner) throw notFound(asked);
      if (!mount || (owner ?? mount) !== mount || this.#resources.qualified(uri)) return asked;
      this.#qualified.set(ctx.call, (this.#qualified.get(ctx.call) ?? new Map()).set(uri, asked));
      return uri;
    });
  }

  definesUri(uri: string, how: 'exactly' | 'matched'): boolean {
    return this.#mounts.some(({ source }) => source.definesUri?.(uri, how));
  }

  contains(other: Source): boolean {
    return this.#mounts.some(({ source }) => source.contains?.(other));
  }

  addPeer(peer: ServedPeer): void {
    if (this.#peers.has(peer)) return;
    this.#peers.add(peer);
    for (const { source } of this.#mounts) source.addPeer?.(peer);
  }

  removePeer(peer: ServedPeer): void {
    if (this.#peers.delete(peer)) for (const { source } of this.#mounts) source.removePeer?.(peer);
  }

  /** A change of roots concerns every mount. Any other notification is only for the server behind a proxy. */
  notify(method: string, params: Fields): boolean {
    const concerned = method === 'notifications/roots/list_changed' ? this.#mounts : [this.#upstream];
    return concerned.filter((mount) => mount?.source.notify?.(method, params)).length > 0;
  }

  #add(mount: Mount, qualifier = mount.label): void {
    this.#mounts.push(mount);
    this.#resources.add(mount, qualifier);
  }

  #mountsChanged(): void {
    this.#watchMounts();
    for (const list of LIST_KINDS) this.#changes.announce(list);
  }

  #watchMounts(): void {
    const listener = this.#changes.hasListeners
      ? (list: ListKind) => this.#changes.announce(list)
      : undefined;
    for (const mount of this.#mounts) mount.watch(listener);
  }

  #call(kind: NamedKind, { method, params }: McpRequest, ctx: IncomingContext): Awaitable<Fields> {
    const served = textAt(params, 'name');
    return andThen(this.#names.route(kind, served, ctx, this.#upstream), ({ mount, name }) => {
      const linked = (result: Fields): Fields => this.#resources.routeLinks(mount, result);
      const fail = (error: unknown): never => {
        throw this.#names.asUnknown(error, kind, served, mount);
      };
      try {
        const result = mount.handle({ method, params: { ...params, name } }, ctx);
        return isThenable(result) ? result.then(linked, fail) : linked(result);
      } catch (error) {
        return fail(error);
      }
    });
  }

  async #list(method: ListMethod, ctx: IncomingContext): Promise<Fields> {
    const listings = await gather(this.#mounts, method, ctx);
    const key = LISTS[method].key;
    const items =
      key === 'tools' || key === 'prompts'
        ? this.#names.merge(key, listings, ctx.logger)
        : this.#resources.merge(key, listings);
    const meta = Object.fromEntries(listings.flatMap((listing) => Object.entries(listing.meta)));
    const list = { [key]: items, ...(Object.keys(meta).length > 0 && { _meta: meta }) };
    // A list that lacks a part must not be kept, and one with a private part must not be shared.
    if (listings.length < this.#mounts.length) return list;
    const parts = listings.filter((listing) => listing.items.length > 0 || listing.ttlMs !== undefined);
    return {
      ...list,
      ...(parts.some(ttlOf) && { ttlMs: Math.min(...parts.map(ttlOf)) }),
      ...this.#settings.cache,
      ...(!listings.every(({ isPublic }) => isPublic) && { cacheScope: 'private' }),
    };
  }

  async #read(params: Fields, ctx: IncomingContext): Promise<Fields> {
    const asked = this.#asAsked(textAt(params, 'uri'), ctx);
    const [mount, uri] = await this.#locate(asked, ctx);
    const result = await mount.handle({ method: 'resources/read', params: { ...params, uri } }, ctx);
    return mapList(result, 'contents', (item) => (item.uri === uri ? { ...item, uri: asked } : item));
  }

  async #complete(params: Fields, ctx: IncomingContext): Promise<Fields> {
    const ref = fieldsOf(params.ref);
    const key = ref.type === 'ref/prompt' ? 'name' : 'uri';
    const asked = textAt(ref, key);
    const [mount, own] = await (key === 'uri'
      ? this.#locate(asked, ctx)
      : andThen(
          this.#names.route('prompts', asked, ctx, this.#upstream),
          (route) => [route.mount, route.name] as const,
        ));
    try {
      return await mount.handle(
        { method: 'completion/complete', params: { ...params, ref: { ...ref, [key]: own } } },
        ctx,
      );
    } catch (error) {
      // Completions are declared for all mounts, so one that has none has no suggestions.
      if (isRpcError(error) && error.code === ErrorCode.methodNotFound) return { completion: { values: [] } };
      if (key === 'name') throw this.#names.asUnknown(error, 'prompts', asked, mount);
      throw error instanceof UnknownEntry && !this.#fallback ? notFound(asked) : error;
    }
  }

  /** Lists the mounts' resources until `uri` is found, so that a mount that hangs holds up no read from another. */
  async #lookFor(uri: string, ctx: IncomingContext): Promise<void> {
    const found = deferred();
    const listed = Promise.all(
      (['resources/list', 'resources/templates/list'] as const).map((method) =>
        gather(this.#mounts, method, ctx, (listing) => {
          this.#resources.note(LISTS[method].key, listing);
          if (this.#resources.has(listing.mount, uri)) found.resolve();
        }).then(ignore, (error: unknown) => error),
      ),
    );
    await Promise.race([listed, found.promise]);
    const [resources, templates] =
      (await within(ctx.call.round.channel.host.loop, CLAIM_TIMEOUT, listed)) ?? [];
    if (resources && templates) throw resources;
  }

  /** The mount that gets a URI which no list has. */
  get #fallback(): Mount | undefined {
    const [only, other] = this.#mounts.filter(({ source }) => source.mayHaveResources);
    return this.#upstream ?? (other ? undefined : only);
  }

  #asAsked(uri: string, ctx: IncomingContext): string {
    return this.#qualified.get(ctx.call)?.get(uri) ?? uri;
  }

  /** Takes a URI or a template. Returns its mount, and the form that the mount's source knows. */
  async #locate(uri: string, ctx: IncomingContext): Promise<readonly [Mount, string]> {
    if (this.#definitions.resources.get(uri)) return [this.#own, uri];
    const known = this.#resources.locate(uri);
    if (known) return known;
    await this.#lookFor(uri, ctx);
    const mount = this.#fallback;
    const found = this.#resources.locate(uri) ?? (mount && ([mount, uri] as const));
    if (!found) throw notFound(uri);
    return found;
  }
}
