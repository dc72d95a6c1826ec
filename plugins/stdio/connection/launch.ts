import type { Duration } from '../../../src/app/index.ts';
import type { Logger } from '../../../src/base/index.ts';
import type { Loop } from '../../../src/loop/index.ts';

/** How to start a server. No shell is involved. */
export interface StdioLaunch {
  /** The program to run: a name on `PATH`, or a path. No shell reads it, so its arguments go in `args`. */
  readonly command: string;
  /**
   * The arguments of `command`.
   * @default []
   */
  readonly args?: readonly string[];
  /**
   * Environment variables for the server. They override `envFile` and the inherited ones. `null` removes a
   * variable.
   */
  readonly env?: Readonly<Record<string, string | null | undefined>>;
  /** The path of a `.env` file. Its variables override the inherited ones. */
  readonly envFile?: string;
  /**
   * Which of this process's environment variables the server inherits: `true` for all, `false` for none, or
   * an array of names to add to the default list.
   * @default a safe list, with `PATH`, `HOME`, and the variables for locale, proxies and certificates
   */
  readonly inheritEnv?: boolean | readonly string[];
  /**
   * The server's working directory.
   * @default process.cwd()
   */
  readonly cwd?: string;
  /**
   * Whether the server's stdout is a terminal, for a server that buffers its output to a pipe. It needs the
   * package `node-pty`.
   * @default false
   */
  readonly pty?: boolean;
}

/** The process that is about to be spawned, with its environment and paths resolved. */
export interface SpawnPlan {
  /** The command, then its arguments. */
  readonly argv: readonly string[];
  /** The whole environment of the process. Nothing else is inherited. */
  readonly env: Readonly<Record<string, string>>;
  /** The working directory of the process. */
  readonly cwd: string;
}

/**
 * A hook that runs before a server is spawned, and returns the parts of the plan to replace. If it throws,
 * the server is not started, and the start fails with `SPAWN_FAILED`.
 *
 * @example
 * const planSpawn: PlanSpawn = ({ argv }) => ({ argv: ['nice', ...argv] });
 */
export type PlanSpawn = (
  plan: SpawnPlan & {
    /** The name of the server. */
    readonly name: string;
  },
) => Partial<SpawnPlan> | PromiseLike<Partial<SpawnPlan>>;

/** The options of `new StdioConnection()`. */
export interface StdioConnectionOptions {
  /**
   * The loop that watches the server's pipes and runs the timers.
   * @default a new Loop
   */
  readonly loop?: Loop;
  /**
   * The name of the server in errors and logs.
   * @default the last part of the command's path
   */
  readonly name?: string;
  /**
   * Receives the connection's warnings, and each line of the server's stderr at the level `info`.
   * @default a logger that writes warnings and errors to stderr, and drops the rest
   */
  readonly logger?: Logger;
  /**
   * How long the server has to exit after its stdin is closed, and again after SIGTERM.
   * @default '2s'
   */
  readonly shutdownGrace?: Duration;
  /**
   * The longest line to accept from the server, in bytes.
   * @default 64 MiB
   */
  readonly maxLineBytes?: number;
  /**
   * How many bytes may wait for a server that is not reading. Past that, `send()` throws `OVERLOADED`.
   * @default 64 MiB
   */
  readonly maxQueuedBytes?: number;
  /** Changes or refuses what is spawned, for example to run the server in a sandbox. */
  readonly planSpawn?: PlanSpawn;
  /** @internal Where `cwd` and `envFile` start from. */
  readonly root?: string;
  /** @internal The variables that `inheritEnv` chooses from, in place of this process's. */
  readonly hostEnv?: NodeJS.ProcessEnv;
  /** @internal The command line before variables were expanded. */
  readonly shownCommand?: string;
  /** @internal More values that are never printed, by name. */
  readonly secrets?: Readonly<Record<string, string>>;
}
