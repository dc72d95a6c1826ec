/** A `Clock` that moves only when told to. */
export class ManualClock {
  #now = 0;
  #timers = new Set();

  /** How many timers have neither fired nor been cancelled. */
  get pending() {
    return this.#timers.size;
  }

  now() {
    return this.#now;
  }

  after(ms, run) {
    const timer = { due: this.#now + ms, run };
    this.#timers.add(timer);
    return { cancel: () => void this.#timers.delete(timer) };
  }

  /** Runs each timer that falls due, at its own time and in order. */
  advance(ms) {
    const end = this.#now + ms;
    for (;;) {
      const [next] = [...this.#timers].filter(({ due }) => due <= end).sort((a, b) => a.due - b.due);
      if (!next) break;
      this.#timers.delete(next);
      this.#now = Math.max(this.#now, next.due);
      next.run();
    }
    this.#now = end;
  }

  /** Moves time at once, as a suspended machine does, then runs the timers that are late. */
  jump(ms) {
    this.#now += ms;
    this.advance(0);
  }
}
