import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { MIB } from '../../../src/base/index.ts';

const WINDOWS_QUERY =
  "Get-CimInstance Win32_Process | ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, [long]($_.WorkingSetSize / 1024) }";

type Row = readonly [pid: number, parent: number, kibibytes: number];

/** Resident memory in bytes, or `null` where the system does not tell. */
export interface Memory {
  own(pid: number): number | null;
  /** Counts all that the process started too, since a launcher such as npx is the smaller part of a server. */
  tree(pid: number | null): number | null;
}

/** Reads the system's list of processes once, unless there are no `roots` to measure. */
export async function readMemory(roots: readonly number[]): Promise<Memory> {
  const rows = roots.length === 0 ? [] : await listProcesses().catch(() => []);
  const own = (pid: number): number | null => {
    const row = rows.find(([id]) => id === pid);
    return row ? row[2] * 1024 : null;
  };
  return {
    own,
    tree(pid) {
      if (pid === null || own(pid) === null) return null;
      const family = new Set([pid]);
      for (const member of family) for (const [id, parent] of rows) if (parent === member) family.add(id);
      return [...family].reduce((sum, id) => sum + (own(id) ?? 0), 0);
    },
  };
}

async function listProcesses(): Promise<Row[]> {
  if (process.platform === 'linux')
    return readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap(rowInProc);
  const powershell = join(
    process.env.SystemRoot ?? 'C:\\Windows',
    'System32/WindowsPowerShell/v1.0/powershell.exe',
  );
  const [command, args] =
    process.platform === 'win32'
      ? [powershell, ['-NoProfile', '-NonInteractive', '-Command', WINDOWS_QUERY]]
      : ['/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'rss=']];
  const { stdout } = await promisify(execFile)(command, args, {
    timeout: 15_000,
    maxBuffer: 16 * MIB,
    windowsHide: true,
  });
  return Array.from(stdout.matchAll(/^ *(\d+) +(\d+) +(\d+)/gm), ([, pid, parent, size]) => [
    Number(pid),
    Number(parent),
    Number(size),
  ]);
}

function rowInProc(pid: string): Row[] {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    return [
      [
        Number(pid),
        Number(/^PPid:\s*(\d+)/m.exec(status)?.[1]),
        Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0),
      ],
    ];
  } catch {
    // The process has ended since it was listed.
    return [];
  }
}
