import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { ignore } from '../../../src/base/index.ts';
import { hasExited, type SpawnTree } from './process-tree.ts';
import { type Root, WindowsReaper } from './windows/windows-reaper.ts';

type Spawn = (command: string, args: string[], options: SpawnOptions) => ChildProcess;

/** The system stamps a process by a coarser clock than `Date.now()`. */
const CLOCK_SLACK = 50;

let shared: WindowsReaper | undefined;

/** Returns the spawner of this host, whose trees share one reaper. */
export function guardedWindowsTrees(spawn: Spawn): SpawnTree {
  const systemRoot = process.env.SystemRoot ?? 'C:\\Windows';
  return windowsTrees(spawn, systemRoot, (shared ??= new WindowsReaper(systemRoot)));
}

/**
 * `spawn` is cross-spawn's, which can run `.cmd` shims. The child is not detached: that would give it a
 * console, and take it out of the job that Windows ends with the host. That job holds none of the child's own
 * children, so those are left to `reaper`.
 */
export function windowsTrees(spawn: Spawn, systemRoot: string, reaper?: WindowsReaper): SpawnTree {
  return ({ argv: [command = '', ...args], env, cwd }, stdout) => {
    const from = Date.now() - CLOCK_SLACK;
    const child = spawn(command, args, { env, cwd, stdio: ['pipe', stdout, 'pipe'], windowsHide: true });
    // cross-spawn's own `emit` hides an exit with code 1 of a program that it did not find, such as a Store app.
    Reflect.deleteProperty(child, 'emit');
    let root: Root | undefined =
      child.pid === undefined ? undefined : { pid: child.pid, from, to: Date.now() + CLOCK_SLACK };
    // While the outputs stay open after the root's exit, something that it started holds them.
    let mayHaveSurvivors = reaper !== undefined;
    let isSweeping = false;
    const disown = (): void => {
      if (root) reaper?.release(root);
      root = undefined;
    };
    const isGone = (): boolean => {
      if (hasExited(child) && !mayHaveSurvivors) disown();
      return root === undefined;
    };
    if (root) reaper?.guard(root);
    child.once('exit', () => {
      if (!root) return;
      root.until = Date.now();
      if (!isSweeping) reaper?.guard(root);
    });
    child.once('close', () => {
      if (!isSweeping) mayHaveSurvivors = false;
      isGone();
    });
    return {
      child,
      isGone,
      // A program with no window cannot be asked to leave, so both signals force it.
      signal(signal) {
        if (isGone() || !root) return;
        isSweeping =
          reaper?.sweep(root, () => {
            mayHaveSurvivors = false;
            child.kill();
          }) ?? false;
        if (isSweeping && signal === 'SIGTERM') return;
        // With no reaper, or one that is late, taskkill is left. It finds a tree by its root, whose pid is free for reuse
        // as soon as it has exited.
        if (!isSweeping || !hasExited(child)) mayHaveSurvivors = false;
        if (hasExited(child)) return;
        const options: SpawnOptions = { stdio: 'ignore', windowsHide: true };
        spawn(`${systemRoot}\\System32\\taskkill.exe`, ['/pid', String(root.pid), '/T', '/F'], options).on(
          'error',
          ignore,
        );
      },
      disown,
    };
  };
}
