// What the system and the servers say, with no word from the client.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isAlive, liveProcesses } from '../../test/support/processes.js';
import { until } from '../../test/support/until.js';

export function heap() {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

export function descriptors() {
  return readdirSync('/dev/fd').length;
}

/** One `{ server, pid, calls }` for each process that was started. */
export function readJournals(folder) {
  return readdirSync(folder).map((name) => {
    const [server, pid] = name.split('-').map(Number);
    return { server, pid, calls: new Uint32Array(Uint8Array.from(readFileSync(join(folder, name))).buffer) };
  });
}

/** The servers must be gone at once. The shell that guards them may take a moment to follow. */
export async function survivors(pids) {
  const servers = pids.filter(isAlive);
  const children = () => liveProcesses().flatMap(({ pid, parent }) => (parent === process.pid ? [pid] : []));
  const others = await until(() => children().length === 0).then(() => [], children);
  return [...new Set([...servers, ...others])];
}
