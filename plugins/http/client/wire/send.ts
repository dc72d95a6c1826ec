// Chooses what carries a request: a `fetch`, or the dispatcher beneath Node's, which takes a fraction of the time.
import { abortable, isThenable } from '../../../../src/base/index.ts';
import { dispatch } from './dispatch.ts';
import { globalDispatcher, proxyDispatcherOf } from './dispatchers.ts';
import type { Send } from './exchange.ts';
import { fetchWithoutTimeouts } from './fetch-without-timeouts.ts';

let lastFetch: { readonly fetch: unknown; readonly isNodes: boolean } | undefined;

/** Returns the function that sends with `fetch`. */
export function sendWith(fetch: typeof fetchWithoutTimeouts): Send {
  return (url, { method, headers, body, stop: { signal } }) =>
    abortable(
      fetch(url.href, { method, headers: new Headers(headers), body, signal, redirect: 'manual' }),
      signal,
    );
}

const sendWithGlobalFetch = sendWith(fetchWithoutTimeouts);

/** Sends as the global `fetch` would, with no timeouts and through the environment's proxy. */
export const sendByDefault: Send = (url, request) => {
  const shared = hasNodesFetch() && globalDispatcher();
  if (!shared) return sendWithGlobalFetch(url, request);
  const proxied = proxyDispatcherOf(url);
  if (!isThenable(proxied)) return dispatch(proxied ?? shared, url, request);
  return Promise.resolve(proxied).then((dispatcher) => dispatch(dispatcher ?? shared, url, request));
};

/**
 * Whether the global `fetch` is Node's own. Another runtime's, a mock or an instrumented one must be called. It may
 * have been replaced before this module was loaded, so only its source can tell.
 */
function hasNodesFetch(): boolean {
  const { fetch } = globalThis;
  if (lastFetch?.fetch !== fetch) {
    const source = typeof fetch === 'function' ? Function.prototype.toString.call(fetch) : '';
    lastFetch = { fetch, isNodes: source.includes("require('internal/deps/undici/undici')") };
  }
  return lastFetch.isNodes;
}
