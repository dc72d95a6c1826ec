import {
  anObject,
  callback,
  either,
  flag,
  type Kind,
  oneOf,
  secret,
  Settings,
  text,
  texts,
  timeout,
} from '../../../src/app/index.ts';
import { ConfigError, type Fields, isList } from '../../../src/base/index.ts';
import { patterns, type Revision, REVISIONS } from '../protocol/index.ts';
import { type OAuthSettings, readOAuth } from './oauth-settings.ts';
import { type PingPolicy, readPing, readRestart, type RestartPolicy } from './restart-options.ts';

/** An `mcpServers` entry, checked and with its defaults. Durations are in milliseconds. */
export interface Entry {
  /** The entry's key in `mcpServers`. */
  readonly name: string;
  /** Which transport it uses: `stdio`, `http`, `sse`, `socket`, or a type given to `clientManager.extend()`. */
  readonly type: string;
  /** @internal Whether the entry has a `url` and names no type, so that it may be served over HTTP+SSE. */
  readonly isBareUrl?: boolean;
  /** The program to start. */
  readonly command?: string;
  /** The program's arguments. */
  readonly args: readonly string[];
  /** The folder that the program starts in. */
  readonly cwd?: string;
  /** Variables to set for the program. `null` removes one. */
  readonly env: Readonly<Record<string, string | null>>;
  /** A file of further variables for the program. */
  readonly envFile?: string;
  /** Which of this process's variables the program gets: all, none, or the safe list and those named. */
  readonly inheritEnv?: boolean | readonly string[];
  /** Whether the program runs in a pseudo-terminal. */
  readonly pty: boolean;
  /** The address of a server that is reached over the network. */
  readonly url?: string;
  /** Headers to send with each HTTP request. */
  readonly headers: Readonly<Record<string, string>>;
  /** Used in place of the global `fetch`. */
  readonly fetch?: typeof fetch;
  /** How it logs in at `url`, or `false` if it never does. */
  readonly oauth?: OAuthSettings | false;
  /** The path of a local socket to connect to. */
  readonly socket?: string;
  /** The settings of a type given to `clientManager.extend()`, as they were written. */
  readonly options: Readonly<Fields>;
  /** The revision to speak. `auto` finds the newest that both ends know, and `legacy` the newest legacy one. */
  readonly protocol: 'auto' | 'legacy' | Revision;
  /** The longest that a start may take, with its greeting. */
  readonly startTimeout: number | false;
  /** The longest that the server may stay silent during a call. */
  readonly timeout: number | false;
  /** The longest that a call may take. */
  readonly maxTimeout: number | false;
  /** How a server that failed is started again, or `false` if it is not. */
  readonly restart: RestartPolicy | false;
  /** @internal When a server that is silent is pinged, or `false` if it never is. */
  readonly ping: PingPolicy | false;
  /** Whether a call that is safe to repeat is sent once more after a crash. */
  readonly retry: boolean;
  /** How long the server may be unused before it is stopped. */
  readonly idleTimeout: number | false;
  /** Whether the server's greeting and lists are kept on disk, so that only a real call starts it. */
  readonly lazy: boolean;
  /** Whether the program runs in the user's background process, for all who ask for the same launch. */
  readonly shared: boolean;
  /** @internal How long a shared server outlives its last client. */
  readonly sharedIdleTimeout?: number | false;
  /** Patterns of the tools that may be listed and called. An empty list allows all. */
  readonly allowTools: readonly string[];
  /** Patterns of the tools that may not be. They win over `allowTools`. */
  readonly denyTools: readonly string[];
  /** Whether the entry is switched off. */
  readonly disabled: boolean;
  /** @internal Whether a program gave it to `set` or `createClients`, so that no variable in it is expanded. */
  readonly isLiteral?: boolean;
  /** @internal The command line, URL or path as it was written, so with no variable's value in it. */
  readonly shown?: string;
  /** @internal The values that variables gave, by name. */
  readonly secrets?: Readonly<Record<string, string>>;
  /** @internal Sentences on how another client's entry was read, such as the unit of a bare `timeout`. */
  readonly notes?: readonly string[];
}

/** The key that gives an entry each type, and that an entry of that type needs. */
const TARGETS = { stdio: 'command', http: 'url', socket: 'socket' } as const;

const word: Kind<string> = {
  expected: 'a string, a number or a boolean',
  secret: true,
  read: (value) =>
    typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
      ? String(value)
      : undefined,
};

const words: Kind<string[]> = {
  expected: 'an array of strings',
  secret: true,
  read(value) {
    const read = isList(value) ? value.map((each) => word.read(each)) : undefined;
    return read?.every((each) => each !== undefined) ? read : undefined;
  },
};

const wordOrNull: Kind<string | null> = {
  ...word,
  expected: `${word.expected}, or null to remove it`,
  read: (value) => (value === null ? null : word.read(value)),
};

/** Checks an entry and fills in its defaults. It does not expand variables. */
export function readEntry(name: string, settings: Settings): Entry {
  const shared = settings.get('shared', flag) ?? false;
  const idleTimeout = settings.get('idleTimeout', timeout);
  return {
    name,
    type: settings.get('type', text) ?? '',
    command: settings.get('command', secret(text)),
    args: settings.get('args', words) ?? [],
    cwd: settings.get('cwd', text),
    env: Object.fromEntries(settings.map('env', (env, key) => env.get(key, wordOrNull))),
    envFile: settings.get('envFile', text),
    inheritEnv: settings.get('inheritEnv', either(flag, texts)),
    pty: settings.get('pty', flag) ?? false,
    url: settings.get('url', secret(text)),
    headers: Object.fromEntries(settings.map('headers', (headers, key) => headers.get(key, word))),
    fetch: settings.get('fetch', callback<typeof fetch>()),
    oauth: readOAuth(settings),
    socket: settings.get('socket', text),
    options: settings.get('options', anObject) ?? {},
    protocol: settings.get('protocol', oneOf('auto', 'legacy', ...REVISIONS)) ?? 'auto',
    startTimeout: settings.get('startTimeout', timeout) ?? 60_000,
    timeout: settings.get('timeout', timeout) ?? false,
    maxTimeout: settings.get('maxTimeout', timeout) ?? false,
    restart: readRestart(settings),
    ping: readPing(settings),
    retry: settings.get('retry', flag) ?? false,
    // A shared server's time runs in the background process, from when its last client left.
    idleTimeout: shared ? false : (idleTimeout ?? false),
    ...(shared && { sharedIdleTimeout: idleTimeout }),
    lazy: settings.get('lazy', flag) ?? false,
    shared,
    allowTools: settings.get('allowTools', patterns) ?? [],
    denyTools: settings.get('denyTools', patterns) ?? [],
    disabled: settings.get('disabled', flag) ?? false,
  };
}

/** An entry with nothing but defaults. */
export function bareEntry(name: string): Entry {
  return readEntry(name, new Settings([]));
}

/** The entry with the type that its keys give it, unless it names one. `place` is for errors. */
export function withType(entry: Entry, place: string): Entry {
  const targets = Object.entries(TARGETS);
  if (entry.type) {
    const key = entry.type === 'sse' ? 'url' : targets.find(([type]) => type === entry.type)?.[1];
    if (!key || entry[key] !== undefined) return entry;
    throw new ConfigError(`${place} has the type "${entry.type}", so it needs a "${key}".`);
  }
  const [only, ...others] = targets.filter(([, key]) => entry[key] !== undefined);
  if (only && others.length === 0)
    return { ...entry, type: only[0], ...(only[1] === 'url' && { isBareUrl: true }) };
  throw new ConfigError(`${place} needs exactly one of "command", "url" and "socket", or a "type".`);
}
