import { spawn } from 'node:child_process';
import { parse } from 'node:path';
import { isSingleExecutable } from '../../../src/app/index.ts';
import { ignore, messageOf, printable } from '../../../src/base/index.ts';
import type { Place } from '../place.ts';
import { program } from './program.ts';

/** The variables that the runtime needs to run and to end servers. It gets no other. */
const NEEDED = /^(PATH|PATHEXT|COMSPEC|SYSTEMROOT|WINDIR|LD_LIBRARY_PATH|NODE_V8_COVERAGE)$/i;
const MAX_STDERR = 2000;

/** A background process that this process has started, and that may yet lose the address to another. */
export interface Candidate {
  /** Whether it has exited. */
  isGone: boolean;
  /** Why it exited, if it failed. */
  failure?: string;
  /** The signal that ended it, if one did. */
  signal?: NodeJS.Signals;
  /** Lets go of it, so that it holds nothing of this process. */
  release(): void;
}

/** Starts this runtime again, detached, and hands it the program on stdin. */
export function spawnBackground({ folder, build }: Place): Candidate {
  const { versions, execPath } = process;
  if (isSingleExecutable())
    throw new Error(
      'A single executable cannot start the background process. Remove "shared" from the entry.',
    );
  const flags = versions.deno
    ? ['run', '--allow-all', '--no-config']
    : versions.bun
      ? ['run']
      : ['--input-type=module'];
  const child = spawn(execPath, [...flags, '-', 'wakeloop-share', folder, build], {
    cwd: parse(execPath).root,
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NEEDED.test(name))),
      // Without these, an executable that embeds its runtime would start its own program again.
      ...(versions.electron && { ELECTRON_RUN_AS_NODE: '1' }),
      ...(versions.bun && { BUN_BE_BUN: '1' }),
    },
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
    windowsHide: true,
  });
  let stderr = '';
  const candidate: Candidate = {
    isGone: false,
    release() {
      child.stderr?.destroy();
      child.unref();
    },
  };
  child.on('error', (error) => (stderr = messageOf(error)));
  child.on('close', (code, signal) => {
    candidate.isGone = true;
    candidate.signal = signal ?? undefined;
    if (code)
      candidate.failure = `The background process exited with code ${code}: ${printable(stderr.trim(), MAX_STDERR)}`;
  });
  child.stderr
    ?.setEncoding('utf8')
    .on('data', (text: string) => (stderr = (stderr + text).slice(-MAX_STDERR)));
  child.stdin?.on('error', ignore).end(program());
  return candidate;
}
