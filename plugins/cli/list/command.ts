import { type App, refuseExtra, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { printable, writeStderr } from '../../../src/base/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { painter } from '../output/paint.ts';
import { StatusLine } from '../output/status-line.ts';
import { jsonText } from '../output/text.ts';
import { allServers, findServer, type NamedServer, needsInput } from '../servers.ts';
import { task } from '../task.ts';
import { type Survey, survey } from './survey.ts';
import { report } from './views.ts';

/** `mcp:list [name]` */
export function list(context: SketchContext): Sketch {
  const { app, loop, args, options, stdout } = context;
  const [name] = args;
  return task(context, async (signal) => {
    refuseExtra(context, 1);
    const servers = name === undefined ? allServers(app) : [findServer(app, name)];
    const status = new StatusLine(loop, signal);
    const waiting = new Set(servers.map((server) => server.name));
    const showWaiting = (): void => status.show(`Waiting for ${printable([...waiting].join(', '))}`);
    showWaiting();
    const surveys = await Promise.all(
      servers.map(async (server) => {
        const found =
          skipped(app, server) ?? (await survey(server, name === undefined ? 'brief' : 'full', signal));
        waiting.delete(server.name);
        showWaiting();
        return found;
      }),
    );
    status.end();
    signal.throwIfAborted();

    if (options.json) stdout.write(`${jsonText(name === undefined ? surveys : surveys[0])}\n`);
    else if (surveys.length > 0) stdout.write(`${report(surveys, painter(process.stdout))}\n`);
    else
      writeStderr(
        `No servers. ${app.get(ClientManager).config.whereFrom} Run init, or give --config FILE.\n`,
      );
    return surveys.some((each) => each.status === 'error') ? 1 : 0;
  });
}

/** Returns the row of a harness's entry that is sound, but that only its editor can start. */
function skipped(app: App, { name, section, disabled }: NamedServer): Survey | undefined {
  if (disabled || section === 'serve' || app.optionValues('harness').length === 0) return undefined;
  if (!needsInput(app.get(ClientManager).config.entries.get(name)?.written)) return undefined;
  return { name, section, status: 'skipped', notes: ['It needs an input that only the editor can ask for.'] };
}
