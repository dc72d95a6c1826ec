// The code that spawns servers is loaded through this file, so an app that only serves never loads it.
import { abortable, messageOf, type Redact, stackOf } from '../../../src/base/index.ts';
import { ConnectionError } from '../../mcp/index.ts';
import type { Exit } from '../../mcp/plugin.ts';
import type { StdioLaunch } from './launch.ts';
export { ServerProcess } from './server-process.ts';
import { SpawnDiagnosis } from './spawn-diagnosis.ts';
import { type Planning, planOf } from './spawn-plan.ts';
import { type Spawned, spawnerOfPlatform, spawnServer } from './spawn-server.ts';
import { openTerminal, type Terminal } from './terminal.ts';

/** The code with which `env` and shells say that they found no such program. */
const NOT_FOUND = 127;
/** The code with which cmd.exe says so, and the stand-in for a Python that is not installed. */
const NOT_FOUND_ON_WINDOWS = 9009;
const MISSING_PROGRAM =
  'It needs a program that was not found. Install that program, or add its folder to PATH.';

export interface Started extends Spawned {
  explain(exit: Exit): ConnectionError;
}

/** Rejects with `SPAWN_FAILED`, or with the reason of `signal`. Nothing is left running then. */
export async function startServer(
  launch: StdioLaunch,
  planning: Planning,
  signal: AbortSignal,
): Promise<Started> {
  const { redact } = planning.secrets;
  let terminal: Terminal | undefined;
  try {
    signal.throwIfAborted();
    const plan = await abortable(planOf(launch, planning), signal);
    const spawn = await spawnerOfPlatform();
    if (launch.pty) terminal = await openTerminal(planning.root);
    signal.throwIfAborted();
    const diagnosis = new SpawnDiagnosis(plan, redact);
    const flaw = diagnosis.beforeSpawn();
    if (flaw !== undefined) throw spawnFailure(flaw);
    const spawned = await spawnServer(spawn, plan, terminal).catch((error: unknown) => {
      throw spawnFailure(diagnosis.of(error), withoutArguments(error, redact));
    });
    return { ...spawned, explain: (exit) => exitError(exit, diagnosis) };
  } catch (error) {
    terminal?.close();
    if (error instanceof ConnectionError) throw error;
    const cause = error instanceof Error ? error.cause : undefined;
    const told = process.getBuiltinModule('node:util').inspect(cause, { depth: 8 }) + stackOf(cause);
    throw spawnFailure(redact(messageOf(error)), redact(told) === told ? cause : undefined);
  }
}

function spawnFailure(hint: string, cause?: unknown, exit?: Exit): ConnectionError {
  return new ConnectionError('SPAWN_FAILED', 'could not be started', { ...exit, hint, cause });
}

/**
 * Returns a copy of Node's spawn error without the arguments, which may hold secrets and would be printed as
 * the `cause`.
 */
function withoutArguments(error: unknown, redact: Redact): Error {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  return Object.assign(new Error(redact(messageOf(error))), { code });
}

function exitError(exit: Exit, diagnosis: SpawnDiagnosis): ConnectionError {
  if (exit.exitCode === NOT_FOUND_ON_WINDOWS) return spawnFailure(MISSING_PROGRAM, undefined, exit);
  const hint = exit.exitCode === NOT_FOUND ? diagnosis.missingInterpreter() : undefined;
  if (hint !== undefined) return spawnFailure(hint, undefined, exit);
  const what = exit.signal ? `was killed by ${exit.signal}` : `exited with code ${exit.exitCode}`;
  return new ConnectionError('EXITED', what, exit);
}
