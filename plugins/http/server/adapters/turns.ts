import type { BodySink } from './exchange.ts';

/** The bodies that have ended in this turn of the event loop. There is at most one for each open request. */
let ended: BodySink[] = [];
/** The connection of the latest body. */
let lastSocket: object | undefined;

/**
 * Ends a body once all ready sockets have been read. Requests that are served in a row cost far less than with
 * system calls between them, which leave the processor's caches cold. A connection that is alone in sending has
 * none to wait for.
 */
export function endInTurn(sink: BodySink, socket: object): void {
  if (ended.length === 0 && lastSocket === socket) return sink.end();
  lastSocket = socket;
  if (ended.push(sink) === 1) setImmediate(endAll);
}

function endAll(): void {
  const all = ended;
  ended = [];
  for (const sink of all) sink.end();
}
