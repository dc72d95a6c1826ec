// The Host and Origin checks, and CORS. They keep a web page from calling a server on its visitor's machine.
import { quote } from '../../../src/base/index.ts';
import type { HttpSettings } from '../config.ts';
import { Answer, type Inbound } from './adapters/exchange.ts';
import { Refusal } from './refusal.ts';

const WELL_KNOWN = '/.well-known/';

/** `host` is as in a URL, with or without a port. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i.test(host);
}

export function checkHost({ headers, url }: Inbound, { allowedHosts }: HttpSettings): void {
  const host = (headers.get('host') ?? new URL(url).host).toLowerCase();
  const isAllowed = allowedHosts
    ? allowedHosts.includes(host) ||
      allowedHosts.includes('*') ||
      allowedHosts.includes(host.replace(/:\d+$/, ''))
    : isLoopback(host);
  if (isAllowed) return;
  throw new Refusal(403, `The host ${quote(host)} is not allowed. Add it to allowedHosts.`);
}

/** Whether a request is for a site's public documents (RFC 8615), which only middleware can answer. */
export function isWellKnown({ url }: Inbound, name = ''): boolean {
  return url.includes(WELL_KNOWN) && new URL(url).pathname.startsWith(WELL_KNOWN + name);
}

export function allowsOrigin(origin: string, { allowedOrigins }: HttpSettings): boolean {
  return allowedOrigins
    ? allowedOrigins.includes('*') || allowedOrigins.includes(origin.toLowerCase())
    : isLoopback(origin.replace(/^https?:\/\//, ''));
}

/**
 * Answers a CORS preflight. It allows every header that is asked for, since tools define their own
 * `Mcp-Param-*` headers.
 */
export function preflight({ headers }: Inbound): Answer {
  return new Answer(204, {
    'access-control-allow-methods': 'POST, GET, DELETE',
    'access-control-allow-headers': headers.get('access-control-request-headers') ?? '',
    'access-control-max-age': '600',
  });
}

/**
 * Returns a copy of `answer` with CORS headers for `origin`. The headers of a user's own response may be
 * immutable.
 */
export function withCors(origin: string, answer: Answer | Response): Answer | Response {
  if (answer instanceof Answer) {
    const { status, headers, body } = answer;
    return new Answer(status, { ...headers, ...corsHeaders(origin, (name) => headers[name]) }, body);
  }
  const copy = new Response(answer.body, answer);
  for (const [name, value] of Object.entries(corsHeaders(origin, (each) => copy.headers.get(each))))
    copy.headers.set(name, value);
  return copy;
}

function corsHeaders(
  origin: string,
  own: (name: string) => string | null | undefined,
): Record<string, string> {
  const added = (name: string, value: string): string => (own(name) ? `${own(name)}, ${value}` : value);
  return {
    'access-control-allow-origin': origin,
    'access-control-expose-headers': added(
      'access-control-expose-headers',
      'Mcp-Session-Id, WWW-Authenticate',
    ),
    vary: added('vary', 'Origin'),
  };
}
