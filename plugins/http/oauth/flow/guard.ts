// Decides where a server's metadata may lead. Every request of OAuth, and the URL for the browser, passes here.
import type { LookupAddress } from 'node:dns';
import { abortable, codeOf, ConfigError, isRecord, printable } from '../../../../src/base/index.ts';
import { proxyVariableOf } from '../../client/wire/index.ts';
import { OAuthError, shown, TELL_OWNER } from './errors.ts';
import { exchange, mayBeProxied, type Outgoing } from './exchange.ts';
import type { FlowContext } from './types.ts';
import { type Zone, zoneOfAddress, zoneOfHost } from './zones.ts';

const TIMEOUT = 20_000;
const MAX_REDIRECTS = 3;

export interface Reply {
  status: number;
  /** The body, if it is a JSON object. */
  json: Record<string, unknown> | undefined;
}

/**
 * Sends a request to a URL that a server named. A GET follows redirects, each of which is checked. A POST follows
 * none, since it holds credentials. A status that says to try later is thrown as `unreachable`.
 */
export async function guardedFetch(
  ctx: FlowContext,
  target: string,
  outgoing: Outgoing = {},
): Promise<Reply> {
  return limited(ctx, target, async (signal) => {
    let url = secureUrl(target);
    for (let redirects = 0; ; redirects++) {
      const hop = url;
      if (zoneOfHost(hop) || (await mayBeProxied(hop))) await checkHost(ctx, hop, signal);
      const { status, location, text } = await exchange(
        hop,
        outgoing,
        () => admitted(ctx, hop, signal),
        signal,
      );
      if (status === 429 || status >= 500)
        throw new OAuthError(
          'unreachable',
          `${shown(hop)} is busy or failing (HTTP ${status}). Try again later.`,
        );
      if (status < 300 || status >= 400 || !location) return { status, json: objectIn(text) };
      if (outgoing.body !== undefined || redirects === MAX_REDIRECTS) {
        const what =
          outgoing.body === undefined
            ? `more than ${MAX_REDIRECTS} times`
            : 'a POST, which is sent nowhere else';
        throw new OAuthError('invalid', `${shown(target)} redirects ${what}. ${TELL_OWNER}`);
      }
      url = secureUrl(location, hop);
    }
  });
}

/** Returns a URL that a server named for the browser, after the checks that a request to it would get. */
export async function guardedUrl(ctx: FlowContext, target: string): Promise<URL> {
  const url = secureUrl(target);
  await limited(ctx, target, (signal) => checkHost(ctx, url, signal));
  return url;
}

export function isSecure(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && zoneOfHost(url) === 'loopback');
}

function secureUrl(target: string, base?: URL): URL {
  const url = URL.canParse(target, base?.href) ? new URL(target, base) : undefined;
  if (url && isSecure(url) && !url.username && !url.password) return url;
  const rule = 'OAuth takes only https URLs, or http on loopback, with no user name';
  throw new OAuthError('invalid', `The server leads to ${shown(url ?? target)}, but ${rule}. ${TELL_OWNER}`);
}

/** Ends `work` at the time limit, and turns a failure of the network into an `OAuthError`. */
async function limited<T>(
  ctx: FlowContext,
  target: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timeout = AbortSignal.timeout(TIMEOUT);
  const signal = ctx.signal ? AbortSignal.any([ctx.signal, timeout]) : timeout;
  try {
    signal.throwIfAborted();
    return await abortable(work(signal), signal);
  } catch (error) {
    ctx.signal?.throwIfAborted();
    if (error instanceof OAuthError || error instanceof ConfigError) throw error;
    const code = timeout.aborted ? `no answer in ${TIMEOUT / 1000} s` : reasonOf(error);
    const proxy = proxyVariableOf(new URL(target));
    const next = /CERT|SIGNATURE/.test(code)
      ? 'Check its certificate. A CA of your own goes in NODE_EXTRA_CA_CERTS.'
      : `Check that it is up, and the network${proxy ? ` and ${proxy}` : ''}, then try again.`;
    throw new OAuthError('unreachable', `${shown(target)} could not be reached (${code}). ${next}`);
  }
}

/** Checks a host that somebody else will connect to, or that needs no DNS. */
async function checkHost(ctx: FlowContext, url: URL, signal: AbortSignal): Promise<void> {
  const zone = zoneOfHost(url);
  if (zone) return checkZone(ctx, url, zone, signal);
  try {
    await admitted(ctx, url, signal);
  } catch (error) {
    // Behind a proxy, this machine often cannot resolve outside names at all.
    if (error instanceof OAuthError || !(await mayBeProxied(url))) throw error;
  }
}

/** Returns the addresses of a host, or throws if any of them is out of bounds. */
async function admitted(ctx: FlowContext, url: URL, signal: AbortSignal): Promise<LookupAddress[]> {
  const found = await resolve(ctx, url);
  for (const zone of zonesOf(found)) {
    // Plain http is allowed for `localhost` only because it never leaves the machine.
    const isMisnamed = zoneOfHost(url) === 'loopback' && zone !== 'loopback';
    await checkZone(ctx, url, isMisnamed ? 'special' : zone, signal);
  }
  return found;
}

async function checkZone(ctx: FlowContext, url: URL, zone: Zone, signal: AbortSignal): Promise<void> {
  if (zone === 'public') return;
  if (zone !== 'special' && [zone, 'loopback'].includes(await zoneOfServer(ctx, signal))) return;
  const why =
    zone === 'special' ? 'a link-local or reserved address' : `a ${zone} address, while the server has none`;
  throw new OAuthError(
    'invalid',
    `The server leads to ${shown(url)}, which is at ${why}. Nothing was sent there. ${TELL_OWNER}`,
  );
}

/**
 * Returns where the MCP server itself is. The owner of a name can point it inward at any time, so DNS is believed
 * only once the inner address has answered over TLS for that name.
 */
async function zoneOfServer(ctx: FlowContext, signal: AbortSignal): Promise<Zone> {
  const literal = zoneOfHost(ctx.url);
  if (literal) return literal;
  const found = await resolve(ctx, ctx.url).catch(() => []);
  const inner = found.filter(({ address }) => ['private', 'loopback'].includes(zoneOfAddress(address)));
  if (inner.length === 0 || ctx.url.protocol !== 'https:') return 'public';
  const url = new URL('/.well-known/oauth-protected-resource', ctx.url);
  try {
    await exchange(url, { method: 'HEAD' }, () => Promise.resolve(inner), signal);
  } catch (error) {
    const code = reasonOf(error);
    const next = 'Check that it is up, and its certificate. A CA of your own goes in NODE_EXTRA_CA_CERTS.';
    throw new OAuthError(
      'unreachable',
      `${shown(url.origin)} did not answer at its private address (${code}), so no other is used. ${next}`,
    );
  }
  return zonesOf(inner).has('private') ? 'private' : 'loopback';
}

function resolve({ lookup }: FlowContext, { hostname }: URL): Promise<LookupAddress[]> {
  return lookup?.(hostname) ?? process.getBuiltinModule('node:dns/promises').lookup(hostname, { all: true });
}

function zonesOf(found: LookupAddress[]): Set<Zone> {
  return new Set(found.map(({ address }) => zoneOfAddress(address)));
}

function objectIn(text: string): Reply['json'] {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function reasonOf(error: unknown): string {
  const code = codeOf(error);
  return typeof code === 'string' ? printable(code) : 'no answer';
}
