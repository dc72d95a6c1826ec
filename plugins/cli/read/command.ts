import { refuseExtra, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { ignore, nearest, printable, quote, unknownName, UsageError } from '../../../src/base/index.ts';
import { isRpcError } from '../../mcp/plugin.ts';
import { destinationOf, type Reached, withServer } from '../call/request.ts';
import { printResult } from '../call/result.ts';
import { explain, task } from '../task.ts';

/** `mcp:read <name> <uri>` */
export function read(context: SketchContext): Sketch {
  const [, uri = ''] = context.args;
  return task(context, async (signal) => {
    refuseExtra(context, 2);
    const destination = destinationOf(context);
    const result = await withServer(context, signal, async (reached) => {
      try {
        return await reached.client.readResource(uri, reached.begin('Reading'));
      } catch (error) {
        // A server may have resources that it does not list, so the lists are consulted only after a refusal.
        const hint = isRpcError(error) ? await hintFor(uri, reached).catch(ignore) : undefined;
        throw hint ? new UsageError(`${explain(error)}\n${hint}`) : error;
      }
    });
    const { contents } = result;
    // A single text is printed with no heading, so that it can be piped.
    const blocks = contents.map((resource) =>
      contents.length === 1 && typeof resource.text === 'string'
        ? { type: 'text', text: resource.text }
        : { type: 'resource', resource },
    );
    printResult(result, blocks, destination);
    return 0;
  });
}

/** Returns what the server offers in place of `uri`, or `undefined` if `uri` does not look like a mistake. */
async function hintFor(uri: string, { client, listing }: Reached): Promise<string | undefined> {
  if (!client.capabilities?.resources) return `${quote(client.name)} has no resources.`;
  const uris = (await client.listResources(listing)).map((each) => each.uri);
  if (uris.includes(uri)) return undefined;
  const templates = (await client.listResourceTemplates(listing)).map((each) => each.uriTemplate);
  const mayFit = templates.some((template) => uri.startsWith(template.replace(/\{.*/s, '')));
  if (mayFit && nearest(uri, uris) === undefined) return undefined;
  const others = templates.length > 0 ? ` Templates: ${printable(templates.join(', '), 1000)}.` : '';
  return unknownName('resource', uri, uris) + others;
}
