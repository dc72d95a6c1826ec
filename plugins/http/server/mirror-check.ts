import { fieldsOf, isRecord, quote } from '../../../src/base/index.ts';
import { RpcError } from '../../mcp/index.ts';
import { META, MODERN } from '../../mcp/internal.ts';
import { ErrorCode, type RpcRequest, type Servable } from '../../mcp/plugin.ts';
import { decodeHeaderValue, HEADER, type HeaderParam, headerParamsOf, nameOf, valueAt } from '../headers.ts';
import type { Inbound } from './adapters/exchange.ts';
import { Refusal } from './refusal.ts';

/** The mirrored parameters of each input schema that has been called. */
const knownParams = new WeakMap<object, readonly HeaderParam[]>();

/**
 * Refuses a modern request whose headers disagree with its body, since a proxy may have acted on the headers.
 * The refusal for a parameter of a tool with `when` is returned, for the server to send only to those who see the tool.
 */
export function checkMirrors(
  request: RpcRequest,
  headers: Inbound['headers'],
  servable: Servable,
): RpcError | undefined {
  const { id, params = {} } = request;
  const revision = fieldsOf(params._meta)[META.protocolVersion];
  if (typeof revision !== 'string') {
    const message = `params._meta["${META.protocolVersion}"] must be a string, the same as ${HEADER.protocolVersion}.`;
    throw new Refusal(400, new RpcError(ErrorCode.invalidParams, message), { id });
  }
  const mismatch = (header: string, value: unknown): RpcError | undefined => {
    const flaw = flawOf(headers.get(header), value ?? undefined);
    return flaw ? new RpcError(ErrorCode.headerMismatch, `The ${header} header ${flaw}.`) : undefined;
  };
  const check = (header: string, value: unknown): void => {
    const error = mismatch(header, value);
    if (error) throw new Refusal(400, error, { id });
  };
  // An unknown revision may define other headers, so only its version header is checked. It is refused later
  // as unsupported.
  check(HEADER.protocolVersion, revision);
  if (revision !== MODERN) return undefined;
  check(HEADER.method, request.method);
  const name = nameOf(request.method, params);
  if (name !== undefined) check(HEADER.name, name);
  for (const { header, path } of mirroredParams(request, servable)) {
    const value = valueAt(path, params.arguments);
    const error = mismatch(header, typeof value === 'object' ? undefined : value);
    if (error && servable.service?.mayHide?.(String(params.name))) return error;
    if (error) throw new Refusal(400, error, { id });
  }
  return undefined;
}

function flawOf(given: string | null, value: unknown): string | undefined {
  if (given === null) return value === undefined ? undefined : `is missing. It must mirror ${quote(value)}`;
  const text = decodeHeaderValue(given);
  if (text === undefined) return 'has broken Base64, or a character that needs Base64';
  if (value === undefined) return 'mirrors nothing in the body. Leave it out';
  const isSame =
    typeof value === 'number'
      ? /^-?\d[\d.e+-]*$/i.test(text) && Number(text) === value
      : text === (typeof value === 'string' ? value : JSON.stringify(value));
  return isSame ? undefined : `is ${quote(text)}, but the body has ${quote(value)}`;
}

/**
 * Returns the parameters that a call must repeat in headers. A tool with invalid annotations has none, since
 * no client sends them.
 */
function mirroredParams({ method, params }: RpcRequest, { service }: Servable): readonly HeaderParam[] {
  if (method !== 'tools/call' || typeof params?.name !== 'string') return [];
  let schema: unknown;
  let found: readonly HeaderParam[] | undefined;
  try {
    schema = service?.tool(params.name)?.inputSchema;
    found = isRecord(schema) ? knownParams.get(schema) : [];
    if (found) return found;
    found = headerParamsOf(schema);
  } catch {
    found = [];
  }
  if (isRecord(schema)) knownParams.set(schema, found);
  return found;
}
