// Finds the dispatcher, undici's layer beneath `fetch`, that a request goes through.
import { type Awaitable, isRecord } from '../../../../src/base/index.ts';
import { dispatcherThrough, proxyVariableOf } from './proxy.ts';

export interface Dispatcher {
  dispatch(options: object, handler: unknown): unknown;
}

/** Where Node's fetch keeps the dispatcher that it uses, with any proxy that the app has set. */
const GLOBAL_DISPATCHER = Symbol.for(
  `undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? '') >= 8 ? 2 : 1}`,
);

/** Returns the dispatcher of Node's fetch. Node makes it at the first use of `fetch` or `Headers`. */
export function globalDispatcher(): Dispatcher | undefined {
  const shared: unknown = Reflect.get(globalThis, GLOBAL_DISPATCHER);
  return isDispatcher(shared) ? shared : undefined;
}

/** Returns the dispatcher of the environment's proxy, if `url` has one. */
export function proxyDispatcherOf(url: URL): Awaitable<Dispatcher | undefined> {
  const variable = proxyVariableOf(url);
  if (!variable || hasOwnRoutes()) return undefined;
  return dispatcherThrough(variable).then((proxied) => (isDispatcher(proxied) ? proxied : undefined));
}

/** Whether the app has set a proxy or a mock as the global dispatcher. That choice outranks the environment. */
function hasOwnRoutes(): boolean {
  return /Proxy|Mock/.test(globalDispatcher()?.constructor.name ?? '');
}

function isDispatcher(value: unknown): value is Dispatcher {
  return isRecord(value) && typeof value.dispatch === 'function';
}
