import { check, count, duration, text } from '../../../src/app/index.ts';
import {
  commandLine,
  defaultLogger,
  type Logger,
  maskWords,
  messageOf,
  printable,
  quote,
  type Redact,
  Secrets,
  stackOf,
  writtenSecrets,
} from '../../../src/base/index.ts';
import { Loop } from '../../../src/loop/index.ts';
import { ConnectionError, type Message } from '../../mcp/index.ts';
import {
  BaseTransport,
  LenientReader,
  MAX_LINE_BYTES,
  MAX_QUEUED_BYTES,
  Outbox,
  type PeerDetails,
} from '../../mcp/plugin.ts';
import { valuesOf } from './environment.ts';
import type { StdioConnectionOptions, StdioLaunch } from './launch.ts';
export type { StdioConnectionOptions, StdioLaunch } from './launch.ts';
import type { Owner, ServerProcess } from './server-process.ts';
import type { Started } from './start-server.ts';
import { StderrLog } from './stderr-log.ts';
import type { Watcher } from './watcher.ts';

const HANG_UP_HINT = 'A server must keep stdin and stdout open for as long as it serves.';

/**
 * A client's transport to a server that it runs as a child process. When `close()` resolves, the server and
 * the processes that it started have exited.
 *
 * @example
 * const connection = new StdioConnection({ command: 'neo4j-mcp' }, { name: 'neo4j' });
 * connection.on('message', (message) => console.log(message));
 * await connection.start();
 */
export class StdioConnection extends BaseTransport {
  readonly #launch: StdioLaunch;
  readonly #options: StdioConnectionOptions;
  readonly #name: string;
  readonly #logger: Logger;
  readonly #grace: number;
  readonly #maxQueuedBytes: number;
  readonly #secrets = new Secrets();
  readonly #outbox = new Outbox(() => this.#process?.refresh());
  readonly #stderr = new StderrLog(this.#secrets, (line) => this.#log(line));
  readonly #reader: LenientReader;
  #process: ServerProcess | undefined;
  #watcher: Watcher | undefined;
  #paused = false;

  /**
   * Creates the connection. Nothing is spawned until `start()`.
   *
   * @throws {ConfigError} If `shutdownGrace`, `maxLineBytes` or `maxQueuedBytes` is invalid.
   */
  constructor(launch: StdioLaunch, options: StdioConnectionOptions = {}) {
    super(options.logger);
    const {
      shutdownGrace = '2s',
      maxLineBytes = MAX_LINE_BYTES,
      maxQueuedBytes = MAX_QUEUED_BYTES,
    } = options;
    this.#launch = launch;
    this.#options = options;
    this.#secrets.add([
      ...valuesOf(options.secrets),
      ...valuesOf(launch.env),
      ...writtenSecrets(wordsOf(launch)),
    ]);
    this.#name =
      options.name ?? this.#secrets.redact(check('command', launch.command, text)).replace(/^\S*[\\/]/, '');
    this.#logger = options.logger ?? defaultLogger;
    this.#grace = check('shutdownGrace', shutdownGrace, duration);
    this.#maxQueuedBytes = check('maxQueuedBytes', maxQueuedBytes, count);
    this.#reader = new LenientReader(
      {
        message: (message) => this.emit('message', message),
        error: (error) =>
          this.emit('error', error instanceof ConnectionError ? this.#informed(error) : error),
        fatal: (error) => this.#fail(error),
      },
      { maxLineBytes: check('maxLineBytes', maxLineBytes, count), redact: this.#secrets.redactFragment },
    );
  }

  /** The server's process id. It is `undefined` until the server has started, and is kept after its exit. */
  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** The last 2 KiB of the server's stderr, safe to print. */
  get stderrTail(): string {
    return this.#stderr.tail;
  }

  /** What an error report needs: the server's pid, command line, latest stderr and stray stdout. */
  get details(): PeerDetails {
    const command = commandLineOf(this.#launch, this.#options.shownCommand, this.#secrets.redact);
    return { pid: this.pid, command, stderr: this.stderrTail, stdout: this.#reader.sample };
  }

  /** Whether messages are piling up because the server reads too slowly. Wait for `writable` to send more. */
  get congested(): boolean {
    return this.#outbox.congested;
  }

  /** @internal */
  redact(text: string): string {
    return this.#secrets.redactFragment(text);
  }

  /** @internal */
  forgetStderr(): void {
    this.#stderr.forget();
  }

  /** @internal To be called before `start`. */
  watch(watcher: Watcher): void {
    this.#watcher = watcher;
  }

  /** Stops reading the server's stdout until `resume()`. Its stderr is still read. */
  pause(): void {
    this.#paused = true;
    this.#process?.refresh();
  }

  /** Reads the server's stdout again after `pause()`. */
  resume(): void {
    this.#paused = false;
    this.#process?.refresh();
  }

  /** Spawns the server. Rejects with a `ConnectionError` that says why it could not be started. */
  protected async open(): Promise<void> {
    const { loop = new Loop(), root = process.cwd(), planSpawn, hostEnv } = this.#options;
    const closing = new AbortController();
    const forget = this.on('closing', () =>
      closing.abort(new ConnectionError('CLOSED', 'was closed before it had started')),
    );
    try {
      const { startServer, ServerProcess } = await import('./start-server.ts');
      const planning = { name: this.#name, root, planSpawn, hostEnv, secrets: this.#secrets };
      const started = await startServer(this.#launch, planning, closing.signal);
      this.#process = new ServerProcess(loop, started, this.#ownerOf(started));
      this.#watcher?.started(started);
    } catch (error) {
      if (error instanceof ConnectionError) throw this.#informed(error);
      const facts = { hint: messageOf(error), cause: error };
      throw this.#informed(new ConnectionError('SPAWN_FAILED', 'could not be started', facts));
    } finally {
      forget();
    }
  }

  /** Queues a message for the server's stdin. Throws `OVERLOADED` once `maxQueuedBytes` are waiting. */
  protected write(message: Message): void {
    try {
      this.#outbox.pushWithin(this.#maxQueuedBytes, message);
    } catch (error) {
      throw error instanceof ConnectionError ? this.#informed(error) : error;
    }
  }

  /** Closes the server's stdin, then sends its process group SIGTERM and SIGKILL if they are needed. */
  protected async release(): Promise<void> {
    if (!this.#process || (await this.#process.stop(this.#grace))) return;
    this.#logger.warn(`MCP server ${quote(this.#name)} (process group ${this.pid}) outlasted SIGKILL.`);
  }

  #ownerOf(started: Started): Owner {
    const reader = this.#reader;
    return {
      outbox: this.#outbox,
      stderr: {
        push: (chunk) => {
          this.#watcher?.stderr(chunk);
          this.#stderr.push(chunk);
        },
        end: () => this.#stderr.end(),
      },
      // Stdout is still drained after a close, since a server that is blocked on a write cannot exit.
      stdout: {
        push: (chunk) => {
          this.#watcher?.stdout(chunk);
          if (this.state !== 'closed') reader.push(chunk);
        },
        end: () => {
          if (this.state !== 'closed') reader.end();
        },
      },
      isPaused: () => this.#paused,
      writable: () => this.emit('writable'),
      overstayed: () => this.#watcher?.overstayed(),
      exited: (exit) => {
        if (this.state === 'started') this.emit('exit', exit);
        this.#fail(started.explain(exit));
      },
      hungUp: (pipe) =>
        this.#fail(
          new ConnectionError('CLOSED', `closed its ${pipe} without exiting`, { hint: HANG_UP_HINT }),
        ),
    };
  }

  #log(line: string): void {
    this.emit('stderr', line);
    if (this.#watcher) return;
    try {
      this.#logger.info(`[${printable(this.#name)}] ${line}`);
    } catch (error) {
      // The pipes must be read on, whatever the logger does.
      defaultLogger.error(`The logger threw: ${stackOf(error)}`);
    }
  }

  #fail(error: ConnectionError): void {
    void this.end(this.#informed(error));
  }

  #informed(error: ConnectionError): ConnectionError {
    const { command, stderr, stdout } = this.details;
    return error.with({ server: this.#name, command, stderr, stdout });
  }
}

function wordsOf({ command, args }: StdioLaunch): string[] {
  return [command, args ?? []].flat().map(String);
}

function commandLineOf(launch: StdioLaunch, shown: string | undefined, redact: Redact): string {
  const words = maskWords(wordsOf(launch).map(redact));
  return printable(shown === undefined ? commandLine(words) : redact(shown), 500);
}
