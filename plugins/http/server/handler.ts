import { Settings } from '../../../src/app/index.ts';
import { defaultLogger, messageOf } from '../../../src/base/index.ts';
import { Loop } from '../../../src/loop/index.ts';
import type { ServeOptions } from '../../mcp/index.ts';
import { checkServable, sealingKey } from '../../mcp/internal.ts';
import type { Servable } from '../../mcp/plugin.ts';
import { type HttpConfig, readHttpSettings } from '../config.ts';
import { fetchHandler } from './adapters/fetch-handler.ts';
import { coreBefore, coreOn } from './core.ts';
import { guardUnsetToken } from './credentials.ts';
import { HttpServerTransport } from './http-server-transport.ts';
import { IsolatedEndpoint, isolatesRequests } from './adapters/isolated-endpoint.ts';

/** The options of `createHttpHandler()`: the keys of `http.config.ts`, and `stateKey`, `logger` and `loop`. */
export interface HttpHandlerOptions extends HttpConfig, ServeOptions {
  /**
   * A secret of 16 characters or more that seals `requestState`. Processes that share it can continue each
   * other's calls after an input request.
   * @default a random key for each process
   */
  stateKey?: string;
}

/** An MCP endpoint as a function from a web `Request` to a `Response`. */
export interface HttpHandler {
  /** Answers one HTTP request. It never rejects: a failure becomes a response with an error status. */
  (request: Request): Promise<Response>;
  /**
   * Resolves once the server's setups have run. Requests wait for them by themselves, so await this only to stop your
   * own start if one fails.
   * @throws The reason of a setup that fails, which is also logged. Every request then gets status 503.
   */
  ready(): Promise<void>;
  /** Refuses new requests, allows running ones 10 s to finish, ends every stream and session, and runs the teardowns. */
  close(): Promise<void>;
}

/**
 * Returns a handler that serves `server` over Streamable HTTP, in every revision, at whatever path it is
 * mounted. A request for OAuth's documents, `/.well-known/oauth-*`, goes only to `middleware`.
 *
 * On Cloudflare Workers each request is served alone: there are no sessions and no subscriptions, the setups run at
 * the first request, and a handler that asks the client is run again with the answer.
 *
 * @throws {TypeError} If `server` is not a server.
 * @throws {ConfigError} If an option is unknown or invalid.
 * @example
 * const handler = createHttpHandler(server, { token: process.env.MCP_TOKEN ?? '' });
 * hono.all('/mcp', (c) => handler(c.req.raw));
 */
export function createHttpHandler(server: Servable, options: HttpHandlerOptions = {}): HttpHandler {
  checkServable('createHttpHandler()', server);
  const { loop = new Loop(), logger = defaultLogger, ...values } = options;
  const given = { source: 'createHttpHandler()', values };
  const { stateKey, ...settings } = new Settings([given]).read((all) => ({
    ...readHttpSettings(all),
    stateKey: all.get('stateKey', sealingKey),
  }));
  const guarded = guardUnsetToken(settings, given, logger);
  if (isolatesRequests()) {
    const endpoint = new IsolatedEndpoint(server, guarded, { loop, logger, stateKey });
    const handler = fetchHandler(coreBefore(endpoint, () => endpoint.gate(), guarded, logger));
    return Object.assign(handler, { ready: () => endpoint.ready(), close: () => endpoint.close() });
  }
  const transport = new HttpServerTransport(logger);
  const { core, started } = coreOn(transport, server, guarded, { loop, logger, stateKey });
  started.catch((error: unknown) => logger.error(messageOf(error)));
  return Object.assign(fetchHandler(core), { ready: () => started, close: () => transport.close() });
}
