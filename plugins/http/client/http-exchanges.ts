import { fieldsOf, ignore, isList, messageOf } from '../../../src/base/index.ts';
import { type Loop, within } from '../../../src/loop/index.ts';
import { ConnectionError, type Message } from '../../mcp/index.ts';
import { flawOf } from '../../mcp/internal.ts';
import { isMessage, parseJsonRpc } from '../../mcp/plugin.ts';
import { HEADER } from '../headers.ts';
import { type Cursor, discard, EVENT_STREAM, eventsOf, isEventStream, textOf } from './bodies.ts';
import { ReconnectPace } from './reconnect-pace.ts';
import { refusesSession, sessionAfter } from './session-check.ts';
import type { FetchOptions, UrlFetcher } from './url-fetcher.ts';
import { type Reply, Stop } from './wire/index.ts';

export interface ExchangeCallbacks {
  warn(warning: Error): void;
  sessionEnded(cause: ConnectionError): void;
}

/** Receives the messages in an HTTP response. */
export interface Receiver {
  readonly stop: Stop;
  receive(message: Message): Promise<void>;
}

/** Receives the messages in the HTTP response to one JSON-RPC request. */
export interface RequestReceiver extends Receiver {
  readonly method: string;
  readonly isModern: boolean;
  isAnswered(): boolean;
}

/** The headers of one request, with names in lower case. They are added to in place, since spreading them is slow. */
type OwnHeaders = Record<string, string>;

const ACCEPT = `application/json, ${EVENT_STREAM}`;
const LONGEST_PAUSE = 30_000;
/** A call waits behind a resumed stream, so that is tried more often. */
const LONGEST_RESUME_PAUSE = 5000;
const PING_TIMEOUT = 5000;
const MAX_FAILED_RESUMES = 3;

/**
 * Makes the POST, GET and DELETE requests of Streamable HTTP to one server, and keeps a legacy server's
 * session id.
 */
export class HttpExchanges {
  revision: string | undefined;
  readonly #fetcher: UrlFetcher;
  readonly #loop: Loop;
  readonly #callbacks: ExchangeCallbacks;
  #sessionId: string | undefined;
  /** Set once the server has shown that it no longer knows the session. No message is posted after that. */
  #ended: ConnectionError | undefined;

  constructor(fetcher: UrlFetcher, loop: Loop, callbacks: ExchangeCallbacks) {
    this.#fetcher = fetcher;
    this.#loop = loop;
    this.#callbacks = callbacks;
  }

  /** Posts a request. Throws unless it gets an answer. The error has `neverRan` if the session had ended. */
  async postRequest(body: string, headers: OwnHeaders, receiver: RequestReceiver): Promise<void> {
    if (this.#ended) throw this.#ended.with({ neverRan: true });
    // A modern server's stream is opened again whenever it ends, as a legacy one's GET stream is.
    const mayLogIn = receiver.method !== 'subscriptions/listen';
    const response = await this.#post(body, headers, receiver.stop, mayLogIn);
    if (receiver.method === 'initialize' && response.ok)
      this.#sessionId = response.headers.get(HEADER.sessionId) ?? undefined;
    if (isEventStream(response)) return this.#follow(response, receiver);
    const text = await textOf(response);
    const ended = await this.#checkSession(response, text, receiver.stop);
    if (ended) throw ended.with({ neverRan: true });
    const failure = (): ConnectionError => this.#fetcher.diagnosis.ofResponse(response, text);
    if (response.status === 401 || response.status === 403) throw failure();
    const { messages, flaw } = messagesIn(text);
    // A server that refuses a POST before reading its body cannot know the request's id, so the id of an
    // error is not trusted.
    for (const message of messages)
      await receiver.receive(
        message.method === undefined && message.error ? { ...message, id: null } : message,
      );
    if (receiver.isAnswered()) return;
    throw flaw && response.ok && text.startsWith('{')
      ? this.#fetcher.diagnosis.invalid(text, flaw)
      : failure();
  }

  /** Posts a notification or a response. Throws unless it is accepted. */
  async postOneWay(body: string, headers: OwnHeaders, stop: Stop, mayLogIn: boolean): Promise<void> {
    if (this.#ended) throw this.#ended;
    const response = await this.#post(body, headers, stop, mayLogIn);
    if (response.ok) return discard(response);
    throw await this.#refusal(response, stop);
  }

  /** Keeps the legacy GET stream open, if the server has one. Calls `onTried` after each try to open it. */
  async listen(receiver: Receiver, onTried: () => void): Promise<void> {
    const cursor: Cursor = {};
    const pace = new ReconnectPace(this.#loop, cursor, LONGEST_PAUSE);
    let hasOpened = false;
    for (let failures = 0; ; failures++) {
      try {
        const response = await this.#get(cursor, receiver.stop).finally(onTried);
        if (isEventStream(response)) {
          hasOpened = true;
          failures = 0;
          await pace.watch((onMessage) => this.#read(response, cursor, receiver, onMessage));
        } else if (hasOpened || response.status >= 500) {
          // The server may be refusing the Last-Event-ID, so the next try goes without it.
          cursor.lastEventId = undefined;
          throw await this.#refusal(response, receiver.stop);
        } else {
          // The server has no GET stream. That is not always a 405: one with no route for GET answers 404
          // although the session is alive.
          return discard(response);
        }
      } catch (error) {
        receiver.stop.throwIfAborted();
        if (this.#ended) return;
        const failure = this.#fetcher.diagnosis.ofThrown(error);
        if (failure.code === 'DENIED' && !hasOpened) return;
        if (failures === MAX_FAILED_RESUMES || failure.code === 'TOO_LARGE')
          this.#callbacks.warn(failure.with({ phase: 'the stream of notifications' }));
      }
      await pace.pause(receiver.stop.signal);
    }
  }

  /** Ends the session, if there is one. */
  async deleteSession(stop: Stop): Promise<void> {
    if (this.#sessionId && !this.#ended) discard(await this.#fetch('DELETE', {}, stop));
  }

  /**
   * Reads a request's event stream until its response comes. A legacy server's stream is resumed if it
   * breaks.
   */
  async #follow(first: Reply, receiver: RequestReceiver): Promise<void> {
    const { diagnosis } = this.#fetcher;
    const cursor: Cursor = {};
    const pace = new ReconnectPace(this.#loop, cursor, LONGEST_RESUME_PAUSE);
    let opened: Reply | undefined = first;
    for (let failures = 0; ; failures++, opened = undefined) {
      let failure: ConnectionError | undefined;
      try {
        const response = opened ?? (await this.#get(cursor, receiver.stop));
        if (!isEventStream(response)) throw await this.#refusal(response, receiver.stop);
        failures = 0;
        await pace.watch((onMessage) => this.#read(response, cursor, receiver, onMessage));
      } catch (error) {
        failure = diagnosis.ofThrown(error);
      }
      if (receiver.isAnswered()) return;
      failure ??= diagnosis.dropped('Its stream ended with no answer.');
      const isTransient = !this.#ended && ['CLOSED', 'SPAWN_FAILED', 'TIMEOUT'].includes(failure.code);
      if (receiver.isModern || !cursor.lastEventId || !isTransient || failures === MAX_FAILED_RESUMES)
        throw failure;
      await pace.pause(receiver.stop.signal);
    }
  }

  async #read(response: Reply, cursor: Cursor, receiver: Receiver, onMessage: () => void): Promise<void> {
    const { diagnosis } = this.#fetcher;
    let hasWarned = false;
    for await (const { event = 'message', data } of eventsOf(response, cursor)) {
      if (event === 'endpoint') throw diagnosis.oldTransport();
      if (event !== 'message' || !data.trim()) continue;
      const { messages, flaw, isResponse } = messagesIn(data);
      if (flaw && isResponse) throw diagnosis.invalid(data, flaw);
      if (flaw && !hasWarned) this.#callbacks.warn(diagnosis.invalid(data, flaw));
      hasWarned ||= flaw !== undefined;
      if (messages.length > 0) onMessage();
      for (const message of messages) await receiver.receive(message);
    }
  }

  async #refusal(response: Reply, stop: Stop): Promise<ConnectionError> {
    const text = await textOf(response);
    return (
      (await this.#checkSession(response, text, stop)) ?? this.#fetcher.diagnosis.ofResponse(response, text)
    );
  }

  /** Returns the error to fail with, if the server refused a request because the session has ended. */
  async #checkSession({ status }: Reply, text: string, stop: Stop): Promise<ConnectionError | undefined> {
    const session = this.#sessionId ? sessionAfter(status, text) : 'alive';
    if (session === 'alive' || (session === 'unclear' && !(await this.#refusesPing(text, stop))))
      return undefined;
    if (!this.#ended) this.#callbacks.sessionEnded((this.#ended = this.#fetcher.diagnosis.sessionEnded()));
    return this.#ended;
  }

  /** A server that refuses even a `ping` has lost the session, in whatever words it says so. */
  async #refusesPing(refusal: string, outer: Stop): Promise<boolean> {
    const ping = { jsonrpc: '2.0', id: crypto.randomUUID(), method: 'ping' } as const;
    const stop = new Stop();
    const unlink = outer.onAbort(() => stop.abort());
    let isRefused = false;
    const ask = async (): Promise<void> => {
      const response = await this.#post(JSON.stringify(ping), { 'mcp-method': ping.method }, stop);
      isRefused = !response.ok && refusesSession(response.status, await textOf(response), refusal);
    };
    await within(this.#loop, PING_TIMEOUT, ask().catch(ignore));
    unlink();
    stop.abort();
    return isRefused;
  }

  #post(body: string, headers: OwnHeaders, stop: Stop, mayLogIn = false): Promise<Reply> {
    headers.accept = ACCEPT;
    headers['content-type'] = 'application/json';
    return this.#fetch('POST', headers, stop, body, mayLogIn);
  }

  #get({ lastEventId }: Cursor, stop: Stop): Promise<Reply> {
    // Each character of a header is sent as one byte, so the id is encoded as UTF-8 first.
    const place = lastEventId && { 'last-event-id': Buffer.from(lastEventId).toString('latin1') };
    return this.#fetch('GET', { accept: EVENT_STREAM, ...place }, stop);
  }

  #fetch(
    method: FetchOptions['method'],
    headers: OwnHeaders,
    stop: Stop,
    body?: string,
    mayLogIn = false,
  ): Promise<Reply> {
    if (this.revision) headers['mcp-protocol-version'] ??= this.revision;
    if (this.#sessionId) headers['mcp-session-id'] = this.#sessionId;
    return this.#fetcher.fetch({ method, headers, body, stop, mayLogIn });
  }
}

/**
 * Returns the messages in a body or an event. If something in it is not a valid message, `flaw` says why, and
 * `isResponse` says whether it was meant as a response.
 */
function messagesIn(text: string): { messages: Message[]; flaw?: string; isResponse?: boolean } {
  try {
    const parsed = parseJsonRpc(text);
    const values = isList(parsed) ? parsed : [parsed];
    const messages = values.filter(isMessage);
    if (messages.length === values.length) return { messages };
    const flawed = values.find((value) => !isMessage(value));
    const { id, method } = fieldsOf(flawed);
    return { messages, flaw: flawOf(flawed), isResponse: id !== undefined && method === undefined };
  } catch (error) {
    return { messages: [], flaw: error instanceof RangeError ? messageOf(error) : 'the JSON is broken' };
  }
}
