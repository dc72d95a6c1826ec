// Both ends of a socket show that they know a secret, and neither sends it.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Fields } from '../../src/base/index.ts';
import type { Loop } from '../../src/loop/index.ts';
import { readLine, writeLine } from './opening-line.ts';

const VERSION = 1;
const MAX_BYTES = 1024;

/**
 * Resolves once the other end has proved `secret`. A proof covers its side, the address and a nonce from each end, so it
 * cannot be replayed, reflected, or passed on to another socket.
 *
 * @throws if the other end does not know the secret.
 */
export async function prove(
  side: 'client' | 'server',
  socket: Socket,
  { address, secret, loop }: { address: string; secret: string; loop: Loop },
): Promise<void> {
  const read = (): Promise<Fields> => readLine(socket, loop, MAX_BYTES);
  const own = randomBytes(16).toString('hex');
  writeLine(socket, { version: VERSION, nonce: own });
  const { version, nonce } = await read();
  if (version !== VERSION || typeof nonce !== 'string') throw unproved();
  const nonces = side === 'client' ? [own, nonce] : [nonce, own];
  const proofOf = (prover: string): string =>
    createHmac('sha256', secret)
      .update(JSON.stringify([prover, address.toLowerCase(), ...nonces]))
      .digest('hex');
  writeLine(socket, { proof: proofOf(side) });
  const { proof } = await read();
  const given = Buffer.from(typeof proof === 'string' ? proof : '');
  const expected = Buffer.from(proofOf(side === 'client' ? 'server' : 'client'));
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) throw unproved();
}

function unproved(): Error {
  return new Error('The other end did not prove that it runs as this user, with the same WAKELOOP_HOME.');
}
