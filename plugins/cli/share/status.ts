import { refuseExtra, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { MIB, printable, writeStderr } from '../../../src/base/index.ts';
import { askAll, type Status, statusIn } from '../../share/internal.ts';
import { indent, jsonText, table } from '../output/text.ts';
import { task } from '../task.ts';
import { type Memory, readMemory } from './memory.ts';

export function statusSketch(context: SketchContext): Sketch {
  const { loop, options, stdout } = context;
  refuseExtra(context, 0);
  return task(context, async () => {
    const { replies, problems } = await askAll({ request: 'status' }, loop, statusIn);
    for (const problem of problems) writeStderr(`${problem}\n`);
    if (replies.length === 0 && !options.json) {
      if (problems.length === 0) stdout.write('No shared server is running.\n');
    } else {
      const memory = await readMemory(replies.map(({ pid }) => pid));
      stdout.write(
        `${options.json ? jsonText(dataOf(replies, memory)) : replies.map((each) => textOf(each, memory)).join('\n\n')}\n`,
      );
    }
    return problems.length > 0 ? 1 : 0;
  });
}

function dataOf(statuses: readonly Status[], memory: Memory): object {
  return {
    processes: statuses.map(({ pid, wakeloop, log }) => ({
      pid,
      version: wakeloop,
      log,
      memoryBytes: memory.own(pid),
    })),
    servers: statuses.flatMap(({ pid, servers }) =>
      servers.map((server) => ({ ...server, memoryBytes: memory.tree(server.pid), backgroundPid: pid })),
    ),
  };
}

function textOf({ pid, wakeloop, log, servers }: Status, memory: Memory): string {
  const rows = servers.map((server) => [
    String(server.pid ?? '-'),
    sizeOf(memory.tree(server.pid)),
    String(server.clients),
    server.idleMs === null ? '-' : timeOf(server.idleMs),
    printable(server.cwd, 500),
    printable(server.command, 500),
  ]);
  return [
    `Background process ${pid} (wakeloop ${printable(wakeloop)}, ${sizeOf(memory.own(pid))})`,
    indent(`Log: ${printable(log, 1000)}`),
    indent(
      rows.length > 0
        ? table([['PID', 'MEMORY', 'CLIENTS', 'IDLE', 'FOLDER', 'COMMAND'], ...rows]).trimEnd()
        : 'No server.',
    ),
  ].join('\n');
}

function sizeOf(bytes: number | null): string {
  return bytes === null ? '-' : `${Math.round(bytes / MIB)} MiB`;
}

function timeOf(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}
