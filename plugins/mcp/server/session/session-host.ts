import type { Fields, Logger } from '../../../../src/base/index.ts';
import type { Loop } from '../../../../src/loop/index.ts';
import type { Message } from '../../protocol/index.ts';
import type { SendContext } from '../../transport/index.ts';
import type { WaitingCalls } from '../input/waiting-calls.ts';

export type SessionState = 'idle' | 'handshake' | 'available' | 'ending';

/** Takes the params of a client's notification. What it throws is logged. */
export type NotificationHandler = (params: Fields) => unknown;

/** What all the sessions on one transport share. */
export interface Host {
  readonly loop: Loop;
  readonly logger: Logger;
  readonly maxInFlight: number;
  readonly notifications: ReadonlyMap<string, NotificationHandler>;
  readonly waiting: WaitingCalls;
  /** Whether the transport is one of lines, which keeps a client's messages in order. */
  readonly isLines: boolean;
  /** Whether a legacy client may skip or repeat steps of the handshake. */
  readonly isLenient: boolean;
  /** Whether nothing outlives a request, so that no call can wait for an answer and no change can be announced. */
  readonly isIsolated: boolean;
  onState(state: SessionState): void;
  /** Drops what the transport no longer takes, and throws only if the message has no JSON form. */
  send(message: Message, context: SendContext): void;
}
