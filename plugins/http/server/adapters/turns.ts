// The requests of one turn of the event loop are all read, then all served, then all answered. With system calls
// between them, each would find the processor's caches cold and cost half as much again.
import type { BodySink } from './exchange.ts';

/** After this many milliseconds of serving, responses no longer wait for the rest of their turn. */
const MAX_HOLD = 5;

/** The bodies that have ended in this turn. There is at most one for each open request, as there is in `held`. */
let ended: BodySink[] = [];
/** The responses that wait, while the requests of a turn are served. */
let held: (() => void)[] | undefined;
let heldSince = 0;
/** The connection of the latest body. */
let lastSocket: object | undefined;

/** Ends a body once all ready sockets have been read. A connection that is alone in sending waits for no other. */
export function endInTurn(sink: BodySink, socket: object): void {
  if (ended.length === 0 && lastSocket === socket) return sink.end();
  lastSocket = socket;
  if (ended.push(sink) === 1) setImmediate(endAll);
}

/** Calls `send`, which must not throw, once the other requests of this turn have been served as far as they can be. */
export function sendInTurn(send: () => void): void {
  if (!held) return send();
  held.push(send);
  if (performance.now() - heldSince > MAX_HOLD) sendAll();
}

function endAll(): void {
  const all = ended;
  ended = [];
  if (all.length > 1) {
    held ??= [];
    heldSince = performance.now();
    // A tick that a microtask asks for comes after all microtasks.
    queueMicrotask(() => process.nextTick(sendAll));
  }
  for (const sink of all) sink.end();
}

function sendAll(): void {
  const all = held ?? [];
  held = undefined;
  for (const send of all) send();
}
