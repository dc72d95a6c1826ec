import type { EventSourceMessage } from 'eventsource-parser';
import { excerpt, type Redact, Secrets } from '../../../../src/base/index.ts';
import { ConnectionError, type Entry, type Message } from '../../../mcp/index.ts';
import { discard, EVENT_STREAM, eventsOf, isEventStream, textOf } from '../bodies.ts';
import { Diagnosis } from '../diagnosis.ts';
import type { Login } from '../login.ts';
import type { UrlFetcher } from '../url-fetcher.ts';
import { proxyVariableOf, type Stop } from '../wire/index.ts';

const USE_HTTP =
  'If it speaks Streamable HTTP, give the entry type: "http". If not, check the path of "url".';

/** Makes the HTTP requests of HTTP+SSE: one GET for the server's stream, and POSTs to the endpoint that it names. */
export class Channel {
  readonly diagnosis: Diagnosis;
  /** The time that stands still while a person logs in, if the entry uses OAuth. */
  readonly clock: Login['clock'] | undefined;
  /** Whether the server has shown that it speaks HTTP+SSE, by starting its stream with an `endpoint` event. */
  isRecognized = false;
  readonly #fetcher: UrlFetcher;
  readonly #url: URL;
  readonly #session = new Secrets();
  #endpoint: URL | undefined;
  #hasAccepted = false;

  constructor(entry: Entry, fetcher: UrlFetcher) {
    const { url = '', shown = url } = entry;
    this.#fetcher = fetcher;
    this.clock = this.#fetcher.login?.clock;
    this.#url = new URL(url);
    this.diagnosis = new Diagnosis(shown, this.redact, entry.fetch ? undefined : proxyVariableOf(this.#url));
  }

  /** Hides the entry's secrets and the session id. */
  readonly redact: Redact = (text) => this.#fetcher.redact(this.#session.redactFragment(text));

  /** Hides the login's tokens in a message that reports a failure. */
  withoutTokens(message: Message): Message {
    return this.#fetcher.login?.withoutTokens(message) ?? message;
  }

  /** Opens the stream, and returns its events. */
  async listen(stop: Stop): Promise<AsyncGenerator<EventSourceMessage>> {
    const response = await this.#fetcher.fetch({ method: 'GET', headers: { accept: EVENT_STREAM }, stop });
    if (isEventStream(response)) return eventsOf(response, {});
    const { status } = response;
    if (status >= 400 && ![400, 404, 405, 406].includes(status))
      throw this.diagnosis.ofResponse(response, await textOf(response));
    discard(response);
    const what = `answered the GET of HTTP+SSE with HTTP ${status} and no event stream`;
    throw new ConnectionError('INVALID_RESPONSE', what, { hint: USE_HTTP });
  }

  /** Reads the first event, which must name an endpoint of the stream's own origin. */
  async readEndpoint(events: AsyncGenerator<EventSourceMessage>): Promise<void> {
    let next = await events.next();
    // A comment that keeps the stream alive arrives as an event with no data.
    while (!next.done && !next.value.data.trim()) next = await events.next();
    if (next.done || next.value.event !== 'endpoint')
      throw new ConnectionError('INVALID_RESPONSE', 'did not start its stream with an "endpoint" event', {
        hint: USE_HTTP,
      });
    this.isRecognized = true;
    const { data } = next.value;
    if (!URL.canParse(data, this.#url.href))
      throw new ConnectionError('INVALID_RESPONSE', 'named an endpoint that is no URL');
    const endpoint = new URL(data, this.#url);
    if (endpoint.origin !== this.#url.origin || endpoint.username || endpoint.password) {
      const what = `named an endpoint at ${excerpt(endpoint.origin, this.redact)}`;
      const hint =
        'Nothing is sent to another origin, or to a URL with a user. If you trust that origin, put it in "url". A server behind a proxy must name its public address, or only a path.';
      throw new ConnectionError('INVALID_RESPONSE', what, { hint });
    }
    // Servers put the session id in the query or in the path, where a short word is no id.
    const segments = endpoint.pathname.split('/').filter((segment) => /\d|.{16}/.test(segment));
    this.#session.add([...endpoint.searchParams.values(), ...segments].map((value) => ['session', value]));
    this.#endpoint = endpoint;
  }

  /** Posts a message, and throws unless it is accepted. The error has `neverRan` and `CLOSED` if the session has ended. */
  async post(body: string, stop: Stop, mayLogIn: boolean): Promise<void> {
    const headers = { 'content-type': 'application/json' };
    const response = await this.#fetcher.fetch({
      method: 'POST',
      url: this.#endpoint,
      headers,
      body,
      stop,
      mayLogIn,
    });
    if (response.ok) {
      this.#hasAccepted = true;
      return discard(response);
    }
    const text = await textOf(response);
    if (this.#hasAccepted && response.status === 404)
      throw this.diagnosis.sessionEnded().with({ neverRan: true });
    if (![400, 404, 405].includes(response.status)) throw this.diagnosis.ofResponse(response, text);
    // The usual advice for these statuses is about "url", which the open stream has shown to be right.
    const hint = text.trim() ? `It said: ${excerpt(text.trim(), this.redact)}` : undefined;
    const what = `refused a message with HTTP ${response.status} at the endpoint that its stream named`;
    throw new ConnectionError('INVALID_RESPONSE', what, { hint });
  }
}
