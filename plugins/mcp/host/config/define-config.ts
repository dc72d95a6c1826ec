import type { Duration } from '../../../../src/app/index.ts';
import type { Fields } from '../../../../src/base/index.ts';
import type { OAuthSettings, PingOptions, RestartOptions } from '../../client/index.ts';
import type { Revision } from '../../protocol/index.ts';

/**
 * An entry of `mcpServers`: how to reach a server, and how to treat it. It needs one of `command`, `url` and
 * `socket`, or a `type` of your own. Variables such as `${TOKEN}` are expanded in those three, and in `args`,
 * `cwd`, `env`, `envFile`, `headers` and `oauth`.
 */
export interface McpServerConfig {
  /**
   * The transport: `'stdio'`, `'http'`, `'sse'`, `'socket'`, or one added with `ClientManager.extend()`.
   * @default 'stdio' with `command`, 'http' with `url`, and 'socket' with `socket`
   */
  type?: string;
  /** The program to run: a name on `PATH`, or a path. No shell reads it, so its arguments go in `args`. */
  command?: string;
  /**
   * The arguments of `command`. Numbers and booleans are passed as text.
   * @default []
   */
  args?: readonly (string | number | boolean)[];
  /**
   * The working directory of `command`, relative to the app's root.
   * @default the app's root
   */
  cwd?: string;
  /**
   * Environment variables for the server. They override `envFile` and the inherited ones. `null` removes a
   * variable.
   */
  env?: Readonly<Record<string, string | number | boolean | null | undefined>>;
  /** A `.env` file, relative to the app's root. Its variables override the inherited ones. */
  envFile?: string;
  /**
   * Which of this process's environment variables the server inherits: `true` for all, `false` for none, or
   * an array of names to add to the default list.
   * @default a safe list, with `PATH`, `HOME`, and the variables for locale, proxies and certificates
   */
  inheritEnv?: boolean | readonly string[];
  /**
   * Whether the server's stdout is a terminal, for a server that buffers its output to a pipe. It needs the
   * package `node-pty`.
   * @default false
   */
  pty?: boolean;
  /** The URL of a Streamable HTTP endpoint, such as `'https://tickets.example/mcp'`. */
  url?: string;
  /** HTTP headers to send with each request to `url`. Errors leave out their values. */
  headers?: Readonly<Record<string, string | undefined>>;
  /**
   * Makes the requests to `url`, for example to sign them. It must pass on `signal` and `redirect`.
   * @default Node's fetch, without its 300 s timeouts
   */
  fetch?: typeof fetch;
  /**
   * How to log in at `url` with OAuth, or `false` never to. An entry with a `fetch` or an `Authorization` header never does.
   * @default {} in a file, which uses what `mcp:login` stored; in `set` and `createClients`, a login in memory
   */
  oauth?: OAuthSettings | false;
  /** The path of a gateway's local socket, relative to the app's root. */
  socket?: string;
  /**
   * Settings for a `type` of your own. Its transport reads them as `entry.options`.
   * @default {}
   */
  options?: Fields;
  /**
   * The revision to speak. `'auto'` finds out what the server supports, `'legacy'` goes straight to
   * `initialize`, and a date accepts only that revision.
   * @default 'auto'
   */
  protocol?: 'auto' | 'legacy' | Revision;
  /**
   * How long the server has to start and finish its handshake. `false` sets no limit.
   * @default '60s'
   */
  startTimeout?: Duration | false;
  /**
   * How long a call may wait for its result. Each progress notification restarts the wait.
   * @default false
   */
  timeout?: Duration | false;
  /**
   * How long a call may take in all, however much progress it reports.
   * @default false
   */
  maxTimeout?: Duration | false;
  /**
   * How to restart a server that dies. The delay doubles with each try. `false` never restarts it.
   * @default { tries: 5, delay: 100, maxDelay: '10s' }
   */
  restart?: RestartOptions | boolean;
  /**
   * Whether to repeat, after a crash, the requests that are safe to repeat: reads, lists, and calls of tools
   * that are marked read-only or idempotent.
   * @default false
   */
  retry?: boolean;
  /**
   * Stops the server when it has been unused for this long. The next call starts it again. A `shared` server
   * stops this long after its last client left.
   * @default false, and '10m' with `shared`
   */
  idleTimeout?: Duration | false;
  /**
   * Keeps the server's greeting and lists on disk for up to a week, and answers from there. The server starts at its
   * first real call, and a list that then differs is announced as changed.
   * @default false
   */
  lazy?: boolean;
  /**
   * Runs `command` in the user's background process, where all who ask for the same launch get the same server. It
   * needs `shareProvider()`, which the bin and `createClients` register.
   * @default false
   */
  shared?: boolean;
  /**
   * Counts a server as crashed once it has left `maxMisses` pings in a row unanswered, `interval` apart, while calls wait.
   * Without this key, 90 s of such silence only raises a `warning`. `false` turns the pings off.
   */
  ping?: PingOptions | boolean;
  /**
   * Patterns for the tools that may be used, where `*` matches any characters. An empty list allows all.
   * @default []
   */
  allowTools?: readonly string[];
  /**
   * Patterns for the tools that may not be used, even if `allowTools` matches them.
   * @default []
   */
  denyTools?: readonly string[];
  /**
   * Whether the entry is switched off, so that any use of it fails.
   * @default false
   */
  disabled?: boolean;
}

/** The default export of `mcp.config.ts`. */
export interface McpConfig {
  /**
   * The servers that this app serves, by name. Each is a loader such as `() => import('./notes.ts')`, the
   * path of a module relative to the app's root, or a server.
   */
  serve?: Readonly<Record<string, string | object | undefined>>;
  /** The servers that this app connects to as a client, by name. */
  mcpServers?: Readonly<Record<string, McpServerConfig | undefined>>;
  /**
   * A secret of 16 characters or more that seals `requestState`. Processes that share it can continue each
   * other's calls after an input request.
   * @default a random key for each process
   */
  stateKey?: string;
  /**
   * A file, relative to the app's root, to which every message is appended in full.
   * @default no trace
   */
  trace?: string;
}

/**
 * Returns `config` unchanged, so that an editor can check and complete `mcp.config.ts`.
 *
 * @example
 * export default defineMcpConfig({
 *   serve: { notes: './notes.ts' },
 *   mcpServers: { neo4j: { command: 'neo4j-mcp', timeout: '30s' } },
 * });
 */
export function defineMcpConfig(config: McpConfig): McpConfig {
  return config;
}
