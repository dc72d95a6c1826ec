import type { Socket } from 'node:net';
import type { App } from '../../../src/app/index.ts';
import { deferred, fieldsOf, ignore, messageOf, printable, Secrets } from '../../../src/base/index.ts';
import { ConnectionError, type Entry, type Message } from '../../mcp/index.ts';
import type { PeerDetails } from '../../mcp/plugin.ts';
import { SocketConnection } from '../../socket/index.ts';
import { StdioSettings } from '../../stdio/internal.ts';
import { errorIn } from '../ending.ts';
import { launchOf } from './launch-of.ts';
import { openLaunch } from './open-launch.ts';

const TAIL_LENGTH = 2048;

/** A client's transport to a server in the background process. It starts, writes to stderr and ends as a child would. */
export class SharedConnection extends SocketConnection {
  readonly #app: App;
  readonly #entry: Entry;
  readonly #secrets = new Secrets();
  readonly #ready = deferred();
  /** The method of the background process's own notifications. It is random, so that no server can send one. */
  #notices: unknown;
  #pid: number | undefined;
  #command: string | undefined;
  #stderr = '';

  constructor(app: App, entry: Entry) {
    const { maxLineBytes, client } = app.get(StdioSettings);
    super('', { loop: app.loop, maxLineBytes, maxQueuedBytes: client?.maxQueuedBytes });
    this.#app = app;
    this.#entry = entry;
    this.#ready.promise.catch(ignore);
    this.on('closing', (cause) =>
      this.#ready.reject(cause ?? new ConnectionError('CLOSED', 'was closed before it had started')),
    );
  }

  get details(): PeerDetails {
    return { pid: this.#pid, command: this.#command, stderr: this.#stderr };
  }

  redact(text: string): string {
    return this.#secrets.redactFragment(text);
  }

  forgetStderr(): void {
    this.#stderr = '';
  }

  protected override async open(): Promise<void> {
    await super.open();
    await this.#ready.promise;
  }

  protected override async connect(signal: AbortSignal): Promise<Socket> {
    try {
      const launch = await launchOf(this.#app, this.#entry, this.#secrets);
      this.#command = launch.shown;
      const { socket, reply } = await openLaunch(launch, this.#app.loop, signal);
      this.#notices = reply.notices;
      return socket;
    } catch (error) {
      if (error instanceof ConnectionError) throw error;
      throw this.#informed(
        new ConnectionError('SPAWN_FAILED', 'could not be started', {
          hint: this.#secrets.redact(messageOf(error)),
        }),
      );
    }
  }

  protected override receive(message: Message): void {
    if (message.method === undefined || message.method !== this.#notices) return super.receive(message);
    const notice = fieldsOf(message.params);
    if (notice.kind === 'stderr') this.#hear(this.#textOf(notice.line));
    if (notice.kind === 'ended') void this.end(this.#informed(errorIn(notice, this.#secrets.redact)));
    if (notice.kind !== 'ready') return;
    if (typeof notice.pid === 'number') this.#pid = notice.pid;
    this.#stderr = this.#textOf(notice.stderr);
    this.#ready.resolve();
  }

  protected override hangUpError(cause: Error | undefined): ConnectionError {
    const hint = 'That process has ended, or has dropped this client.';
    return this.#informed(
      new ConnectionError('CLOSED', 'lost the background process that shared it', { hint, cause }),
    );
  }

  /** The background process hides only the secrets that the first client named, and this one may know more. */
  #textOf(value: unknown): string {
    return typeof value === 'string' ? this.#secrets.redact(value) : '';
  }

  #hear(line: string): void {
    this.#stderr = `${this.#stderr}${line}\n`.slice(-TAIL_LENGTH);
    this.emit('stderr', line);
    this.#app.logger.info(`[${printable(this.#entry.name)}] ${line}`);
  }

  #informed(error: ConnectionError): ConnectionError {
    return error.with({ server: this.#entry.name, command: this.#command, stderr: this.#stderr });
  }
}
