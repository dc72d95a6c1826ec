import {
  callback,
  count,
  type Duration,
  type Kind,
  matching,
  secret,
  type Settings,
  timeout,
} from '../../src/app/index.ts';
import { type Awaitable, isStrings, type Logger } from '../../src/base/index.ts';
import { DISPATCHER_DEFAULTS } from '../mcp/internal.ts';
import { MAX_LINE_BYTES } from '../mcp/plugin.ts';

/** Returns who made a request, or a falsy value or a `Response` to refuse it. */
type Authenticate = (request: Request) => unknown;
/**
 * Wraps the handling of an HTTP request. `next` continues with that request, or with one passed to it, and its
 * `auth` becomes `ctx.auth`.
 */
interface Middleware {
  /** Handles a request, and returns its response. */
  (request: Request, next: Next, ctx?: MiddlewareContext): Awaitable<Response>;
  /**
   * Lets in a request by its head alone, which saves making a `Request` and a `Response`. If this returns an object,
   * the middleware is not called, and the request goes on as with `next(request, thatObject)`. If it returns
   * nothing, the middleware is called. It cannot be async, and is not asked about `/.well-known/oauth-*`.
   */
  admit?: (head: RequestHead) => Overrides | undefined;
}
/** What a request has before its body. A `Request` is one too. */
interface RequestHead {
  /** The method, such as `POST`. */
  readonly method: string;
  /** The whole URL. */
  readonly url: string;
  /** The headers, of which only `get` is offered. */
  readonly headers: Pick<Headers, 'get'>;
}
/** What the server passes to middleware. Middleware that calls another may leave it out. */
interface MiddlewareContext {
  /** The server's log. */
  readonly logger: Logger;
}
/** Passes a request on to `token`, `authenticate` and the server. */
type Next = (request?: Request, overrides?: Overrides) => Promise<Response>;
/** What middleware decides for the request that it passes on. */
export interface Overrides {
  /** Becomes `ctx.auth`. */
  auth?: unknown;
  /**
   * Gets the error that a call is answered with, and may return the status and the headers to send it with. They have
   * no effect in a batch, or once the reply has become a stream.
   */
  onError?: (error: Error) => Head | undefined;
}
/** What an HTTP response has before its body. */
export interface Head {
  /** A status from 400 to 599. */
  readonly status: number;
  /** Further headers. */
  readonly headers?: Record<string, string>;
}
/** Returns the name of a caller. As a method's type, it lets the function declare the type of its `auth`. */
type Identify = {
  /** Returns the caller's name, or nothing to refuse the request. */
  identify(auth: unknown, request: Request): unknown;
}['identify'];

/** The default export of `http.config.ts`: who may call a server over HTTP, and its limits. */
export interface HttpConfig {
  /**
   * The names that the `Host` header may have, each with or without a port, or `['*']` for any. Other hosts
   * get 403. A list replaces the default.
   * @default loopback names, and the `--host` of `mcp:http`
   */
  allowedHosts?: string[];
  /**
   * The origins of web pages that may call, such as `'https://app.example'`, or `['*']` for any. Other
   * origins get 403. A list replaces the default.
   * @default pages on loopback
   */
  allowedOrigins?: string[];
  /**
   * A secret that every request must send as `Authorization: Bearer <token>`, or it gets 401. An empty
   * token is refused at the start. So is `undefined`, unless a hook checks callers or only loopback is allowed.
   */
  token?: string;
  /**
   * Identifies the caller of a request, and may be async. What it returns becomes `ctx.auth`, except that a
   * falsy value refuses the request with 401, and a `Response` is sent as it is.
   */
  authenticate?: Authenticate;
  /**
   * Names the caller that `ctx.auth` stands for, and may be async. The name becomes `ctx.caller`, to which
   * sessions and `requestState` belong. If it returns no name, the request is refused with 403.
   * @default the `sub`, `id` or `subject` of `ctx.auth`, with its `iss`, or else all of it
   */
  identify?: Identify;
  /**
   * Runs around each HTTP request, after the Host and Origin checks and before `token` and `authenticate`. It
   * must return a `Response`, such as that of `next()`. `next(request, { auth })` sets `ctx.auth`.
   */
  middleware?: Middleware;
  /**
   * The largest request body, in bytes. A larger one gets 413.
   * @default 64 MiB
   */
  maxBodyBytes?: number;
  /**
   * How many requests of revision 2026-07-28 may be open at once, subscriptions included. Past it, the
   * caller who has most gets 503.
   * @default 10_000
   */
  maxRequests?: number;
  /**
   * How many legacy sessions may be open at once. A further `initialize` ends the one that has been idle
   * longest, or gets 503 if none is idle.
   * @default 1000
   */
  maxSessions?: number;
  /**
   * How long a legacy session lasts with no request or stream open. `false` keeps it for ever.
   * @default '30m'
   */
  sessionTimeout?: Duration | false;
}

/**
 * Returns `config` unchanged, so that an editor can check and complete `http.config.ts`.
 *
 * @example
 * export default defineHttpConfig({ token: process.env.MCP_TOKEN ?? '', allowedHosts: ['mcp.example'] });
 */
export function defineHttpConfig(config: HttpConfig): HttpConfig {
  return config;
}

function listOf(expected: string, isSound: (item: string) => boolean): Kind<string[]> {
  return {
    expected: `an array of ${expected}, or ['*']`,
    read(value) {
      const items = isStrings(value) ? value.map((item) => item.toLowerCase()) : undefined;
      return items?.every((item) => item === '*' || isSound(item)) ? items : undefined;
    },
  };
}

const hosts = listOf("hosts such as 'mcp.example' or 'mcp.example:8443'", (item) =>
  /^([\w.-]+|\[[\da-f:.]+\])(:\d+)?$/.test(item),
);
const origins = listOf("origins such as 'https://app.example', with no path", (item) =>
  /^[a-z][\w+.-]*:\/\/[^/*\s]+$/.test(item),
);
const token = secret(
  matching(
    'a string of visible ASCII characters that is not empty',
    (value): value is string => typeof value === 'string' && /^[!-~]+$/.test(value),
  ),
);

/** The HTTP config, checked and with its defaults. */
export interface HttpSettings extends HttpConfig {
  readonly maxBodyBytes: number;
  readonly maxRequests: number;
  readonly maxSessions: number;
  readonly sessionTimeout: number;
  /** Set when `token` came out `undefined` and nothing else checks callers. */
  isLocalOnly?: boolean;
  /** Set where a request can share nothing with another, so that there are no sessions. */
  isIsolated?: boolean;
}

export function readHttpSettings(settings: Settings): HttpSettings {
  return {
    allowedHosts: settings.get('allowedHosts', hosts),
    allowedOrigins: settings.get('allowedOrigins', origins),
    token: settings.get('token', token),
    authenticate: settings.get('authenticate', callback<Authenticate>()),
    identify: settings.get('identify', callback<Identify>()),
    middleware: settings.get('middleware', callback<Middleware>()),
    maxBodyBytes: settings.get('maxBodyBytes', count) ?? MAX_LINE_BYTES,
    maxRequests: settings.get('maxRequests', count) ?? DISPATCHER_DEFAULTS.maxInFlight,
    maxSessions: settings.get('maxSessions', count) ?? 1000,
    sessionTimeout: (settings.get('sessionTimeout', timeout) ?? 30 * 60_000) || Infinity,
  };
}
