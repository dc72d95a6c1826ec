import { type Fields, isRecord } from '../../../src/base/index.ts';
import type { CallOptions } from '../../mcp/index.ts';
import type { IncomingContext } from '../../mcp/internal.ts';
import { withoutTasks } from './one-hop.ts';

type Terms = Pick<NonNullable<CallOptions['onBehalf']>, 'capabilities' | 'clientInfo' | 'logLevel'>;

/**
 * What a server is told of the peer that a call is made for. Calls in a row that say the same get the same objects, by
 * which the client knows that the `_meta` of the one before still holds.
 */
export class PeerTerms {
  #latest: { readonly declared: Fields; readonly terms: Terms } | undefined;

  of(ctx: IncomingContext): Terms {
    const { clientCapabilities: declared, clientInfo } = ctx;
    const { logLevel } = ctx.call.round.terms;
    const latest = this.#latest;
    if (
      latest &&
      latest.terms.logLevel === logLevel &&
      isSame(latest.declared, declared) &&
      isSame(latest.terms.clientInfo, clientInfo)
    )
      return latest.terms;
    const terms = { capabilities: withoutTasks(declared), clientInfo, logLevel };
    this.#latest = { declared, terms };
    return terms;
  }
}

/** Compares JSON, in a fraction of the time that `isDeepStrictEqual` takes. */
function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((each, at) => isSame(each, other[at]));
  if (!isRecord(one) || !isRecord(other)) return false;
  let count = 0;
  for (const key in one) {
    if (!Object.hasOwn(other, key) || !isSame(one[key], other[key])) return false;
    count++;
  }
  return count === Object.keys(other).length;
}
