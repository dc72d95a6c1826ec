import type { Awaitable, Fields } from '../../../src/base/index.ts';
import type {
  Capabilities,
  Implementation,
  ListKind,
  McpRequest,
  Revision,
  Terminal,
  Tool,
} from '../protocol/index.ts';
import type { QuestionLimits } from './input/question-limits.ts';
import type { Lifetime } from './lifetime.ts';
import type { IncomingContext } from './session/incoming-context.ts';

/** The capabilities of a server to which anything may be added while it serves, so all are declared from the start. */
export const OPEN_CAPABILITIES: Capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** What is looked up by its name, and so gets the prefix of a mount. */
export type NamedKind = 'tools' | 'prompts';

/** A client, as a service knows it outside any request. */
export interface ServedPeer {
  /** Resolves when it is known whether `context` will be there. */
  readonly ready: Promise<void>;
  /** Speaks to the client outside any call. Only a legacy client that is alone on its transport has one. */
  readonly context: IncomingContext | undefined;
}

/** Where tools, prompts and resources come from: a server's own definitions, a mounted server, or a consumed one. */
export interface Source {
  /** Returns the result in the newest revision's shape. A thrown `RpcError` is sent as it is. */
  handle(request: McpRequest, ctx: IncomingContext): Awaitable<Fields>;
  /** Calls `onUpdate` at each change of the resource, until the returned function is called. */
  subscribe(uri: string, ctx: IncomingContext, onUpdate: () => void): Awaitable<() => void>;
  /** Calls `listener` when a list changes, until the returned function is called. */
  watch(listener: (list: ListKind) => void): () => void;
  /** The tool's definition, if it is known without asking anyone. */
  tool(name: string): Tool | undefined;
  /** Whether the tool has a `when`, so that nothing may be said of it before that has judged the caller. */
  mayHide?(tool: string): boolean;
  /** The setups of a server in this process. */
  readonly lifetime?: Lifetime;
  /** False if it is known to have no resources. */
  readonly mayHaveResources: boolean;
  /** Whether it is a consumed server, or has one mounted at any depth. */
  readonly hasUpstream?: boolean;
  /** The names that are defined in this process. */
  names?(kind: NamedKind): Iterable<string>;
  /** The `moment()` at which one of those names was defined. */
  definedAt?(kind: NamedKind, name: string): number | undefined;
  /** Whether this process defines the resource or template `uri`, or with `'matched'` a template that matches it. */
  definesUri?(uri: string, how: 'exactly' | 'matched'): boolean;
  /** Whether `other` is this source, or is mounted in it at any depth. */
  contains?(other: Source): boolean;
  addPeer?(peer: ServedPeer): void;
  removePeer?(peer: ServedPeer): void;
  /** Takes a client's notification, and returns whether it had a use for it. */
  notify?(method: string, params: Fields): boolean;
}

/** What a server says of itself in `initialize` and `server/discover`. */
export interface Greeter {
  readonly info: Implementation;
  readonly instructions: string | undefined;
  readonly capabilities: Capabilities;
  /** The revision of the server that this one stands in for. A client is then led to it, as by that server itself. */
  readonly revision?: Revision | undefined;
  /** Settles when the four above are known. `ctx` is that of the request for a greeting. */
  ready(ctx: IncomingContext): Awaitable<void>;
}

/** What a server says in its greeting on behalf of others, as the gateway does for its mounts. */
export interface GreetingParts extends Pick<Greeter, 'instructions' | 'ready'> {
  readonly extensions: Fields | undefined;
}

/** The consumed server behind a proxy. */
export interface Upstream extends Source, Greeter {}

/** What a session serves. It speaks the newest revision, and knows nothing of transports or lifecycles. */
export interface Service extends Source, Greeter {
  readonly limits: QuestionLimits;
  /** With `own`, the session answers the request itself once that has passed the middleware. */
  handle(request: McpRequest, ctx: IncomingContext, own?: Terminal<IncomingContext>): Awaitable<Fields>;
}

let moments = 0;

/** A number that grows with each call. Where names clash, it tells which came first. */
export function moment(): number {
  return ++moments;
}
