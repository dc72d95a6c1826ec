import { type Fields, isRecord } from '../../../src/base/index.ts';
import type { CallOptions, Client, McpRequest } from '../../mcp/index.ts';
import { type IncomingContext, LISTS, MODERN } from '../../mcp/internal.ts';
import { mendResult } from './mend.ts';
import { withOnwardMeta, withoutRelatedTask } from './one-hop.ts';
import type { Peers } from './peers.ts';

/** Makes a client's request again, of the server behind `client`. A list comes back whole, in one page. */
export function forward(
  client: Client,
  { method, params }: McpRequest,
  ctx: IncomingContext,
  peers: Peers,
): Promise<Fields> {
  const { inputResponses: _answers, requestState: _state, _meta, ...given } = params;
  // A proxy declares no tasks, and the specification then has it treat a call that asks for one as a plain call.
  if (method === 'tools/call' && 'task' in given) delete given.task;
  const sent = withOnwardMeta(given, ctx.meta);
  return isListMethod(method)
    ? client.listWhole(method, { signal: ctx.signal, meta: isRecord(sent._meta) ? sent._meta : undefined })
    : client.request(method, sent, optionsFor(ctx, peers));
}

/** Returns what `forward` resolved to as the proxy's own result. Only the parts that must change are copied. */
export function onwardResult(client: Client, method: string, given: Fields): Fields {
  // Only a modern server can mean `null` as structured content. From a legacy one it stands for none.
  const hasNone = given.structuredContent === null && client.protocolVersion !== MODERN;
  if (!hasNone && !('resultType' in given) && !('_meta' in given)) return mendResult(method, given);
  const { resultType: _type, _meta, ...result } = given;
  if (hasNone) delete result.structuredContent;
  return mendResult(method, withOnwardMeta(result, _meta));
}

function optionsFor(ctx: IncomingContext, peers: Peers): CallOptions {
  const { capabilities, clientInfo, logLevel } = peers.terms.of(ctx);
  return {
    // Middleware overrides a member of `ctx` with an own property.
    signal: Object.hasOwn(ctx, 'signal') ? ctx.signal : undefined,
    lazySignal: ctx.call.lazySignal,
    onProgress: ctx.wantsProgress ? ({ progress, ...details }) => ctx.progress(progress, details) : undefined,
    onBehalf: {
      owner: ctx.call.round.channel,
      capabilities,
      clientInfo,
      logLevel,
      onRequest: (method, params, { signal }) => peers.ask(ctx, method, withoutRelatedTask(params), signal),
      onNotification: (notification) => peers.onNotification(notification, ctx),
    },
  };
}

function isListMethod(method: string): method is keyof typeof LISTS {
  return Object.hasOwn(LISTS, method);
}
