import type { Logger } from '../../src/index.ts';
import type { HttpConfig } from '../http/index.ts';
import { printable } from '../mcp/plugin.ts';
import { authOf, CannotCheck, InvalidToken, type TokenAuth } from './auth.ts';
import { CheckedTokens } from './checked-tokens.ts';
import { jwtCheck } from './jwt-check.ts';
import { type BearerAuthOptions, readOptions } from './options.ts';
import { ownCheck } from './own-check.ts';
import { ProtectedResource, refusal } from './protected-resource.ts';
import { isScopeError, ScopeError } from './scope-error.ts';

type Middleware = NonNullable<HttpConfig['middleware']>;
type Admit = NonNullable<Middleware['admit']>;

const TOKEN = /^[!-~]{1,16384}$/;
/** The least time between two warnings that tokens cannot be checked. */
const WARNING_INTERVAL = 60_000;

/**
 * Returns HTTP `middleware` that lets in only requests with an access token that `issuer` made for `resource`, and makes
 * `ctx.auth` a `TokenAuth`. It also serves the metadata that tells clients where to log in. A missing or bad token gets
 * 401, one that lacks a scope 403, and one that cannot be checked now 503.
 *
 * @throws TypeError if an option is missing, unknown or has a wrong value.
 * @example
 * createHttpHandler(server, {
 *   allowedHosts: ['mcp.example'],
 *   middleware: bearerAuth({ issuer: 'https://login.example', resource: 'https://mcp.example/mcp', scopes: ['read'] }),
 * });
 */
export function bearerAuth(options: BearerAuthOptions): NonNullable<HttpConfig['middleware']> {
  const settings = readOptions(options);
  const resource = new ProtectedResource(settings);
  const check = settings.verify ? ownCheck(settings.verify) : jwtCheck(settings);
  const checked = new CheckedTokens();
  let warnedAt = -Infinity;

  async function checkAnew(token: string, logger: Pick<Logger, 'warn'>): Promise<TokenAuth | Response> {
    try {
      if (!TOKEN.test(token)) throw new InvalidToken('The token is malformed.');
      const auth = authOf(await check(token));
      checked.add(token, auth);
      return auth;
    } catch (error) {
      if (error instanceof InvalidToken)
        return refusal(resource.unauthorized(error.message), `${error.message} Log in again.`);
      if (!(error instanceof CannotCheck)) throw error;
      if (performance.now() - warnedAt >= WARNING_INTERVAL) {
        warnedAt = performance.now();
        logger.warn(`bearerAuth() cannot check tokens, and answers 503. ${printable(error.message, 1000)}`);
      }
      const message = 'The server cannot check tokens now. Its log says why. Try again later.';
      return refusal({ status: 503, headers: { 'retry-after': '5' } }, message);
    }
  }

  const hasScopes = (auth: TokenAuth): boolean =>
    settings.scopes.every((scope) => auth.scopes.includes(scope));
  const overridesFor = (auth: TokenAuth): ReturnType<Admit> => ({
    auth,
    onError: (error) => (isScopeError(error) ? resource.forbidden(auth, error.scopes) : undefined),
  });

  const middleware: Middleware = async (request, next, ctx) => {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith('/.well-known/')) return resource.wellKnown(request, pathname);
    const token = tokenIn(request.headers);
    if (token === undefined)
      return refusal(
        resource.unauthorized(),
        'This server needs an access token. Log in with OAuth to get one.',
      );
    const auth = checked.get(token) ?? (await checkAnew(token, ctx?.logger ?? console));
    if (auth instanceof Response) return auth;
    if (!hasScopes(auth))
      return refusal(resource.forbidden(auth, settings.scopes), new ScopeError(settings.scopes).message);
    return next(request, overridesFor(auth));
  };
  middleware.admit = ({ url, headers }) => {
    const token = url.includes('/.well-known/') ? undefined : tokenIn(headers);
    const auth = token === undefined ? undefined : checked.get(token);
    return auth && hasScopes(auth) ? overridesFor(auth) : undefined;
  };
  return middleware;
}

function tokenIn(headers: Pick<Headers, 'get'>): string | undefined {
  const header = headers.get('authorization') ?? '';
  const scheme = /^bearer +(?=[^ ])/i.exec(header)?.[0];
  return scheme && header.slice(scheme.length);
}
