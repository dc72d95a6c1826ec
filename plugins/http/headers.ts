// The headers that mirror a message, as a client writes them and a server checks them.
import { type Fields, fieldsOf, isList, isRecord, quote } from '../../src/base/index.ts';
import type { Message } from '../mcp/index.ts';
import { META } from '../mcp/internal.ts';

export const HEADER = {
  protocolVersion: 'MCP-Protocol-Version',
  sessionId: 'Mcp-Session-Id',
  method: 'Mcp-Method',
  name: 'Mcp-Name',
  lastEventId: 'Last-Event-ID',
} as const;

/** A tool's parameter that has an `x-mcp-header`. */
export interface HeaderParam {
  /** The whole name, as in `Mcp-Param-Region`. */
  readonly header: string;
  /** The keys that lead to its value in the arguments. */
  readonly path: readonly string[];
}

const ANNOTATION = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TEXT = /^[\t\x20-\x7e]*$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;
const MIRRORED_TYPES = new Set<unknown>(['string', 'integer', 'boolean']);
const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);
/**
 * JSON Schema keywords whose values are data, not schemas. An `x-mcp-header` inside one is not an annotation.
 */
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples']);
/** Keywords whose keys are names that the author chose. */
const SCHEMA_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

/** Returns `text` unchanged if a header can carry it, and otherwise encoded as `=?base64?…?=`. */
export function encodeHeaderValue(text: string): string {
  const isPlain = HEADER_TEXT.test(text) && text === text.trim() && !ENCODED.test(text);
  return isPlain ? text : `=?base64?${toBase64(text)}?=`;
}

/**
 * Reverses `encodeHeaderValue`. Returns `undefined` for a character that no header may have, and for broken
 * Base64 or UTF-8.
 */
export function decodeHeaderValue(value: string): string | undefined {
  if (!HEADER_TEXT.test(value)) return undefined;
  const base64 = ENCODED.exec(value)?.[1];
  if (base64 === undefined) return value;
  try {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
    return toBase64(text) === base64 ? text : undefined;
  } catch {
    return undefined;
  }
}

function toBase64(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));
}

/**
 * Returns the headers, not yet encoded, that repeat a message's revision (if `_meta` has one), method and
 * name.
 */
export function standardHeaders(message: Message): Record<string, string> {
  if (message.method === undefined) return {};
  const { method, params = {} } = message;
  const revision = fieldsOf(params._meta)[META.protocolVersion];
  const name = nameOf(method, params);
  return {
    ...(typeof revision === 'string' && { [HEADER.protocolVersion]: revision }),
    [HEADER.method]: method,
    ...(name !== undefined && { [HEADER.name]: name }),
  };
}

/** Returns what the `Mcp-Name` header of a request repeats, if it needs one. */
export function nameOf(method: string, params: Fields): string | undefined {
  const key = NAMED_BY.get(method);
  const name = key && params[key];
  return typeof name === 'string' ? name : undefined;
}

/**
 * Returns the parameters that have an `x-mcp-header`. If an annotation is invalid, it throws a TypeError
 * whose message can follow the word "since".
 */
export function headerParamsOf(inputSchema: unknown): HeaderParam[] {
  const params = new Map<string, HeaderParam>();
  for (const [schema, path] of annotatedIn(inputSchema, [])) {
    const name = schema[ANNOTATION];
    const refusal = (flaw: string): TypeError => new TypeError(`its ${ANNOTATION} ${quote(name)} ${flaw}`);
    if (typeof name !== 'string' || !TOKEN.test(name)) throw refusal('is no valid header name');
    if (!path?.length) throw refusal('is not on a parameter that "properties" alone lead to');
    if (!isMirrored(schema.type)) throw refusal('is not on a string, an integer or a boolean');
    if (params.has(name.toLowerCase())) throw refusal('is used twice');
    params.set(name.toLowerCase(), { header: `Mcp-Param-${name}`, path });
  }
  return [...params.values()];
}

/** Returns a call's `Mcp-Param-*` headers, not yet encoded. A null or absent argument gets no header. */
export function paramHeaders(params: readonly HeaderParam[], args: unknown): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { header, path } of params) {
    const value = valueAt(path, args);
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
      headers[header] = String(value);
  }
  return headers;
}

export function valueAt(path: HeaderParam['path'], args: unknown): unknown {
  return path.reduce((holder, key) => fieldsOf(holder)[key], args);
}

function isMirrored(type: unknown): boolean {
  const types = [type].flat().filter((each) => each !== 'null');
  return types.length > 0 && types.every((each) => MIRRORED_TYPES.has(each));
}

/**
 * Yields each subschema that has an `x-mcp-header`, with its path if it is reached through `properties`
 * alone.
 */
function* annotatedIn(schema: unknown, path?: string[]): Generator<[Fields, string[] | undefined]> {
  if (isList(schema)) for (const each of schema) yield* annotatedIn(each);
  if (!isRecord(schema)) return;
  if (schema[ANNOTATION] !== undefined) yield [schema, path];
  for (const [keyword, value] of Object.entries(schema)) {
    if (SCHEMA_MAPS.has(keyword)) {
      for (const [key, each] of Object.entries(fieldsOf(value)))
        yield* annotatedIn(each, path && keyword === 'properties' ? [...path, key] : undefined);
    } else if (!DATA_KEYWORDS.has(keyword)) {
      yield* annotatedIn(value);
    }
  }
}
