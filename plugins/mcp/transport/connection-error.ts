import { escapeControls, quote } from '../../../src/base/index.ts';
import { isRequestId, type RequestId } from '../protocol/index.ts';

/** The kind of a `ConnectionError`, for code that decides what to do about it. */
export type ConnectionErrorCode =
  | 'SPAWN_FAILED'
  | 'EXITED'
  | 'TIMEOUT'
  | 'CLOSED'
  | 'TOO_LARGE'
  | 'OVERLOADED'
  | 'INVALID_RESPONSE'
  | 'UNSUPPORTED_PROTOCOL'
  | 'DENIED';

/** What is known of a failure. The caller must already have shortened these texts and removed any secret. */
export interface Facts {
  /** The name of the server's entry. */
  server?: string;
  /** The method that was under way. */
  phase?: string;
  /** Sentences that follow the first: the cause, and the fix. */
  hint?: string;
  /** Set when the failure is that of one call, and the connection lives. */
  requestId?: RequestId;
  /** @internal The peer is certain not to have run the request, so it is safe to send again. */
  neverRan?: boolean;
  /** @internal The command `mcp:login` would mend the failure. */
  needsLogin?: boolean;
  /** The exit code of the peer's process. */
  exitCode?: number | null;
  /** The signal that ended the peer's process. */
  signal?: NodeJS.Signals | null;
  /** The command that started the peer. */
  command?: string;
  /** A sample of the peer's output that was no message. */
  stdout?: string;
  /** The end of what the peer wrote to stderr. */
  stderr?: string;
  /** How the server's earlier runs ended. */
  history?: string;
  /** The error that led to this one. */
  cause?: unknown;
}

const LABELS = ['command', 'stdout', 'stderr', 'history'] as const;

/** Any failure but a peer's JSON-RPC error or an abort. Its message alone is enough to act on. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
  /** The kind of failure. */
  readonly code: ConnectionErrorCode;
  /** The name of the server's entry, where it is known. */
  readonly server: string | undefined;
  /** The exit code of the server's process, or `null`. */
  readonly exitCode: number | null;
  /** The signal that ended the server's process, or `null`. */
  readonly signal: NodeJS.Signals | null;
  /** The end of what the server wrote to stderr, or an empty string. */
  readonly stderr: string;
  /** The id of the call that failed, if only that call did and the connection lives. */
  readonly requestId: RequestId | undefined;
  readonly #what: string;
  readonly #facts: Facts;

  /**
   * `what` continues a sentence that starts with the server's name.
   *
   * @example
   * throw new ConnectionError('OVERLOADED', 'is not reading', { hint: 'Send less at once.' });
   */
  constructor(code: ConnectionErrorCode, what: string, facts: Facts = {}) {
    super(describe(what, facts), facts.cause === undefined ? undefined : { cause: facts.cause });
    this.code = code;
    this.server = facts.server;
    this.exitCode = facts.exitCode ?? null;
    this.signal = facts.signal ?? null;
    this.stderr = facts.stderr ?? '';
    this.requestId = facts.requestId;
    this.#what = what;
    this.#facts = facts;
  }

  /**
   * @internal Returns a copy with more facts. Hints are joined; any other fact that the error already has
   * stays.
   */
  with(facts: Facts): ConnectionError {
    const known = Object.entries(this.#facts).filter(([, value]) => value !== undefined);
    const hint = [this.#facts.hint, facts.hint].filter(Boolean).join(' ');
    return new ConnectionError(this.code, this.#what, { ...facts, ...Object.fromEntries(known), hint });
  }

  /** @internal */
  get neverRan(): boolean {
    return this.#facts.neverRan ?? false;
  }

  /** @internal */
  get needsLogin(): boolean {
    return this.#facts.needsLogin ?? false;
  }

  /** @internal All that the message was made from, beside `what`. */
  get facts(): Readonly<Facts> {
    return this.#facts;
  }

  /** @internal What happened and nothing else, as in "exited with code 1". */
  get what(): string {
    return this.#what;
  }
}

/** Returns the id of the call that a transport's `error` fails, if it is about one. */
export function requestIdOf(error: Error): RequestId | undefined {
  return 'requestId' in error && isRequestId(error.requestId) ? error.requestId : undefined;
}

function describe(what: string, facts: Facts): string {
  const subject = facts.server === undefined ? 'The peer' : `MCP server ${quote(facts.server)}`;
  const lines = [
    `${subject} ${what}${facts.phase ? ` during ${facts.phase}` : ''}. ${facts.hint ?? ''}`.trimEnd(),
  ];
  for (const label of LABELS) {
    const text = facts[label]?.trim();
    if (text) lines.push(`  ${`${label}:`.padEnd(9)}${text.replace(/\r?\n/g, `\n${' '.repeat(11)}`)}`);
  }
  return escapeControls(lines.join('\n'));
}
