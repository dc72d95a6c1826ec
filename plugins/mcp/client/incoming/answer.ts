import { type Fields, fieldsOf, isList, isRecord, printable, quote } from '../../../../src/base/index.ts';
import {
  type ElicitRequest,
  type ElicitResult,
  ErrorCode,
  isElicitRequest,
  isElicitResult,
  isRoots,
  isSampleRequest,
  isSampleResult,
  RpcError,
} from '../../protocol/index.ts';
import type {
  Answerer,
  ClientOptions,
  HandlerContext,
  QuestionHandlers,
  RequestOptions,
} from '../options.ts';
import { flawFinder } from '../requests/peer-schema.ts';

export const HANDLER_NAMES: ReadonlyMap<string, keyof QuestionHandlers> = new Map([
  ['elicitation/create', 'onElicit'],
  ['sampling/createMessage', 'onSample'],
  ['roots/list', 'onRoots'],
]);

/** What answering needs of a client. */
export interface Asked {
  readonly entry: { readonly name: string };
  readonly options: ClientOptions;
}

/**
 * Returns what answers the questions of a call, or those that belong to none. The call's handlers come first, then the
 * client's, and last `fallback`.
 */
export function answererFor(
  { entry, options: client }: Asked,
  call: RequestOptions = {},
  fallback?: Answerer,
): Answerer {
  const replacement = call.answer ?? call.onBehalf?.onRequest;
  if (replacement) {
    return async (method, params, context) => {
      const given: unknown = await replacement(method, params, context);
      if (isRecord(given)) return given;
      throw badAnswer('answer', 'an object', given);
    };
  }
  const handlers: ClientOptions = {
    onElicit: call.onElicit ?? client.onElicit,
    onSample: call.onSample ?? client.onSample,
    onRoots: call.onRoots ?? client.onRoots,
    onRequest: async (...args) => {
      const own = await client.onRequest?.(...args);
      return own === undefined ? fallback?.(...args) : own;
    },
  };
  // Middleware may pass its own `ctx`, whose signal is a getter that a spread leaves out.
  return (method, params, context) =>
    answer(method, params, handlers, { ...context, signal: context.signal, server: entry.name });
}

/** Returns a handler's answer in the newest revision's shape. Both the question and the answer are checked. */
async function answer(
  method: string,
  params: Fields,
  { onElicit, onSample, onRoots, onRequest }: ClientOptions,
  context: HandlerContext,
): Promise<Fields> {
  if (method === 'elicitation/create' && onElicit) {
    if (!isElicitRequest(params)) throw invalidParams(method);
    const given = await onElicit(params, context);
    if (!isElicitResult(given))
      throw badAnswer('onElicit', "{ action: 'accept' | 'decline' | 'cancel', content? }", given);
    const filled = withDefaults(params, given);
    if (params.mode === 'url' || filled.content === undefined) return filled;
    const flaw = (await flawFinder(JSON.stringify(params.requestedSchema)))(filled.content);
    if (flaw !== undefined)
      throw new TypeError(`onElicit gave content that the form's requestedSchema does not allow. ${flaw}`);
    return filled;
  }
  if (method === 'sampling/createMessage' && onSample) {
    if (!isSampleRequest(params)) throw invalidParams(method);
    const given = await onSample(params, context);
    if (!isSampleResult(given)) throw badAnswer('onSample', '{ role, content, model }', given);
    return given;
  }
  if (method === 'roots/list' && onRoots) {
    const given = await onRoots(context);
    const roots = isList(given) ? given : fieldsOf(given).roots;
    if (!isRoots(roots)) throw badAnswer('onRoots', '[{ uri, name? }]', given);
    return { roots };
  }
  const given = await onRequest?.(method, params, context);
  if (isRecord(given)) return given;
  if (given !== undefined) throw badAnswer('onRequest', 'an object', given);
  const handler = HANDLER_NAMES.get(method) ?? 'onRequest';
  throw new RpcError(
    ErrorCode.methodNotFound,
    `Method [${printable(method)}] is not known: the client has no ${handler} for it.`,
  );
}

/** A field that the user left alone has the form's default. */
function withDefaults(request: ElicitRequest, given: ElicitResult): Fields {
  if (given.action !== 'accept' || request.mode === 'url') return { ...given, content: undefined };
  const fields = Object.entries(fieldsOf(request.requestedSchema.properties));
  const defaults = fields.map(([name, field]) => [name, fieldsOf(field).default] as const);
  const values = [...defaults, ...Object.entries(given.content ?? {})].filter(
    ([, value]) => value !== undefined,
  );
  return { ...given, content: Object.fromEntries(values) };
}

function invalidParams(method: string): RpcError {
  return new RpcError(ErrorCode.invalidParams, `The params of ${method} are not valid.`);
}

function badAnswer(handler: string, expected: string, given: unknown): TypeError {
  return new TypeError(`${handler} must give ${expected}, not ${quote(given)}.`);
}
