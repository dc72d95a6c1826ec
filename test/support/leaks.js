import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { liveProcesses, processIds } from './processes.js';
import { turns, until } from './until.js';

const SETTLING_TIME = Number(process.env.TEST_SETTLING_MS ?? 3000);

/** Node's names for what keeps a process running. */
const RESOURCES = {
  Timeout: 'timer',
  TCPServerWrap: 'server',
  TCPSocketWrap: 'socket',
  PipeWrap: 'pipe or local server',
  FSEventWrap: 'file watcher',
};

/**
 * Notes what exists now. The function it gives waits for all that came since to go, then kills the processes
 * that stayed and describes each leak. An orphan is found by its process group or session, so one that a
 * child moved to a group of its own is missed: check such a one with `isAlive`.
 */
export function watchForLeaks() {
  const children = [];
  const onSpawn = (message) => children.push(message.process);
  subscribe('child_process', onSpawn);
  const oldPids = new Set(processIds());
  const oldResources = process.getActiveResourcesInfo();
  const oldListeners = new Map(process.eventNames().map((event) => [event, process.listeners(event)]));

  function newProcesses() {
    const candidates = liveProcesses(oldPids);
    const leaders = new Set(children.flatMap(({ pid }) => pid ?? []));
    const ours = new Set(
      candidates.filter(
        ({ parent, group, session }) =>
          parent === process.pid || session === process.pid || leaders.has(group),
      ),
    );
    for (const { pid } of ours) for (const each of candidates) if (each.parent === pid) ours.add(each);
    return [...ours];
  }

  function leaks() {
    const resources = process.getActiveResourcesInfo();
    const extra = (now, before, item) => occurrences(now, item) - occurrences(before, item);
    return [
      ...newProcesses().map(({ pid, name }) => `process ${pid} (${name})`),
      ...Object.entries(RESOURCES)
        .filter(([type]) => extra(resources, oldResources, type) > 0)
        .map(([, name]) => `a ${name}`),
      ...process
        .eventNames()
        .filter((event) => {
          const now = process.listeners(event);
          return now.some((listener) => extra(now, oldListeners.get(event) ?? [], listener) > 0);
        })
        .map((event) => `a process listener for ${String(event)}`),
    ];
  }

  return async () => {
    let left = [];
    const settled = async () => {
      await turns(1);
      return (left = leaks()).length === 0;
    };
    await until(settled, { timeout: SETTLING_TIME }).catch((error) => {
      if (left.length === 0) throw error;
    });
    unsubscribe('child_process', onSpawn);
    if (left.length > 0) for (const { pid } of newProcesses()) kill(pid);
    return left;
  };
}

function occurrences(list, item) {
  return list.filter((each) => each === item).length;
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
