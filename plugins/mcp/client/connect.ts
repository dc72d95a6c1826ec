import { Settings } from '../../../src/app/config/settings.ts';
import { defaultLogger, type Logger } from '../../../src/app/logger.ts';
import { Loop } from '../../../src/loop/loop.ts';
import { type Entry, readEntry } from '../config/entry.ts';
import { dispatch } from '../server/dispatcher.ts';
import type { Servable } from '../server/servable.ts';
import { checkServable } from '../server/serve.ts';
import { InMemoryTransport } from '../transport/in-memory-transport.ts';
import type { Transport } from '../transport/transport.ts';
import type { Client } from './client.ts';
import type { ClientOptions } from './options.ts';

export interface ConnectOptions extends ClientOptions {
  /** `'auto'`, which finds the newest revision, `'legacy'`, or one revision. */
  protocol?: Entry['protocol'];
  logger?: Logger;
}

/**
 * A ready client of `server`, in this process. For tests.
 *
 * @example
 * await using client = await connect(server, { protocol: 'legacy' });
 */
export async function connect(server: Servable, options: ConnectOptions = {}): Promise<Client> {
  checkServable('connect()', server);
  const { protocol, logger = defaultLogger } = options;
  const loop = new Loop();
  const settings = new Settings([{ source: 'connect()', values: { protocol } }]);
  const entry = readEntry(server.service?.info.name ?? 'server', settings);
  const createTransport = async (): Promise<Transport> => {
    const [near, far] = InMemoryTransport.pair();
    await dispatch(server, far, { loop, logger });
    return near;
  };
  const { Client } = await import('./client.ts');
  const client = new Client({ entry, loop, logger, createTransport }, options);
  await client.ready();
  return client;
}
