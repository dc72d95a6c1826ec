import { ConfigError, quote, type Redact, Secrets, webUrl } from '../../../src/base/index.ts';
import type { Entry } from '../../mcp/index.ts';
import { discard } from './bodies.ts';
import { Diagnosis } from './diagnosis.ts';
import type { Login } from './login.ts';
import { proxyVariableOf, type Reply, type Send, type Stop, sendByDefault, sendWith } from './wire/index.ts';

export interface FetchOptions {
  readonly method: 'GET' | 'POST' | 'DELETE';
  /** Another URL of the entry's origin, to ask in place of the entry's. */
  readonly url?: URL;
  /** Headers for this request alone, with names in lower case. They override the entry's `headers`. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly stop: Stop;
  /** Whether a person may be asked to log in for it, as by default. A request that no caller waits for must not ask. */
  readonly mayLogIn?: boolean;
}

const MAX_REDIRECTS = 5;

/** Fetches an entry's URL with the entry's headers and token. It follows redirects, but never to another origin. */
export class UrlFetcher {
  readonly diagnosis: Diagnosis;
  readonly redact: Redact;
  readonly login: Login | undefined;
  readonly #url: URL;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #send: Send;

  /** Throws a `ConfigError`, which shows no value, for a URL or a header that cannot be sent. */
  constructor({ url = '', shown = url, headers, secrets = {}, fetch }: Entry, login?: Login) {
    this.login = login;
    this.#url = webUrl(url, 'Its "url"');
    this.#send = fetch ? sendWith(fetch) : sendByDefault;
    const checked = new Headers();
    const hidden = new Secrets([...Object.entries(secrets), ...this.#url.searchParams]);
    for (const [name, value] of Object.entries(headers)) {
      try {
        checked.set(name, value);
      } catch {
        throw new ConfigError(`Its header ${quote(name)} has a character that HTTP does not allow there.`);
      }
      // A server may repeat a token without its scheme.
      hidden.add([value, value.replace(/^\w+ +/, '')].map((form) => [name, form]));
    }
    this.#headers = Object.fromEntries(checked);
    this.redact = login ? (text) => hidden.redactFragment(login.redact(text)) : hidden.redactFragment;
    this.diagnosis = new Diagnosis(shown, this.redact, fetch ? undefined : proxyVariableOf(this.#url));
  }

  fetch(options: FetchOptions): Promise<Reply> {
    const { stop, mayLogIn = true } = options;
    const attempt = (authorization?: string): Promise<Reply> => this.#follow(options, authorization);
    return this.login ? this.login.send(attempt, stop, mayLogIn) : attempt();
  }

  async #follow(
    { method, url = this.#url, headers: own, body, stop }: FetchOptions,
    authorization: string | undefined,
  ): Promise<Reply> {
    for (let redirects = 0; ; redirects++) {
      stop.throwIfAborted();
      const headers = Object.assign<Record<string, string>, object, object>({}, this.#headers, own);
      if (authorization !== undefined) headers.authorization = authorization;
      const response = await this.#send(url, { method, headers, body, stop });
      const { status } = response;
      const location = status >= 300 && status < 400 && response.headers.get('location');
      if (!location || !URL.canParse(location, url.href)) return response;
      discard(response);
      url = new URL(location, url);
      // Following without our headers would not be safe either: the body is private too, and an entry's
      // `fetch` may add credentials.
      if (url.origin !== this.#url.origin)
        throw this.diagnosis.redirected(url, 'Nothing is sent to another origin.');
      if (method !== 'GET' && status !== 307 && status !== 308)
        throw this.diagnosis.redirected(url, `HTTP ${status} does not keep a ${method}.`);
      if (redirects === MAX_REDIRECTS)
        throw this.diagnosis.redirected(url, `That is more than ${MAX_REDIRECTS} redirects.`);
    }
  }
}
