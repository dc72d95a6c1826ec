import type { IncomingMessage, ServerResponse } from 'node:http';
import { Refusal } from '../refusal.ts';
import { Answer, type Respond } from './exchange.ts';
import { coreOf } from './fetch-handler.ts';
import { type Address, type Incoming, NodeInbound } from './node-inbound.ts';
import { sendInTurn } from './turns.ts';

type Listener = (incoming: IncomingMessage, outgoing: ServerResponse) => void;

/** No `Request` can have one of these. */
const FORBIDDEN_METHODS = new Set<unknown>(['CONNECT', 'TRACE', 'TRACK']);

/**
 * Turns a handler of web `Request`s into a request listener for node:http or Express. If the handler rejects,
 * the connection is destroyed. Pass the result of `createHttpHandler()` itself where you can: it is then served
 * with no `Request` or `Response` unless a hook needs them, which is several times as fast.
 *
 * @example
 * http.createServer(nodeListener(handler)).listen(3000, '127.0.0.1');
 * expressApp.all('/mcp', nodeListener(handler));
 */
export function nodeListener(
  handler: (request: Request) => Promise<Response>,
): (incoming: IncomingMessage, outgoing: ServerResponse) => void {
  return listenerOf(
    coreOf(handler) ?? (async (request, respond) => respond(await handler(request.toRequest()))),
  );
}

/** @internal Returns a listener that calls `serve`, and destroys the connection if that rejects. */
export function listenerOf(
  serve: (request: NodeInbound, respond: Respond) => void | Promise<void>,
): Listener {
  const addressOf = addressReader();
  return (incoming, outgoing) => {
    const address = addressOf(incoming);
    if (!address || FORBIDDEN_METHODS.has(incoming.method))
      return send(
        new Refusal(400, 'The method, the URL or the Host header cannot be used.').answer,
        outgoing,
      );
    const request = new NodeInbound(incoming, outgoing, address);
    serve(request, (answer) => {
      request.discardRest();
      sendInTurn(() => send(answer, outgoing));
    })?.catch(() => outgoing.destroy());
  };
}

/** Returns a function that reads a request's URL. It remembers the last, since nearly all requests have the same. */
function addressReader(): (incoming: Incoming) => Address | undefined {
  let last: { target: string; host: string; scheme: string; address: Address | undefined } | undefined;
  return ({ url = '/', originalUrl: target = url, headers: { host = '' }, socket }) => {
    const scheme = 'encrypted' in socket ? 'https' : 'http';
    if (last?.target !== target || last.host !== host || last.scheme !== scheme)
      last = { target, host, scheme, address: parseAddress(target, `${scheme}://${host}`) };
    return last.address;
  };
}

function parseAddress(target: string, base: string): Address | undefined {
  try {
    const { href, pathname, username, password } = new URL(target, base);
    return username || password ? undefined : { href, pathname };
  } catch {
    return undefined;
  }
}

function send(answer: Answer | Response, outgoing: ServerResponse): void {
  try {
    const { status, body } = answer;
    const isOwn = answer instanceof Answer;
    // `writeHead` is quickest, but would replace a header that a framework has set.
    if (isOwn && typeof body === 'string' && outgoing.getHeaderNames().length === 0) {
      const headers = { ...answer.headers, 'content-length': Buffer.byteLength(body) };
      return void outgoing.writeHead(status, headers).end(body);
    }
    outgoing.statusCode = status;
    for (const [name, value] of isOwn ? Object.entries(answer.headers) : answer.headers)
      outgoing.appendHeader(name, value);
    if (!body || typeof body === 'string') return void outgoing.end(body ?? undefined);
    const { promises, Readable } = process.getBuiltinModule('node:stream');
    promises.pipeline(Readable.fromWeb(body), outgoing).catch(() => outgoing.destroy());
  } catch {
    outgoing.destroy();
  }
}
