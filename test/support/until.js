import { setTimeout as sleep } from 'node:timers/promises';

/** Gives the first truthy value of `condition`, which may be async. For states that have no event. */
export async function until(condition, { timeout = 15_000 } = {}) {
  const began = performance.now();
  for (;;) {
    const value = await condition();
    if (value) return value;
    const waited = performance.now() - began;
    if (waited > timeout) throw new Error(`Still false after ${timeout} ms: ${String(condition)}`);
    // A long wait is polled less often, since each look takes time from the processes that it waits for.
    await sleep(Math.min(5 + waited / 10, 25));
  }
}

/** Lets `count` turns of the event loop pass. For showing that something does not happen. */
export async function turns(count = 5) {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
}
