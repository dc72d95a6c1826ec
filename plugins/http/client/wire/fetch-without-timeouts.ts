import { type Dispatcher, globalDispatcher, proxyDispatcherOf } from './dispatchers.ts';

/**
 * Node's fetch without its 300 s timeouts for headers and body, and through the environment's proxy. The
 * entry's own timeouts limit a call instead.
 */
export async function fetchWithoutTimeouts(url: string, init: RequestInit): Promise<Response> {
  const proxied = await proxyDispatcherOf(new URL(url));
  const dispatcher: unknown = {
    dispatch(options, handler) {
      const chosen = proxied ?? globalDispatcher();
      if (!chosen) throw new Error('This runtime has no dispatcher for fetch. Give the entry a "fetch"');
      return chosen.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
    },
  } satisfies Dispatcher;
  return fetch(url, Object.assign({}, init, { dispatcher }));
}
