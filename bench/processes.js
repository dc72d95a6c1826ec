import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Memory and CPU time are read from /proc, so only on Linux. */
export const canInspect = existsSync('/proc/self/schedstat');

export function residentMiB(pid) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export function cpuMillis(pid) {
  const nanos = (thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanos(thread), 0) / 1e6;
}

/** A process that runs one client. `ask(order, ...args)` gives what `contenders/host.js` made of it. */
export async function startHost(folder, client) {
  // The official clients add a listener for each write that has to wait.
  const child = fork(join(folder, 'host.js'), [client], { execArgv: ['--no-warnings'] });
  const exited = once(child, 'exit');
  const failed = exited.then(([code]) =>
    Promise.reject(new Error(`The host of ${client} exited with ${code}.`)),
  );
  const next = async () => (await Promise.race([once(child, 'message'), failed]))[0].outcome;
  await next();
  return {
    pid: child.pid,
    ask: (...order) => (child.send(order), next()),
    end: () => (child.disconnect(), exited),
  };
}

/** Proportional set size: a page that several processes share counts once in their sum. */
export function proportionalMiB(pid) {
  return Number(/^Pss:\s*(\d+)/m.exec(readIfAlive(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0) / 1024;
}

/** Returns the processes and all their descendants. */
export function withDescendants(pids) {
  const parentOf = (pid) => Number(/\) \S (\d+)/.exec(readIfAlive(`/proc/${pid}/stat`))?.[1]);
  const all = readdirSync('/proc').map(Number).filter(Boolean);
  const parents = all.map((pid) => [pid, parentOf(pid)]);
  const found = new Set(pids);
  for (const pid of found) for (const [child, parent] of parents) if (parent === pid) found.add(child);
  return [...found];
}

function readIfAlive(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  }
}

export function peakMiB(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}
