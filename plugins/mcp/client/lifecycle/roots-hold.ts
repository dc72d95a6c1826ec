import { abortable, deferred, ignore } from '../../../../src/base/index.ts';
import { type Loop, sleep, within } from '../../../../src/loop/index.ts';
import { LISTS } from '../../protocol/index.ts';
import type { CallHold, Link, UnsentCall } from './link.ts';

/** A question within this time of the handshake belongs to the start, and a call waits no longer for one. */
const START_TIME = 1000;
/** How long a call waits for the client's answer, and then for the server to show that it has read that. */
const STEP_TIMEOUT = 2000;
/** No message tells that roots are in force. A server may first check each on disk, and serve calls meanwhile. */
const MARGIN = 250;

/** What a client remembers from one run of its server to the next. */
export interface RootsMemory {
  /** Whether the server asks for roots at its start. It is unknown until the server has asked, or was waited for in vain. */
  asksForRoots: boolean | undefined;
}

/** Holds the first calls of one run of a legacy server, until the server has had time to apply the client's roots. */
export class RootsHold implements CallHold {
  readonly #link: Link;
  readonly #loop: Loop;
  readonly #memory: RootsMemory;
  readonly #asked = deferred<true>();
  #greetedAt: number | undefined;
  /** Resolves once the latest question has been answered or refused. */
  #answering: Promise<void> | undefined;
  #answeredAt = -Infinity;
  #held: UnsentCall[] | undefined;
  #isOver = false;

  constructor(link: Link, loop: Loop, memory: RootsMemory) {
    this.#link = link;
    this.#loop = loop;
    this.#memory = memory;
  }

  /** Begins the time in which the server is expected to ask. Until then, no call is held. */
  begin(): void {
    this.#greetedAt = this.#loop.now();
  }

  /** Follows a question for roots. `answering` resolves to whether the server was given any answer but an error. */
  asked(answering: Promise<boolean>): void {
    const isEarly = this.#greetedAt === undefined || this.#loop.now() - this.#greetedAt < START_TIME;
    // A question that follows a call may be that call's, so it does not overrule a wait that was in vain.
    const isAtStart = isEarly && (!this.#isOver || this.#memory.asksForRoots === undefined);
    this.#asked.resolve(true);
    this.#answering = answering.then((isGiven) => {
      this.#answering = undefined;
      if (!isGiven) return;
      this.#answeredAt = this.#loop.now();
      if (isAtStart) this.#memory.asksForRoots = true;
    });
  }

  /** Returns whether it holds the call, which it then sends later. A list, a ping or a log level is never held. */
  takes(call: UnsentCall): boolean {
    if (this.#isOver || this.#greetedAt === undefined) return false;
    const { method } = call;
    if (Object.hasOwn(LISTS, method) || method === 'ping' || method === 'logging/setLevel') return false;
    if (!this.#held) {
      const now = this.#loop.now();
      const timeToAsk = this.#memory.asksForRoots ? this.#greetedAt + START_TIME - now : 0;
      const isDue = timeToAsk > 0 && this.#answeredAt === -Infinity;
      this.#isOver = !isDue && !this.#answering && now - this.#answeredAt >= MARGIN;
      if (this.#isOver) return false;
      this.#held = [];
      void this.#settle(isDue ? timeToAsk : 0)
        .catch(ignore)
        .then(() => this.#release());
    }
    this.#held.push(call);
    return true;
  }

  /** Rejects as soon as the link is lost. */
  async #settle(timeToAsk: number): Promise<void> {
    const { signal } = this.#link;
    const wait = <T>(ms: number, promise: Promise<T>): Promise<T | undefined> =>
      within(this.#loop, ms, abortable(promise, signal));
    if (timeToAsk > 0 && !(await wait(timeToAsk, this.#asked.promise))) this.#memory.asksForRoots = false;
    if (this.#answering) await wait(STEP_TIMEOUT, this.#answering);
    if (this.#answeredAt === -Infinity) return;
    // The margin counts from when the server has read the answer, which on a busy machine is long after it was sent.
    await wait(STEP_TIMEOUT, this.#link.request('ping').catch(ignore));
    await sleep(this.#loop, MARGIN, signal);
  }

  /** On a link that is lost, each call fails with the cause of that. */
  #release(): void {
    this.#isOver = true;
    for (const call of this.#held?.splice(0) ?? []) call.send(this.#link);
  }
}
