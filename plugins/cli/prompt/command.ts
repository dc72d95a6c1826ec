import type { Sketch, SketchContext } from '../../../src/app/index.ts';
import { type Fields, printable, quote, UsageError } from '../../../src/base/index.ts';
import type { Prompt, Tool } from '../../mcp/index.ts';
import { argumentsFor } from '../call/arguments.ts';
import { destinationOf, named, type Reached, withServer, writtenOf } from '../call/request.ts';
import { printResult } from '../call/result.ts';
import { painter } from '../output/paint.ts';
import { jsonText } from '../output/text.ts';
import { helpOf } from '../schema/help.ts';
import { task } from '../task.ts';

/** `mcp:prompt <name> <prompt> [key=value… | JSON]` */
export function prompt(context: SketchContext): Sketch {
  const { app, args, options, stdout } = context;
  const [, name = ''] = args;
  const find = async ({ client, listing }: Reached): Promise<Prompt> =>
    named('prompt', name, client.capabilities?.prompts ? await client.listPrompts(listing) : []);

  return task(context, async (signal) => {
    if (options.help) {
      const found = await withServer(context, signal, find);
      stdout.write(`${options.json ? jsonText(found) : helpOf(asTool(found), painter(process.stdout))}\n`);
      return 0;
    }
    const written = await writtenOf(context, signal);
    const destination = destinationOf(context);
    const result = await withServer(context, signal, async (reached) => {
      const values = argumentsFor(asTool(await find(reached)), written, (message) =>
        app.logger.warn(message),
      );
      return reached.client.getPrompt(name, stringsOf(values), reached.begin(`Getting ${name}`));
    });
    const { messages } = result;
    // A single message of the user is printed with no heading, so that it can be piped.
    const isPlain = messages.length === 1 && messages[0]?.role === 'user';
    const blocks = messages.flatMap(({ role, content }) =>
      isPlain ? [content] : [{ type: 'text', text: `[${printable(role)}]` }, content],
    );
    printResult(result, blocks, destination);
    return 0;
  });
}

/** Describes a prompt as a tool that takes only strings, so that its arguments are checked and shown alike. */
function asTool(found: Prompt): Tool {
  const parameters = found.arguments ?? [];
  const properties = parameters.map(({ name, description }) => [name, { type: 'string', description }]);
  const required = parameters.filter((each) => each.required).map((each) => each.name);
  // A prompt that declares no arguments may still take some.
  const others = { additionalProperties: parameters.length === 0 && { type: 'string' } };
  return {
    name: found.name,
    description: found.description,
    inputSchema: { type: 'object', properties: Object.fromEntries(properties), required, ...others },
  };
}

/** Throws for a value in the JSON form that is no string, since a prompt takes no other. */
function stringsOf(values: Fields): Record<string, string> {
  const pairs = Object.entries(values).map(([key, value]) => {
    if (typeof value === 'string') return [key, value] as const;
    throw new UsageError(
      `${quote(key)} takes a string, as all arguments of a prompt do, not ${quote(value)}.`,
    );
  });
  return Object.fromEntries(pairs);
}
