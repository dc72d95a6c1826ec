import type { EventEmitter } from 'node:events';
import { LONGEST_DELAY } from './clock.ts';
import type { Fired, Wake } from './wake.ts';

const EVENTS = {
  readable: ['readable', 'end', 'error', 'close'],
  writable: ['drain', 'error', 'close'],
  exit: ['exit', 'error'],
} as const;

/** One wake, tied to the Node events behind it. */
export class Watch {
  readonly #wake: Wake;
  readonly #emitter: EventEmitter;
  /** The one event or signal that is waited for, if the wake names one. */
  readonly #name: string | undefined;
  #fired: Fired[] | undefined;
  readonly #listener: (...args: unknown[]) => void;
  /** A signal listener alone does not keep Node running, and a source that waits for one should. */
  readonly #keepAlive: NodeJS.Timeout | undefined;
  #bytesOffered = 0;

  constructor(wake: Wake, onFire: () => void) {
    const coalesced: Fired = { ...wake, args: [] };
    this.#wake = wake;
    this.#emitter = emitterOf(wake);
    this.#name = nameOf(wake);
    this.#listener = (...args) => {
      if (wake.kind === 'event') (this.#fired ??= []).push({ ...wake, args });
      else if (!this.#fired) this.#fired = [coalesced];
      else if (wake.kind === 'signal') this.#fired.push(coalesced);
      onFire();
    };
    for (const event of eventsOf(wake)) this.#emitter.on(event, this.#listener);
    if (wake.kind === 'signal') this.#keepAlive = setInterval(() => {}, LONGEST_DELAY);
    if (isOver(wake)) this.#listener();
  }

  matches(wake: Wake): boolean {
    return wake.kind === this.#wake.kind && emitterOf(wake) === this.#emitter && nameOf(wake) === this.#name;
  }

  /**
   * Fires if the stream is ready now. Bytes that the source was offered and left unread do not count, or the loop
   * would wake it without end.
   */
  fireIfReady(): void {
    const wake = this.#wake;
    if (wake.kind === 'readable') {
      const bytes = wake.stream.readableLength;
      // An empty read makes the stream report an end that came while nobody listened. It also restarts a
      // terminal's stream, which stops after each chunk.
      if (bytes === 0) wake.stream.read(0);
      else if (bytes !== this.#bytesOffered) this.#listener();
    } else if (wake.kind === 'writable' && wake.stream.writable && !wake.stream.writableNeedDrain) {
      this.#listener();
    }
  }

  /** Returns what has fired since the last call, if anything has. */
  collect(): Fired[] | undefined {
    if (this.#wake.kind === 'readable') this.#bytesOffered = this.#wake.stream.readableLength;
    const fired = this.#fired;
    this.#fired = undefined;
    return fired;
  }

  stop(): void {
    for (const event of eventsOf(this.#wake)) this.#emitter.off(event, this.#listener);
    clearInterval(this.#keepAlive);
  }
}

function emitterOf(wake: Wake): EventEmitter {
  if (wake.kind === 'readable' || wake.kind === 'writable') return wake.stream;
  if (wake.kind === 'exit') return wake.child;
  return wake.kind === 'signal' ? process : wake.emitter;
}

function nameOf(wake: Wake): string | undefined {
  if (wake.kind === 'signal') return wake.signal;
  return wake.kind === 'event' ? wake.event : undefined;
}

function eventsOf(wake: Wake): readonly string[] {
  if (wake.kind === 'signal') return [wake.signal];
  return wake.kind === 'event' ? [wake.event] : EVENTS[wake.kind];
}

/** Returns whether the stream or child has already finished, so that no further event will come. */
function isOver(wake: Wake): boolean {
  if (wake.kind === 'readable') return !wake.stream.readable;
  if (wake.kind === 'writable') return wake.stream.destroyed;
  return wake.kind === 'exit' && (wake.child.exitCode !== null || wake.child.signalCode !== null);
}
