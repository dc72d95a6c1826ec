// What the doctor examines for an entry.
import { ConfigError } from '../../../src/base/index.ts';
import type { Client, Entry } from '../../mcp/index.ts';

const paths = process.getBuiltinModule('node:path');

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
    return unwrapped(name, read());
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

/**
 * A relay answers from a kept copy and mends what its server writes, so the command behind it is examined in its place.
 * That holds only for a relay that runs on this machine, and not for one behind `docker` or `ssh`.
 */
function unwrapped(name: string, entry: Entry): Target {
  const words = [entry.command ?? '', ...entry.args];
  const at = words.indexOf('mcp:relay');
  const end = words.indexOf('--', at);
  const [command, ...args] = words.slice(end + 1);
  const isLocal = /^(wakeloop|node(js)?[\d.-]*|npx|pnpm|yarn|bunx?|cmd)(\.\w+)?$/i.test(
    paths.win32.basename(words[0] ?? ''),
  );
  if (at < 1 || end < 0 || command === undefined || !isLocal) return { name, entry };
  const { existsSync } = process.getBuiltinModule('node:fs');
  const lostRelay = words
    .slice(0, Math.min(at, 2))
    .find((word) => paths.isAbsolute(word) && !existsSync(word));
  // The line is cut from the one that the entry shows, which holds no value of a variable.
  const shown = entry.shown?.replace(/^.*?mcp:relay(?: .*?)?? -- /s, '');
  return { name, entry: { ...entry, command, args, shown }, lostRelay };
}
