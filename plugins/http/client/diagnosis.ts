// Turns a failed HTTP exchange into an error that names the cause and the fix.
import { codeOf, excerpt, fieldsOf, messageOf, printable, type Redact } from '../../../src/base/index.ts';
import { ConnectionError } from '../../mcp/index.ts';
import { mediaTypeOf } from './bodies.ts';
import type { Reply } from './wire/index.ts';

const CHECK_URL = 'Check the path of "url": an MCP endpoint often ends in /mcp.';
const OLD_TRANSPORT =
  'For a server that has only the old HTTP+SSE transport, often at /sse, give the entry type: "sse".';

const UNREACHABLE: [code: RegExp, hint: string][] = [
  [/^ECONNREFUSED$/, 'Nothing listens there. Start the server, or check the port of "url".'],
  [/^(ENOTFOUND|EAI_)/, 'Its host name was not found. Check "url" and the network.'],
  [
    /^(E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/,
    'Its host does not answer. Check the network and proxy.',
  ],
  [/^(CERT_HAS_EXPIRED|ERR_TLS_CERT_ALTNAME)/, 'Its certificate has expired, or is for another host.'],
  [/CERT|SIGNATURE/, 'Its certificate is not trusted. Name the file of its CA in NODE_EXTRA_CA_CERTS.'],
  [/^(ERR_SSL|ERR_TLS|EPROTO)/, 'The TLS handshake failed. If it serves plain HTTP, use http:// in "url".'],
];

export class Diagnosis {
  readonly #shown: string;
  readonly #redact: Redact;
  readonly #proxyVariable: string | undefined;

  constructor(shown: string, redact: Redact, proxyVariable?: string) {
    this.#proxyVariable = proxyVariable;
    // The query is hidden, since it may hold an API key that came from no variable and so is not a known
    // secret.
    this.#shown = printable(shown.replace(/\?.*/s, '?…'));
    this.#redact = redact;
  }

  /** Returns the error for anything thrown by a fetch, or while its body was read. */
  ofThrown(error: unknown): ConnectionError {
    if (error instanceof ConnectionError) return error;
    const cause = fieldsOf(error).cause ?? error;
    const code = codeOf(cause);
    // Fetch reports a refused tunnel as a cancellation, with the proxy's status one cause further down.
    const deepest = messageOf(fieldsOf(cause).cause ?? cause);
    if (this.#proxyVariable && deepest.startsWith('Proxy '))
      return this.#unreachable(`The proxy refused: ${this.#quote(deepest)}.`);
    if (typeof code !== 'string')
      return this.#unreachable(`The fetch failed: ${this.#quote(messageOf(cause))}`, error);
    const hint = UNREACHABLE.find(([pattern]) => pattern.test(code))?.[1];
    if (hint) return this.#unreachable(`${hint} (${this.#quote(code)})`);
    if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) {
      return new ConnectionError('TIMEOUT', `was silent at ${this.#shown} for longer than "fetch" waits`, {
        hint: "Node's waits 300 s, unless its dispatcher has another headersTimeout and bodyTimeout.",
      });
    }
    return this.dropped(`${this.#quote(messageOf(cause))} (${this.#quote(code)})`);
  }

  /** Returns the error for an HTTP response that holds no JSON-RPC response. */
  ofResponse(response: Reply, text: string): ConnectionError {
    const { status } = response;
    const isPage = mediaTypeOf(response) === 'text/html';
    const said = text.trim() && !isPage ? `It said: ${this.#quote(text.trim())}` : '';
    const form = isPage ? ' and an HTML page' : response.ok ? ' and no JSON-RPC response' : '';
    return new ConnectionError(
      status === 401 || status === 403 ? 'DENIED' : status === 429 ? 'OVERLOADED' : 'INVALID_RESPONSE',
      `answered at ${this.#shown} with HTTP ${status}${form}`,
      { hint: `${this.#adviceOn(response, text)} ${said}`.trim() },
    );
  }

  invalid(text: string, flaw: string): ConnectionError {
    const hint = `In ${this.#quote(text)}, ${this.#quote(flaw)}.`;
    return new ConnectionError('INVALID_RESPONSE', `sent an invalid message from ${this.#shown}`, { hint });
  }

  oldTransport(): ConnectionError {
    const hint = `${CHECK_URL} ${OLD_TRANSPORT}`;
    return new ConnectionError('UNSUPPORTED_PROTOCOL', `speaks HTTP+SSE at ${this.#shown}`, { hint });
  }

  redirected({ origin, pathname }: URL, reason: string): ConnectionError {
    const what = `redirects ${this.#shown} to ${this.#quote(origin + pathname)}`;
    const hint = `${reason} If that is its endpoint and you trust it, put it in "url".`;
    return new ConnectionError('INVALID_RESPONSE', what, { hint });
  }

  dropped(hint: string): ConnectionError {
    return new ConnectionError('CLOSED', `dropped the connection at ${this.#shown}`, { hint });
  }

  sessionEnded(): ConnectionError {
    const hint = 'It has restarted, or the session has expired.';
    return new ConnectionError('CLOSED', `ended its session at ${this.#shown}`, { hint });
  }

  #unreachable(hint: string, cause?: unknown): ConnectionError {
    const route = this.#proxyVariable
      ? ` Unless NO_PROXY lists its host, it is reached through the proxy in ${this.#proxyVariable}, so check that too.`
      : '';
    return new ConnectionError('SPAWN_FAILED', `could not be reached at ${this.#shown}`, {
      hint: hint + route,
      cause,
    });
  }

  #adviceOn({ status, headers }: Reply, text: string): string {
    if (status === 401) {
      return 'It wants valid credentials. Give the entry headers: { Authorization: "Bearer ${TOKEN}" }, or leave out that header, "fetch" and oauth: false to log in with OAuth.';
    }
    if (status === 403) return 'Check that the credentials have the rights, and that it allows this host.';
    if (status === 413) return 'Send less, or raise its limit on a body.';
    if (status === 429 || status >= 500) {
      const wait = headers.get('retry-after');
      return `It, or a proxy before it, is busy or failing.${wait ? ` Retry-After: ${this.#quote(wait)}.` : ''}`;
    }
    const mayBeOld = status === 404 || status === 405 || (status === 400 && text.includes('sessionId'));
    return mayBeOld ? `${CHECK_URL} ${OLD_TRANSPORT}` : CHECK_URL;
  }

  #quote(text: string): string {
    return excerpt(text, this.#redact);
  }
}
