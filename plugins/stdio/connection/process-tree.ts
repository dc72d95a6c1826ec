import type { ChildProcess } from 'node:child_process';
import type { SpawnPlan } from './launch.ts';

/** A child and all that it started. This is the one seam between POSIX and Windows. */
export interface ProcessTree {
  readonly child: ChildProcess;
  /** Once true, it stays true. */
  isGone(): boolean;
  /** Does nothing once the tree is gone, since its id may be another's by then. */
  signal(signal: 'SIGTERM' | 'SIGKILL'): void;
  /** Gives up the tree, gone or not. It is never signalled again. */
  disown(): void;
}

/** As with Node's `spawn`, some failures throw, and the others give a child with no pid. */
export type SpawnTree = (plan: SpawnPlan, stdout: 'pipe' | number) => ProcessTree;

export function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}
