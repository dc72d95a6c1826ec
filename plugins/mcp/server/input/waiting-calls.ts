import type { Loop, Timer } from '../../../../src/loop/index.ts';
import { ErrorCode, RpcError } from '../../protocol/index.ts';
import { type QuestionLimits, stopping, tooManyWaiting, unanswered } from './question-limits.ts';
import { type RequestState, StateSeal } from './state-seal.ts';

/** A call whose handler waits for the client's answer. */
export interface Held {
  abort(reason: Error): void;
}

/** Who was asked. */
interface Asked {
  readonly channel: object;
  readonly caller: string | undefined;
}

/** The modern calls that wait for a retry. They belong to no session: over HTTP each request is a new peer. */
export class WaitingCalls {
  readonly #loop: Loop;
  readonly #seal: StateSeal;
  readonly #held = new Map<number, Asked & { held: Held; timer: Timer }>();
  readonly #gone = new WeakSet<object>();
  #name: string | undefined;
  #tickets = 0;
  #isClosed = false;

  constructor(loop: Loop, stateKey: string | undefined) {
    this.#loop = loop;
    this.#seal = new StateSeal(stateKey);
  }

  /** Keeps the call, and returns the `requestState` that claims it. */
  hold(
    held: Held,
    { channel, caller }: Asked,
    binding: string,
    answers: RequestState['answers'],
    limits: QuestionLimits,
  ): string {
    if (this.#isClosed) throw stopping();
    if (this.#held.size >= limits.maxWaiting) this.#makeRoom(limits);
    const ticket = ++this.#tickets;
    const holder = (this.#name ??= crypto.randomUUID());
    const sealed = this.#seal.close(
      { holder, ticket, expires: Date.now() + limits.questionTimeout, answers },
      binding,
    );
    const expire = (): void => this.#take(ticket)?.abort(unanswered(limits));
    this.#held.set(ticket, {
      held,
      channel,
      caller,
      timer: this.#loop.after(limits.questionTimeout, expire, { keepAlive: false }),
    });
    return sealed;
  }

  /** Returns a `requestState` that claims no call, so that the retry runs the handler again. */
  sealForReplay(binding: string, answers: RequestState['answers'], limits: QuestionLimits): string {
    return this.#seal.close(
      { holder: '', ticket: 0, expires: Date.now() + limits.questionTimeout, answers },
      binding,
    );
  }

  /** Returns the call that the state claims, only once. If it returns no call, another process sealed the state. */
  claim(sealed: unknown, binding: string): { held?: Held; state: RequestState } {
    const state = this.#seal.open(sealed, binding);
    if (!state) throw refusal('was changed, belongs to another request, or was sealed with another stateKey');
    if (state.expires <= Date.now()) throw refusal('has expired');
    if (state.holder !== this.#name) return { state };
    const held = this.#take(state.ticket);
    if (!held) throw refusal('has been used already, or has expired or lost its place under maxWaiting');
    return { held, state };
  }

  /**
   * Notes that a peer has gone. Its calls may still be claimed on another connection, but they now yield their
   * places to new ones.
   */
  leave(channel: object): void {
    this.#gone.add(channel);
  }

  close(): void {
    this.#isClosed = true;
    for (const ticket of this.#held.keys()) this.#take(ticket)?.abort(stopping());
  }

  /** Of the calls whose peer has gone, this ends the oldest of the caller who has most. */
  #makeRoom(limits: QuestionLimits): void {
    const byCaller = new Map<string | undefined, { oldest: number; count: number }>();
    let most: { oldest: number; count: number } | undefined;
    for (const [ticket, { channel, caller }] of this.#held) {
      if (!this.#gone.has(channel)) continue;
      const calls = byCaller.get(caller) ?? { oldest: ticket, count: 0 };
      byCaller.set(caller, calls);
      if (++calls.count > (most?.count ?? 0)) most = calls;
    }
    if (!most) throw tooManyWaiting(limits);
    this.#take(most.oldest)?.abort(tooManyWaiting(limits));
  }

  #take(ticket: number): Held | undefined {
    const entry = this.#held.get(ticket);
    this.#held.delete(ticket);
    entry?.timer.cancel();
    return entry?.held;
  }
}

function refusal(reason: string): RpcError {
  return new RpcError(
    ErrorCode.invalidParams,
    `The requestState ${reason}. Send the request afresh, without it.`,
  );
}
