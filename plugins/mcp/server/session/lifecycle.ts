import { type Fields, fieldsOf, printable } from '../../../../src/base/index.ts';
import {
  ErrorCode,
  isLegacyRevision,
  LATEST_LEGACY,
  type LegacyRevision,
  type LogLevel,
  type Revision,
  RpcError,
} from '../../protocol/index.ts';
import type { ClientTerms } from './round.ts';
import type { Host, SessionState } from './session-host.ts';

const DURING_HANDSHAKE = new Set(['initialize', 'ping', 'logging/setLevel']);

/** The legacy handshake, and the terms that it settles for all later requests. */
export class Lifecycle implements ClientTerms {
  revision: LegacyRevision = LATEST_LEGACY;
  capabilities: Fields = {};
  clientInfo: unknown;
  logLevel: LogLevel = 'info';
  resultRevision: LegacyRevision | undefined;
  #state: SessionState = 'idle';
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  get state(): SessionState {
    return this.#state;
  }

  /** Throws unless the state accepts `method`. `initialize` is refused in a batch, since it may choose a revision that has no batches. */
  admit(method: string, inBatch: boolean): void {
    if (!this.#accepts(method, this.#host.isLenient) || (inBatch && method === 'initialize')) {
      throw new RpcError(ErrorCode.invalidRequest, `Method [${printable(method)}] is not allowed.`);
    }
  }

  /** Returns whether `method` is refused now only because the lifecycle is strict. */
  needsLeniency(method: string): boolean {
    return !this.#accepts(method, this.#host.isLenient) && this.#accepts(method, true);
  }

  /** Returns whether an admitted request stands for a `notifications/initialized` that is late or never comes. */
  impliesInitialized(method: string): boolean {
    if (this.#state !== 'handshake') return false;
    return this.#host.isLenient ? method !== 'initialize' : !DURING_HANDSHAKE.has(method);
  }

  /** A revision that we do not know gets our newest in reply, and the client decides. */
  initialize({ protocolVersion, capabilities, clientInfo }: Fields): void {
    this.revision = isLegacyRevision(protocolVersion) ? protocolVersion : LATEST_LEGACY;
    this.capabilities = fieldsOf(capabilities);
    this.clientInfo = clientInfo;
    if (this.#state === 'idle') this.#enter('handshake');
  }

  /**
   * Takes over the revision that a relayed server chose, unless it is newer than the client's. That server then knows
   * whom it speaks to, so its results keep all their fields, and its logs are not filtered until the client asks.
   */
  follow(revision: Revision | undefined): void {
    if (!isLegacyRevision(revision) || revision > this.revision) return;
    this.revision = revision;
    if (!this.resultRevision) this.logLevel = 'debug';
    this.resultRevision = LATEST_LEGACY;
  }

  /** Whether this ended the handshake. */
  initialized(): boolean {
    if (this.#state !== 'handshake') return false;
    this.#enter('available');
    return true;
  }

  end(): void {
    this.#enter('ending');
  }

  #accepts(method: string, isLenient: boolean): boolean {
    if (isLenient && method === 'ping') return true;
    const { isLines } = this.#host;
    switch (this.#state) {
      case 'available':
        return isLenient || method !== 'initialize';
      case 'handshake':
        // Where each message travels by itself, a request can overtake `notifications/initialized`.
        return isLenient || !isLines || DURING_HANDSHAKE.has(method);
      case 'idle':
        return method === 'initialize' || (method === 'ping' && !isLines);
      case 'ending':
        return false;
    }
  }

  #enter(state: SessionState): void {
    this.#state = state;
    this.#host.onState(state);
  }
}
