import { fieldsOf, ignore, type Logger, messageOf } from '../../../../src/base/index.ts';
import { type Loop, within } from '../../../../src/loop/index.ts';
import { dispatch } from '../../../mcp/internal.ts';
import type { Servable } from '../../../mcp/plugin.ts';
import type { HttpSettings } from '../../config.ts';
import type { Inbound, Respond } from './exchange.ts';
import type { Visitor } from '../credentials.ts';
import { Endpoint } from '../endpoint.ts';
import { HttpServerTransport } from '../http-server-transport.ts';
import { notStarted, Refusal } from '../refusal.ts';

/** How long a request waits for the setups. They run in the first request, and their own timeout ends with that. */
const START_TIMEOUT = 30_000;

/** Whether this is workerd, which lets no request use the promises, timers or streams of another. */
export function isolatesRequests(): boolean {
  return fieldsOf(Reflect.get(globalThis, 'navigator')).userAgent === 'Cloudflare-Workers';
}

/** Gives each request a transport and an endpoint of its own. Requests share only the server, its setups and the key. */
export class IsolatedEndpoint {
  readonly #servable: Servable;
  readonly #settings: HttpSettings;
  readonly #host: { loop: Loop; logger: Logger };
  /** Carries no request. The server stays set up until it closes. */
  readonly #holder: HttpServerTransport;
  #stateKey: string | undefined;
  #started: Promise<void> | undefined;
  #state: 'starting' | 'started' | 'failed' = 'starting';

  /** It starts nothing, since workerd allows no timer and no random number outside a request. */
  constructor(
    servable: Servable,
    settings: HttpSettings,
    { stateKey, ...host }: { loop: Loop; logger: Logger; stateKey: string | undefined },
  ) {
    this.#servable = servable;
    this.#settings = { ...settings, isIsolated: true };
    this.#host = host;
    this.#holder = new HttpServerTransport(host.logger);
    this.#stateKey = stateKey;
  }

  /** Runs the setups, unless they have been started, and settles as they do. */
  ready(): Promise<void> {
    return (this.#started ??= dispatch(this.#servable, this.#holder, this.#host).then(
      () => void (this.#state = 'started'),
      (error: unknown) => {
        this.#state = 'failed';
        this.#host.logger.error(messageOf(error));
        throw error;
      },
    ));
  }

  gate(): Promise<void> | undefined {
    return this.#state === 'started' ? undefined : this.#waitForStart();
  }

  async answer(request: Inbound, visitor: Visitor, respond: Respond): Promise<void> {
    await this.#holder.admit();
    const { loop, logger } = this.#host;
    const transport = new HttpServerTransport(logger);
    const stateKey = (this.#stateKey ??= crypto.randomUUID());
    await dispatch(this.#servable, transport, { loop, logger, stateKey, isIsolated: true });
    const endpoint = new Endpoint(this.#servable, transport, loop, this.#settings, logger);
    return endpoint.answer(request, visitor, respond);
  }

  close(): Promise<void> {
    return this.#holder.close();
  }

  async #waitForStart(): Promise<void> {
    // Without a timer of its own, workerd would also end a request that waits for another as hung.
    if (this.#state === 'starting') await within(this.#host.loop, START_TIMEOUT, this.ready().catch(ignore));
    if (this.#state === 'failed') throw notStarted();
    if (this.#state === 'starting')
      throw new Refusal(
        503,
        `The server's setups have not ended after ${START_TIMEOUT / 1000} s. Try again later.`,
      );
  }
}
