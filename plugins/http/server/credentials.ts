import type { Layer } from '../../../src/app/index.ts';
import { ConfigError, type Logger, quote } from '../../../src/base/index.ts';
import { callerOf } from '../../mcp/internal.ts';
import type { HttpSettings, Overrides } from '../config.ts';
import type { Inbound } from './adapters/exchange.ts';
import { isLoopback } from './host-and-origin.ts';
import { Refusal } from './refusal.ts';

const PROXY_HEADER = /^(forwarded|via|x-forwarded-.*|(x-real|x-client|true-client|cf-connecting)-ip)$/;

/** Who made a request. */
export interface Visitor {
  readonly auth: unknown;
  readonly caller: string | undefined;
  readonly onError?: Overrides['onError'];
}

/**
 * Returns the settings to serve with. `token: undefined` counts as absent, like any undefined key, so an unset
 * environment variable would otherwise open the server to everyone.
 * @throws {ConfigError} If that would let in callers from other machines.
 */
export function guardUnsetToken(
  settings: HttpSettings,
  { source, values }: Layer,
  logger: Logger,
): HttpSettings {
  if (!('token' in values) || settings.token !== undefined) return settings;
  const { authenticate, middleware, allowedHosts = [], allowedOrigins = [] } = settings;
  const isLocalOnly = !authenticate && !middleware;
  const fix = 'Set the variable that it comes from, or leave the key out.';
  const remote = [...allowedHosts, ...allowedOrigins].find(
    (name) => !isLoopback(name.replace(/^.*:\/\//, '')),
  );
  if (isLocalOnly && remote !== undefined)
    throw new ConfigError(
      `${source}: token is undefined, so anyone could call through ${quote(remote)}. ${fix}`,
    );
  logger.warn(`${source}: token is undefined, so none is asked for. ${fix}`);
  return { ...settings, isLocalOnly };
}

/** Refuses a request that lacks the `token`, or came through a proxy while that is unset. */
export function checkToken(request: Inbound, { token, isLocalOnly }: HttpSettings): void {
  if (isLocalOnly && [...request.headers.keys()].some((name) => PROXY_HEADER.test(name)))
    throw unauthorized(
      "The server's token is not set, so it serves nobody through a proxy. Its owner must set it.",
    );
  if (token !== undefined && !hasToken(request, token))
    throw unauthorized('The token is missing or wrong. Send it as "Authorization: Bearer <token>".');
}

export function visitorWith(auth: unknown): Visitor {
  return { auth, caller: callerOf(auth) };
}

/**
 * Asks `authenticate` and `identify` who made a request. Returns that, or the `Response` that `authenticate`
 * returned. `given` is the `auth` that middleware passed on.
 */
export async function visitorFromHooks(
  request: Request,
  { authenticate, identify }: HttpSettings,
  given: unknown,
  logger: Logger,
): Promise<Visitor | Response> {
  const found = await authenticate?.(request);
  if (found instanceof Response) return found;
  if (authenticate && !found) throw unauthorized('The credentials are missing or were not accepted.');
  const auth = given ?? found;
  if (!identify) return visitorWith(auth);
  const caller = callerOf(await identify(auth, request));
  if (caller !== undefined) return { auth, caller };
  logger.warn(
    'Refused a request, since identify returned no name for its caller. Return a string for everyone who is let in.',
  );
  throw new Refusal(403, 'The server cannot tell who is calling. Its log says why.');
}

/** The time taken depends only on the length of what was sent, so it reveals nothing of the token. */
function hasToken({ headers }: Inbound, token: string): boolean {
  const given = /^bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1] ?? '';
  let difference = given.length ^ token.length;
  for (let at = 0; at < given.length; at++)
    difference |= given.charCodeAt(at) ^ token.charCodeAt(at % token.length);
  return difference === 0;
}

function unauthorized(message: string): Refusal {
  return new Refusal(401, message, { headers: { 'www-authenticate': 'Bearer' } });
}
