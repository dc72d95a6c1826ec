import type { Sketch, SketchContext } from '../../../src/app/index.ts';
import { quote, writeStderr } from '../../../src/base/index.ts';
import type { Tool } from '../../mcp/index.ts';
import { painter } from '../output/paint.ts';
import { jsonText } from '../output/text.ts';
import { helpOf } from '../schema/help.ts';
import { task } from '../task.ts';
import { argumentsFor } from './arguments.ts';
import { destinationOf, named, type Reached, withServer, writtenOf } from './request.ts';
import { printResult } from './result.ts';

/** `mcp:call <name> <tool> [key=value… | JSON]` */
export function call(context: SketchContext): Sketch {
  const { app, args, options, stdout } = context;
  const [, name = ''] = args;
  const find = async ({ client, listing }: Reached): Promise<Tool> =>
    named('tool', name, await client.listTools(listing));

  return task(context, async (signal) => {
    if (options.help) {
      const tool = await withServer(context, signal, find);
      stdout.write(`${options.json ? jsonText(tool) : helpOf(tool, painter(process.stdout))}\n`);
      return 0;
    }
    const written = await writtenOf(context, signal);
    const destination = destinationOf(context);
    const result = await withServer(context, signal, async (reached) => {
      const values = argumentsFor(await find(reached), written, (message) => app.logger.warn(message));
      return reached.client.callTool(name, values, reached.begin(`Calling ${name}`));
    });
    const { content, structuredContent, isError } = result;
    printResult(result, content, destination);
    // Structured content is printed only if there is no text, since the specification asks for a text block
    // that repeats it.
    if (!destination.json && structuredContent !== undefined && !content.some(({ type }) => type === 'text'))
      stdout.write(`${jsonText(structuredContent)}\n`);
    if (isError !== true) return 0;
    writeStderr(`${painter(process.stderr)('red', `The tool ${quote(name)} reported an error.`)}\n`);
    return 1;
  });
}
