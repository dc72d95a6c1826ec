import type { Spawned } from './spawn-server.ts';

/** Sees what a connection smooths over. It gets the server's stderr in place of the logger. */
export interface Watcher {
  started(spawned: Spawned): void;
  /** Bytes as they came, secrets and all, also while the connection closes. */
  stdout(chunk: Buffer): void;
  stderr(chunk: Buffer): void;
  /** The end of input did not end the server and all that it started, so SIGTERM is next. */
  overstayed(): void;
}
