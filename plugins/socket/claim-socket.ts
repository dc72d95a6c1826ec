import { once } from 'node:events';
import { existsSync, lstatSync, mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { connect, type Server } from 'node:net';
import { dirname } from 'node:path';
import { codeOf, ExplainedError, messageOf, printable } from '../../src/base/index.ts';
import { type Loop, sleep } from '../../src/loop/index.ts';
import { isPipe } from './socket-path.ts';

/** A lock is held for milliseconds, so one that outlasts this many tries was left by a process that died. */
const LOCK_TRIES = 100;
const LOCK_PAUSE = 50;

/** Another process served at the address when it was claimed. */
export class AddressTaken extends ExplainedError {
  constructor(path: string) {
    super(
      `Cannot serve on ${printable(path)}: another process serves there. Use that one, or choose another path.`,
    );
  }
}

/**
 * Makes `server` listen at `path`, for this user alone. A stale socket is removed, but a live one or an
 * ordinary file is not.
 */
export async function claimSocket(server: Server, path: string, loop: Loop): Promise<void> {
  if (isPipe(path)) return claimPipe(server, path);
  // Without the lock, two gateways could both find the socket stale, and the second would remove the first's
  // new socket.
  const lock = `${path}.lock`;
  try {
    if (!existsSync(dirname(path)))
      throw new Error('its folder does not exist. Make it, or choose another path');
    await takeLock(lock, loop);
    try {
      await clearIfStale(path);
      await listenPrivately(server, path);
    } finally {
      rmdirSync(lock);
    }
  } catch (error) {
    if (error instanceof AddressTaken) throw error;
    throw new ExplainedError(`Cannot serve on ${printable(path)}: ${messageOf(error)}.`, { cause: error });
  }
}

/** A named pipe ends with its process, so none is ever stale. */
async function claimPipe(server: Server, path: string): Promise<void> {
  await once(server.listen({ path, exclusive: true }), 'listening').catch((error: unknown) => {
    if (codeOf(error) === 'EADDRINUSE') throw new AddressTaken(path);
    throw new ExplainedError(`Cannot serve on ${printable(path)}: ${messageOf(error)}.`, { cause: error });
  });
}

async function takeLock(lock: string, loop: Loop): Promise<void> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    try {
      return mkdirSync(lock, 0o700);
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    await sleep(loop, LOCK_PAUSE);
  }
  rmdirSync(lock);
  mkdirSync(lock, 0o700);
}

async function clearIfStale(path: string): Promise<void> {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isSocket()) throw new Error('something that is no socket is there. Choose another path');
  const probe = connect(path);
  const refusal = await once(probe, 'connect').then(() => undefined, codeOf);
  probe.destroy();
  // The process that served there may have left, and removed its socket, since the socket was found.
  if (refusal !== 'ECONNREFUSED' && refusal !== 'ENOENT') throw new AddressTaken(path);
  rmSync(path, { force: true });
}

/** The socket is made inside `listen`, so with this mask it is never open to others. */
async function listenPrivately(server: Server, path: string): Promise<void> {
  const mask = process.umask(0o177);
  try {
    server.listen({ path, exclusive: true });
  } finally {
    process.umask(mask);
  }
  await once(server, 'listening');
}
