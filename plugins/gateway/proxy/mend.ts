// What a server may get slightly wrong, and a strict host would refuse a whole result for. Unknown keys pass untouched.
import { type Fields, fieldsOf, isList, isRecord } from '../../../src/base/index.ts';
import { parseJsonRpc, serializeJsonRpc } from '../../mcp/plugin.ts';

/** Returns the value as the specification has it, or `undefined` if it cannot be had. */
type Mend = (value: unknown) => unknown;
type Mends = Readonly<Record<string, Mend>>;

const kept =
  (fits: (value: unknown) => boolean): Mend =>
  (value) =>
    fits(value) ? value : undefined;
const text = kept((value) => typeof value === 'string');
const flag = kept((value) => typeof value === 'boolean');
const count = kept(Number.isInteger);
const record = kept(isRecord);
const oneOf = (...values: unknown[]): Mend => kept((value) => values.includes(value));
const listOf =
  (mend: Mend): Mend =>
  (value) => {
    if (!isList(value)) return undefined;
    const items = value.map(mend);
    const isSame = items.every((each, at) => each !== undefined && each === value[at]);
    return isSame ? value : items.filter((each) => each !== undefined);
  };

/** A spread loses the digits of a number past 2^53, so an object that has one is copied by way of its JSON. */
function exactCopy(value: Fields): Fields {
  const isBig = (each: unknown): boolean =>
    typeof each === 'number' && Math.abs(each) > Number.MAX_SAFE_INTEGER;
  if (!Object.values(value).some(isBig)) return { ...value };
  const copy = parseJsonRpc(serializeJsonRpc({ jsonrpc: '2.0', id: 0, result: { value } }));
  return fieldsOf(fieldsOf(fieldsOf(copy).result).value);
}

/** An optional key that is wrong is dropped. A required one that is wrong drops the object. One that is right is not copied. */
function object(
  required: Mends,
  optional: Mends = {},
  copy = exactCopy,
): (value: unknown) => Fields | undefined {
  const mends = new Map(Object.entries({ ...optional, ...required }));
  const needed = [...mends].filter(([key, mend]) => key in required || mend(undefined) !== undefined);
  return (value) => {
    if (!isRecord(value)) return undefined;
    let mended = value;
    for (const key in value) {
      const mend = mends.get(key);
      if (!mend) continue;
      const each = mend(value[key]);
      if (each !== undefined && each === value[key]) continue;
      if (each === undefined && key in required) return undefined;
      if (mended === value) mended = copy(value);
      if (each === undefined) delete mended[key];
      else mended[key] = each;
    }
    for (const [key, mend] of needed) {
      if (key in value) continue;
      const each = mend(undefined);
      if (each === undefined) return undefined;
      if (mended === value) mended = copy(value);
      mended[key] = each;
    }
    return mended;
  };
}

/** PHP writes an empty object as `[]`. */
const subschema: Mend = (value) => (typeof value === 'boolean' ? value : (schema(value) ?? {}));
const properties: Mend = (value) => {
  if (!isRecord(value)) return isList(value) && value.length === 0 ? {} : undefined;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, subschema(each)]));
};
const schema = object({}, { $schema: text, description: text, properties, required: listOf(text) });

const role = oneOf('user', 'assistant');
const priority = kept((value) => typeof value === 'number' && value >= 0 && value <= 1);
const annotations = object({}, { audience: listOf(role), priority, lastModified: text });
const icon = object({ src: text }, { mimeType: text, sizes: listOf(text), theme: oneOf('light', 'dark') });
const described = { title: text, description: text, icons: listOf(icon), _meta: record };
const resource = { ...described, mimeType: text, size: count, annotations };
const hints = { readOnlyHint: flag, destructiveHint: flag, idempotentHint: flag, openWorldHint: flag };
const cached = {
  ttlMs: kept((ms) => Number.isInteger(ms) && Number(ms) >= 0),
  cacheScope: oneOf('public', 'private'),
};

/** A proxy follows its server's tasks itself and offers none, so each tool is called plainly. */
const noTask: Mend = (value) => (oneOf('forbidden', 'optional', 'required')(value) ? 'forbidden' : undefined);
const tool = object(
  { name: text, inputSchema: (value) => Object.assign(exactCopy(schema(value) ?? {}), { type: 'object' }) },
  {
    ...described,
    outputSchema: schema,
    annotations: object({}, { title: text, ...hints }),
    execution: object({}, { taskSupport: noTask }),
  },
);
const argument = object({ name: text }, { title: text, description: text, required: flag });
const prompt = object({ name: text }, { ...described, arguments: listOf(argument) });
const contents = object({}, { mimeType: text, text, blob: text, _meta: record });
const content = object({}, { ...resource, resource: contents });
const contentList = listOf(content);
const completion = object({}, { values: listOf(text), total: count, hasMore: flag });

/** A whole result keeps its own digits through a spread. */
const whole = (mends: Mends): ReturnType<typeof object> => object({}, mends, (value) => ({ ...value }));

const RESULTS = new Map([
  ['tools/list', whole({ ...cached, tools: listOf(tool) })],
  ['prompts/list', whole({ ...cached, prompts: listOf(prompt) })],
  ['resources/list', whole({ ...cached, resources: listOf(object({}, resource)) })],
  ['resources/templates/list', whole({ ...cached, resourceTemplates: listOf(object({}, resource)) })],
  ['resources/read', whole({ ...cached, contents: listOf(contents) })],
  ['tools/call', whole({ content: (value) => contentList(value ?? []), isError: flag })],
  ['prompts/get', whole({ description: text, messages: listOf(object({}, { content })) })],
  ['completion/complete', whole({ completion })],
]);

export const mendInfo = object({}, { ...described, websiteUrl: text });
export const mendCapability = object({}, { listChanged: flag, subscribe: flag });

export function mendResult(method: string, result: Fields): Fields {
  return RESULTS.get(method)?.(result) ?? result;
}
