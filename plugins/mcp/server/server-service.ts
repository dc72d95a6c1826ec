import {
  abortable,
  andThen,
  type Awaitable,
  type Fields,
  fieldsOf,
  isThenable,
  quote,
} from '../../../src/base/index.ts';
import {
  type Capabilities,
  ErrorCode,
  errorResult,
  type Implementation,
  LIST_KINDS,
  type ListKind,
  type McpRequest,
  MiddlewareStack,
  orElse,
  RpcError,
  type StackRules,
  type Terminal,
  type Tool,
  withExtension,
} from '../protocol/index.ts';
import { Composition } from './composition/composition.ts';
import { Definitions } from './definition/definitions.ts';
import { isSecret, masked, toolFailure } from './failures.ts';
import type { QuestionLimits } from './input/question-limits.ts';
import { Lifetime } from './lifetime.ts';
import { mendedRequest, textAt } from './params.ts';
import { readServerOptions, type ServerOptions, type ServerSettings } from './server-options.ts';
import {
  type GreetingParts,
  type NamedKind,
  OPEN_CAPABILITIES,
  type ServedPeer,
  type Service,
  type Source,
  type Upstream,
} from './service.ts';
import type { IncomingContext } from './session/incoming-context.ts';

/** The key of each request's params that must be a string, which middleware may therefore rely on. */
const SUBJECTS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['resources/subscribe', 'uri'],
]);

const RULES: StackRules<IncomingContext> = {
  derive: (ctx, overrides, { params }, before) =>
    ctx.with(
      params._meta === before.params._meta
        ? { ...overrides }
        : { meta: fieldsOf(params._meta), ...overrides },
    ),
  recover(error, { method, params }, ctx) {
    if (method !== 'tools/call') throw error;
    return toolFailure(`A middleware of the tool ${quote(params.name)}`, error, ctx);
  },
};

/** Serves a `Server`: each request passes its middleware, and then goes to the source that it is for. */
export class ServerService implements Service {
  readonly limits: QuestionLimits;
  readonly definitions: Definitions;
  readonly middleware = new MiddlewareStack(RULES);
  readonly composition: Composition;
  readonly lifetime: Lifetime;
  readonly #settings: ServerSettings;
  readonly #upstream: Upstream | undefined;
  #extensions: Fields | undefined;
  #parts: GreetingParts | undefined;

  /** With `upstream` it is a proxy, which greets as that server does and sends it whatever nothing else claims. */
  constructor(options: ServerOptions, upstream?: Upstream) {
    this.#settings = readServerOptions(options);
    this.#upstream = upstream;
    this.limits = this.#settings.limits;
    this.lifetime = new Lifetime(this.#settings);
    this.definitions = new Definitions(this.#settings);
    this.composition = new Composition(this.#settings, this.definitions, upstream);
  }

  get info(): Implementation {
    return (this.#upstream ?? this.#settings).info;
  }

  get instructions(): string | undefined {
    return (this.#parts ?? this.#upstream ?? this.#settings).instructions;
  }

  get capabilities(): Capabilities {
    const theirs = this.#upstream?.capabilities;
    const features =
      theirs && this.#source === this.#upstream
        ? withChangingLists(theirs)
        : { ...theirs, ...OPEN_CAPABILITIES };
    const others = this.#parts?.extensions;
    if (!this.#extensions && !others) return features;
    return { ...features, extensions: { ...theirs?.extensions, ...others, ...this.#extensions } };
  }

  get revision(): Service['revision'] {
    return this.#upstream?.revision;
  }

  get hasUpstream(): boolean {
    return this.composition.hasUpstream;
  }

  get mayHaveResources(): boolean {
    return this.#source.mayHaveResources;
  }

  declare(extension: unknown, settings: unknown): void {
    this.#extensions = withExtension(this.#extensions, extension, settings);
  }

  greetWith(parts: GreetingParts): void {
    this.#parts = parts;
  }

  ready(ctx: IncomingContext): Awaitable<void> {
    return andThen(this.lifetime.gate, () => (this.#parts ?? this.#upstream)?.ready(ctx));
  }

  handle(request: McpRequest, ctx: IncomingContext, own?: Terminal<IncomingContext>): Awaitable<Fields> {
    const { gate } = this.lifetime;
    if (gate) return abortable(gate, ctx.signal).then(() => this.handle(request, ctx, own));
    if (!this.#settings.maskErrors) return this.#pass(request, ctx, own);
    const masking = ctx.with({ masksErrors: true });
    return orElse(
      () => this.#pass(request, masking, own),
      (error) => {
        if (!isSecret(error, masking)) throw error;
        const message = masked(`The request ${quote(request.method)}`, error, masking);
        if (request.method === 'tools/call') return errorResult(message);
        throw new RpcError(ErrorCode.internal, message);
      },
    );
  }

  #pass(request: McpRequest, ctx: IncomingContext, own?: Terminal<IncomingContext>): Awaitable<Fields> {
    if (this.middleware.isEmpty) return own ? own(request, ctx) : this.#source.handle(request, ctx);
    const terminal: Terminal<IncomingContext> = own
      ? (last, lastCtx) => (last.method === request.method ? own : this.#answer)(last, lastCtx)
      : this.#answer;
    const checked = this.#checked(request, ctx);
    if (!isThenable(checked)) return this.middleware.run(checked, ctx, terminal);
    return checked.then((listed) => this.middleware.run(listed, ctx, terminal));
  }

  /** Middleware sees it as `resources/subscribe`, in either era. */
  subscribe(uri: string, ctx: IncomingContext, onUpdate: () => void): Awaitable<() => void> {
    let stops: (() => void)[] | undefined = [];
    const unsubscribe = (): void => {
      for (const stop of stops ?? []) stop();
      stops = undefined;
    };
    const subscribe: Terminal<IncomingContext> = ({ params }, lastCtx) =>
      andThen(this.#source.subscribe(textAt(params, 'uri'), lastCtx, onUpdate), (stop) => {
        if (stops) stops.push(stop);
        else stop();
        return {};
      });
    const request = { method: 'resources/subscribe', params: { uri, _meta: ctx.meta } };
    return orElse(
      () => andThen(this.handle(request, ctx, subscribe), () => unsubscribe),
      (error) => {
        unsubscribe();
        throw error;
      },
    );
  }

  watch(listener: (list: ListKind) => void): () => void {
    return this.composition.watch(listener);
  }

  tool(name: string): Tool | undefined {
    return this.#source.tool(name);
  }

  mayHide(tool: string): boolean {
    return this.#source.mayHide?.(tool) ?? false;
  }

  names(kind: NamedKind): Iterable<string> {
    return this.composition.names(kind);
  }

  definedAt(kind: NamedKind, name: string): number | undefined {
    return this.#source.definedAt?.(kind, name);
  }

  definesUri(uri: string, how: 'exactly' | 'matched'): boolean {
    return this.composition.definesUri(uri, how);
  }

  contains(other: Source): boolean {
    return other === this || this.composition.contains(other);
  }

  addPeer(peer: ServedPeer): void {
    this.composition.addPeer(peer);
  }

  removePeer(peer: ServedPeer): void {
    this.composition.removePeer(peer);
  }

  notify(method: string, params: Fields): boolean {
    return this.composition.notify(method, params);
  }

  /** Where there is only one source, no request needs routing. */
  get #source(): Source {
    if (this.composition.hasMounts) return this.composition;
    if (!this.#upstream) return this.definitions;
    return this.definitions.isEmpty ? this.#upstream : this.composition;
  }

  readonly #answer: Terminal<IncomingContext> = (request, ctx) => this.#source.handle(request, ctx);

  /**
   * Returns the request as the types of middleware promise it. Its subject gets the name or URI that the lists have, so
   * that no other spelling slips past a guard.
   */
  #checked(request: McpRequest, ctx: IncomingContext): Awaitable<McpRequest> {
    const { method, params } = request;
    const key = SUBJECTS.get(method);
    if (!key) return request;
    const subject = textAt(params, key);
    if (key === 'uri' && !this.composition.hasMounts) return request;
    const withSubject = (name: string): McpRequest =>
      name === subject ? request : { method, params: { ...params, [key]: name } };
    if (key === 'uri') return andThen(this.composition.listedUri(subject, ctx), withSubject);
    const kind = method === 'tools/call' ? 'tools' : 'prompts';
    const name = this.composition.hasMounts ? this.composition.listedName(kind, subject) : subject;
    const schema =
      kind === 'tools' ? this.tool(name)?.inputSchema : this.definitions.prompts.get(name)?.input.json;
    return mendedRequest(withSubject(name), schema, ctx);
  }
}

/** Any list of a consumed server can change, since the server may start again. */
function withChangingLists(capabilities: Capabilities): Capabilities {
  const lists = LIST_KINDS.map((list) => [
    list,
    capabilities[list] && { ...capabilities[list], listChanged: true },
  ]);
  return { ...capabilities, ...Object.fromEntries(lists) };
}
