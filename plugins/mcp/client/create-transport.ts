import { ignore } from '../../../src/app/logger.ts';
import { abortable, type Awaitable } from '../../../src/app/waiting.ts';
import type { Transport } from '../transport/transport.ts';

/** Rejects as soon as `signal` aborts. A transport that is made too late is closed, since nobody else has it. */
export async function createUnlessAborted(
  create: () => Awaitable<Transport>,
  signal: AbortSignal,
): Promise<Transport> {
  const created = Promise.resolve(create());
  try {
    return await abortable(created, signal);
  } catch (error) {
    created.then((late) => late.close()).catch(ignore);
    throw error;
  }
}
