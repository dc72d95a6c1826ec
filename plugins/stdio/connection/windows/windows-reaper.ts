import type { Writable } from 'node:stream';
import { isSingleExecutable } from '../../../../src/app/index.ts';
import { ignore } from '../../../../src/base/index.ts';
import { REAPER_SCRIPT } from './reaper-script.ts';

/** The first process of a tree. The times, in milliseconds since 1970, tell it from others that have had its pid. */
export interface Root {
  readonly pid: number;
  /** It started between `from` and `to`. */
  readonly from: number;
  readonly to: number;
  /** When it exited, if it has. */
  until?: number;
}

/** How often the reaper is replaced between two launches, so that a system which kills each one causes no busy loop. */
const MAX_REPLACEMENTS = 10;
/** The variables that the runtime and the system's tools need. The reaper gets no other. */
const NEEDED = /^(PATH|PATHEXT|SYSTEMDRIVE|WINDIR|TEMP|TMP|USERPROFILE|LOCALAPPDATA)$/i;

/**
 * Ends trees of processes on Windows: when it is asked to, and when the host ends, however it does. The work is done by a
 * second copy of this runtime, which runs only while there is a tree, and never keeps the host running.
 */
export class WindowsReaper {
  readonly #systemRoot: string;
  readonly #roots = new Map<Root, { id: number; swept?: () => void }>();
  #pipe: Writable | undefined;
  #lastId = 0;
  #replacements = 0;

  constructor(systemRoot: string) {
    this.#systemRoot = systemRoot;
  }

  /** Guards a tree or, if it does already, takes note of its root's exit. */
  guard(root: Root): void {
    if (!this.#roots.has(root)) {
      this.#replacements = 0;
      this.#pipe ??= this.#start();
      this.#roots.set(root, { id: ++this.#lastId });
    }
    this.#tell(root);
  }

  /** Ends a guarded tree, and then calls `swept`, unless the processes cannot be listed. Returns false if no reaper runs. */
  sweep(root: Root, swept: () => void): boolean {
    const entry = this.#roots.get(root);
    if (!entry || !this.#pipe) return false;
    if (entry.swept) return true;
    entry.swept = swept;
    this.#tell(root);
    return true;
  }

  /** Ends what is left of a tree, without waiting for that, and forgets it. */
  release(root: Root): void {
    this.sweep(root, ignore);
    this.#roots.delete(root);
    if (this.#roots.size > 0) return;
    this.#pipe?.end();
    this.#pipe = undefined;
  }

  #tell(root: Root, pipe = this.#pipe): void {
    const entry = this.#roots.get(root);
    if (entry)
      pipe?.write(`${JSON.stringify({ ...root, id: entry.id, sweep: entry.swept !== undefined })}\n`);
  }

  /** Where this runtime cannot be started again, servers run unguarded. */
  #start(): Writable | undefined {
    const { versions, execPath } = process;
    if (isSingleExecutable()) return undefined;
    const { spawn } = process.getBuiltinModule('node:child_process');
    let reaper;
    try {
      reaper = spawn(execPath, [versions.deno ? 'eval' : '-e', REAPER_SCRIPT], {
        cwd: this.#systemRoot,
        env: {
          ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NEEDED.test(name))),
          SystemRoot: this.#systemRoot,
          // Without these, an executable that embeds its runtime would start its own program again.
          ELECTRON_RUN_AS_NODE: '1',
          BUN_BE_BUN: '1',
        },
        stdio: ['pipe', 'pipe', 'ignore'],
        // Windows ends a child that is not detached along with the host.
        detached: true,
        windowsHide: true,
      });
    } catch {
      // The system has no room for a process now. The next launch tries again.
      return undefined;
    }
    reaper.on('error', ignore).unref();
    if (reaper.pid === undefined) return undefined;
    const { stdin, stdout } = reaper;
    for (const stream of [stdin, stdout]) {
      stream.on('error', ignore);
      if (stream instanceof process.getBuiltinModule('node:net').Socket) stream.unref();
    }
    process
      .getBuiltinModule('node:readline')
      .createInterface({ input: stdout })
      .on('error', ignore)
      .on('line', (line) => [...this.#roots.values()].find(({ id }) => id === Number(line))?.swept?.());
    reaper.on('exit', () => {
      if (this.#pipe === stdin)
        this.#pipe = this.#replacements++ < MAX_REPLACEMENTS ? this.#start() : undefined;
    });
    for (const root of this.#roots.keys()) this.#tell(root, stdin);
    return stdin;
  }
}
