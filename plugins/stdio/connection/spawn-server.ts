import type { Readable, Writable } from 'node:stream';
import { ignore } from '../../../src/base/index.ts';
import type { SpawnPlan } from './launch.ts';
import { spawnGroup } from './process-group.ts';
import type { ProcessTree, SpawnTree } from './process-tree.ts';
import type { Terminal } from './terminal.ts';

/** A server that runs, and its pipes. */
export interface Spawned {
  readonly tree: ProcessTree;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly terminal: Terminal | undefined;
}

export async function spawnerOfPlatform(): Promise<SpawnTree> {
  if (process.platform !== 'win32') return spawnGroup;
  const [{ guardedWindowsTrees }, crossSpawn] = await Promise.all([
    import('./windows-tree.ts'),
    import('cross-spawn'),
  ]);
  return guardedWindowsTrees(crossSpawn.default);
}

/** Rejects with the system's error. */
export async function spawnServer(spawn: SpawnTree, plan: SpawnPlan, terminal?: Terminal): Promise<Spawned> {
  const tree = spawn(plan, terminal?.slave ?? 'pipe');
  const { child } = tree;
  const { stdin, stderr } = child;
  const stdout = terminal?.output ?? child.stdout;
  if (child.pid === undefined || !stdin || !stdout || !stderr) {
    throw await new Promise((resolve) => child.once('error', resolve));
  }
  // The loop's wakes report stream errors. These listeners only stop an error between two wakes from being
  // thrown.
  for (const emitter of [child, stdin, stdout, stderr]) emitter.on('error', ignore);
  // When a child exits, Node discards unread output unless its stream has a `readable` listener. A paused
  // reader would lose it.
  for (const output of [stdout, stderr]) output.on('readable', ignore);
  return { tree, stdin, stdout, stderr, terminal };
}
