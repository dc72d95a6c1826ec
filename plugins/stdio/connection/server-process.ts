import type { Readable } from 'node:stream';
import { deferred } from '../../../src/base/index.ts';
import {
  type Loop,
  type SourceHandle,
  type Timer,
  type Wake,
  type WakeSource,
  within,
} from '../../../src/loop/index.ts';
import type { Exit, Outbox } from '../../mcp/plugin.ts';
import { hasExited } from './process-tree.ts';
import { shutDown } from './shutdown.ts';
import type { Spawned } from './spawn-server.ts';

interface ByteSink {
  push(chunk: Buffer): void;
  end(): void;
}

/**
 * What a `ServerProcess` needs from its connection: the queue to write, and callbacks for output and events.
 */
export interface Owner {
  readonly outbox: Outbox;
  readonly stdout: ByteSink;
  readonly stderr: ByteSink;
  isPaused(): boolean;
  writable(): void;
  /** Called when the server has exited, after its output has been delivered. */
  exited(exit: Exit): void;
  /**
   * Called when the server, or a process that it started, has outlasted the grace period and is about to get
   * SIGTERM.
   */
  overstayed(): void;
  /** Called when the server has closed a pipe but is still running. */
  hungUp(pipe: 'stdin' | 'stdout'): void;
}

/** These waits count ticks, not time: a host that was blocked still gets turns in which to read. */
const TICK = 25;
/**
 * How long to wait, after the exit, for the output to end. It never ends while a child of the server holds
 * the pipes.
 */
const OUTPUT_TICKS = 10;
/** How long to wait, after a pipe closes, for the exit that usually explains it. */
const EXIT_TICKS = 24;

type State = 'running' | 'hung up' | 'exited' | 'over';

/** The wake source around a child's three pipes and its exit. */
export class ServerProcess implements WakeSource {
  readonly #loop: Loop;
  readonly #spawned: Spawned;
  readonly #owner: Owner;
  readonly #handle: SourceHandle;
  readonly #exited = deferred();
  readonly #stderrEnded = deferred();
  #state: State = 'running';
  #isStdoutOpen = true;
  #isStderrOpen = true;
  #sawExit = false;
  #countdown: Timer | undefined;

  constructor(loop: Loop, spawned: Spawned, owner: Owner) {
    this.#loop = loop;
    this.#spawned = spawned;
    this.#owner = owner;
    owner.outbox.attach(spawned.stdin);
    this.#handle = loop.add(this);
  }

  get pid(): number | undefined {
    return this.#spawned.tree.child.pid;
  }

  wakes(): Wake[] {
    const { tree, stdin, stdout, stderr } = this.#spawned;
    const wakes: Wake[] = [];
    if (this.#isStderrOpen) wakes.push({ kind: 'readable', stream: stderr });
    if (this.#wantsStdout) wakes.push({ kind: 'readable', stream: stdout });
    if (!this.#sawExit) wakes.push({ kind: 'exit', child: tree.child });
    if (this.#state === 'running') wakes.push({ kind: 'event', emitter: stdin, event: 'close' });
    if (this.#owner.outbox.congested) wakes.push({ kind: 'writable', stream: stdin });
    return wakes;
  }

  woke(): void {
    const { tree, stdin, stdout, stderr } = this.#spawned;
    this.#sawExit = hasExited(tree.child);
    const wantsStdout = this.#wantsStdout;
    // Stderr is first, so that it is known when a reply is handled.
    if (this.#isStderrOpen && !readInto(this.#owner.stderr, stderr)) {
      this.#isStderrOpen = false;
      this.#owner.stderr.end();
    }
    if (wantsStdout && !readInto(this.#owner.stdout, stdout)) {
      this.#isStdoutOpen = false;
      this.#owner.stdout.end();
    }
    if (this.#owner.outbox.relieve() && stdin.writable) this.#owner.writable();
    if (!this.#isStderrOpen) this.#stderrEnded.resolve();
    if (this.#sawExit) this.#onExit();
    else if (!this.#isStdoutOpen) this.#onHangUp('stdout');
    else if (stdin.destroyed) this.#onHangUp('stdin');
  }

  refresh(): void {
    this.#handle.refresh();
  }

  /** Stops the whole process tree and releases its pipes. Returns whether every process exited. */
  async stop(grace: number): Promise<boolean> {
    const { tree, stdin, stdout, stderr, terminal } = this.#spawned;
    this.#enter('over');
    this.#owner.outbox.flush();
    stdin.end();
    this.refresh();
    // If the server has already exited, nothing will ask its children to stop, so they get SIGTERM at once.
    const exitTimeout = hasExited(tree.child) ? 0 : grace;
    try {
      const overstayed = (): void => this.#owner.overstayed();
      const exited = this.#exited.promise;
      return await shutDown({ loop: this.#loop, tree, exited, exitTimeout, grace, overstayed });
    } finally {
      await within(this.#loop, OUTPUT_TICKS * TICK, this.#stderrEnded.promise);
      this.#handle.remove();
      this.#owner.stderr.end();
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      terminal?.close();
      tree.child.unref();
    }
  }

  /** A pause affects only stdout, and no longer applies once the server is exiting or being stopped. */
  get #wantsStdout(): boolean {
    const isHeld = this.#owner.isPaused() && !this.#sawExit && this.#state !== 'over';
    return this.#isStdoutOpen && !isHeld;
  }

  #onExit(): void {
    this.#exited.resolve();
    // Checking now makes the tree forget an empty group before the system can reuse its id.
    this.#spawned.tree.isGone();
    if (this.#state === 'over') return;
    if (!this.#isStdoutOpen && !this.#isStderrOpen) this.#reportExit();
    else if (this.#state !== 'exited') this.#enter('exited', OUTPUT_TICKS, () => this.#reportExit());
  }

  #reportExit(): void {
    const { exitCode, signalCode } = this.#spawned.tree.child;
    this.#enter('over');
    if (this.#isStderrOpen) this.#owner.stderr.end();
    if (this.#isStdoutOpen) this.#owner.stdout.end();
    this.#owner.exited({ exitCode, signal: signalCode });
  }

  #onHangUp(pipe: 'stdin' | 'stdout'): void {
    if (this.#state !== 'running') return;
    this.#enter('hung up', EXIT_TICKS, () => {
      if (hasExited(this.#spawned.tree.child)) return;
      this.#enter('over');
      this.#owner.hungUp(pipe);
    });
  }

  /** `then` runs if the state lasts for `ticks`. */
  #enter(state: State, ticks = 0, then?: () => void): void {
    this.#state = state;
    this.#countdown?.cancel();
    if (!then) return;
    this.#countdown = this.#loop.every(TICK, () => {
      if (--ticks > 0) return;
      this.#countdown?.cancel();
      then();
    });
  }
}

/** Passes on what `stream` holds. Returns false if it holds nothing and has ended. */
function readInto(sink: ByteSink, stream: Readable): boolean {
  const chunk: unknown = stream.read();
  if (!Buffer.isBuffer(chunk)) return stream.readable;
  sink.push(chunk);
  return true;
}
