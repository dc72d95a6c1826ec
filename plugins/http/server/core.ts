// The way of a request to the endpoint, whichever adapter brought it: Host and Origin, middleware, credentials.
import { defaultLogger, ignore, kindOf, type Logger, quote, stackOf } from '../../../src/base/index.ts';
import { Loop } from '../../../src/loop/index.ts';
import { dispatch, type DispatcherOptions } from '../../mcp/internal.ts';
import type { Servable } from '../../mcp/plugin.ts';
import type { HttpSettings, Overrides } from '../config.ts';
import type { Core, Inbound, Respond } from './adapters/exchange.ts';
import { responseFrom, WebInbound } from './adapters/fetch-handler.ts';
import { checkToken, type Visitor, visitorFromHooks, visitorWith } from './credentials.ts';
import { Endpoint } from './endpoint.ts';
import { allowsOrigin, checkHost, isWellKnown, preflight, withCors } from './host-and-origin.ts';
import type { HttpServerTransport } from './http-server-transport.ts';
import { notStarted, Refusal } from './refusal.ts';

/** A part of the way. It calls `respond`, now or later, or else throws or rejects. */
type Step = (request: Inbound, respond: Respond, overrides?: Overrides) => void | Promise<void>;

/** Returns nothing once the server has started. Until then it returns a promise, which rejects with a `Refusal` if it does not. */
type Gate = () => Promise<void> | undefined;

/**
 * Starts serving `servable`. `started` settles as its setups do. A request that `isForDocument` goes to middleware
 * and no further.
 */
export function coreOn(
  transport: HttpServerTransport,
  servable: Servable,
  settings: HttpSettings,
  options: DispatcherOptions,
  isForDocument?: (request: Inbound) => boolean,
): { core: Core; started: Promise<void> } {
  const { loop = new Loop(), logger = defaultLogger } = options;
  const endpoint = new Endpoint(servable, transport, loop, settings, logger);
  const started = dispatch(servable, transport, { ...options, loop });
  let hasStarted = false;
  const settled = started.then(() => void (hasStarted = true), ignore);
  const waitForStart = async (): Promise<void> => {
    await settled;
    if (!hasStarted) throw notStarted();
  };
  const gate: Gate = () => (hasStarted ? undefined : waitForStart());
  return { core: coreBefore(endpoint, gate, settings, logger, isForDocument), started };
}

/** Returns the way to `endpoint`. */
export function coreBefore(
  endpoint: Pick<Endpoint, 'answer'>,
  gate: Gate,
  settings: HttpSettings,
  logger: Logger,
  isForDocument = (request: Inbound): boolean => isWellKnown(request, 'oauth-'),
): Core {
  const { middleware, authenticate, identify } = settings;

  const serve: Step = (request, respond, overrides) => {
    const starting = gate();
    if (starting) return starting.then(() => serve(request, respond, overrides));
    checkToken(request, settings);
    const { auth, onError } = overrides ?? {};
    const answer = (inbound: Inbound, { auth: found, caller }: Visitor): Promise<void> =>
      endpoint.answer(
        inbound,
        { auth: found, caller, onError: onError ? checked(onError, logger) : undefined },
        respond,
      );
    if (!authenticate && !identify) return answer(request, visitorWith(auth ?? undefined));
    const shown = request.toRequest();
    return visitorFromHooks(shown, settings, auth, logger).then((visitor) =>
      visitor instanceof Response ? respond(visitor) : answer(new WebInbound(shown), visitor),
    );
  };

  const ctx = { logger };
  function through(last: Step): Step {
    if (!middleware) return last;
    return async (inbound, respond) => {
      const request = inbound.toRequest();
      const response = await middleware(
        request,
        (next = request, overrides = {}) => responseFrom(answering(logger, last, overrides), next),
        ctx,
      );
      if (response instanceof Response) return respond(response);
      throw new TypeError(
        `middleware must return a Response, such as that of next(), not ${kindOf(response)}.`,
      );
    };
  }
  const [throughMiddleware, toDocument] = [through(serve), through(notFound)];
  const route: Step = (request, respond) => {
    // Middleware may let a request for a document through unchecked, so that must never reach the endpoint.
    if (isForDocument(request)) return toDocument(request, respond);
    const overrides = middleware && admitted(middleware, request);
    return overrides ? serve(request, respond, overrides) : throughMiddleware(request, respond);
  };
  const routeOrRefuse = answering(logger, route);

  return answering(logger, (request, respond) => {
    checkHost(request, settings);
    const origin = request.headers.get('origin');
    if (origin === null) return route(request, respond);
    if (!allowsOrigin(origin, settings)) {
      // Any page may ask for a public document. It can read the answer only if middleware adds CORS headers.
      if (isForDocument(request) && ['GET', 'HEAD', 'OPTIONS'].includes(request.method))
        return toDocument(request, respond);
      throw new Refusal(403, `The origin ${quote(origin)} is not allowed. Add it to allowedOrigins.`);
    }
    const respondToPage: Respond = (answer) => respond(withCors(origin, answer));
    return request.method === 'OPTIONS'
      ? respondToPage(preflight(request))
      : routeOrRefuse(request, respondToPage);
  });
}

const notFound: Step = () => {
  throw new Refusal(404, 'There is no such document, and MCP is not served at this path.');
};

/** Only a plain object lets a request in, since a promise or a `Response` may be meant to keep it out. */
function admitted(
  middleware: NonNullable<HttpSettings['middleware']>,
  { method, url, headers }: Inbound,
): Overrides | undefined {
  const overrides = middleware.admit?.({ method, url, headers });
  if (!overrides) return undefined;
  if (Object.getPrototypeOf(overrides) === Object.prototype) return overrides;
  throw new TypeError(`middleware.admit must return a plain object or nothing, not ${kindOf(overrides)}.`);
}

/** A hook that fails, or returns what no response can have, must not cost the client its answer. */
function checked(onError: NonNullable<Overrides['onError']>, logger: Logger): Overrides['onError'] {
  return (error) => {
    try {
      const head = onError(error);
      if (!head) return undefined;
      const { status } = head;
      if (status >= 400 && status <= 599)
        return { status, headers: Object.fromEntries(new Headers(head.headers)) };
      throw new TypeError('It must return nothing, or an object with a status from 400 to 599.');
    } catch (failure) {
      logger.error(`The onError of an HTTP middleware failed: ${stackOf(failure)}`);
      return undefined;
    }
  };
}

/** Turns what `step` throws into a response. The cause of a fault goes to the log, never to the client. */
function answering(logger: Logger, step: Step, overrides?: Overrides): Core {
  return (request, respond) => {
    const refuse = (error: unknown): void => {
      if (error instanceof Refusal) return respond(error.answer);
      logger.error(`An HTTP request failed: ${stackOf(error)}`);
      respond(new Refusal(500, 'The server failed. Its log says why.').answer);
    };
    try {
      step(request, respond, overrides)?.catch(refuse);
    } catch (error) {
      refuse(error);
    }
  };
}
