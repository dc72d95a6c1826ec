// What a client and the background process say to each other, beside MCP.
import { type Fields, fieldsOf, isList, isStrings, MIB } from '../../src/base/index.ts';

/** The version of the requests `status` and `stop`, which cross builds. `open` only ever meets its own build. */
export const CONTROL_VERSION = 1;
export const MAX_OPENING_BYTES = 4 * MIB;

/** A server as a client asks for it, with nothing left to resolve. */
export interface Launch {
  /** Launches with one key get one server. The other fields are those of whoever asked first. */
  readonly key: string;
  readonly name: string;
  /** The command line, with its secrets masked. */
  readonly shown: string;
  readonly argv: string[];
  readonly cwd: string;
  readonly root: string;
  readonly env: Record<string, string>;
  /** The values that are never printed, by name. */
  readonly secrets: Record<string, string>;
  /** The keys of the entry that apply between the background process and the server. */
  readonly entry: Fields;
  /** The settings of `stdio.config` that apply there. */
  readonly stdio: Fields;
  readonly idleTimeout: number | false;
}

/** What the background process tells a client, as the params of a notification whose method it named in its reply. */
export type Notice =
  | { readonly kind: 'stderr'; readonly line: string }
  | { readonly kind: 'ready'; readonly pid: number | undefined; readonly stderr: string }
  | { readonly kind: 'ended'; readonly code: string; readonly what: string; readonly facts: object };

export interface ServerStatus {
  readonly name: string;
  /** It is `null` until the server has been spawned. */
  readonly pid: number | null;
  readonly command: string;
  readonly cwd: string;
  readonly clients: number;
  /** How long it has had no client, or `null` while it has one. */
  readonly idleMs: number | null;
}

export interface Status {
  readonly pid: number;
  readonly wakeloop: string;
  readonly log: string;
  readonly servers: readonly ServerStatus[];
}

/** Throws if `value` is no launch. */
export function launchIn(value: unknown): Launch {
  const { key, name, shown, argv, cwd, root, env, secrets, entry, stdio, idleTimeout } = fieldsOf(value);
  if (!isStrings(argv) || (idleTimeout !== false && typeof idleTimeout !== 'number')) throw malformed();
  return {
    key: textIn(key),
    name: textIn(name),
    shown: textIn(shown),
    argv,
    cwd: textIn(cwd),
    root: textIn(root),
    env: textsIn(env),
    secrets: textsIn(secrets),
    entry: fieldsOf(entry),
    stdio: fieldsOf(stdio),
    idleTimeout,
  };
}

/** Throws if `reply` is no status. */
export function statusIn({ pid, wakeloop, log, servers }: Fields): Status {
  if (!isList(servers)) throw malformed();
  return {
    pid: numberIn(pid),
    wakeloop: textIn(wakeloop),
    log: textIn(log),
    servers: servers.map(fieldsOf).map(serverIn),
  };
}

function serverIn({ name, pid, command, cwd, clients, idleMs }: Fields): ServerStatus {
  return {
    name: textIn(name),
    pid: pid === null ? null : numberIn(pid),
    command: textIn(command),
    cwd: textIn(cwd),
    clients: numberIn(clients),
    idleMs: idleMs === null ? null : numberIn(idleMs),
  };
}

function textsIn(value: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(fieldsOf(value)).map(([name, each]) => [name, textIn(each)]));
}

function textIn(value: unknown): string {
  if (typeof value === 'string') return value;
  throw malformed();
}

function numberIn(value: unknown): number {
  if (typeof value === 'number') return value;
  throw malformed();
}

function malformed(): Error {
  return new Error('The message lacks a field, or has one of the wrong type.');
}
