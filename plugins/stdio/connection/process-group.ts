import type { ChildProcess } from 'node:child_process';
import { codeOf } from '../../../src/base/index.ts';
import { hasExited, type ProcessTree, type SpawnTree } from './process-tree.ts';
import { reaper } from './reaper.ts';

const fs = process.getBuiltinModule('node:fs');

export const spawnGroup: SpawnTree = ({ argv: [command = '', ...args], env, cwd }, stdout) => {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = reaper.guard(() =>
    spawn(command, args, { env: { ...env }, cwd, stdio: ['pipe', stdout, 'pipe'], detached: true }),
  );
  return new ProcessGroup(child);
};

/** The POSIX process group that a child leads. The system keeps its id from reuse while it has a member. */
class ProcessGroup implements ProcessTree {
  readonly child: ChildProcess;
  /** Absent once the group is no longer ours. */
  #id: number | undefined;
  /** The member last seen running, which saves a search of all processes. */
  #witness: string | undefined;

  constructor(child: ChildProcess) {
    this.child = child;
    this.#id = child.pid;
  }

  isGone(): boolean {
    if (this.#id !== undefined && hasExited(this.child) && !this.#hasSurvivor(this.#id)) this.disown();
    return this.#id === undefined;
  }

  signal(signal: NodeJS.Signals): void {
    if (!this.isGone() && this.#id !== undefined) kill(-this.#id, signal);
  }

  disown(): void {
    if (this.#id !== undefined) reaper.release(this.#id);
    this.#id = undefined;
  }

  #hasSurvivor(id: number): boolean {
    // The leader has exited, so a process with its pid means that the id was reused for an unrelated group.
    if (kill(id, 0) !== 'absent') return false;
    const answer = kill(-id, 0);
    // macOS has no /proc, and refuses to signal a group that holds only zombies.
    if (answer === 'absent' || !fs.existsSync('/proc/self/stat')) return answer === 'sent';
    if (this.#witness === undefined || !runsIn(id, this.#witness)) {
      this.#witness = fs.readdirSync('/proc').find((pid) => /^\d+$/.test(pid) && runsIn(id, pid));
    }
    return this.#witness !== undefined;
  }
}

/** Sends a signal, and returns the system's answer. Signal 0 only asks for that answer. */
function kill(target: number, signal: NodeJS.Signals | 0): 'sent' | 'refused' | 'absent' {
  try {
    process.kill(target, signal);
    return 'sent';
  } catch (error) {
    return codeOf(error) === 'ESRCH' ? 'absent' : 'refused';
  }
}

/** Zombies do not count as running, since in a container with no init they stay in their group for ever. */
function runsIn(group: number, pid: string): boolean {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    const { 0: state, 2: itsGroup, 17: threads } = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(itsGroup) === group && ((state !== 'Z' && state !== 'X') || Number(threads) > 1);
  } catch {
    return false;
  }
}
