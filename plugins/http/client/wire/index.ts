// What carries one HTTP request. The client above it is the same for all carriers.
export type { Reply, Send } from './exchange.ts';
export { fetchWithoutTimeouts } from './fetch-without-timeouts.ts';
export { dispatcherThrough, proxyVariableOf } from './proxy.ts';
export { sendByDefault, sendWith } from './send.ts';
export { Stop } from './stop.ts';
