// What the doctor examines for an entry.
import { ConfigError } from '../../../src/base/index.ts';
import type { Client, Entry } from '../../mcp/index.ts';
import { behindRelay } from '../behind-relay.ts';

/** A server to examine. */
export interface Target {
  readonly name: string;
  /** The entry, or why it cannot be used, or as text what keeps the doctor from starting a sound one. */
  readonly entry: Entry | ConfigError | string;
  /** Under `--harness`, whose entry it is. */
  readonly origin?: { readonly harness: string; readonly file: string };
  /** Whether it stands for a whole file that cannot be read. */
  readonly isFile?: boolean;
  /** A file that the entry's relay is started with, and that does not exist. */
  readonly lostRelay?: string;
  /** Returns a client, by which a remote server is asked whether it needs a login. */
  readonly open?: () => Promise<Client>;
}

/** Returns the target for the entry that `read` returns or refuses. */
export function targetOf(name: string, read: () => Entry): Target {
  try {
    // A relay answers from a kept copy and mends what its server writes, so it would hide faults.
    return { name, ...behindRelay(read()) };
  } catch (error) {
    if (error instanceof ConfigError) return { name, entry: error };
    throw error;
  }
}

/** Returns a value that is equal for targets of harnesses that would be examined alike. Any other target is its own. */
export function launchOf(target: Target): unknown {
  const { entry, origin, lostRelay } = target;
  if (!origin || typeof entry === 'string' || entry instanceof ConfigError) return target;
  const { command, args, cwd, env, envFile, inheritEnv, pty, protocol, url } = entry;
  const variables = Object.entries(env).toSorted(([one], [other]) => (one < other ? -1 : 1));
  return JSON.stringify([command, args, cwd, variables, envFile, inheritEnv, pty, protocol, url, lostRelay]);
}
