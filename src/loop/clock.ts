/** Something that the loop will do later, and the way to call it off. */
export interface Timer {
  /** Calls it off. Cancelling again, or after it ran, does nothing. */
  cancel(): void;
}

/** Options of `loop.after` and `loop.every`. */
export interface TimerOptions {
  /**
   * With `false`, this timer alone does not keep the process running.
   *
   * @default true
   */
  keepAlive?: boolean;
}

/** A loop's source of time. With a clock of its own, a test need not sleep. */
export interface Clock {
  /** Returns milliseconds from any fixed start. The number never goes down. */
  now(): number;
  /** Calls `run` once, when `ms` milliseconds have passed. */
  after(ms: number, run: () => void, options?: TimerOptions): Timer;
}

/** The longest delay that Node's timers take, about 24.8 days. Node fires a longer one at once. */
export const LONGEST_DELAY = 2 ** 31 - 1;

/** Node's monotonic clock and its timers. */
export const systemClock: Clock = {
  now() {
    // A bigint would be made on the heap, and the first use of `performance` costs a start a module.
    const time = process.hrtime();
    return time[0] * 1e3 + time[1] / 1e6;
  },
  after(ms, run, options) {
    const timeout = setTimeout(run, Math.min(Math.ceil(ms), LONGEST_DELAY));
    // On workerd a timer may be a number.
    if (options?.keepAlive === false && typeof timeout === 'object') timeout.unref();
    return { cancel: () => clearTimeout(timeout) };
  },
};
