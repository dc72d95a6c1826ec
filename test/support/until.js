import { setTimeout as sleep } from 'node:timers/promises';

/** Gives the first truthy value of `condition`, which may be async. For states that have no event. */
export async function until(condition, { timeout = 15_000 } = {}) {
  const deadline = performance.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline)
      throw new Error(`Still false after ${timeout} ms: ${String(condition)}`);
    await sleep(5);
  }
}

/** Lets `count` turns of the event loop pass. For showing that something does not happen. */
export async function turns(count = 5) {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
}
