import { refuseExtra, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { printable, quote, UsageError, writeStderr } from '../../../src/base/index.ts';
import { askAll, statusIn } from '../../share/internal.ts';
import { task } from '../task.ts';

/** The pid is only a name that the background processes are asked about. It is never signalled from here. */
export function stopSketch(context: SketchContext): Sketch {
  const { args, loop, stdout } = context;
  refuseExtra(context, 1);
  const [given] = args;
  if (given !== undefined && !/^[1-9]\d{0,9}$/.test(given))
    throw new UsageError(`mcp:stop takes a pid that mcp:status shows, not ${quote(given)}.`);
  const pid = given === undefined ? undefined : Number(given);
  return task(context, async () => {
    const { replies, problems } = await askAll({ request: 'stop', pid }, loop, statusIn);
    const stopped = replies.flatMap(({ servers }) => servers);
    for (const server of stopped)
      stdout.write(`Stopped ${server.pid ?? '-'}: ${printable(server.command, 500)}\n`);
    if (pid !== undefined && stopped.length === 0 && !replies.some((each) => each.pid === pid))
      problems.push(`No shared server has the pid ${pid}. mcp:status shows those that run.`);
    if (stopped.length === 0 && problems.length === 0) stdout.write('No shared server is running.\n');
    for (const problem of problems) writeStderr(`${problem}\n`);
    return problems.length > 0 ? 1 : 0;
  });
}
