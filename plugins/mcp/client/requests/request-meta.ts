import { type Fields, fieldsOf } from '../../../../src/base/index.ts';
import { type LogLevel, META, type RequestId } from '../../protocol/index.ts';
import type { ClientIdentity } from '../identity.ts';
import { modernMeta } from '../lifecycle/negotiation.ts';
import { type Behalf, type CallOptions, capabilitiesFor } from '../options.ts';

type PeerTerms = Pick<Behalf, 'capabilities' | 'clientInfo' | 'logLevel'>;

/** Gives a request the `_meta` that its era calls for. The caller's params are never changed. */
export class RequestMeta {
  readonly #identity: ClientIdentity;
  #logLevel: LogLevel | undefined;
  /** What every modern request carries. It is made again only after a change. */
  #cached: Fields | undefined;
  /** The same for a proxy's latest peer, whose next request is likely to say the same. */
  #relayed: (PeerTerms & { readonly usual: Fields; readonly meta: Fields }) | undefined;

  constructor(identity: ClientIdentity) {
    this.#identity = identity;
  }

  setLogLevel(level: LogLevel): void {
    this.#logLevel = level;
    this.#cached = undefined;
  }

  get #usual(): Fields {
    if (this.#cached?.[META.clientCapabilities] === this.#identity.capabilities) return this.#cached;
    const level = this.#logLevel && { [META.logLevel]: this.#logLevel };
    return (this.#cached = { ...modernMeta(this.#identity), ...level });
  }

  legacy(params: Fields | undefined, progressToken?: RequestId): Fields | undefined {
    return progressToken === undefined
      ? params
      : { ...params, _meta: { ...fieldsOf(params?._meta), progressToken } };
  }

  modern(params: Fields | undefined, options: CallOptions, progressToken?: RequestId): Fields {
    if (options.onBehalf && progressToken === undefined && !(params && '_meta' in params))
      return { _meta: this.#usualFor(options.onBehalf), ...params };
    const own = this.#metaOfCall(options);
    const isUsual = !own && progressToken === undefined && !(params && '_meta' in params);
    // V8 copies ten times faster into a literal that does not start with the spread.
    if (isUsual) return { _meta: this.#usual, ...params };
    const _meta = { ...this.#usual, ...fieldsOf(params?._meta), ...own };
    return { ...params, _meta: progressToken === undefined ? _meta : { ..._meta, progressToken } };
  }

  #usualFor({ capabilities, clientInfo, logLevel }: PeerTerms): Fields {
    const usual = this.#usual;
    const last = this.#relayed;
    const isSamePeer =
      last?.capabilities === capabilities && last.clientInfo === clientInfo && last.logLevel === logLevel;
    if (isSamePeer && last.usual === usual) return last.meta;
    const peer = { capabilities, clientInfo, logLevel };
    const meta = { ...usual, ...this.#metaOfPeer(peer) };
    this.#relayed = { ...peer, usual, meta };
    return meta;
  }

  #metaOfPeer({ capabilities, logLevel, clientInfo }: PeerTerms): Fields {
    return {
      [META.clientCapabilities]: this.#identity.withExtensions(capabilities),
      [META.logLevel]: logLevel,
      ...(clientInfo && { [META.clientInfo]: clientInfo }),
    };
  }

  /** Returns the keys in which this call differs from the client's others, if there are any. */
  #metaOfCall(options: CallOptions): Fields | undefined {
    const { onBehalf, onElicit, onSample, onRoots } = options;
    if (onBehalf) return this.#metaOfPeer(onBehalf);
    if (!onElicit && !onSample && !onRoots) return undefined;
    return { [META.clientCapabilities]: { ...capabilitiesFor(options), ...this.#identity.capabilities } };
  }
}
