import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { ignore } from '../../src/base/index.ts';
import type { Loop } from '../../src/loop/index.ts';

/**
 * Resolves to a socket that is connected to `address`, once both ends have proved `secret`, if there is one. Connecting
 * needs no timeout, since a local socket accepts or refuses at once.
 */
export async function reach(address: string, loop: Loop, secret?: string): Promise<Socket> {
  const socket = connect({ path: address }).on('error', ignore);
  try {
    await once(socket, 'connect');
    if (secret !== undefined)
      await (await import('./proof.ts')).prove('client', socket, { address, secret, loop });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
