import type { ChildProcess } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';

/** Something to wait for. A stream's wakes also fire when it ends or fails. */
export type Wake =
  | { kind: 'readable'; stream: Readable }
  | { kind: 'writable'; stream: Writable }
  | { kind: 'exit'; child: ChildProcess }
  | { kind: 'signal'; signal: NodeJS.Signals }
  | { kind: 'event'; emitter: EventEmitter; event: string };

/** A wake that fired. `args` holds an event's arguments, and is empty for the other kinds. */
export type Fired = Wake & { readonly args: readonly unknown[] };

export interface WakeSource {
  /** What the source waits for now. It is asked again after each `woke`, and on `refresh()`. */
  wakes(): readonly Wake[];
  /** Each wake that fired since the last turn: a stream's once, an event's once for each emit. */
  woke(fired: readonly Fired[]): void;
}

export interface SourceHandle {
  /** Asks the source for its wakes again. For changes made outside `woke`. */
  refresh(): void;
  remove(): void;
}
