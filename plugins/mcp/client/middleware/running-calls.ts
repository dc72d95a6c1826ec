/** A call that remembers its own place in `RunningCalls`. */
export interface Placed {
  place: number;
}

/** The calls that have not ended, in no order. Unlike a `Set`, it hashes nothing and makes no garbage. */
export class RunningCalls<Call extends Placed> {
  readonly #calls: Call[] = [];

  get size(): number {
    return this.#calls.length;
  }

  /** Returns a copy, so that calls may end while it is read. */
  all(): Call[] {
    return [...this.#calls];
  }

  add(call: Call): void {
    call.place = this.#calls.push(call) - 1;
  }

  /** The call must have been added, and not deleted since. */
  delete(call: Call): void {
    const last = this.#calls.pop();
    if (!last || last === call) return;
    last.place = call.place;
    this.#calls[call.place] = last;
  }
}
