import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** Whether `pid` runs. A zombie does not: only its parent's bookkeeping is left. */
export function isAlive(pid) {
  if (!Number.isInteger(pid) || pid <= 0) throw new TypeError(`${pid} is not a process id.`);
  if (process.platform === 'linux') return fromProc(pid).length > 0;
  if (process.platform !== 'win32') return fromPs().some((each) => each.pid === pid);
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Every live process whose id is not in `except`, as `{ pid, parent, group, session, name }`. Only Linux gives
 * `session`; Windows, nothing.
 */
export function liveProcesses(except = new Set()) {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') return fromPs().filter(({ pid }) => !except.has(pid));
  return processIds().flatMap((pid) => (except.has(pid) ? [] : fromProc(pid)));
}

/** The ids that are in use. On Linux this reads one folder, where `liveProcesses` reads a file for each process. */
export function processIds() {
  if (process.platform !== 'linux') return liveProcesses().map(({ pid }) => pid);
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

function fromProc(pid) {
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return [];
  }
  const [, name, state, parent, group, session] = /\((.*)\) (\S) (\S+) (\S+) (\S+)/s.exec(stat) ?? [];
  if (!state || 'ZX'.includes(state)) return [];
  return [{ pid, parent: Number(parent), group: Number(group), session: Number(session), name }];
}

function fromPs() {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat=,comm='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state, name]) => !state.startsWith('Z') && !/(^|\/)ps$/.test(name))
    .map(([pid, parent, group, , name]) => ({ pid: +pid, parent: +parent, group: +group, name }));
}
