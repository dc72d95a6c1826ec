export interface Timer {
  cancel(): void;
}

export interface TimerOptions {
  /** With `false`, this timer alone does not keep the process running. */
  keepAlive?: boolean;
}

export interface Clock {
  /** Monotonic milliseconds. */
  now(): number;
  after(ms: number, run: () => void, options?: TimerOptions): Timer;
}

/** Node fires a longer timer at once. */
export const LONGEST_DELAY = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Number(process.hrtime.bigint()) / 1e6,
  after(ms, run, options) {
    const timeout = setTimeout(run, Math.min(Math.ceil(ms), LONGEST_DELAY));
    if (options?.keepAlive === false) timeout.unref();
    return { cancel: () => clearTimeout(timeout) };
  },
};
